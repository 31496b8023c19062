#pragma once

// Measures this machine once, so that any model can be predicted on it from anywhere.

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/target.hpp>
#include <layerprof/result/estimate.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// How calibrate() measures this machine.
struct CalibrateOptions {
  std::string name = "this-machine";  ///< What the new target is called.
  std::optional<int> threads{};  ///< The one count that the target holds for. Unset, LibTorch's.
  double max_seconds = 150;      ///< How long the probes run.
  ProgressCallback progress{};   ///< Returning false throws Cancelled.
};

/// Measures this machine's CPU with synthetic operators in fp32, and returns a target that predicts
/// it. Keep the machine otherwise idle. Throws Cancelled if the progress callback says so, and
/// UsageError for bad options.
LAYERPROF_API Target calibrate(const CalibrateOptions& options = {});

/// How slow this machine is now: the time of a fixed product, over that in the target's
/// calibration. Above 1 is slower. It takes a second or so. Throws InputError if the target has no
/// calibration.
LAYERPROF_API double measure_drift(const Target& target);

/// How check_prediction() times a model.
struct CheckOptions {
  double max_seconds = 2;               ///< How long to time it. It takes at least three passes.
  std::function<void()> before_pass{};  ///< Resets the model's state. It is not timed.
  ProgressCallback progress{};          ///< If it ends the timing, the passes so far count.
};

namespace detail::workflows {

LAYERPROF_API PredictionCheck check_workload(const Workload& workload, const Target& target,
                                             const CheckOptions& options);

}  // namespace detail::workflows

/// Times a model on the target's threads, in turn with the reference probe, and predicts it.
/// Several inputs go in a tuple. Throws InputError without a calibration, and ForwardError.
template <class Model, class Inputs>
PredictionCheck check_prediction(Model&& model, Inputs&& inputs, const Target& target,
                                 const CheckOptions& options = {}) {
  return detail::workflows::check_workload(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), target,
      options);
}

}  // namespace layerprof
