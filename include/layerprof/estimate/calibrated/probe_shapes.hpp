#pragma once

// Random sizes for the probes of each family. They come from wide ranges, and from no model.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include <layerprof/estimate/calibrated/kernel.hpp>
#include <layerprof/support/hash.hpp>

namespace layerprof::detail::estimate {

class ProbeShapes {
 public:
  /// No tensor of a probe is larger, so that the heap can serve it from memory that it holds.
  static constexpr double most_elements = 7.5e6;

  static constexpr double most_weights = 48e6;  ///< Of a product, which allocates none.

  explicit ProbeShapes(int threads) : threads_(threads) {}

  Kernel draw(Family family) {
    const double most_macs = (toss(0.25) != 0 ? 3e9 : 0.8e9) * std::min(threads_, 8);
    const bool product = family == Family::matmul || family == Family::matmul_few_rows;
    // Small kernels are quick to time, and small models consist of nothing else.
    const bool is_small = toss(0.3) != 0;
    for (;;) {
      const Kernel kernel = draw_any(family);
      const Work work = work_of(kernel);
      const double largest = std::max(
          {work.read, work.written, work.weights * (product ? most_elements / most_weights : 1)});
      // Large kernels make up most of a model's time, but the ranges yield mostly small ones.
      const double size = work.macs / 30 + std::max(largest, work.weights);
      const bool wanted = is_small ? size < 6e5 : size > 3e4 || toss(0.3) != 0;
      if (kernel.family == family && work.macs <= most_macs && largest <= most_elements && wanted) {
        return kernel;
      }
    }
  }

 private:
  double uniform() {
    return static_cast<double>(mix_hash(mix_hash(++count_, 1), 2) >> 11U) / 0x1p53;
  }
  std::int64_t toss(double chance) { return uniform() < chance ? 1 : 0; }

  std::int64_t pick(std::initializer_list<std::int64_t> values) {
    return values.begin()[static_cast<std::size_t>(uniform() * static_cast<double>(values.size()))];
  }

  std::int64_t between(double low, double high) {
    return static_cast<std::int64_t>(low * std::pow((high + 1) / low, uniform()));
  }

  /// Widths are mostly round numbers, and kernels treat those differently.
  std::int64_t width(double low, double high) {
    const std::int64_t size = between(low, high);
    const std::int64_t step = pick({2, 8, 8, 8, 16, 32, 64, 64, 128, 256, 256});
    if (size < 8) return size;
    return size / 8 * 8 < step ? size / 8 * 8 : (size + step / 2) / step * step;
  }

  std::int64_t batch() { return toss(0.4) != 0 ? 1 : between(2, 20); }

  Kernel draw_any(Family family) {
    switch (facts_of(family).geometry) {
      case Geometry::convolution:
        return convolution(family);
      case Geometry::product:
        return product(family);
      case Geometry::attention: {
        const std::int64_t keys = width(8, 1600);
        const std::int64_t queries = toss(0.75) != 0 ? keys : between(1, 512);
        return {family,
                {between(1, 256), queries, keys, pick({16, 32, 48, 64, 64, 96, 128}), toss(0.4)}};
      }
      case Geometry::recurrent:
        return {family, {between(1, 200), batch(), width(8, 1024), width(16, 1024)}};
      case Geometry::window:
        return window(family);
      case Geometry::planes:
        return planes(family);
      case Geometry::rows:
        break;
    }
    return rows(family);
  }

  Kernel convolution(Family family) {
    std::int64_t inputs = width(12, 2560);
    std::int64_t outputs = toss(0.2) != 0 ? inputs : width(12, 2560);
    std::int64_t groups = 1;
    std::int64_t side = between(4, 160);
    std::int64_t size = pick({2, 3, 3, 3, 3, 3, 3, 3, 5, 7});
    std::int64_t stride = size == 2 ? 2 : pick({1, 1, 1, 2});
    if (family == Family::conv_1x1 || family == Family::conv_1x1_native) {
      size = 1;
      stride = pick({1, 1, 1, 1, 1, 2});
      if (toss(0.1) != 0) side = stride = 1;
    } else if (family == Family::conv_stem) {
      inputs = pick({1, 3, 3, 3, 3, 4});
      const bool patches = toss(0.25) != 0;
      size = patches ? between(4, 32) : pick({3, 3, 3, 5, 7, 7, 9, 11});
      stride = patches ? size : between(1, size > 7 ? 4 : 2);
      outputs = patches ? width(48, 1024) : width(8, 128);
      side = std::max<std::int64_t>(between(28, 512) / stride, 2);
    } else if (family == Family::conv_depthwise) {
      groups = outputs = inputs;
      size = pick({3, 3, 3, 5, 5, 7});
      stride = pick({1, 1, 2});
    } else if (family == Family::conv_grouped) {
      groups = between(2, 64);
      outputs = inputs = groups * pick({4, 8, 8, 16, 16, 24, 32, 48, 64});
      size = pick({1, 3, 3, 3, 3, 3});
      stride = pick({1, 1, 1, 2});
    } else if (family == Family::conv_transposed) {
      size = pick({2, 3, 4});
      stride = 2;
      side += side % 2;
    }
    return placed({family, {0, inputs, outputs, groups, side, side, size, size, stride}});
  }

