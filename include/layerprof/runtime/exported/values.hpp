#pragma once

// The small records of torch.export's JSON schema.

#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include <layerprof/graph/graph.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::exported {

using Json = nlohmann::json;

/// The remedy for a graph that has something of Python's left in it.
inline constexpr const char* decompose_advice =
    "save what run_decompositions() makes of the exported program";

/// A union is an object with one key, which names the alternative.
inline std::pair<const std::string&, const Json&> open_union(const Json& json) {
  if (!json.is_object() || json.size() != 1) throw InputError("its graph is damaged.");
  return {json.begin().key(), json.front()};
}

/// JSON's own conversion is undefined for a real number that no integer holds.
inline std::int64_t read_integer(const Json& json) {
  if (json.is_number_float() && std::abs(json.get<double>()) > 9e18)
    throw InputError("its graph is damaged: {} is too large for an integer.", json.dump());
  return json.get<std::int64_t>();
}

inline c10::ScalarType read_dtype(const Json& json) {
  const std::int64_t code = read_integer(json);
  if (code >= 1 && code <= 12) return static_cast<c10::ScalarType>(code - 1);
  if (code == 13) return at::kBFloat16;
  // By name, since older versions of LibTorch lack some.
  constexpr int first_late_code = 28;
  constexpr std::array late{"uint16",          "float8_e4m3fn",  "float8_e5m2", "float8_e4m3fnuz",
                            "float8_e5m2fnuz", "float8_e8m0fnu", "uint32",      "uint64"};
  if (code >= first_late_code && code - first_late_code < std::ssize(late)) {
    const auto found = c10::getStringToDtypeMap().find(late.at(code - first_late_code));
    if (found != c10::getStringToDtypeMap().end()) return found->second;
  }
  throw InputError("it has the unknown dtype number {}.", code);
}

inline c10::MemoryFormat read_memory_format(const Json& json) {
  using Format = c10::MemoryFormat;
  constexpr std::array formats{Format::Contiguous, Format::ChannelsLast, Format::ChannelsLast3d,
                               Format::Preserve};
  return formats.at(static_cast<std::size_t>(read_integer(json)) - 1);
}

inline c10::Layout read_layout(const Json& json) {
  constexpr std::array layouts{at::kSparse,    at::kSparseCsr, at::kSparseCsc, at::kSparseBsr,
                               at::kSparseBsc, at::kMkldnn,    at::kStrided};
  return layouts.at(static_cast<std::size_t>(read_integer(json)) - 1);
}

/// JSON has no infinity, so the exporter writes it as text.
inline double read_real(const Json& json) {
  if (!json.is_string()) return json.get<double>();
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (json == "Infinity") return infinity;
  return json == "-Infinity" ? -infinity : std::numeric_limits<double>::quiet_NaN();
}

/// "s77" from "Symbol('s77', positive=True, integer=True)". Any other expression stays as it is.
inline std::string read_symbol(const Json& json) {
  if (!json.contains("as_expr")) return {};
  const auto& text = json.at("as_expr").at("expr_str").get_ref<const std::string&>();
  constexpr std::string_view start = "Symbol('";
  if (!text.starts_with(start)) return text;
  return text.substr(start.size(), text.find('\'', start.size()) - start.size());
}

inline c10::IValue read_constant(const std::string& kind, const Json& value) {
  if (kind == "as_none") return {};
  if (kind == "as_int") return read_integer(value);
  if (kind == "as_bool") return value.get<bool>();
  if (kind == "as_float") return read_real(value);
  if (kind == "as_string") return value.get<std::string>();
  if (kind == "as_scalar_type") return read_dtype(value);
  if (kind == "as_memory_format") return read_memory_format(value);
  if (kind == "as_layout") return read_layout(value);
  if (kind == "as_device") return c10::Device(at::kCPU);  // Stands for the device of the pass.
  if (kind == "as_complex")
    return c10::complex<double>(read_real(value.at("real")), read_real(value.at("imag")));
  throw InputError("it has an argument of the unsupported kind '{}'.", kind);
}

/// A number that may be symbolic: its value in the example, or None if that depends on data.
inline c10::IValue read_example(const Json& json) {
  const auto [kind, value] = open_union(json);
  if (is_one_of(kind, "as_int as_bool as_float")) return read_constant(kind, value);
  const auto hint = value.find("hint");
  return hint == value.end() || hint->is_null() ? c10::IValue() : read_example(*hint);
}

inline void check_sizes(const graph::TensorMeta& meta) {
  const auto negative = [](std::int64_t number) { return number < 0; };
  if (std::ranges::any_of(meta.shape, negative) || std::ranges::any_of(meta.strides, negative) ||
      meta.offset < 0)
    throw InputError("it has a negative size.");
  double elements = 1;
  for (const std::int64_t size : meta.shape)
    elements *= static_cast<double>(std::max<std::int64_t>(size, 1));
  if (meta.strides.size() != meta.shape.size() || elements > 1e15)
    throw InputError("it has a tensor of an impossible shape.");
}

inline graph::TensorMeta read_meta(const Json& json) {
  graph::TensorMeta meta{.dtype = read_dtype(json.at("dtype")),
                         .requires_grad = json.value("requires_grad", false)};
  const auto number = [](const Json& symbolic) -> std::int64_t {
    const c10::IValue value = read_example(symbolic);
    return value.isInt() ? value.toInt() : 1;
  };
  meta.offset = number(json.at("storage_offset"));
  for (const Json& size : json.at("sizes")) {
    const c10::IValue example = read_example(size);
    meta.shape.push_back(example.isInt() ? example.toInt() : 0);
    meta.symbols.push_back(read_symbol(size));
    meta.known &= example.isInt();
  }
  for (const Json& stride : json.at("strides")) {
    meta.strides.push_back(number(stride));
    meta.stride_symbols.push_back(read_symbol(stride));
  }
  if (json.contains("layout") && read_layout(json.at("layout")) != at::kStrided) {
    meta.sparse = true;
    meta.strides.assign(meta.shape.size(), 1);
    meta.stride_symbols.clear();
  }
  check_sizes(meta);
  return meta;
}

}  // namespace layerprof::detail::exported
