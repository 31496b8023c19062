#pragma once

// The dtypes of ONNX and TFLite files, which include some that LibTorch lacks, such as int4.

#include <algorithm>
#include <cstdint>
#include <string_view>

#include <layerprof/support/error.hpp>
#include <layerprof/support/shape.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::runtime {

struct ElementType {
  std::string_view name = "unknown";
  std::int64_t bits = 0;  ///< 0 for a type of no fixed size, such as "string".

  /// The first number in a name is its bits: "float8_e4m3fn" has 8.
  static ElementType called(std::string_view name) {
    const std::string_view stem = name.substr(0, name.find('_'));
    const std::string_view digits = stem.substr(stem.find_last_not_of("0123456789") + 1);
    return {name, parse_number<std::int64_t>(digits).value_or(name == "bool" ? 8 : 0)};
  }

  [[nodiscard]] std::int64_t bytes_for(std::int64_t count) const { return (count * bits + 7) / 8; }
};

/// Throws InputError for a negative size, or for more elements than `most`.
inline void check_shape(const Shape& shape, double most) {
  double count = 1;
  for (const std::int64_t size : shape) {
    count *= static_cast<double>(std::max<std::int64_t>(size, 1));
    if (size < 0 || count > most)
      throw InputError("a tensor has the impossible shape {}.", format_shape(shape));
  }
}

}  // namespace layerprof::detail::runtime