  /// Gives a square convolution a batch and a layout, or makes it one along a line.
  Kernel placed(Kernel kernel) {
    auto& [count, inputs, outputs, groups, height, length, high, wide, stride, last] = kernel.dims;
    const bool line = height > 1 && toss(0.07) != 0;
    count = batch();
    if (line) {
      length *= height;
      height = high = 1;
    }
    if (height > 1) last = toss(0.2);
    return kernel.family == Family::conv_transposed ? kernel
                                                    : convolution_kernel(kernel.dims, threads_);
  }

  Kernel product(Family family) {
    if (family == Family::matmul_batched) {
      const std::int64_t length = between(8, 800);
      const std::int64_t queries = toss(0.8) != 0 ? length : between(1, 512);
      const std::int64_t head = width(16, 160);
      const bool scores = toss(0.5) != 0;
      return product_kernel(between(2, 2048), queries, scores ? length : head,
                            scores ? head : length, scores && toss(0.5) != 0, false);
    }
    const std::int64_t few = toss(0.3) != 0 ? 1 : between(2, 16);
    const std::int64_t count = family == Family::matmul ? between(17, 30'000) : few;
    return product_kernel(1, count, width(16, toss(0.2) != 0 ? 60'000 : 6144), width(24, 8192),
                          toss(0.75) != 0, toss(0.75) != 0);
  }

  Kernel window(Family family) {
    const bool grows = family == Family::upsample_nearest || family == Family::upsample_linear;
    const std::int64_t stride = grows ? pick({2, 2, 4}) : pick({1, 2, 2, 2});
    const bool tiles = grows || family == Family::adaptive_pool;
    std::int64_t size = stride;
    if (!tiles) size = stride == 1 ? pick({3, 3, 5}) : pick({2, 3});
    const std::int64_t side = grows ? between(4, 64) * stride : between(4, 128);
    return {family, {batch(), width(16, 1024), side, side, size, stride, toss(0.2)}};
  }

  Kernel planes(Family family) {
    if (family == Family::concat) return {family, {batch(), between(2, 32), width(64, 1e6)}};
    if (family == Family::transpose || family == Family::add_transposed)
      return {family, {between(1, 512), width(8, 4096), between(8, 4096)}};
    if (family == Family::reduce) {
      const bool last = toss(0.7) != 0;
      return {family,
              {last ? between(16, 3e4) : batch(), between(16, 16e3), last ? 1 : width(16, 2048)}};
    }
    const std::int64_t side = toss(0.08) != 0 ? 1 : between(4, 160);
    const std::int64_t channels =
        family == Family::group_norm ? 8 * between(2, 160) : width(12, 2560);
    return {family, {batch(), channels, side * side, side == 1 ? 0 : toss(0.2)}};
  }

  Kernel rows(Family family) {
    using enum Family;
    if (family == view) return {family, {1, 64}};
    const bool arithmetic = family == binary || family == scale_rows || family == add_row;
    const bool activation = family == unary || family == sigmoid || family == hardswish;
    const std::int64_t in_place = arithmetic || activation ? toss(0.45) : 0;
    const std::int64_t count = toss(0.8) != 0 ? between(2e4, most_elements) : between(16, 2e4);
    const bool by_row = family == layer_norm || family == softmax || family == scale_rows ||
                        family == add_row || family == gather ||
                        ((family == binary || family == copy) && toss(0.5) != 0);
    const std::int64_t length = by_row ? width(12, family == copy ? 1e5 : 8192) : count;
    return {family, {std::max<std::int64_t>(count / length, 1), length, in_place}};
  }

  int threads_;
  std::uint64_t count_ = 0;
};

}  // namespace layerprof::detail::estimate
