#pragma once

// How fast a language model generates, and in how much memory.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/loaded_model.hpp>
#include <layerprof/api/models.hpp>
#include <layerprof/api/target.hpp>
#include <layerprof/result/generation.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

struct GenerateOptions {
  std::optional<std::int64_t> prompt{};  ///< Unset: 128, or less if the model has no room for that.
  std::optional<std::int64_t> tokens{};  ///< The steps after it. Unset: 32, or likewise less.
  std::optional<std::int64_t> batch{};   ///< Unset: 1, or the one that the file fixes.
  std::optional<Target> target{};        ///< Unset, the times are measured here.
  std::optional<std::int64_t> memory_bytes{};  ///< To fit in. Unset: the target's, if it has one.
  std::vector<std::int64_t> contexts{};        ///< For the curve. Empty: some that the model takes.

  // What-ifs. They change the memory and the estimates, and cannot be measured.
  std::optional<Precision> precision{};   ///< As in EstimateOptions.
  std::optional<Quantization> weights{};  ///< Of the matrices of products. Arithmetic is unchanged.
  std::int64_t group_size = 128;          ///< The int4 weights that share a scale.
  std::optional<Quantization> cache{};

  // As in ProfileOptions. `warmup` and `steps` count whole generations.
  std::optional<c10::Device> device{};
  std::optional<int> threads{};
  std::optional<int> warmup{};  ///< Unset: 1.
  std::optional<int> steps{};
  double max_seconds = 5;
  ProgressCallback progress{};

  // For a file whose names do not tell what its inputs are for.
  std::string token_input{};
  std::string position_input{};
  std::vector<std::string> cache_names{};  ///< Of inputs or buffers, with `*` for any text.
  std::vector<Dim> dims{};                 ///< For other open dimensions, such as an encoder's.

  bool energy = false;  ///< As in BenchmarkOptions, for a whole generation.
};

namespace detail::workflows {

/// `step` reads the place of its token from `position`.
LAYERPROF_API Generation generate_natively(Workload prefill, Workload step,
                                           std::shared_ptr<std::int64_t> position,
                                           const GenerateOptions& options);

}  // namespace detail::workflows

/// For a decoder in a .pt2, ONNX or TFLite file, whose cache is found by itself. With a target it
/// needs no weights. Throws InputError, UsageError and ForwardError.
LAYERPROF_API Generation generate(const LoadedModel& model, const GenerateOptions& options = {});

/// For a decoder in C++. `prefill` forgets any earlier sequence and reads batch x length token ids.
/// `step` reads batch x 1 more, and may take their position as a second argument. The cache is
/// theirs to keep, and is left as their last call left it.
///
///     layerprof::generate(
///         model, [&](const Tensor& ids) { cache.clear(); return model->forward(ids, cache); },
///         [&](const Tensor& ids) { return model->forward(ids, cache); });
template <class Model, class Prefill, class Step>
Generation generate(Model&& model, Prefill prefill, Step step,
                    const GenerateOptions& options = {}) {
  const auto position = std::make_shared<std::int64_t>();
  auto at_position = [step = std::move(step), position](const at::Tensor& ids) mutable {
    if constexpr (std::is_invocable_v<Step&, const at::Tensor&>) {
      return step(ids);
    } else {
      return step(ids, *position);
    }
  };
  auto first = with_forward(std::forward<Model>(model), std::move(prefill));
  Runnable<decltype(at_position)> next{first.runtime, std::move(at_position)};
  const InputSpec ids{{1, 1}, "int64"};
  return detail::workflows::generate_natively(detail::make_workload(first, ids),
                                              detail::make_workload(next, ids), position, options);
}

}  // namespace layerprof
