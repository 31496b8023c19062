#pragma once

// The backward operators of contractions. A product costs its forward MACs once for each operand
// that needs a gradient, whatever a fused kernel recomputes or throws away.

#include <array>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/attention.hpp>
#include <layerprof/cost/recurrent.hpp>

namespace layerprof::detail::cost {

/// 1 or 0, from the operator's own mask or else from its node. With neither, all are wanted.
inline std::int64_t wanted(const OpCall& op, std::size_t input) {
  for (const char* mask : {"output_mask", "wanted_gradients", "grad_input_mask"}) {
    if (op.has(mask) && input < op.integers(mask).size()) return op.integers(mask)[input];
  }
  return 1;
}

/// Of a convolution or a linear map. Each operand is read only for the other's gradient.
inline Cost weighted_backward(const OpCall& op, const char* input, std::int64_t forward_macs) {
  const std::int64_t unread = (wanted(op, 1) == 0 ? op.tensor(input).bytes : 0) +
                              (wanted(op, 0) == 0 ? op.tensor("weight").bytes : 0);
  return {checked_product({forward_macs, wanted(op, 0) + wanted(op, 1)}),
          wanted(op, 2) * input_numel(op, "grad_output"), default_traffic(op) - unread};
}

inline Cost convolution_backward(const OpCall& op) {
  const char* input = op.has("input") ? "input" : "self";
  const bool transposed = is_set(op, "transposed") || name_contains(op, "transpose");
  const std::int64_t positions =
      share(input_numel(op, transposed ? input : "grad_output"), op.size("weight", 0));
  return weighted_backward(op, input, checked_product({positions, input_numel(op, "weight")}));
}

inline Cost linear_backward(const OpCall& op) {
  return weighted_backward(op, "self",
                           checked_product({input_numel(op, "grad_output"), op.size("self", -1)}));
}

/// The softmax's backward, and the scale.
inline constexpr std::int64_t score_backward_flops = 5;

/// The scores need a gradient if the queries, the keys or a bias do.
inline Cost attention_backward(const OpCall& op) {
  if (op.has("cum_seq_q") || op.has("cu_seqlens_q"))
    op.fail("the sequence lengths are in a tensor");
  const bool heads_first = name_contains(op, "scaled_dot") || name_contains(op, "cudnn");
  const std::int64_t keys = op.size("key", heads_first ? -2 : 1);
  const std::int64_t scores = checked_product({share(input_numel(op), op.size(0, -1)), keys});
  const std::int64_t of_operands = wanted(op, 0) + wanted(op, 1);
  const bool biased = op.has("grad_input_mask") && wanted(op, 3) != 0;
  const std::int64_t of_scores = one_if(of_operands > 0 || biased);
  const std::int64_t macs =
      op.size("query", -1) * of_operands + op.size("value", -1) * (wanted(op, 2) + of_scores);
  const bool dropout = op.real("dropout_p") > 0;
  return times(scores, {macs, of_scores * (score_backward_flops + one_if(dropout))});
}

/// Each function of a gate takes a derivative and a product, and each bias a sum.
inline Cost recurrent_backward_cost(const OpCall& op, std::int64_t macs, std::int64_t biases,
                                    std::int64_t units) {
  return recurrent_cost(op, macs, biases, checked_product({2, units}));
}

/// One direction of one layer. Its state always needs a gradient, for the step before.
inline Cost recurrent_layer_backward(const OpCall& op) {
  const std::int64_t macs =
      checked_sum({checked_product({input_numel(op, 1), wanted(op, 0) + wanted(op, 1)}),
                   checked_product({input_numel(op, 2), 1 + wanted(op, 2)})});
  const std::int64_t biases = op.flag("has_biases") ? wanted(op, 3) * numel_of_inputs(op, 3, 4) : 0;
  return recurrent_backward_cost(op, macs, biases, op.integer("hidden_size"));
}

/// All layers at once. The mask is for the input, the two states and the weights.
inline Cost recurrent_stack_backward(const OpCall& op) {
  const auto stride = static_cast<std::size_t>(op.integer("weight_stride0"));
  const std::size_t directions = op.flag("bidirectional") ? 2 : 1;
  std::int64_t macs = 0;
  std::int64_t biases = 0;
  for (std::size_t item = 0; item < op.tensor_count("weight"); ++item) {
    const std::int64_t count = checked_numel(op.shape("weight", item));
    const bool reads_input = item < stride * directions && item % stride == 0;
    if (op.shape("weight", item).size() < 2) {
      biases = checked_sum({biases, count * wanted(op, 3)});
    } else {
      macs = checked_sum({macs, count * ((reads_input ? wanted(op, 0) : 1) + wanted(op, 3))});
    }
  }
  return recurrent_backward_cost(op, macs, biases,
                                 checked_product({op.size("hx", 0), op.integer("hidden_size")}));
}

inline Cost recurrent_gates_backward(const OpCall& op) {
  const std::int64_t units = op.has("cx") ? input_numel(op, "cx") : input_numel(op);
  return {.elementwise = checked_product({2, units, recurrent_unit_flops(op)})};
}

inline constexpr auto backward_product_builtins = std::to_array<Builtin>({
    {"convolution_backward convolution_backward_overrideable _slow_conv2d_backward "
     "mps_convolution_backward mps_convolution_transpose_backward",
     convolution_backward},
    {"linear_backward mkldnn_linear_backward", linear_backward},
    {"_scaled_dot_product_flash_attention_for_cpu_backward "
     "_scaled_dot_product_flash_attention_backward _scaled_dot_product_cudnn_attention_backward "
     "_scaled_dot_product_efficient_attention_backward _cudnn_attention_backward "
     "_scaled_dot_product_fused_attention_overrideable_backward _flash_attention_backward "
     "_efficient_attention_backward",
     attention_backward},
    {"mkldnn_rnn_layer_backward", recurrent_layer_backward},
    {"_cudnn_rnn_backward miopen_rnn_backward", recurrent_stack_backward},
    {"_thnn_fused_lstm_cell_backward_impl _thnn_fused_gru_cell_backward", recurrent_gates_backward},
});

}  // namespace layerprof::detail::cost
