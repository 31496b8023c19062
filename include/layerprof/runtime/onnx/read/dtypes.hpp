#pragma once

// ONNX's element types, and the sizes of its tensors.

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/runtime/element_type.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::onnx_file {

using ONNX_NAMESPACE::AttributeProto;
using ONNX_NAMESPACE::GraphProto;
using ONNX_NAMESPACE::ModelProto;
using ONNX_NAMESPACE::NodeProto;
using ONNX_NAMESPACE::TensorProto;
using ONNX_NAMESPACE::ValueInfoProto;
using runtime::ElementType;

inline ElementType element_type(int code) {
  // In the order of TensorProto.DataType.
  static const std::vector<std::string> names = split(
      "unknown float32 uint8 int8 uint16 int16 int32 int64 string bool float16 float64 uint32 "
      "uint64 complex64 complex128 bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 "
      "float8_e5m2fnuz uint4 int4 float4_e2m1 float8_e8m0 uint2 int2",
      " ");
  static const std::vector<ElementType> types = mapped(names, &ElementType::called);
  return types[code > 0 && code < std::ssize(types) ? code : 0];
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
  runtime::check_shape(shape, 1e15);
  return element_type(code).bytes_for(numel(shape));
}

inline Shape shape_of(const TensorProto& tensor) {
  return {tensor.dims().begin(), tensor.dims().end()};
}

/// A negative `axis` counts from the end. Empty if there is no such axis.
inline std::optional<std::int64_t> axis_in(std::int64_t axis, std::int64_t rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

using Integers = std::vector<std::int64_t>;

/// Reads sizes, lengths or conditions. Empty unless the type is int64, int32 or bool.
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

/// The values of a larger tensor are never needed to find a shape.
inline constexpr std::int64_t most_known_values = 4096;

/// The tensor must have passed check_data.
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
