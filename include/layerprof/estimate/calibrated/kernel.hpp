#pragma once

// The units that calibration measures and predictions add up: a family of operators that run the
// same code, and the sizes that decide its time. Target files store these names and dimensions.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace layerprof::detail::estimate {

enum class Geometry : std::uint8_t {
  convolution,
  product,
  attention,
  recurrent,
  window,
  planes,
  rows
};

/// The dimensions of each geometry, in order. A height or width is the output's.
inline constexpr std::array<std::string_view, 7> dimension_names{
    "batch inputs outputs groups height width kernel_height kernel_width stride channels_last",
    "batch rows columns depth transposed bias",
    "heads queries keys width masked",
    "steps batch inputs hidden",
    "batch channels height width kernel stride channels_last",
    "outer middle inner channels_last",
    "rows width in_place",
};

// clang-format off
enum class Family : std::uint8_t {
  conv, conv_stem, conv_1x1, conv_depthwise, conv_grouped, conv_native, conv_1x1_native,
  conv_transposed,
  matmul, matmul_few_rows, matmul_batched, attention, lstm, gru,
  max_pool, avg_pool, adaptive_pool, upsample_nearest, upsample_linear,
  batch_norm, group_norm, reduce, concat, transpose, add_transposed,
  layer_norm, softmax, unary, binary, scale_rows, add_row, sigmoid, tanh, gelu, gelu_tanh,
  hardswish, exp, power, select, compare, copy, fill, gather, index, view,
};
// clang-format on

struct FamilyFacts {
  std::string_view name;
  Geometry geometry;
  double share;  ///< Of the time that calibration has: more for more shapes and slower probes.
};

/// In the order of Family.
inline constexpr auto families = std::to_array<FamilyFacts>({
    {"conv", Geometry::convolution, 16},
    {"conv_stem", Geometry::convolution, 6},
    {"conv_1x1", Geometry::convolution, 14},
    {"conv_depthwise", Geometry::convolution, 8},
    {"conv_grouped", Geometry::convolution, 6},
    {"conv_native", Geometry::convolution, 3},
    {"conv_1x1_native", Geometry::convolution, 8},
    {"conv_transposed", Geometry::convolution, 2},
    {"matmul", Geometry::product, 16},
    {"matmul_few_rows", Geometry::product, 8},
    {"matmul_batched", Geometry::product, 4},
    {"attention", Geometry::attention, 4},
    {"lstm", Geometry::recurrent, 2},
    {"gru", Geometry::recurrent, 2},
    {"max_pool", Geometry::window, 4},
    {"avg_pool", Geometry::window, 1},
    {"adaptive_pool", Geometry::window, 0.5},
    {"upsample_nearest", Geometry::window, 0.5},
    {"upsample_linear", Geometry::window, 0.5},
    {"batch_norm", Geometry::planes, 2},
    {"group_norm", Geometry::planes, 0.5},
    {"reduce", Geometry::planes, 1},
    {"concat", Geometry::planes, 1},
    {"transpose", Geometry::planes, 1},
    {"add_transposed", Geometry::planes, 1},
    {"layer_norm", Geometry::rows, 1},
    {"softmax", Geometry::rows, 1},
    {"unary", Geometry::rows, 1},
    {"binary", Geometry::rows, 1.5},
    {"scale_rows", Geometry::rows, 0.7},
    {"add_row", Geometry::rows, 0.7},
    {"sigmoid", Geometry::rows, 0.5},
    {"tanh", Geometry::rows, 0.5},
    {"gelu", Geometry::rows, 0.7},
    {"gelu_tanh", Geometry::rows, 0.5},
    {"hardswish", Geometry::rows, 0.4},
    {"exp", Geometry::rows, 0.3},
    {"power", Geometry::rows, 0.5},
    {"select", Geometry::rows, 0.4},
    {"compare", Geometry::rows, 0.3},
    {"copy", Geometry::rows, 1},
    {"fill", Geometry::rows, 0.3},
    {"gather", Geometry::rows, 0.3},
    {"index", Geometry::rows, 0.3},
    {"view", Geometry::rows, 0.1},
});
static_assert(families.size() == static_cast<std::size_t>(Family::view) + 1);

inline const FamilyFacts& facts_of(Family family) {
  return families.at(static_cast<std::size_t>(family));
}

struct Kernel {
  Family family = Family::view;
  std::array<std::int64_t, 10> dims{};  ///< Those of its geometry, then zeros.

  template <std::size_t count>
  [[nodiscard]] std::array<std::int64_t, count> first() const {
    std::array<std::int64_t, count> some{};
    std::copy_n(dims.begin(), count, some.begin());
    return some;
  }

