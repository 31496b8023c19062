#pragma once

// Tells buffers from parameters by the name or the values of a stored tensor.

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>

#include <layerprof/runtime/onnx/read/dtypes.hpp>

namespace layerprof::detail::onnx_file {

/// Rotary tables, a norm's statistics, and what calls itself a buffer.
inline bool is_named_as_buffer(const std::string& name) {
  constexpr auto parts =
      std::to_array<std::string_view>({"inv_freq", "cos_cache", "sin_cache", "running_mean",
                                       "running_var", "moving_mean", "moving_var"});
  // Only its own name counts, and not that of its module.
  const std::string own = "_" + name.substr(name.find_last_of("./") + 1);
  return own.ends_with("_buffer") ||
         std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
}

inline bool is_zeros(const TensorProto& tensor) {
  if (tensor.data_location() == TensorProto::EXTERNAL) return false;
  const auto& floats = tensor.float_data();
  const std::string& bytes = tensor.raw_data();
  return bytes.empty()
             ? !floats.empty() && std::count(floats.begin(), floats.end(), 0.0f) == floats.size()
             : bytes.find_first_not_of('\0') == std::string::npos;
}

/// The tensor must hold floats, in the model's own file.
inline bool has_at_most_two_values(const TensorProto& tensor) {
  const auto width = static_cast<std::size_t>(element_type(tensor.data_type()).bytes_for(1));
  const std::string_view bytes = tensor.raw_data();
  std::set<std::string_view> raw;
  for (std::size_t at = 0; at < bytes.size() && raw.size() < 3; at += width)
    raw.insert(bytes.substr(at, width));
  const auto few = [](const auto& values) {
    std::set<std::size_t> seen;
    for (int at = 0; at < values.size() && seen.size() < 3; ++at)
      seen.insert(std::hash<double>{}(values[at]));
    return seen.size() < 3;
  };
  return raw.size() < 3 && few(tensor.float_data()) && few(tensor.double_data()) &&
         few(tensor.int32_data());
}

/// Whether what a Where chooses from is a fill value or a mask, and not a learned token.
inline bool is_fill_or_mask(const TensorProto& tensor) {
  const Shape shape = shape_of(tensor);
  if (numel(shape) <= 1 || !contains(element_type(tensor.data_type()).name, "float")) return true;
  if (tensor.data_location() == TensorProto::EXTERNAL)
    return shape.size() > 1 && shape.back() > 1 && shape.back() == shape[shape.size() - 2];
  // A token that was never trained is often all zeros.
  const bool vector = numel(shape) == *std::max_element(shape.begin(), shape.end());
  return has_at_most_two_values(tensor) && !(vector && is_zeros(tensor));
}

}  // namespace layerprof::detail::onnx_file
