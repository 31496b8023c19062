#pragma once

namespace layerprof::detail::inline support {

/// Both ends are included, and NaN is in no range.
constexpr bool in_range(double value, double low, double high) {
  return value >= low && value <= high;
}

}  // namespace layerprof::detail::inline support
