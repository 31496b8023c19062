#pragma once

// Arithmetic on counts. A count that wrapped around would look as plausible as any other, so
// leaving 64 bits is an error.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>

#include <layerprof/support/error.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof::detail::cost {

inline constexpr std::int64_t largest_count = std::numeric_limits<std::int64_t>::max();

class LAYERPROF_VISIBLE CountOverflow : public Error {
 public:
  CountOverflow() : Error("a count does not fit in 64 bits") {}
};

/// The product of numbers that are not negative.
inline std::int64_t checked_product(std::initializer_list<std::int64_t> factors) {
  if (std::find(factors.begin(), factors.end(), 0) != factors.end()) return 0;
  std::int64_t product = 1;
  for (const std::int64_t factor : factors) {
    if (product > largest_count / factor) throw CountOverflow();
    product *= factor;
  }
  return product;
}

/// The sum of numbers that are not negative.
inline std::int64_t checked_sum(std::initializer_list<std::int64_t> terms) {
  std::int64_t sum = 0;
  for (const std::int64_t term : terms) {
    if (term > largest_count - sum) throw CountOverflow();
    sum += term;
  }
  return sum;
}

/// The number of elements in the dimensions from `first` on.
inline std::int64_t checked_numel(const Shape& shape, std::size_t first = 0) {
  std::int64_t count = 1;
  for (std::size_t dim = first; dim < shape.size(); ++dim)
    count = checked_product({count, shape[dim]});
  return count;
}

/// The size of one of `parts` equal parts. An empty tensor has no parts, and nothing to count.
inline std::int64_t share(std::int64_t whole, std::int64_t parts) {
  return parts == 0 ? 0 : whole / parts;
}

/// The number of halvings that bring `count` down to one.
inline std::int64_t ceil_log2(std::int64_t count) {
  return count < 2 ? 0 : std::bit_width(static_cast<std::uint64_t>(count - 1));
}

}  // namespace layerprof::detail::cost
