#pragma once

// Counting in one call.

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/cost/table.hpp>

namespace layerprof {

/// A model's counts for one pass, from complexity().
struct Complexity {
  /// @{ The model's total, as defined in Figures.
  std::int64_t macs = 0;
  std::int64_t flops = 0;
  std::int64_t params = 0;
  /// @}
  std::string macs_text{};    ///< "1.81 GMac", or "at least 1.81 GMac" with a caveat.
  std::string flops_text{};   ///< As in "3.64 GFLOP".
  std::string params_text{};  ///< As in "11.69 M".
  Profile profile{};          ///< The rows behind the totals, and any caveats.

  /// The counts by module, as format_tree() prints them.
  [[nodiscard]] std::string tree(std::size_t max_depth = SIZE_MAX,
                                 const TextOptions& options = {}) const {
    return format_tree(profile, max_depth, options);
  }
};

namespace detail::workflows {

LAYERPROF_API Complexity count_once(const Workload& workload, const CostTable& costs);

LAYERPROF_API ParameterReport parameters_of(const runtime::Runtime& runtime);

}  // namespace detail::workflows

/// Counts MACs, FLOPs and parameters in one pass, and times nothing. It takes the models and the
/// inputs that LayerProfiler does.
template <class Model, class... Inputs>
  requires(!(std::is_same_v<std::remove_cvref_t<Inputs>, CostTable> || ...))
Complexity complexity(Model&& model, Inputs&&... inputs) {
  return detail::workflows::count_once(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)...), {});
}

/// Counts in one pass, with formulas of your own. Several inputs go in a tuple.
template <class Model, class Inputs>
Complexity complexity(Model&& model, Inputs&& inputs, const CostTable& costs) {
  return detail::workflows::count_once(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), costs);
}

/// Lists a model's parameters and buffers, without running it.
template <class Model>
ParameterReport parameter_report(Model&& model) {
  return detail::workflows::parameters_of(*detail::runtime_of(std::forward<Model>(model)));
}

}  // namespace layerprof
