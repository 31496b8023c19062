#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace layerprof {

/// The sizes of a tensor's dimensions, as `{1, 3, 224, 224}`. A scalar has none.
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

namespace detail::inline support {

/// Every shape in its order, for a key or a file that programs read.
inline std::string list_shapes(const std::vector<Shape>& shapes) {
  std::string text;
  for (const Shape& shape : shapes) text += (text.empty() ? "" : ", ") + format_shape(shape);
  return text;
}

}  // namespace detail::inline support

/// "1x8, 1x4". In a list of more than six, a shape that comes three times or more is counted, as in
/// "1x1, 64 of 1x8x4095x128", and the list stops after six entries.
inline std::string format_shapes(const std::vector<Shape>& shapes) {
  constexpr std::size_t most = 6;
  if (shapes.size() <= most) return detail::list_shapes(shapes);
  std::string text;
  std::vector<Shape> rest = shapes;
  for (std::size_t entry = 0; entry < most && !rest.empty(); ++entry) {
    const Shape shape = rest.front();
    if (!text.empty()) text += ", ";
    if (std::count(rest.begin(), rest.end(), shape) < 3) {
      rest.erase(rest.begin());
    } else {
      text += std::to_string(std::erase(rest, shape)) + " of ";
    }
    text += format_shape(shape);
  }
  return rest.empty() ? text : text + " and " + std::to_string(rest.size()) + " more";
}

}  // namespace layerprof
