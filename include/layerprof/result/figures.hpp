#pragma once

// The figures of a profile, and the one table that describes them. Sums, shares, JSON, columns,
// rankings, diffs, budgets and caveats read the table. To add a figure, give `Figures` a member,
// give the table a row, and set the member in analysis/build_profile.hpp:
//
//     {.key = "sparse_macs", .unit = Unit::count, .metric = Metric::compute,
//      .titles = {"Sparse MACs"}, .of_row = &Figures::sparse_macs, .caveats_as = "macs"},

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/result/dataflow.hpp>
#include <layerprof/result/metric.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {

/// The figures that add up from rows to subtotals and totals. Each covers one pass, with the whole
/// batch and all calls. Those of a metric that was not profiled are 0. docs/reference/counting.md
/// defines them.
struct Figures {
  double speed_ms = 0;               ///< The median time, less the cost of observing it.
  std::int64_t output_bytes = 0;     ///< The size of what it returns.
  std::int64_t allocated_bytes = 0;  ///< New tensors' memory: 0 for a view or an in-place operator.
  std::int64_t params = 0;           ///< Parameter elements. A shared tensor counts once.
  std::int64_t weight_bytes = 0;     ///< Parameters and buffers, as they are stored.
  std::int64_t macs = 0;         ///< Multiply-accumulates of convolutions, products and attention.
  std::int64_t flops = 0;        ///< 2 x `macs`, plus the elementwise work.
  std::int64_t bytes = 0;        ///< Traffic: inputs, outputs and weights.
  std::int64_t saved_bytes = 0;  ///< Traffic that fusion took out of `bytes`.
  /// Caches and unregistered weights, in the first row to read them.
  std::int64_t state_bytes = 0;
  /// @{ The part of `speed_ms`, `macs`, `flops` or `bytes` that is in a backward pass.
  double backward_ms = 0;
  std::int64_t backward_macs = 0;
  std::int64_t backward_flops = 0;
  std::int64_t backward_bytes = 0;
  /// @}
  /// The pass's own tensors that autograd keeps for backward, in the first row that needs them.
  std::int64_t stashed_bytes = 0;
  std::int64_t gradient_bytes = 0;  ///< The `.grad` of its parameters.

  /// The arithmetic intensity, or 0 where nothing moves.
  [[nodiscard]] double flops_per_byte() const {
    return bytes == 0 ? 0 : static_cast<double>(flops) / static_cast<double>(bytes);
  }

  /// Adds each of the other's figures to this one's.
  void add(const Figures& other);
};

/// Figures with their shares of the totals.
struct SharedFigures : Figures {
  /// @{ That figure's share of the sum of all rows, from 0 to 100.
  double speed_percent = 0;
  double output_bytes_percent = 0;
  double params_percent = 0;
  double macs_percent = 0;
  double flops_percent = 0;
  /// @}
};

/// The sums of a profile's rows, and the figures that only the whole model has.
struct Totals : Figures {
  std::int64_t trainable_params = 0;  ///< The part of `params` that is not frozen.
  std::int64_t buffers = 0;           ///< The elements of all buffers.
  /// The most that the pass's own tensors hold at once, without inputs, weights or workspace.
  std::int64_t peak_activation_bytes = 0;
};

namespace detail::inline result {

/// Points to an integer member of `Owner`, to a real one, or to none.
template <class Owner>
struct NumberMember {
  std::int64_t Owner::* integer = nullptr;
  double Owner::* real = nullptr;

  constexpr NumberMember() = default;
  constexpr NumberMember(std::int64_t Owner::* member) : integer(member) {}
  constexpr NumberMember(double Owner::* member) : real(member) {}

  explicit operator bool() const { return integer != nullptr || real != nullptr; }

  /// Calls `use` with the pointer, if there is one.
  void visit(const auto& use) const {
    if (integer != nullptr) use(integer);
    if (real != nullptr) use(real);
  }

