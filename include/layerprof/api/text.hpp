#pragma once

// Every result as text for a terminal.

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/api/analysis.hpp>
#include <layerprof/api/budget.hpp>
#include <layerprof/api/diff.hpp>
#include <layerprof/api/estimates.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/result/comparison.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof {

/// How results are laid out as text for a terminal.
struct TextOptions {
  std::size_t width = 80;       ///< Columns; taken as 60 if less. Wider tables show more.
  std::vector<RowKind> hide{};  ///< Rows to leave out. The totals still hold them.
  /// False leaves out the caveats' sentences, as for all but one of several views. The marks stay.
  bool caveats = true;
  /// Lists every row. Otherwise repeated blocks fold into one, as "layers.*.mlp", and a long list
  /// gathers its rows of next to nothing.
  bool unfold = false;
};

/// Makes a name or a message safe for a terminal: a control character or a stray byte becomes an
/// escape such as `\x1b`. The text of every report has been through it.
LAYERPROF_API std::string printable(std::string_view text);

/// A paragraph of your own, wrapped as those of a report are.
LAYERPROF_API std::string format_paragraph(std::string_view text, const TextOptions& options = {});

/// The first line of a summary: "ResNet18 on 1x3x224x224: 69 rows, cpu, 2 threads".
LAYERPROF_API std::string format_heading(const Profile& profile, const TextOptions& options = {});

/// The sentences that `TextOptions::caveats` leaves out, to print once under several views.
LAYERPROF_API std::string format_caveats(const std::vector<Caveat>& caveats,
                                         const TextOptions& options = {});

/// For a log: one unwrapped line for each caveat, then one for each warning that repeats none.
LAYERPROF_API std::string format_warnings(const std::vector<std::string>& warnings,
                                          const std::vector<Caveat>& caveats = {});

/// A section for each metric: its totals, and its `top` costliest rows.
LAYERPROF_API std::string format_summary(const Profile& profile, std::size_t top = 10,
                                         const TextOptions& options = {});

/// The rows in execution order, then the totals.
LAYERPROF_API std::string format_table(const Profile& profile, const TextOptions& options = {});

/// Each row's FLOPs, bytes, FLOP/byte and bound. Throws UsageError unless compute was profiled.
LAYERPROF_API std::string format_bounds(const Profile& profile, const TextOptions& options = {});

/// The module tree with the subtotals of each container, down to `max_depth` levels.
LAYERPROF_API std::string format_tree(const Profile& profile, std::size_t max_depth = SIZE_MAX,
                                      const TextOptions& options = {});

/// Weights beside activations through the pass, then what is alive at each peak. Throws UsageError
/// unless memory was profiled.
LAYERPROF_API std::string format_memory(const Profile& profile, const TextOptions& options = {});

/// One sentence: whether a pass fits, and what it needs memory for.
LAYERPROF_API std::string format_fit(const Fit& fit, const TextOptions& options = {});

/// A line for each parameter and buffer, then the totals.
LAYERPROF_API std::string format_parameters(const ParameterReport& report,
                                            const TextOptions& options = {});

/// The operator table, with the columns of the metrics that were profiled.
LAYERPROF_API std::string format_operators(const Profile& profile,
                                           const OperatorTableOptions& choice = {},
                                           const TextOptions& options = {});

/// The median with its interval, the throughput, the tail, and why the sampling ended.
LAYERPROF_API std::string format_benchmark(const BenchmarkResult& result,
                                           const TextOptions& options = {});

/// The verdict, as in "slower: 1.052x the baseline's time (99% interval 1.044 to 1.061)".
LAYERPROF_API std::string format_speed_comparison(const SpeedComparison& comparison,
                                                  const TextOptions& options = {});

/// A line for each point, then the advice.
LAYERPROF_API std::string format_sweep(const Sweep& sweep, const TextOptions& options = {});

/// The `top` slowest layers of a service.
LAYERPROF_API std::string format_service(const ServiceProfile& profile, std::size_t top = 10,
                                         const TextOptions& options = {});

/// The total, and the `top` slowest rows; with SIZE_MAX, the rows in execution order.
LAYERPROF_API std::string format_estimate(const Profile& profile, const Estimate& estimate,
                                          std::size_t top = 10, const TextOptions& options = {});

/// Several estimates of one profile side by side. The rows are the first one's slowest.
LAYERPROF_API std::string format_estimate(const Profile& profile,
                                          const std::vector<Estimate>& estimates,
                                          std::size_t top = 10, const TextOptions& options = {});

/// The first `top` rows, each with its reason.
LAYERPROF_API std::string format_headroom(const std::vector<Headroom>& rows, std::size_t top = 10,
                                          const TextOptions& options = {});

/// A line of figures for each target.
LAYERPROF_API std::string format_targets(const std::vector<Target>& targets,
                                         const TextOptions& options = {});

/// A target's figures, and where each comes from.
LAYERPROF_API std::string format_target(const Target& target, const TextOptions& options = {});

/// Says whether a calibration still holds. `drift` is what measure_drift() gave for this target.
LAYERPROF_API std::string format_drift(const Target& target, double drift,
                                       const TextOptions& options = {});

/// The prediction beside the measured time, and how far off it is.
LAYERPROF_API std::string format_prediction_check(const PredictionCheck& check,
                                                  const TextOptions& options = {});

/// A line for each limit, with the layers to blame under those that failed.
LAYERPROF_API std::string format_budget(const BudgetResult& result,
                                        const TextOptions& options = {});

/// A diff's totals, and at most `top` of the layers that changed.
LAYERPROF_API std::string format_diff(const Diff& diff, std::size_t top = 20,
                                      const TextOptions& options = {});

/// The `top` layers of a ranking from sensitivity(): those that its step hurts most.
LAYERPROF_API std::string format_sensitivity(const std::vector<LayerSensitivity>& ranking,
                                             std::size_t top = 10, const TextOptions& options = {});

/// A table of costs and one of errors, the notes, and last the recommendation.
LAYERPROF_API std::string format_comparison(const Comparison& comparison,
                                            const TextOptions& options = {});

}  // namespace layerprof
