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

/// As in ProfileOptions.
struct BenchmarkOptions {
  std::optional<c10::Device> device{};
  std::optional<int> threads{};
  std::optional<int> warmup{};
  std::optional<int> steps{};
  double max_seconds = 5;
  bool eval = true;
  int batch_dim = 0;  ///< Of the first input, for the throughput.
  ProgressCallback progress{};
  std::function<void()> before_pass{};
  std::optional<double> deadline_ms{};  ///< Counts the passes that take longer.
  bool backward = false;
  Loss loss{};
  torch::optim::Optimizer* optimizer = nullptr;
  /// Also measures the joules of a pass, in further passes and about three seconds.
  bool energy = false;
};

namespace detail::workflows {

LAYERPROF_API BenchmarkResult benchmark_workload(const Workload& workload,
                                                 const BenchmarkOptions& options);

}  // namespace detail::workflows

/// Times whole passes. It takes the models and the inputs that LayerProfiler does, with more than
/// six inputs in a tuple, and leaves the model as it was. Throws UsageError and ForwardError.
template <class Model, class Inputs>
  requires detail::InputsBefore<BenchmarkOptions, Inputs>
BenchmarkResult benchmark(Model&& model, Inputs&& inputs, const BenchmarkOptions& options = {}) {
  return detail::workflows::benchmark_workload(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options);
}

/// For code that takes no input.
template <class Model>
BenchmarkResult benchmark(Model&& model, const BenchmarkOptions& options = {}) {
  return benchmark(std::forward<Model>(model), std::tuple(), options);
}

LAYERPROF_SEVERAL_INPUTS(benchmark, BenchmarkOptions, (const BenchmarkOptions& options = {}),
                         (options))

}  // namespace layerprof
