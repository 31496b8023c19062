#pragma once

// NumPy's .npy files.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include <layerprof/support/limits.hpp>
#include <layerprof/support/shape.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::inline support {

struct NpyArray {
  Shape shape{};
  std::string dtype{};
  bool column_major = false;
  std::string data{};  ///< In this machine's byte order.
};

/// The text after `'key':` in the header's dictionary, up to the next entry.
inline std::string npy_entry(std::string_view header, std::string_view key) {
  const std::size_t start = header.find('{');
  for (const std::string& entry :
       split_outside_brackets(header.substr(start + 1, header.rfind('}') - start - 1), ',')) {
    const std::size_t colon = entry.find(':');
    const std::string_view name = trim(std::string_view(entry).substr(0, colon));
    if (colon != std::string::npos && name.size() == key.size() + 2 &&
        name.substr(1, key.size()) == key) {
      return std::string(trim(std::string_view(entry).substr(colon + 1)));
    }
  }
  throw InputError("its header has no '{}'.", key);
}

inline Shape npy_shape(const std::string& tuple) {
  if (!tuple.starts_with('(') || !tuple.ends_with(')'))
    throw InputError("the shape in its header is damaged.");
  Shape shape;
  for (std::string part : split(tuple.substr(1, tuple.size() - 2), ",")) {
    std::erase(part, 'L');
    if (part.empty()) continue;
    shape.push_back(parse_number<std::int64_t>(part).value_or(-1));
    if (shape.back() < 0 || shape.size() > most_dimensions)
      throw InputError("the shape in its header is damaged.");
  }
  double extent = 1;
  for (const std::int64_t size : shape)
    extent *= static_cast<double>(std::max<std::int64_t>(size, 1));
  if (extent > 1e18) throw InputError("it is truncated, or the shape in its header is damaged.");
  return shape;
}

/// Throws InputError.
inline NpyArray parse_npy(std::string bytes) {
  if (bytes.starts_with("PK"))
    throw InputError(
        "it is an archive, as numpy.savez and torch.save write. Save each array with numpy.save.");
  if (!bytes.starts_with("\x93NUMPY")) throw InputError("it is not a .npy file.");
  const std::size_t start = bytes.size() > 6 && bytes[6] == 1 ? 10 : 12;
  std::size_t length = 0;
  for (std::size_t at = std::min(start, bytes.size()); at-- > 8;)
    length = length * 256 + static_cast<unsigned char>(bytes[at]);
  if (bytes.size() < start + length) throw InputError("it is truncated.");
  const std::string header = bytes.substr(start, length);

  static const std::map<std::string, std::string, std::less<>> dtypes{
      {"f2", "float16"}, {"f4", "float32"}, {"f8", "float64"}, {"i1", "int8"}, {"i2", "int16"},
      {"i4", "int32"},   {"i8", "int64"},   {"u1", "uint8"},   {"b1", "bool"}};
  const std::string code = npy_entry(header, "descr");
  const auto dtype = code.size() == 5 ? dtypes.find(code.substr(2, 2)) : dtypes.end();
  if (dtype == dtypes.end())
    throw InputError("its dtype {} is not a float, a signed integer, uint8 or bool.",
                     code.substr(0, 40));
  NpyArray array{npy_shape(npy_entry(header, "shape")), dtype->second,
                 npy_entry(header, "fortran_order") == "True"};
  const std::ptrdiff_t size = code[3] - '0';
  const double needed = static_cast<double>(size) * static_cast<double>(numel(array.shape));
  array.data = std::move(bytes.erase(0, start + length));
  if (static_cast<double>(array.data.size()) < needed) {
    throw InputError("it is truncated: {} of {} needs {:.0f} bytes, and it has {}.",
                     format_shape(array.shape), array.dtype, needed, array.data.size());
  }
  array.data.resize(static_cast<std::size_t>(needed));
  const bool swapped = code[1] == (std::endian::native == std::endian::little ? '>' : '<');
  for (auto at = array.data.begin(); swapped && at != array.data.end(); at += size)
    std::reverse(at, at + size);
  return array;
}

}  // namespace layerprof::detail::inline support
