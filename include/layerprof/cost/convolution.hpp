#pragma once

// A convolution applies every weight once at each position. Counting that way makes groups,
// stride, dilation and padding irrelevant: the shapes already reflect them.

#include <array>
#include <cstdint>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// `placed` is the output, or for a transposed convolution the input, and has these `channels`.
inline Cost convolution_cost(const OpCall& op, ArgumentKey weight, const Shape& placed,
                             std::int64_t channels) {
  const std::int64_t positions = share(checked_numel(placed), channels);
  return {.macs = checked_product({positions, input_numel(op, weight)}),
          .elementwise = epilogue_flops(op, weight)};
}

// The weight gives the channels, which works with and without a batch dimension.
inline Cost forward_convolution(const OpCall& op) {
  return convolution_cost(op, 1, op.output(), op.size(1, 0));
}

inline Cost transposed_convolution(const OpCall& op) {
  return convolution_cost(op, 1, op.shape(0), op.size(1, 0));
}

inline Cost either_convolution(const OpCall& op) {
  return op.flag("transposed") ? transposed_convolution(op) : forward_convolution(op);
}

/// The weight is kernel x input channels x output channels.
inline Cost time_batch_channel_convolution(const OpCall& op) {
  return convolution_cost(op, 1, op.output(), op.size(1, 2));
}

// A backend may have reordered a packed weight, so only its number of elements is trusted. These
// operators always have a batch dimension.
inline ArgumentKey packed_convolution_weight(const OpCall& op) {
  for (const char* name : {"packed_weight", "qw", "W"}) {
    if (op.has(name)) return name;
  }
  return 1;
}

inline Cost packed_convolution(const OpCall& op) {
  if (op.output().size() < 3) op.fail("its output has no spatial dimension");
  return convolution_cost(op, packed_convolution_weight(op), op.output(), op.output()[1]);
}

inline Cost packed_transposed_convolution(const OpCall& op) {
  return convolution_cost(op, packed_convolution_weight(op), op.shape(0), op.size(0, 1));
}

/// Each input sample is interpolated from four pixels, and then scaled by the mask.
inline Cost deformed_sampling(const OpCall& op, bool masked) {
  return {.elementwise = checked_product({share(output_numel(op), op.size(1, 0)), op.size(0, 1),
                                          checked_numel(op.shape(1), 2), 8 + one_if(masked)})};
}

inline Cost deformable_convolution(const OpCall& op) {
  return sum_of(forward_convolution(op), deformed_sampling(op, op.flag("use_mask")));
}

inline constexpr auto convolution_builtins = std::to_array<Builtin>({
    {"conv1d conv2d conv3d _convolution_mode thnn_conv2d _slow_conv2d_forward slow_conv3d "
     "slow_conv3d_forward slow_conv_dilated2d slow_conv_dilated3d _conv_depthwise2d "
     "conv_depthwise3d _nnpack_spatial_convolution _mps_convolution cudnn_convolution "
     "cudnn_convolution_relu cudnn_convolution_add_relu miopen_convolution "
     "miopen_convolution_relu miopen_convolution_add_relu miopen_depthwise_convolution",
     forward_convolution},
    {"conv_transpose1d conv_transpose2d conv_transpose3d slow_conv_transpose2d "
     "slow_conv_transpose3d _mps_convolution_transpose cudnn_convolution_transpose "
     "miopen_convolution_transpose",
     transposed_convolution},
    {"convolution _convolution convolution_overrideable", either_convolution},
    {"conv_tbc", time_batch_channel_convolution},
    {"mkldnn_convolution prim::mkldnn_convolution mkldnn::_convolution_pointwise "
     "mkldnn_prepacked::conv2d_run prepacked::conv2d_clamp_run onednn::qconv_pointwise "
     "onednn::qconv1d_pointwise onednn::qconv2d_pointwise onednn::qconv3d_pointwise "
     "quantized::conv1d quantized::conv2d quantized::conv3d quantized::conv1d_relu "
     "quantized::conv2d_relu quantized::conv3d_relu quantized::conv2d_add "
     "quantized::conv2d_add_relu quantized::conv1d_dynamic quantized::conv2d_dynamic "
     "quantized::conv3d_dynamic _quantized::conv2d _quantized::conv2d_relu _quantized::conv3d "
     "_quantized::conv3d_relu",
     packed_convolution},
    {"mkldnn::_convolution_transpose_pointwise prepacked::conv2d_transpose_clamp_run "
     "quantized::conv_transpose1d quantized::conv_transpose2d quantized::conv_transpose3d "
     "quantized::conv_transpose1d_dynamic quantized::conv_transpose2d_dynamic "
     "quantized::conv_transpose3d_dynamic _quantized::conv_transpose1d "
     "_quantized::conv_transpose2d",
     packed_transposed_convolution},
    {"torchvision::deform_conv2d", deformable_convolution},
});

}  // namespace layerprof::detail::cost
