#pragma once

// The backward operators that contract nothing, and those of optimizers. Most take the gradient of
// the forward operator's output first. LibTorch builds all other derivatives from forward
// operators.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/backward_products.hpp>
#include <layerprof/cost/pooling.hpp>

namespace layerprof::detail::cost {

/// Hands each gradient to the places that its element came from. `self` gives only their shape.
inline Cost spread_cost(const OpCall& op, std::int64_t flops) {
  const std::int64_t unread = op.has("self") ? op.tensor("self").bytes : 0;
  return {.elementwise = flops, .bytes = default_traffic(op) - unread};
}

inline Cost spread(const OpCall& op) { return spread_cost(op, input_numel(op)); }

inline Cost average_pool_backward(const OpCall& op) {
  return spread_cost(op, checked_product({input_numel(op), window_size(op)}));
}

inline Cost adaptive_average_backward(const OpCall& op) {
  return spread_cost(op, elements_in_windows(op, op.output(), op.shape(0)));
}

inline Cost interpolation_backward(const OpCall& op) {
  const std::int64_t taps =
      checked_numel(Shape(spatial_rank(op), name_contains(op, "cubic") ? 4 : 2));
  return spread_cost(op, checked_product({input_numel(op), 2, taps}));
}

inline Cost antialiased_backward(const OpCall& op) {
  return spread_cost(
      op, checked_product({input_numel(op), 2, antialiased_taps(op, op.output(), op.shape(0))}));
}

/// As the forward operator, once for the input and once for the grid.
inline Cost grid_sample_backward(const OpCall& op) {
  const std::int64_t flops = std::max<std::int64_t>(2 * grid_taps(op), 1);
  return {.elementwise = checked_product(
              {input_numel(op, "grad_output"), flops, wanted(op, 0) + wanted(op, 1)})};
}

/// With statistics of its own, the input's gradient takes two more sums over the normalized input.
inline Cost norm_backward(const OpCall& op) {
  const bool stored =
      (op.has("train") && !op.flag("train")) || (op.has("update") && !op.flag("update"));
  const bool rms = name_contains(op, "rms");
  const std::int64_t of_input = stored ? 1 : 9 - 3 * one_if(rms);
  const std::int64_t flops =
      wanted(op, 0) * of_input + wanted(op, 1) * 3 + wanted(op, 2) * one_if(!rms);
  return {.elementwise = checked_product({input_numel(op, "input"), flops})};
}

inline Cost likelihood_backward(const OpCall& op) {
  return spread_cost(op, input_numel(op, "target"));
}

inline Cost embedding_bag_backward(const OpCall& op) {
  return {.elementwise = checked_product({input_numel(op, "indices"), op.size(0, -1),
                                          1 + one_if(op.has("per_sample_weights"))})};
}

inline Cost distances_backward(const OpCall& op) {
  return {.elementwise = checked_product({3, input_numel(op), op.size(1, -1)})};
}

/// The second recursion over the alignments, and then one step for each score.
inline Cost ctc_backward(const OpCall& op) {
  return {.elementwise = checked_sum({checked_product({4, input_numel(op, "log_alpha")}),
                                      checked_product({3, output_numel(op)})}),
          .assumption = Assumption{"that no sequence is padded", Certainty::at_most, false}};
}

/// The first argument is a list. In place, the operator returns nothing and writes to that.
template <std::int64_t flops>
Cost per_listed(const OpCall& op) {
  Cost cost{.bytes = default_traffic(op)};
  for (std::size_t item = 0; item < op.tensor_count(0); ++item) {
    const trace::Tensor& tensor = op.tensor(0, item);
    cost.elementwise =
        checked_sum({cost.elementwise, checked_product({elements_of(tensor), flops})});
    if (op.output_count() == 0) cost.bytes = checked_sum({*cost.bytes, tensor.bytes});
  }
  return cost;
}

inline constexpr auto backward_builtins = std::to_array<Builtin>({
    // The gradient is passed on or not
    {"threshold_backward hardtanh_backward hardshrink_backward softshrink_backward", per_input<1>},
    // A derivative, and a product with it
    {"leaky_relu_backward elu_backward gelu_backward silu_backward mish_backward sigmoid_backward "
     "tanh_backward hardsigmoid_backward hardswish_backward softplus_backward log_sigmoid_backward "
     "logit_backward rrelu_with_noise_backward native_dropout_backward _standard_gamma_grad "
     "_dirichlet_grad",
     per_input<2>},
    // The same for two operands; or a product, its sum, a difference and a product
    {"glu_backward _prelu_kernel_backward _softmax_backward_data _log_softmax_backward_data "
     "_masked_softmax_backward _sparse_softmax_backward_data _sparse_log_softmax_backward_data "
     "_fake_quantize_learnable_per_tensor_affine_backward "
     "_fake_quantize_learnable_per_channel_affine_backward",
     per_input<4>},
    {"native_batch_norm_backward batch_norm_backward cudnn_batch_norm_backward "
     "miopen_batch_norm_backward native_layer_norm_backward native_group_norm_backward "
     "_fused_rms_norm_backward",
     norm_backward},
    {"_weight_norm_interface_backward", per_input<5>},
    {"max_pool2d_with_indices_backward max_pool3d_with_indices_backward max_pool2d_backward "
     "adaptive_max_pool2d_backward adaptive_max_pool3d_backward fractional_max_pool2d_backward "
     "fractional_max_pool3d_backward mkldnn_max_pool2d_backward mkldnn_max_pool3d_backward "
     "upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward "
     "_upsample_nearest_exact1d_backward _upsample_nearest_exact2d_backward "
     "_upsample_nearest_exact3d_backward reflection_pad1d_backward reflection_pad2d_backward "
     "reflection_pad3d_backward replication_pad1d_backward replication_pad2d_backward "
     "replication_pad3d_backward unfold_backward embedding_dense_backward",
     spread},
    {"avg_pool2d_backward avg_pool3d_backward", average_pool_backward},
    {"_adaptive_avg_pool2d_backward _adaptive_avg_pool3d_backward adaptive_avg_pool3d_backward "
     "mkldnn_adaptive_avg_pool2d_backward",
     adaptive_average_backward},
    {"upsample_linear1d_backward upsample_bilinear2d_backward upsample_trilinear3d_backward "
     "upsample_bicubic2d_backward",
     interpolation_backward},
    {"_upsample_bilinear2d_aa_backward _upsample_bicubic2d_aa_backward "
     "_upsample_lanczos2d_aa_backward",
     antialiased_backward},
    {"grid_sampler_2d_backward grid_sampler_3d_backward _grid_sampler_2d_cpu_fallback_backward "
     "cudnn_grid_sampler_backward",
     grid_sample_backward},
    {"cudnn_affine_grid_generator_backward", per_input<6>},
    {"_embedding_bag_backward _embedding_bag_dense_backward", embedding_bag_backward},
    {"_embedding_bag_per_sample_weights_backward",
     [](const OpCall& op) { return times(2, embedding_bag_backward(op)); }},
    {"nll_loss_backward nll_loss2d_backward", likelihood_backward},
    {"mse_loss_backward smooth_l1_loss_backward huber_loss_backward soft_margin_loss_backward "
     "multi_margin_loss_backward multilabel_margin_loss_backward",
     per_output<3>},
    {"binary_cross_entropy_backward", per_output<6>},
    {"_ctc_loss_backward", ctc_backward},
    {"_cdist_backward _pdist_backward", distances_backward},
    {"_segment_reduce_backward", per_output<1>},
    // The gradient is copied into zeros, or repeated
    {"select_backward slice_backward diagonal_backward masked_scatter_backward "
     "_sparse_sum_backward _nested_select_backward _nested_sum_backward",
     no_arithmetic, OpKind::free},
    // What optimizers do to lists of tensors
    {"_foreach_add _foreach_sub _foreach_mul _foreach_div _foreach_neg _foreach_abs _foreach_sign "
     "_foreach_sqrt _foreach_rsqrt _foreach_reciprocal _foreach_pow _foreach_exp _foreach_log "
     "_foreach_maximum _foreach_minimum _foreach_clamp_max _foreach_clamp_min",
     per_listed<1>},
    {"_foreach_addcmul _foreach_addcdiv _foreach_norm", per_listed<2>},
    {"_foreach_lerp", per_listed<3>},
    {"_foreach_zero _foreach_copy", per_listed<0>, OpKind::free},
});

}  // namespace layerprof::detail::cost
