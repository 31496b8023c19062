#pragma once

// Limits that a model must keep to. This needs no test framework and no LibTorch.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/analysis.hpp>
#include <layerprof/api/estimates.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {

/// Limits that a model must keep to. An unset limit is not checked, and a figure may equal its
/// limit.
///
///     layerprof::Budget{.max_params = 12'000'000, .max_latency_ms = 40}
struct Budget {
  std::string layers{};  ///< A pattern such as "layer4*"; empty for the whole model.
  bool each = false;     ///< The limits hold for each of the rows, and not for their sum.
  std::optional<std::int64_t> max_params{};  ///< Parameter elements. Needs the size metric.
  std::optional<std::int64_t> max_macs{};    ///< For the whole batch. Needs the compute metric.
  std::optional<std::int64_t> max_weight_bytes{};  ///< The model's size: parameters and buffers.
  /// For the whole model, Totals::peak_activation_bytes. For layers, the most that is alive while
  /// they run.
  std::optional<std::int64_t> max_peak_activation_bytes{};
  std::optional<double> max_latency_ms{};    ///< The measured median; for layers, their sum.
  std::optional<double> max_estimated_ms{};  ///< The estimated latency on `target`.
  std::optional<Target> target{};            ///< Needed for `max_estimated_ms`.
  EstimateOptions estimate{};                ///< The what-ifs of `max_estimated_ms`.
  bool strict = false;  ///< A limit fails where its verdict would rest on a caveat.
  /// Limits on any figures, by their keys in a profile's JSON: `{{"flops", 4e9}}`.
  std::map<std::string, double> max_figures{};
  std::optional<double> max_p99_ms{};      ///< The measured 99th percentile of whole passes.
  std::optional<double> max_slowest_ms{};  ///< The slowest whole pass that was measured.
};

/// A row that a failed limit is blamed on.
struct Blame {
  std::string layer{};  ///< The row's name.
  double value = 0;     ///< Its part of the figure, in BudgetCheck::unit.
};

/// The verdict on one limit of a budget.
struct BudgetCheck {
  std::string figure{};  ///< The name of Budget's field, without "max_", or a key of `max_figures`.
  Unit unit = Unit::count;  ///< The unit of `limit` and `value`.
  /// @{ As in the Budget that set this limit.
  std::string layers{};
  bool each = false;
  /// @}
  std::string target{};        ///< For an estimate, its target and precision: "t4 in fp16".
  double limit = 0;            ///< The most that `value` may be.
  double value = 0;            ///< The figure that was found; with `each`, the largest row's.
  bool passed = true;          ///< Within the limit; for a strict budget, also free of doubt.
  std::vector<Blame> blame{};  ///< If it failed: the five largest rows, or all that are over.
  Certainty certainty = Certainty::exact;  ///< How exact `value` is.
  bool rests_on_caveat = false;            ///< The true value may lie on the limit's other side.
};

/// The verdict on one or more budgets. format_budget() prints it.
struct BudgetResult {
  bool passed = true;                 ///< Every check passed.
  std::vector<BudgetCheck> checks{};  ///< One for each limit that was set.
  std::vector<std::string> notes{};   ///< What the values rest on, such as an estimate.
  std::vector<Caveat> caveats{};      ///< Those on the values. Their messages are in `notes` too.
};

/// Holds a profile against several budgets. Throws UsageError for a limit on a metric that was not
/// profiled, a pattern that picks no row, or a budget without a limit: none of those may pass
/// unnoticed.
///
/// A budget may name one of the groups in `rows`; all others are for the profile's own rows. With
/// the `cba` mode there, estimates are fused.
LAYERPROF_API BudgetResult check_budgets(const Profile& profile, const std::vector<Budget>& budgets,
                                         const GroupOptions& rows = {});

/// Holds a profile against one budget. It throws as check_budgets() does.
LAYERPROF_API BudgetResult check_budget(const Profile& profile, const Budget& budget);

/// @{ Holds whole passes or requests against `max_latency_ms`, `max_p99_ms` and `max_slowest_ms`.
/// Throws UsageError for any other limit, and if nothing was timed.
LAYERPROF_API BudgetResult check_latency(const BenchmarkResult& benchmark, const Budget& budget);
LAYERPROF_API BudgetResult check_latency(const ServiceProfile& service, const Budget& budget);
/// @}

}  // namespace layerprof
