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

/// A histogram with bins of equal width. Values beyond the ends are in the outer bins.
struct Distribution {
  double low = 0;                      ///< Where the first bin starts.
  double high = 0;                     ///< Where the last bin ends.
  std::vector<std::int64_t> counts{};  ///< The sampled values in each bin. Empty if there are none.
};

/// A variant's outputs against the original's. A NaN in either makes all but `agreement` NaN.
struct Fidelity {
  double agreement = 1;  ///< The share of predictions with the same best class, from 0 to 1.
  /// @{ The absolute difference, over the elements of all outputs.
  double max_abs_diff = 0;
  double mean_abs_diff = 0;
  /// @}
  /// The largest difference over the largest value, in the worst output.
  double relative_error = 0;
  /// The mean cosine of an output's vectors, in the worst output. Embeddings are judged by this.
  double cosine_similarity = 1;
};

/// One row of a comparison: what a variant costs and gains.
struct VariantResult : Fidelity {
  std::string name;             ///< As in Variant. The original is named for its dtype, as "fp32".
  std::string failure;          ///< Why it has no figures, or empty.
  std::int64_t size_bytes = 0;  ///< Its weights in LibTorch's archive format, or else its file.
  double compression = 1;       ///< The original's size over its own.
  std::optional<double> sparsity;  ///< For a pruned variant: the share of zeros, from 0 to 1.
  std::optional<std::int64_t> compressed_bytes;  ///< For a pruned variant: its size when deflated.
  double p50_ms = 0;                             ///< The median time of a pass.
  double speedup = 1;  ///< The original's time over its own, from passes that took turns.
  /// @{ The 99% interval of `speedup`, or with few passes their whole range.
  double speedup_low = 1;
  double speedup_high = 1;
  /// @}
  Verdict verdict = Verdict::cannot_tell;  ///< Whether it is clearly faster than the original.
  std::int64_t peak_memory_bytes = 0;      ///< Weights, inputs and the peak; 0 if unknown.
  std::optional<double> metric;            ///< What CompareOptions::metric returned for it.
  bool within_limits = true;               ///< It was built, and keeps to Comparison::limits.
  Distribution weights;  ///< The weights of its convolutions and linear layers, if it is a Program.
  Distribution errors;   ///< Its outputs less the original's.
  std::vector<std::string> notes;  ///< What its figures rest on, or where it differs.
  std::optional<Energy> energy;    ///< The energy of a pass, if CompareOptions::energy is set.
};

/// What a variant must keep to in order to be recommended.
struct ErrorLimits {
  double max_error = 0.05;                  ///< The most Fidelity::relative_error.
  double min_agreement = 0.95;              ///< The least Fidelity::agreement.
  std::optional<double> max_metric_drop{};  ///< How far CompareOptions::metric may fall.
  /// The least Fidelity::cosine_similarity. If set, it takes the place of `min_agreement`.
  std::optional<double> min_cosine{};
};

/// What a step, such as int8, does to the outputs when it touches only one layer.
struct LayerSensitivity : Fidelity {
  std::string layer;  ///< That layer's name, which LayerChoice::skip takes.
};

/// A model beside its variants, from compare().
struct Comparison {
  /// @{ As in Profile, for the original.
  std::string model{};
  std::vector<Shape> input_shapes{};
  Context context{};
  /// @}
  std::int64_t predictions = 0;  ///< How many predictions Fidelity::agreement was counted over.
  ErrorLimits limits{};          ///< As in CompareOptions.
  std::vector<VariantResult> variants{};        ///< The original first.
  std::size_t recommended = 0;                  ///< A place in `variants`; 0 if none will do.
  std::string sensitivity_of{};                 ///< The step that `sensitivity` is for.
  std::vector<LayerSensitivity> sensitivity{};  ///< The layers, the most hurt first.
  std::vector<std::string> warnings{};  ///< Such as that outputs were compared on random inputs.
  std::vector<Caveat> caveats{};        ///< Those on the time or the memory of any variant.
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