  /// 0 if it points to none.
  [[nodiscard]] double in(const Owner& owner) const {
    if (integer != nullptr) return static_cast<double>(owner.*integer);
    return real != nullptr ? owner.*real : 0;
  }
};

/// An empty title keeps the figure out of that place.
struct FigureTitles {
  const char* column = "";     ///< In the table of layers.
  const char* total = column;  ///< Among the totals of a report or a diff.
  const char* change = total;  ///< In a diff or a budget.
};

/// A row's percentage of the total.
struct FigureShare {
  const char* key = "";
  double SharedFigures::* member = nullptr;
  const char* column = "";  ///< Its title, if it has a column.
};

/// One row of the table. It sets one of `of_row`, `of_model` and `ratio`.
struct FigureSpec {
  const char* key = "";  ///< In JSON, caveats, diffs and budgets.
  Unit unit = Unit::count;
  Metric metric = Metric::compute;       ///< A metric ranks by its first two figures in the table.
  std::optional<Metric> other_metric{};  ///< One that yields it too, and that its column needs.
  FigureTitles titles{};
  NumberMember<Figures> of_row{};  ///< Containers, groups and the totals have its sum.
  /// Of the same type. Without it, a row that fusion splits leaves the figure with its first part.
  NumberMember<Operation> of_operation{};
  NumberMember<Totals> of_model{};             ///< Only the whole model has it.
  double (Figures::*ratio)() const = nullptr;  ///< It is computed from others, and never summed.
  FigureShare share{};
  const char* caveats_as = "";  ///< A caveat that names the figure of this key names this one too.
  /// Every profile of its metric has it. A new member leaves this false, so that older files open:
  /// a profile then has the figure only if its total is not 0.
  bool required = false;
  bool column_if_any = false;  ///< Its column is left out if its total is 0.
  bool gated = false;          ///< A diff fails if its total grows past the threshold.
  bool of_backward = false;  ///< A profile has it just if it has a backward pass, even if it is 0.

  [[nodiscard]] double total_in(const Totals& totals) const {
    if (ratio != nullptr) return (totals.*ratio)();
    return of_row ? of_row.in(totals) : of_model.in(totals);
  }

