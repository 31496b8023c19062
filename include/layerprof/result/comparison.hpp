#pragma once

// What the variants of a model cost and buy.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof {

/// Bins of equal width. Values beyond the ends are in the outer bins.
struct Distribution {
  double low = 0;
  double high = 0;
  std::vector<std::int64_t> counts{};
};

/// A variant's outputs against the original's. A NaN in either makes all but `agreement` NaN.
struct Fidelity {
  double agreement = 1;  ///< The share of predictions with the same best class, from 0 to 1.
  double max_abs_diff = 0;
  double mean_abs_diff = 0;
  /// The largest difference over the largest value, in the worst output.
  double relative_error = 0;
  /// The mean over an output's vectors, in the worst output. Embeddings are judged by this.
  double cosine_similarity = 1;
};

struct VariantResult : Fidelity {
  std::string name;
  std::string failure;  ///< Why it has no figures, or empty.
  std::int64_t size_bytes = 0;
  double compression = 1;          ///< The original's size over its own.
  std::optional<double> sparsity;  ///< This and the next: only of a pruned variant.
  std::optional<std::int64_t> compressed_bytes;
  double p50_ms = 0;
  double speedup = 1;      ///< From passes that took turns with the original's; below 1 is slower.
  double speedup_low = 1;  ///< Its 99% interval, or with few passes their whole range.
  double speedup_high = 1;
  Verdict verdict = Verdict::cannot_tell;
  std::int64_t peak_memory_bytes = 0;  ///< Weights, inputs and the peak; 0 if unknown.
  std::optional<double> metric;        ///< The user's own.
  bool within_limits = true;
  Distribution weights;
  Distribution errors;  ///< Of its outputs less the original's.
  std::vector<std::string> notes;
  std::optional<Energy> energy;  ///< If it was asked for.
};

struct ErrorLimits {
  double max_error = 0.05;
  double min_agreement = 0.95;
  std::optional<double> max_metric_drop{};  ///< Of a metric for which higher is better.
  std::optional<double> min_cosine{};       ///< If set, it takes the place of `min_agreement`.
};

/// What a step does to the outputs when it touches only this layer.
struct LayerSensitivity : Fidelity {
  std::string layer;
};

struct Comparison {
  std::string model{};
  std::vector<Shape> input_shapes{};
  Context context{};
  std::int64_t predictions = 0;  ///< How many `agreement` was counted over.
  ErrorLimits limits{};
  std::vector<VariantResult> variants{};        ///< The original first.
  std::size_t recommended = 0;                  ///< A place in `variants`; 0 if none will do.
  std::string sensitivity_of{};                 ///< The step that `sensitivity` is for.
  std::vector<LayerSensitivity> sensitivity{};  ///< The most hurt first.
  std::vector<std::string> warnings{};
  std::vector<Caveat> caveats{};  ///< On the time or the memory of any variant.
};

namespace detail::inline result {

/// Whether any variant has figures. If none has, nothing is recommended.
inline bool any_built(const Comparison& comparison) {
  const std::vector<VariantResult>& rows = comparison.variants;
  return !rows.empty() && std::any_of(rows.begin() + 1, rows.end(),
                                      [](const VariantResult& row) { return row.failure.empty(); });
}

}  // namespace detail::inline result
}  // namespace layerprof
