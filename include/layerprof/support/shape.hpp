#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace layerprof {

using Shape = std::vector<std::int64_t>;

/// The number of elements in a tensor of this shape.
inline std::int64_t numel(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t size : shape) count *= size;
  return count;
}

namespace detail::inline support {

inline bool is_contiguous(const Shape& shape, const Shape& strides) {
  std::int64_t expected = 1;
  for (std::size_t dim = strides.size(); dim-- > 0; expected *= shape[dim]) {
    if (shape[dim] != 1 && strides[dim] != expected) return false;
  }
  return true;
}

}  // namespace detail::inline support

/// "1x3x224x224", or "scalar" for no dimensions.
inline std::string format_shape(const Shape& shape) {
  std::string text;
  for (const std::int64_t size : shape) text += (text.empty() ? "" : "x") + std::to_string(size);
  return text.empty() ? "scalar" : text;
}

/// "1x8, 1x4".
inline std::string format_shapes(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& shape : shapes) text += (text.empty() ? "" : ", ") + format_shape(shape);
  return text;
}

}  // namespace layerprof
