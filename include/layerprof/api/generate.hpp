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

/// What generate() measures or estimates. The what-ifs `precision`, `weights` and `cache` change
/// the memory and the estimates, and cannot be measured.
struct GenerateOptions {
  std::optional<std::int64_t> prompt{};  ///< Tokens in the prompt. Unset: 128, or as many as fit.
  std::optional<std::int64_t> tokens{};  ///< Steps after the prompt. Unset: 32, or as many as fit.
  std::optional<std::int64_t> batch{};   ///< Sequences. Unset: 1, or what the file fixes.
  std::optional<Target> target{};  ///< Estimates the times for it. Unset, they are measured here.
  /// The memory to fit in. Unset: the target's, if any.
  std::optional<std::int64_t> memory_bytes{};
  /// The lengths for Generation::curve. Empty: some that the model takes.
  std::vector<std::int64_t> contexts{};

  std::optional<Precision> precision{};  ///< As in EstimateOptions.
  /// As if the matrices of products were stored so. Their arithmetic is unchanged.
  std::optional<Quantization> weights{};
  std::int64_t group_size = 128;        ///< How many int4 weights share a scale.
  std::optional<Quantization> cache{};  ///< As if the cache were stored so.

  /// @{ As in ProfileOptions.
  std::optional<c10::Device> device{};
  std::optional<int> threads{};
  /// @}
  std::optional<int> warmup{};  ///< Whole generations before the timed ones. Unset: 1.
  std::optional<int> steps{};   ///< Timed generations. Unset, until the median is known to 1%.
  double max_seconds = 5;       ///< Ends the timed generations, if `steps` is unset.
  ProgressCallback progress{};  ///< Can end the timing early.

  /// @{ The name of that input of a file. If empty, it is told from the inputs' names.
  std::string token_input{};
  std::string position_input{};
  /// @}
  /// Patterns of the inputs or buffers that are the cache, for a file whose names do not tell.
  std::vector<std::string> cache_names{};
  std::vector<Dim> dims{};  ///< Sizes of other open dimensions, such as an encoder's.

  bool energy = false;  ///< As in BenchmarkOptions, for a whole generation.
};

namespace detail::workflows {

/// `step` reads the place of its token from `position`.
LAYERPROF_API Generation generate_natively(Workload prefill, Workload step,
                                           std::shared_ptr<std::int64_t> position,
                                           const GenerateOptions& options);

}  // namespace detail::workflows

/// How fast a decoder in a .pt2, ONNX or TFLite file generates, and in how much memory. layerprof
/// finds its cache. With a target it needs no weights. Throws InputError, UsageError and
/// ForwardError.
LAYERPROF_API Generation generate(const LoadedModel& model, const GenerateOptions& options = {});

/// How fast a decoder in C++ generates. `prefill` forgets any earlier sequence and reads batch x
/// length token ids. `step` reads batch x 1 more, and may take their position as a second argument.
/// The cache is theirs to keep, and is left as their last call left it.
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
