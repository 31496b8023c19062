#pragma once

// Which batch size, thread count or input shape to pick. The sweeps take the models and the inputs
// that LayerProfiler does, with more than six inputs in a tuple, and leave the model as it was.

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/api/binding/several_inputs.hpp>
#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/estimates.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/loaded_model.hpp>
#include <layerprof/api/training.hpp>
#include <layerprof/api/training_costs.hpp>
#include <layerprof/result/sweep.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// How a sweep measures each of its points.
struct SweepOptions {
  std::optional<c10::Device> device{};  ///< As in ProfileOptions.
  std::optional<int> threads{};  ///< For a sweep that does not vary them. Unset, LibTorch's count.
  /// @{ As in BenchmarkOptions, for each point.
  std::optional<int> warmup{};
  std::optional<int> steps{};
  double max_seconds = 2;
  bool eval = true;
  /// @}
  /// The batch dimension of each input tensor, with std::nullopt for one that has no batch. A
  /// single entry holds for every input that has as many samples there as the first.
  std::vector<std::optional<int>> batch_dims{0};
  SweepLimits limits{};  ///< What Sweep::advice must keep to.
  /// @{ As in ProfileOptions.
  ProgressCallback progress{};
  std::function<void()> before_pass{};
  bool backward = false;
  Loss loss{};
  torch::optim::Optimizer* optimizer = nullptr;
  /// @}
  /// If set, the points are estimated on it, and not measured. A model's file then needs no
  /// weights.
  std::optional<Target> target{};
  EstimateOptions estimate{};  ///< The what-ifs on `target`.
  bool energy = false;         ///< As in BenchmarkOptions, for each point.
};

namespace detail::workflows {

LAYERPROF_API Sweep sweep_sizes(Workload workload, const SweepOptions& options, SweepKind kind,
                                const std::vector<std::int64_t>& batch_sizes,
                                const std::vector<int>& threads);

LAYERPROF_API Sweep sweep_shapes(Workload workload, const SweepOptions& options,
                                 const std::vector<std::vector<Shape>>& points);

LAYERPROF_API LargestBatch find_largest_batch(Workload workload, std::int64_t limit_bytes,
                                              const SweepOptions& options);

}  // namespace detail::workflows

/// Times a model at each batch size, with its inputs cut or repeated to size. Every sweep takes the
/// models and the inputs that LayerProfiler does, up to six inputs one by one or more in a tuple,
/// and leaves the model as it was. A point that fails keeps its error, and the sweep goes on.
template <class Model, class Inputs>
Sweep sweep_batch_sizes(Model&& model, Inputs&& inputs,
                        const std::vector<std::int64_t>& batch_sizes,
                        const SweepOptions& options = {}) {
  return detail::workflows::sweep_sizes(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options,
      SweepKind::batch, batch_sizes, {});
}

/// Times a model at each thread count. It takes models and inputs as sweep_batch_sizes() does.
template <class Model, class Inputs>
Sweep sweep_threads(Model&& model, Inputs&& inputs, const std::vector<int>& threads,
                    const SweepOptions& options = {}) {
  return detail::workflows::sweep_sizes(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options,
      SweepKind::threads, {}, threads);
}

/// Times a model at every batch size with every thread count.
template <class Model, class Inputs>
Sweep sweep_batch_and_threads(Model&& model, Inputs&& inputs,
                              const std::vector<std::int64_t>& batch_sizes,
                              const std::vector<int>& threads, const SweepOptions& options = {}) {
  return detail::workflows::sweep_sizes(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options,
      SweepKind::batch_and_threads, batch_sizes, threads);
}

/// Times a model on inputs of other shapes. Each point is a list of shapes, one for each input
/// tensor. A point of one shape gives it to the first input, and to those that had the same shape
/// as the first, as a mask does.
template <class Model, class Inputs>
Sweep sweep_input_shapes(Model&& model, Inputs&& inputs,
                         const std::vector<std::vector<Shape>>& points,
                         const SweepOptions& options = {}) {
  return detail::workflows::sweep_shapes(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options,
      points);
}

/// Varies one open dimension of a model's file, and all that is tied to it. `dims` and `specs` hold
/// at every point, as in LoadedModel::inputs_at. Throws InputError if the model takes no point.
LAYERPROF_API Sweep sweep_dim(const LoadedModel& model, const std::string& name,
                              const std::vector<std::int64_t>& sizes,
                              const SweepOptions& options = {}, const std::vector<Dim>& dims = {},
                              const std::vector<InputSpec>& specs = {});

/// Latency by the shape of the first input: sweep_input_shapes with one shape a point.
template <class Model, class Inputs>
Sweep sweep_latency(Model&& model, Inputs&& inputs, const std::vector<Shape>& shapes,
                    const SweepOptions& options = {}) {
  std::vector<std::vector<Shape>> points;
  points.reserve(shapes.size());
  for (const Shape& shape : shapes) points.push_back({shape});
  return sweep_input_shapes(std::forward<Model>(model), std::forward<Inputs>(inputs), points,
                            options);
}

/// The largest batch whose pass fits in `limit_bytes`, as fit_in judges it. Past its first three,
/// it runs no size that would take longer than `max_seconds`. Give several inputs as a tuple.
template <class Model, class Inputs>
LargestBatch largest_batch(Model&& model, Inputs&& inputs, std::int64_t limit_bytes,
                           const SweepOptions& options = {}) {
  return detail::workflows::find_largest_batch(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), limit_bytes,
      options);
}

LAYERPROF_SEVERAL_INPUTS(sweep_batch_sizes, std::vector<std::int64_t>,
                         (const std::vector<std::int64_t>& batch_sizes,
                          const SweepOptions& options = {}),
                         (batch_sizes, options))
LAYERPROF_SEVERAL_INPUTS(sweep_threads, std::vector<int>,
                         (const std::vector<int>& threads, const SweepOptions& options = {}),
                         (threads, options))
LAYERPROF_SEVERAL_INPUTS(sweep_batch_and_threads, std::vector<std::int64_t>,
                         (const std::vector<std::int64_t>& batch_sizes,
                          const std::vector<int>& threads, const SweepOptions& options = {}),
                         (batch_sizes, threads, options))
LAYERPROF_SEVERAL_INPUTS(sweep_input_shapes, std::vector<std::vector<Shape>>,
                         (const std::vector<std::vector<Shape>>& points,
                          const SweepOptions& options = {}),
                         (points, options))
LAYERPROF_SEVERAL_INPUTS(sweep_latency, std::vector<Shape>,
                         (const std::vector<Shape>& shapes, const SweepOptions& options = {}),
                         (shapes, options))

}  // namespace layerprof