  /// Calls `use` with its member of Totals, if it has one.
  void visit_total(const auto& use) const {
    of_row.visit(use);
    of_model.visit(use);
  }
};

using FigureTable = std::span<const FigureSpec>;

/// In the order of their keys in JSON.
// clang-format off
inline constexpr auto all_figures = std::to_array<FigureSpec>({
    {.key = "speed_ms", .unit = Unit::ms, .metric = Metric::speed,
     .titles = {"Measured time", "", "Time"},
     .of_row = &Figures::speed_ms, .of_operation = &Operation::speed_ms,
     .share = {"speed_percent", &SharedFigures::speed_percent, "Share"}, .required = true},
    {.key = "output_bytes", .unit = Unit::bytes, .metric = Metric::memory,
     .titles = {"Output bytes", "", "Outputs"},
     .of_row = &Figures::output_bytes, .of_operation = &Operation::output_bytes,
     .share = {"output_bytes_percent", &SharedFigures::output_bytes_percent}, .required = true},
    {.key = "allocated_bytes", .unit = Unit::bytes, .metric = Metric::memory,
     .of_row = &Figures::allocated_bytes, .of_operation = &Operation::allocated_bytes,
     .required = true},
    {.key = "macs", .unit = Unit::count, .metric = Metric::compute,
     .titles = {"MACs"}, .of_row = &Figures::macs, .of_operation = &Operation::macs,
     .share = {"macs_percent", &SharedFigures::macs_percent}, .required = true, .gated = true},
    {.key = "flops", .unit = Unit::count, .metric = Metric::compute,
     .titles = {"FLOPs"}, .of_row = &Figures::flops, .of_operation = &Operation::flops,
     .share = {"flops_percent", &SharedFigures::flops_percent}, .required = true},
    {.key = "bytes", .unit = Unit::bytes, .metric = Metric::compute,
     .titles = {"Bytes", "Memory traffic", "Traffic"},
     .of_row = &Figures::bytes, .of_operation = &Operation::bytes, .required = true},
    {.key = "saved_bytes", .unit = Unit::bytes, .metric = Metric::compute,
     .titles = {"Saved bytes", ""}, .of_row = &Figures::saved_bytes,
     .required = true, .column_if_any = true},
    {.key = "flops_per_byte", .unit = Unit::plain, .metric = Metric::compute,
     .titles = {"FLOP/byte", ""}, .ratio = &Figures::flops_per_byte, .required = true},
    {.key = "params", .unit = Unit::count, .metric = Metric::size,
     .titles = {"Parameters"}, .of_row = &Figures::params,
     .share = {"params_percent", &SharedFigures::params_percent}, .required = true, .gated = true},
    {.key = "weight_bytes", .unit = Unit::bytes, .metric = Metric::size,
     .other_metric = Metric::memory, .titles = {"Weight bytes", "Weights"},
     .of_row = &Figures::weight_bytes, .required = true},
    {.key = "peak_activation_bytes", .unit = Unit::bytes, .metric = Metric::memory,
     .titles = {"", "Peak activations", "Peak memory"},
     .of_model = &Totals::peak_activation_bytes, .required = true, .gated = true},
    {.key = "trainable_params", .unit = Unit::count, .metric = Metric::size,
     .of_model = &Totals::trainable_params, .required = true},
    {.key = "buffers", .unit = Unit::count, .metric = Metric::size,
     .of_model = &Totals::buffers, .required = true},
    {.key = "state_bytes", .unit = Unit::bytes, .metric = Metric::size,
     .other_metric = Metric::memory, .titles = {"State"}, .of_row = &Figures::state_bytes},
    {.key = "backward_ms", .unit = Unit::ms, .metric = Metric::speed,
     .titles = {"Backward time"},
     .of_row = &Figures::backward_ms, .of_operation = &Operation::backward_ms,
     .caveats_as = "speed_ms", .of_backward = true},
    {.key = "backward_macs", .unit = Unit::count, .metric = Metric::compute,
     .titles = {"Backward MACs"},
     .of_row = &Figures::backward_macs, .of_operation = &Operation::backward_macs,
     .caveats_as = "macs", .gated = true, .of_backward = true},
    {.key = "backward_flops", .unit = Unit::count, .metric = Metric::compute,
     .titles = {"Backward FLOPs"},
     .of_row = &Figures::backward_flops, .of_operation = &Operation::backward_flops,
     .caveats_as = "flops", .of_backward = true},
    {.key = "backward_bytes", .unit = Unit::bytes, .metric = Metric::compute,
     .titles = {"Backward bytes", "Backward traffic"},
     .of_row = &Figures::backward_bytes, .of_operation = &Operation::backward_bytes,
     .caveats_as = "bytes", .of_backward = true},
    {.key = "stashed_bytes", .unit = Unit::bytes, .metric = Metric::memory,
     .titles = {"Stashed", "Stashed for backward"},
     .of_row = &Figures::stashed_bytes, .of_operation = &Operation::stashed_bytes,
     .caveats_as = "allocated_bytes", .of_backward = true},
    {.key = "gradient_bytes", .unit = Unit::bytes, .metric = Metric::memory,
     .titles = {"Gradients"}, .of_row = &Figures::gradient_bytes,
     .caveats_as = "allocated_bytes", .of_backward = true},
});
// clang-format on

/// Null if the table has no such key.
inline const FigureSpec* find_figure(std::string_view key, FigureTable table = all_figures) {
  for (const FigureSpec& figure : table) {
    if (figure.key == key) return &figure;
  }
  return nullptr;
}

/// The table in a reader's own order: the figures of these keys, and then all others.
inline std::vector<FigureSpec> figures_led_by(std::string_view keys, FigureTable table) {
  std::vector<FigureSpec> ordered;
  for (const std::string& key : split(keys, " ")) {
    if (const FigureSpec* figure = find_figure(key, table)) ordered.push_back(*figure);
  }
  for (const FigureSpec& figure : table) {
    if (!is_one_of(figure.key, keys)) ordered.push_back(figure);
  }
  return ordered;
}

inline void add_figures(Figures& sum, const Figures& part, FigureTable table) {
  for (const FigureSpec& figure : table)
    figure.of_row.visit([&](auto member) { sum.*member += part.*member; });
}

}  // namespace detail::inline result

inline void Figures::add(const Figures& other) {
  detail::add_figures(*this, other, detail::all_figures);
}

}  // namespace layerprof
