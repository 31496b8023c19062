#pragma once

// ONNX's transforms, resampling and selection. A complex number is a last dimension of 2.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/fourier.hpp>
#include <layerprof/cost/onnx_products.hpp>
#include <layerprof/cost/pooling.hpp>

namespace layerprof::detail::cost {

/// A negative `axis` counts from the end.
inline std::int64_t output_size(const OpCall& op, std::int64_t axis) {
  const std::int64_t rank = std::ssize(op.output());
  if (axis < -rank || axis >= rank) op.fail("its output lacks a dimension");
  return op.output()[static_cast<std::size_t>(axis < 0 ? axis + rank : axis)];
}

inline bool has_value(const OpCall& op, std::size_t place) {
  return has_input(op, place) && op.integers(place).size() == 1 && op.integer(place) > -64;
}

/// The spectrum is batch x frames x frequencies x 2, and may have only half of the frequencies.
inline Cost onnx_short_time_transform(const OpCall& op) {
  const bool real = op.shape(0).size() < 3 || op.size(0, -1) == 1;
  const bool half = integer_or(op, "onesided", 1) != 0;
  std::int64_t length = half ? 2 * (output_size(op, 2) - 1) : output_size(op, 2);
  if (has_value(op, 3)) length = op.integer(3);
  if (has_input(op, 2)) length = input_numel(op, 2);
  const std::int64_t points =
      checked_product({output_size(op, 0), output_size(op, 1), std::max<std::int64_t>(length, 0)});
  Cost cost{.elementwise =
                checked_sum({fourier_flops(points, length, real), has_input(op, 2) ? points : 0})};
  if (half && !has_input(op, 2) && !has_value(op, 3))
    cost.assumption = {"frames of an even length", Certainty::at_least, false};
  return cost;
}

inline Cost onnx_fourier_transform(const OpCall& op) {
  const std::int64_t axis = has_value(op, 2) ? op.integer(2) : integer_or(op, "axis", -2);
  std::int64_t length = output_size(op, axis);
  const std::int64_t transforms =
      share(output_numel(op), checked_product({length, output_size(op, -1)}));
  if (is_set(op, "onesided") && !is_set(op, "inverse"))
    length = has_value(op, 1) ? std::max<std::int64_t>(op.integer(1), 0) : op.size(0, axis);
  const bool real = op.size(0, -1) == 1 || output_size(op, -1) == 1;
  Cost cost{.elementwise = fourier_flops(checked_product({transforms, length}), length, real)};
  if (has_input(op, 1) != has_value(op, 1) || has_input(op, 2) != has_value(op, 2))
    cost.assumption = {"the default length and axis", Certainty::uncertain, false};
  return cost;
}

inline Cost onnx_window(const OpCall& op) {
  return flops_per_output(op, checked_numel(op.integers("kernel_shape")));
}

/// Resize is "nearest" by default, and GridSample "linear".
inline Cost onnx_resample(const OpCall& op) {
  const bool nearest = op.has("mode") ? op.text("mode") == "nearest" : !name_contains(op, "Grid");
  if (nearest || op.output().size() < 3) return {};
  Cost cost = interpolation_cost(op, op.output().size() - 2,
                                 op.has("mode") && op.text("mode").ends_with("cubic") ? 4 : 2);
  if (is_set(op, "antialias") && output_numel(op) < input_numel(op))
    cost.assumption = {"the taps of a filter without antialiasing", Certainty::at_least, false};
  return cost;
}

inline Cost onnx_roi_align(const OpCall& op) {
  if (op.has("sampling_ratio")) return roi_align(op);
  Cost cost = roi_pool(op);
  cost.elementwise = checked_product({cost.elementwise, 8});
  return cost;
}

inline Cost onnx_top(const OpCall& op) {
  return flops_per_input(op, ceil_log2(output_size(op, integer_or(op, "axis", -1)) + 1));
}

/// The scores are batch x classes x boxes.
inline Cost onnx_suppression(const OpCall& op) {
  const std::int64_t others = std::max<std::int64_t>(op.size(1, -1) - 1, 0);
  return {
      .elementwise = checked_product({6, input_numel(op, 1), others}),
      .assumption = Assumption{"that it compares every pair of boxes", Certainty::at_most, false}};
}

}  // namespace layerprof::detail::cost
