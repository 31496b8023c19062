#pragma once

// Pooling takes one FLOP for each element of each window, and resampling two for each tap.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// The 2 of "max_pool2d" or "upsample_bilinear2d".
inline std::size_t spatial_rank(const OpCall& op) {
  if (name_contains(op, "3d")) return 3;
  return name_contains(op, "2d") ? 2 : 1;
}

inline std::int64_t window_size(const OpCall& op) {
  const Shape& kernel = op.integers("kernel_size");
  if (kernel.empty()) op.fail("it has no kernel size");
  // A single size stands for all dimensions.
  return checked_numel(kernel.size() == 1 ? Shape(spatial_rank(op), kernel.front()) : kernel);
}

inline Cost window_pool(const OpCall& op) { return flops_per_output(op, window_size(op)); }

/// Of an adaptive pool from the shape `read` to `pooled`.
inline std::int64_t elements_in_windows(const OpCall& op, Shape read, const Shape& pooled) {
  if (read.size() != pooled.size() || read.size() < spatial_rank(op))
    op.fail("its input and output do not match");
  for (std::size_t dim = read.size() - spatial_rank(op); dim < read.size(); ++dim) {
    // Neighbouring windows share one element wherever their border falls inside it.
    const std::int64_t shared = pooled[dim] - std::gcd(read[dim], pooled[dim]);
    read[dim] = pooled[dim] == 0 ? 0 : checked_sum({read[dim], shared});
  }
  return checked_numel(read);
}

inline Cost adaptive_pool(const OpCall& op) {
  return {.elementwise = elements_in_windows(op, op.shape(0), op.output())};
}

inline Cost interpolation_cost(const OpCall& op, std::size_t dims, std::int64_t taps_per_dim) {
  return flops_per_output(op, 2 * checked_numel(Shape(dims, taps_per_dim)));
}

inline Cost interpolation(const OpCall& op) {
  return interpolation_cost(op, spatial_rank(op), name_contains(op, "cubic") ? 4 : 2);
}

/// The filter widens by the factor by which the image shrinks.
inline std::int64_t antialiased_taps(const OpCall& op, const Shape& from, const Shape& to) {
  if (from.size() != 4 || to.size() != 4) op.fail("it is not on a batch of images");
  const std::int64_t polynomial_taps = name_contains(op, "cubic") ? 4 : 2;
  const std::int64_t taps = name_contains(op, "lanczos") ? 6 : polynomial_taps;
  const auto widened = [&](std::size_t dim) {
    const std::int64_t span = checked_sum({checked_product({taps, from[dim]}), to[dim]}) - 1;
    return std::max(taps, share(span, to[dim]));
  };
  return checked_product({widened(2), widened(3)});
}

inline Cost antialiased_interpolation(const OpCall& op) {
  return flops_per_output(op, checked_product({2, antialiased_taps(op, op.shape(0), op.output())}));
}

/// None for the nearest pixel, which is only copied.
inline std::int64_t grid_taps(const OpCall& op) {
  constexpr std::int64_t nearest = 1;
  constexpr std::int64_t bicubic = 2;
  const std::int64_t mode = integer_or(op, "interpolation_mode", 0);
  const auto dims = static_cast<std::size_t>(op.size("grid", -1));
  return mode == nearest ? 0 : checked_numel(Shape(dims, mode == bicubic ? 4 : 2));
}

inline Cost grid_sample(const OpCall& op) { return flops_per_output(op, 2 * grid_taps(op)); }

/// Each point of the grid is a small matrix times its homogeneous coordinates.
inline Cost affine_grid(const OpCall& op) { return flops_per_output(op, 2 * op.size(0, -1)); }

/// The work in a bin depends on the size of its box, so the least is counted.
inline Cost least_per_bin(const OpCall& op, std::int64_t flops, const char* assumed) {
  Cost cost = flops_per_output(op, flops);
  if (cost.elementwise > 0) cost.assumption = {assumed, Certainty::at_least, false};
  return cost;
}

inline Cost roi_align(const OpCall& op) {
  const std::int64_t ratio = op.integer("sampling_ratio");
  if (ratio < 1) return least_per_bin(op, 8, "one sample a bin, where the boxes' sizes decide");
  return flops_per_output(op, checked_product({8, ratio, ratio}));
}

inline Cost roi_pool(const OpCall& op) {
  return least_per_bin(op, 1, "one pixel a bin, where the boxes' sizes decide");
}

inline constexpr auto pooling_builtins = std::to_array<Builtin>({
    {"avg_pool1d avg_pool2d avg_pool3d max_pool1d max_pool2d max_pool3d max_pool1d_with_indices "
     "max_pool2d_with_indices max_pool3d_with_indices fractional_max_pool2d fractional_max_pool3d "
     "mkldnn_max_pool2d mkldnn_max_pool3d quantized_max_pool1d quantized_max_pool2d "
     "quantized_max_pool3d quantized::max_pool1d quantized::max_pool2d",
     window_pool},
    {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d "
     "_adaptive_avg_pool3d adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d "
     "mkldnn_adaptive_avg_pool2d",
     adaptive_pool},
    {"upsample_linear1d upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d",
     interpolation},
    {"_upsample_bilinear2d_aa _upsample_bicubic2d_aa _upsample_lanczos2d_aa",
     antialiased_interpolation},
    {"grid_sampler grid_sampler_2d grid_sampler_3d _grid_sampler_2d_cpu_fallback "
     "cudnn_grid_sampler",
     grid_sample},
    {"affine_grid_generator cudnn_affine_grid_generator", affine_grid},
    {"col2im", per_input<1>},
    {"torchvision::roi_align torchvision::ps_roi_align", roi_align},
    {"torchvision::roi_pool torchvision::ps_roi_pool", roi_pool},
});

}  // namespace layerprof::detail::cost
