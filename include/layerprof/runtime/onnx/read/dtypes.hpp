#pragma once

// ONNX's element types, and the sizes of its tensors.

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

#include <layerprof/support/error.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof::detail::onnx_file {

using ONNX_NAMESPACE::AttributeProto;
using ONNX_NAMESPACE::GraphProto;
using ONNX_NAMESPACE::ModelProto;
using ONNX_NAMESPACE::NodeProto;
using ONNX_NAMESPACE::TensorProto;
using ONNX_NAMESPACE::ValueInfoProto;

struct ElementType {
  std::string_view name;
  std::int64_t bits;
};

inline ElementType element_type(int code) {
  // In the order of TensorProto.DataType.
  constexpr auto types = std::to_array<ElementType>({{"unknown", 0},
                                                     {"float32", 32},
                                                     {"uint8", 8},
                                                     {"int8", 8},
                                                     {"uint16", 16},
                                                     {"int16", 16},
                                                     {"int32", 32},
                                                     {"int64", 64},
                                                     {"string", 0},
                                                     {"bool", 8},
                                                     {"float16", 16},
                                                     {"float64", 64},
                                                     {"uint32", 32},
                                                     {"uint64", 64},
                                                     {"complex64", 64},
                                                     {"complex128", 128},
                                                     {"bfloat16", 16},
                                                     {"float8_e4m3fn", 8},
                                                     {"float8_e4m3fnuz", 8},
                                                     {"float8_e5m2", 8},
                                                     {"float8_e5m2fnuz", 8},
                                                     {"uint4", 4},
                                                     {"int4", 4},
                                                     {"float4_e2m1", 4},
                                                     {"float8_e8m0", 8},
                                                     {"uint2", 2},
                                                     {"int2", 2}});
  return types.at(code > 0 && code < std::ssize(types) ? code : 0);
}

/// 0 for a dtype that ONNX lacks.
inline int code_of(std::string_view dtype) {
  for (int code = 1; code <= TensorProto::BFLOAT16; ++code) {
    if (element_type(code).name == dtype) return code;
  }
  return 0;
}

/// Throws InputError for a shape that no tensor can have.
inline std::int64_t bytes_of(const Shape& shape, int code) {
  double count = 1;
  for (const std::int64_t size : shape) {
    count *= static_cast<double>(std::max<std::int64_t>(size, 1));
    if (size < 0 || count > 1e15)
      throw InputError("a tensor has the impossible shape " + format_shape(shape) + ".");
  }
  return (numel(shape) * element_type(code).bits + 7) / 8;
}

inline Shape shape_of(const TensorProto& tensor) {
  return {tensor.dims().begin(), tensor.dims().end()};
}

using Integers = std::vector<std::int64_t>;

/// Sizes, lengths and conditions. None for a type that such things do not have.
inline std::optional<Integers> integers_at(const void* data, int type, std::int64_t count) {
  const auto read = [&](auto zero) {
    std::vector<decltype(zero)> values(count);
    if (count > 0) std::memcpy(values.data(), data, count * sizeof(zero));
    return Integers(values.begin(), values.end());
  };
  if (type == TensorProto::INT64) return read(std::int64_t{});
  if (type == TensorProto::INT32) return read(std::int32_t{});
  if (type == TensorProto::BOOL) return read(std::uint8_t{});
  return std::nullopt;
}

/// Of a tensor of more elements, the values are never needed.
inline constexpr std::int64_t most_known_values = 4096;

/// The tensor went through check_data.
inline std::optional<Integers> integers_of(const TensorProto& tensor) {
  // Not numel(shape_of(tensor)), of which GCC 15 gives a false warning at -O3.
  std::int64_t count = 1;
  for (const std::int64_t size : tensor.dims()) count *= size;
  if (count > most_known_values) return std::nullopt;
  if (tensor.has_raw_data())
    return integers_at(tensor.raw_data().data(), tensor.data_type(), count);
  Integers values(tensor.int64_data().begin(), tensor.int64_data().end());
  if (tensor.data_type() == TensorProto::INT32 || tensor.data_type() == TensorProto::BOOL)
    values.assign(tensor.int32_data().begin(), tensor.int32_data().end());
  return std::ssize(values) == count ? std::optional(values) : std::nullopt;
}

}  // namespace layerprof::detail::onnx_file
