#pragma once

#include <cstddef>
#include <utility>

#include <layerprof/result/comparison.hpp>

namespace layerprof::detail::analysis {

/// Applies the comparison's limits, and picks the fastest variant within them that is clearly
/// faster; else the smallest that is a tenth smaller and not clearly slower; else the original.
inline void recommend(Comparison& comparison) {
  const ErrorLimits& limits = comparison.limits;
  std::pair<double, double> best{0, 1.1};
  comparison.recommended = 0;
  for (std::size_t at = 1; at < comparison.variants.size(); ++at) {
    VariantResult& variant = comparison.variants[at];
    const double drop = comparison.variants.front().metric.value_or(0) - variant.metric.value_or(0);
    const bool alike = limits.min_cosine ? variant.cosine_similarity >= *limits.min_cosine
                                         : variant.agreement >= limits.min_agreement;
    // Each test is written so that NaN fails it.
    variant.within_limits = variant.failure.empty() && variant.relative_error <= limits.max_error &&
                            alike && drop <= limits.max_metric_drop.value_or(drop);
    const std::pair merit(variant.verdict == Verdict::faster ? variant.speedup : 0,
                          variant.compression);
    if (!variant.within_limits || variant.verdict == Verdict::slower || merit <= best) continue;
    best = merit;
    comparison.recommended = at;
  }
}

}  // namespace layerprof::detail::analysis
