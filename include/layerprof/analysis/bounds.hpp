#pragma once

#include <cmath>

#include <layerprof/api/analysis.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof {
namespace detail::analysis {

/// Throws UsageError.
inline void check_limits(const BoundLimits& limits) {
  if (!std::isfinite(limits.compute_above) || !(limits.memory_below > 0) ||
      limits.memory_below > limits.compute_above) {
    throw UsageError(
        "the limits must be above 0, and memory_below ({}) at most compute_above ({}).",
        limits.memory_below, limits.compute_above);
  }
}

}  // namespace detail::analysis

inline Bound bound_of(const Figures& figures, const BoundLimits& limits) {
  if (figures.bytes == 0) return figures.flops == 0 ? Bound::none : Bound::compute;
  if (figures.flops_per_byte() < limits.memory_below) return Bound::memory;
  return figures.flops_per_byte() > limits.compute_above ? Bound::compute : Bound::balanced;
}

inline void set_bounds(Profile& profile, const BoundLimits& limits) {
  detail::analysis::check_limits(limits);
  profile.bound_limits = limits;
  for (Layer& layer : profile.layers) layer.bound = bound_of(layer, limits);
}

}  // namespace layerprof
