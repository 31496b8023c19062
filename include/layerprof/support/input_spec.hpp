#pragma once

// An input described by its shape: "[name=]1x3x224x224[:dtype[:low..high]]".

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <layerprof/support/limits.hpp>
#include <layerprof/support/shape.hpp>
#include <layerprof/support/text.hpp>
#include <layerprof/support/typed_number.hpp>

namespace layerprof {

/// The range that an input's random values are drawn from, uniformly.
struct ValueRange {
  /// @{ Both ends are included.
  double low = 0;
  double high = 0;
  /// @}
};

/// Stands for a tensor of random values. Without a range, floats are standard normal, integers
/// are 0 or 1, which any embedding accepts, and booleans are true.
struct InputSpec {
  Shape shape{};                      ///< Empty for a scalar.
  std::string dtype = "float32";      ///< A name such as "float16", "int64" or "bool".
  std::optional<ValueRange> range{};  ///< Set it for token ids: `{{0, 999}}`.
  std::string name{};                 ///< The argument's name, for a model that takes keywords.
  /// A .npy file that gives the shape and the values. They are cast to `dtype` unless that is
  /// empty.
  std::string file{};
  /// If the model's file states a dtype for this input, that takes the place of `dtype`.
  bool dtype_of_model = false;
};

/// A size for an open dimension of a model's inputs, and so for all that are tied to it.
struct Dim {
  std::string name{};     ///< The name in an ONNX file, or INPUT.AXIS: "sequence", "input_ids.1".
  std::int64_t size = 0;  ///< 0 or more, and within the range that the model was exported for.
};

namespace detail::inline support {

struct DtypeFacts {
  std::string_view name;
  std::string_view aliases;
  std::int64_t bytes;
  bool integral;
  double lowest;
  double highest;
};

// A double holds integers exactly up to 2^53, so int64 ranges end there.
inline constexpr std::array<DtypeFacts, 10> input_dtypes{{
    {"float32", "float fp32 f32", 4, false, -3.4e38, 3.4e38},
    {"float16", "half fp16 f16", 2, false, -65504, 65504},
    {"bfloat16", "bf16", 2, false, -3.38e38, 3.38e38},
    {"float64", "double fp64 f64", 8, false, -1e300, 1e300},
    {"int64", "long i64", 8, true, -9e15, 9e15},
    {"int32", "int i32", 4, true, -2147483648.0, 2147483647},
    {"int16", "short i16", 2, true, -32768, 32767},
    {"int8", "i8", 1, true, -128, 127},
    {"uint8", "byte u8", 1, true, 0, 255},
    {"bool", "boolean", 1, true, 0, 1},
}};

inline const DtypeFacts& find_dtype(std::string_view typed) {
  std::string name = lowercase(typed);
  if (name.starts_with("torch.")) name.erase(0, 6);
  std::vector<std::string> names;
  for (const DtypeFacts& dtype : input_dtypes) {
    if (dtype.name == name || is_one_of(name, dtype.aliases)) return dtype;
    names.emplace_back(dtype.name);
  }
  throw InputError(unknown_word("dtype", typed, names));
}

inline ValueRange parse_range(const std::string& text) {
  const std::vector<std::string> ends = split(text, "..");
  if (ends.size() != 2) throw InputError("'{}' is not a range such as 0..999.", text);
  constexpr const char* what = "an end of a range such as 0..999";
  return {TypedNumber(ends.front(), what).real(), TypedNumber(ends.back(), what).real()};
}

/// A slip of the finger must allocate nothing.
inline void check_size(const Shape& shape, std::int64_t element_bytes) {
  if (shape.size() > most_dimensions)
    throw InputError("a tensor has at most {} dimensions.", most_dimensions);
  auto bytes = static_cast<double>(element_bytes);
  for (const std::int64_t size : shape) {
    if (size < 0)
      throw InputError("a dimension is 0 in an empty tensor, and else at least 1, not {}.", size);
    // The other dimensions of an empty tensor still make its strides, and the sizes that follow.
    bytes *= static_cast<double>(std::max<std::int64_t>(size, 1));
  }
  if (bytes > static_cast<double>(most_input_bytes)) {
    throw InputError("a tensor of shape {} is beyond the limit of {} GiB.", format_shape(shape),
                     most_input_bytes >> 30U);
  }
}

inline void validate(const InputSpec& spec) {
  const DtypeFacts& dtype = find_dtype(spec.dtype);
  check_size(spec.shape, dtype.bytes);
  if (!spec.range) return;
  const auto [low, high] = *spec.range;
  if (low > high) throw InputError("the range {}..{} is empty.", low, high);
  const bool within = low >= dtype.lowest && high <= dtype.highest;
  if (!within || (dtype.integral && (low != std::floor(low) || high != std::floor(high))))
    throw InputError("{} cannot hold the range {}..{}.", dtype.name, low, high);
}

/// Where "FILE.npy" ends in "[name=]FILE.npy[:dtype]", or npos if the text has another form.
inline std::size_t end_of_npy_path(std::string_view text) {
  const std::string lower = lowercase(text);
  const std::size_t at = lower.rfind(".npy");
  if (at == std::string::npos || lower.find('=', at) != std::string::npos) return std::string::npos;
  return at + 4;
}

/// Where the path starts in "[name=]FILE.npy". A name may hold '/' and a path '=', as in
/// "lr=0.1/x.npy", so the file that is there decides.
inline std::size_t start_of_npy_path(std::string_view text) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::error_code ignored;
    if ((at == 0 || text[at - 1] == '=') && std::filesystem::exists(text.substr(at), ignored))
      starts.push_back(at);
  }
  const std::size_t equals = text.find('=');
  const std::size_t usual = equals < text.find('/') ? equals + 1 : 0;
  if (starts.empty()) return usual;
  const std::string_view path = text.substr(usual);
  if (starts.size() == 1 || usual == 0 || path.starts_with('/') || path.starts_with("./"))
    return std::ranges::count(starts, usual) > 0 ? usual : starts.back();
  throw InputError("both '{}' and '{}' are files. Put ./ before the one that you mean.",
                   text.substr(starts[0]), text.substr(starts[1]));
}

}  // namespace detail::inline support

