#pragma once

#include <functional>
#include <optional>

#include <layerprof/api/linkage.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// How long compare_speed() measures.
struct CompareSpeedOptions {
  std::optional<int> warmup{};  ///< Calls of each. Unset, until its times settle.
  std::optional<int> steps{};   ///< Timed calls of each. Unset, until the ratio is known to 1%.
  double max_seconds = 5;       ///< Ends the timed calls, if `steps` is unset.
  /// A smaller difference, as a share, gives Verdict::cannot_tell: where code lies in memory can
  /// cause as much.
  double min_difference = 0.01;
  ProgressCallback progress{};  ///< Can end the timing early.
};

/// Tells whether `candidate` is faster than `baseline`, from calls that take turns. They run as
/// they are: set the grad mode yourself, and on a GPU end each with a synchronization.
LAYERPROF_API SpeedComparison compare_speed(std::function<void()> baseline,
                                            std::function<void()> candidate,
                                            const CompareSpeedOptions& options = {});

}  // namespace layerprof