  bool operator==(const Kernel&) const = default;
  /// libc++ before 17 has no <=> for an array.
  bool operator<(const Kernel& other) const {
    return family == other.family ? dims < other.dims : family < other.family;
  }
};

/// LibTorch leaves small convolutions, and pointwise ones on one thread, to its own code in place
/// of oneDNN's.
inline Kernel convolution_kernel(const std::array<std::int64_t, 10>& dims, int threads) {
  const auto [batch, inputs, outputs, groups, height, width, rows, columns, stride, last] = dims;
  const bool pointwise = rows == 1 && columns == 1;
  const bool is_small = groups == 1 && (rows <= 3 || columns <= 3) && batch == 1 &&
                        inputs * height * width * stride * (height == 1 ? 1 : stride) <= 20480;
  const bool native = is_small || (pointwise && stride == 1 && batch < 16 && threads == 1);
  if (groups > 1) return {groups == inputs ? Family::conv_depthwise : Family::conv_grouped, dims};
  if (native) return {pointwise ? Family::conv_1x1_native : Family::conv_native, dims};
  if (inputs < 8) return {Family::conv_stem, dims};
  return {pointwise ? Family::conv_1x1 : Family::conv, dims};
}

inline Kernel product_kernel(std::int64_t batch, std::int64_t rows, std::int64_t columns,
                             std::int64_t depth, bool transposed, bool bias) {
  const Family single = rows <= 16 ? Family::matmul_few_rows : Family::matmul;
  return {batch > 1 ? Family::matmul_batched : single,
          {batch, rows, columns, depth, transposed ? 1 : 0, bias ? 1 : 0}};
}

/// A product of two square matrices with about so many MACs.
inline Kernel cube_kernel(double macs) {
  const auto side = std::max<std::int64_t>(std::llround(std::cbrt(macs)), 1);
  return {Family::matmul, {1, side, side, side, 1, 0}};
}

/// What a kernel does, in elements.
struct Work {
  double macs = 0;  ///< For a window, its taps.
  double read = 0;  ///< Of activations.
  double written = 0;
  double weights = 0;
  double loops = 0;  ///< Starts of its innermost loop.
};

inline Work work_of(const Kernel& kernel) {
  std::array<double, 10> d{};
  for (std::size_t i = 0; i < d.size(); ++i) d.at(i) = static_cast<double>(kernel.dims.at(i));
  const Family family = kernel.family;
  switch (facts_of(family).geometry) {
    case Geometry::convolution: {
      const double positions = d[0] * d[4] * d[5];
      const double spread = d[8] * (d[4] == 1 ? 1 : d[8]);
      const double weights = d[1] / d[3] * d[2] * d[6] * d[7];
      const double sources = family == Family::conv_transposed ? positions / spread : positions;
      const double read = (family == Family::conv_transposed ? sources : positions * spread) * d[1];
      return {sources * weights, read, positions * d[2], weights, d[0] * d[4] * d[2]};
    }
    case Geometry::product:
      return {d[0] * d[1] * d[2] * d[3], d[0] * d[1] * d[3], d[0] * d[1] * d[2], d[0] * d[2] * d[3],
              d[0]};
    case Geometry::attention:
      return {2 * d[0] * d[1] * d[2] * d[3], 2 * d[0] * d[2] * d[3], d[0] * d[1] * d[3], 0,
              d[0] * d[1]};
    case Geometry::recurrent: {
      const double weights = (family == Family::lstm ? 4 : 3) * d[3] * (d[2] + d[3]);
      return {d[0] * d[1] * weights, d[0] * d[1] * d[2], d[0] * d[1] * d[3], weights, d[0]};
    }
    case Geometry::window: {
      const double written = d[0] * d[1] * d[2] * d[3];
      const double spread = d[5] * (d[2] == 1 ? 1 : d[5]);
      const bool grows = family == Family::upsample_nearest || family == Family::upsample_linear;
      return {written * d[4] * (d[2] == 1 ? 1 : d[4]), grows ? written / spread : written * spread,
              written, 0, written / (d[6] == 0 ? d[3] : d[1])};
    }
    case Geometry::planes: {
      const double all = d[0] * d[1] * d[2];
      const bool by_middle = d[3] != 0 || d[2] == 1;
      return {0, all, family == Family::reduce ? all / d[1] : all, 0, all / d[by_middle ? 1 : 2]};
    }
    case Geometry::rows:
      break;
  }
  return {0, d[0] * d[1], d[2] == 0 ? d[0] * d[1] : 0, 0, d[0]};
}

}  // namespace layerprof::detail::estimate