/// Reads "1x3x224x224", "1,3,224,224", "(1, 3, 224, 224)" or "scalar". Throws InputError.
inline Shape parse_shape(std::string_view typed) {
  std::string text = detail::lowercase(detail::trim(typed));
  if (text == "scalar") return {};
  if ((text.starts_with('(') && text.ends_with(')')) ||
      (text.starts_with('[') && text.ends_with(']'))) {
    text = detail::trim(std::string_view(text).substr(1, text.size() - 2));
    if (text.ends_with(',')) text.pop_back();
  }
  for (const char* separator : {"\xc3\x97", "*"})
    text = detail::join(detail::split(text, separator), "x");
  const bool commas = detail::contains(text, ",");
  if (commas && detail::contains(text, "x"))
    throw InputError("put either x or commas between dimensions, and nothing between thousands.");
  const std::vector<std::string> parts = detail::split(text, commas ? "," : "x");
  if (std::ranges::count(parts, "") > 0) throw InputError("a dimension is missing.");
  return detail::parse_wholes(parts, "a dimension", commas);
}

/// Reads the points of sweep_input_shapes: commas between points, and + between the shapes of one,
/// as in "1x8+1x4,(2, 8)+(2, 4)". Throws InputError, which names the list as `what`.
inline std::vector<std::vector<Shape>> parse_shape_points(std::string_view typed,
                                                          std::string_view what) {
  std::vector<std::vector<Shape>> points;
  for (const std::string& point : detail::split_outside_brackets(typed, ',')) {
    std::vector<Shape>& shapes = points.emplace_back();
    for (const std::string& shape : detail::split(point, "+")) {
      try {
        shapes.push_back(parse_shape(shape));
      } catch (const InputError& error) {
        throw InputError("bad shape '{}' in {}: {}", shape, what, error.what());
      }
    }
  }
  return points;
}

/// Reads "sequence=128". Throws InputError.
inline Dim parse_dim(std::string_view text) {
  const std::size_t equals = text.rfind('=');
  Dim dim{std::string(detail::trim(text.substr(0, equals)))};
  if (equals == std::string::npos || dim.name.empty())
    throw InputError("bad dimension '{}': the form is NAME=SIZE, as in sequence=128.", text);
  dim.size = parse_integer(text.substr(equals + 1), "a size for " + dim.name);
  if (dim.size < 0) throw InputError("{} must be 0 or more, not {}.", dim.name, dim.size);
  return dim;
}

namespace detail::inline support {

inline InputSpec read_input(std::string_view text, bool to_be_made) {
  try {
    InputSpec spec;
    const std::size_t end = end_of_npy_path(text);
    const bool file = end != std::string::npos;
    const std::size_t start = file ? start_of_npy_path(text.substr(0, end)) : text.rfind('=') + 1;
    if (start > 0) {
      spec.name = trim(text.substr(0, start - 1));
      if (spec.name.empty()) throw InputError("the name before '=' is missing.");
    }
    const std::string_view rest = text.substr(file ? end : start);
    if (file) {
      spec.file = text.substr(start, end - start);
      spec.dtype = rest.empty() ? "" : find_dtype(rest.substr(1)).name;
      return spec;
    }
    if (lowercase(rest).ends_with(".npz"))
      throw InputError("write each of its arrays to a file with numpy.save.");
    const std::vector<std::string> parts = split(rest, ":");
    if (parts.size() > 3) throw InputError("it has too many ':'.");
    spec.shape = parse_shape(parts[0]);
    spec.dtype_of_model = parts.size() == 1 || (parts.size() == 3 && parts[1].empty());
    if (!spec.dtype_of_model) spec.dtype = find_dtype(parts[1]).name;
    if (parts.size() > 2) spec.range = parse_range(parts[2]);
    InputSpec checked = spec;
    if (!to_be_made) {
      for (std::int64_t& size : checked.shape) size = std::min<std::int64_t>(size, 1);
    }
    validate(checked);
    return spec;
  } catch (const InputError& error) {
    throw InputError(
        "bad input '{}': {} The form is [name=]1x3x224x224[:dtype[:low..high]], or FILE.npy.", text,
        error.what());
  }
}

}  // namespace detail::inline support

/// Reads "[name=]1x3x224x224[:dtype[:low..high]]" or "[name=]FILE.npy[:dtype]". Throws InputError.
inline InputSpec parse_input(std::string_view text) { return detail::read_input(text, true); }

/// As parse_input(), without the limit on an input's bytes, for LoadedModel::outline_at().
inline InputSpec parse_outline(std::string_view text) { return detail::read_input(text, false); }

}  // namespace layerprof
