#pragma once

#include <functional>
#include <optional>
#include <utility>

#include <layerprof/api/binding/several_inputs.hpp>
#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/training.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// How benchmark() runs and times a model.
struct BenchmarkOptions {
  std::optional<c10::Device> device{};  ///< As in ProfileOptions.
  std::optional<int> threads{};         ///< Unset, LibTorch's present count.
  std::optional<int> warmup{};  ///< Passes before the timed ones. Unset, until times settle.
  std::optional<int> steps{};   ///< Timed passes. Unset, until the median is known to 1%.
  double max_seconds = 5;       ///< Ends the timed passes, if `steps` is unset.
  bool eval = true;             ///< False keeps each module's training flag as it is.
  int batch_dim = 0;            ///< The first input's batch dimension, for the throughput.
  ProgressCallback progress{};  ///< Can end the timing early.
  std::function<void()> before_pass{};  ///< Resets the model's state. It is not timed.
  std::optional<double> deadline_ms{};  ///< Counts the passes that take longer.
  /// @{ Times a backward pass or a training step too, as in ProfileOptions.
  bool backward = false;
  Loss loss{};
  torch::optim::Optimizer* optimizer = nullptr;
  /// @}
  /// Also measures the joules of a pass, in further passes and about three seconds.
  bool energy = false;
};

namespace detail::workflows {

LAYERPROF_API BenchmarkResult benchmark_workload(const Workload& workload,
                                                 const BenchmarkOptions& options);

}  // namespace detail::workflows

/// Times whole passes. It takes the models and the inputs that LayerProfiler does, up to six inputs
/// one by one or more in a tuple, and leaves the model as it was. Throws UsageError and
/// ForwardError.
template <class Model, class Inputs>
  requires detail::InputsBefore<BenchmarkOptions, Inputs>
BenchmarkResult benchmark(Model&& model, Inputs&& inputs, const BenchmarkOptions& options = {}) {
  return detail::workflows::benchmark_workload(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options);
}

/// Times whole passes of a model, or of code, that takes no input.
template <class Model>
BenchmarkResult benchmark(Model&& model, const BenchmarkOptions& options = {}) {
  return benchmark(std::forward<Model>(model), std::tuple(), options);
}

LAYERPROF_SEVERAL_INPUTS(benchmark, BenchmarkOptions, (const BenchmarkOptions& options = {}),
                         (options))

}  // namespace layerprof
