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

/// A figure may equal its limit.
///
///     layerprof::Budget{.max_params = 12'000'000, .max_latency_ms = 40}
struct Budget {
  std::string layers{};  ///< A pattern such as "layer4*"; empty for the whole model.
  bool each = false;     ///< The limits hold for each of the rows, and not for their sum.
  std::optional<std::int64_t> max_params{};
  std::optional<std::int64_t> max_macs{};
  std::optional<std::int64_t> max_weight_bytes{};  ///< The model's size: parameters and buffers.
  std::optional<std::int64_t> max_peak_activation_bytes{};  ///< For layers, while they run.
  std::optional<double> max_latency_ms{};                   ///< Measured.
  std::optional<double> max_estimated_ms{};                 ///< On `target`.
  std::optional<Target> target{};
  EstimateOptions estimate{};
  bool strict = false;  ///< A limit fails where its verdict would rest on a caveat.
  /// Limits on any figures, by their keys in a profile's JSON: `{{"flops", 4e9}}`.
  std::map<std::string, double> max_figures{};
  std::optional<double> max_p99_ms{};      ///< Of whole passes, as measured.
  std::optional<double> max_slowest_ms{};  ///< The same for the slowest of them.
};

struct Blame {
  std::string layer{};
  double value = 0;
};

/// One limit of a budget.
struct BudgetCheck {
  std::string figure{};  ///< The name of Budget's field, without "max_", or a key of `max_figures`.
  Unit unit = Unit::count;
  std::string layers{};
  bool each = false;
  std::string target{};  ///< Of an estimate, with its precision.
  double limit = 0;
  double value = 0;  ///< With `each`, the largest.
  bool passed = true;
  std::vector<Blame> blame{};  ///< If it failed: the five largest rows, or all that are over.
  Certainty certainty = Certainty::exact;  ///< Of `value`.
  bool rests_on_caveat = false;            ///< The true value may lie on the limit's other side.
};

struct BudgetResult {
  bool passed = true;
  std::vector<BudgetCheck> checks{};
  std::vector<std::string> notes{};
  std::vector<Caveat> caveats{};  ///< Those on the values. Their messages are in `notes` too.
};

/// Throws UsageError for a limit on a metric that was not profiled, a pattern that picks no row,
/// or a budget without a limit: none of those may pass unnoticed.
///
/// A budget may name one of the groups in `rows`; all others are for the profile's own rows. With
/// the `cba` mode there, estimates are fused.
LAYERPROF_API BudgetResult check_budgets(const Profile& profile, const std::vector<Budget>& budgets,
                                         const GroupOptions& rows = {});

LAYERPROF_API BudgetResult check_budget(const Profile& profile, const Budget& budget);

/// For `max_latency_ms`, `max_p99_ms` and `max_slowest_ms`. Throws UsageError for any other limit,
/// and if nothing was timed.
LAYERPROF_API BudgetResult check_latency(const BenchmarkResult& benchmark, const Budget& budget);
LAYERPROF_API BudgetResult check_latency(const ServiceProfile& service, const Budget& budget);

}  // namespace layerprof
