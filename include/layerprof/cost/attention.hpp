#pragma once

// Attention in its fused forms. Both products count in full, whatever a mask would let a kernel
// skip, so that the count equals that of the same model written with matmul and softmax.

#include <array>
#include <cstdint>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// The scale, the mask, the softmax and the dropout of one score.
inline std::int64_t flops_per_score(const OpCall& op) {
  const bool masked = op.has("attn_mask") || op.has("attn_bias") || op.has("mask") ||
                      op.has("bias") || is_set(op, "is_causal") || is_set(op, "custom_mask_type");
  const bool dropout = op.has("dropout_p") && op.real("dropout_p") > 0;
  return 1 + one_if(masked) + softmax_flops + 2 * one_if(dropout);
}

/// The query-key pairs of one head, over the whole batch of a nested tensor.
inline std::int64_t nested_pairs(const OpCall& op) {
  std::int64_t pairs = 0;
  for (const std::int64_t length : op.integers("nested_lengths"))
    pairs = checked_sum({pairs, checked_product({length, length})});
  return pairs;
}

inline Cost nested_attention(const OpCall& op) {
  if (op.size(1, 0) != op.size(0, 0)) op.fail("the trace holds only the queries' lengths");
  const std::int64_t query_width = checked_numel(op.shape(0), 1);
  const std::int64_t width = checked_sum({query_width, checked_numel(op.output(), 1)});
  const std::int64_t heads = share(query_width, op.size(0, -1));
  return times(nested_pairs(op), {width, checked_product({heads, flops_per_score(op)})});
}

/// The inputs are ... x heads x length x width. The keys may have fewer heads than the queries, or
/// a batch dimension that broadcasts, so the larger of the two counts in each leading dimension.
inline Cost attention(const OpCall& op) {
  if (op.has("cum_seq_q")) op.fail("the sequence lengths are in a tensor");
  if (op.has("nested_lengths")) return nested_attention(op);
  const std::int64_t keys = op.size(1, -2);
  const std::int64_t pairs = checked_product({op.size(0, -2), keys});
  Shape leading = broadcast_shape(op.shape(0), op.shape(1));
  leading.resize(leading.size() - 2);
  const std::int64_t scores = checked_product({checked_numel(leading), pairs});
  return {.macs = checked_sum({checked_product({scores, op.size(0, -1)}),
                               checked_product({output_numel(op), keys})}),
          .elementwise = checked_product({scores, flops_per_score(op)})};
}

/// The GPU kernels' own layout, batch x length x heads x width.
inline Cost length_major_attention(const OpCall& op) {
  if (op.has("cum_seq_q") || op.has("cu_seqlens_q"))
    op.fail("the sequence lengths are in a tensor");
  const std::int64_t scores =
      checked_product({op.size(0, 0), op.size(0, 1), op.size(0, 2), op.size(1, 1)});
  return times(scores, {checked_sum({op.size(0, 3), op.size(2, 3)}), flops_per_score(op)});
}

/// Four projections with their biases, around the attention itself. The inputs are batch x length
/// x width; `averaged` asks for the mean of the heads' weights too.
inline Cost projected_attention(const OpCall& op, ArgumentKey key, std::int64_t heads,
                                bool averaged) {
  const std::int64_t width = op.integer("embed_dim");
  const std::int64_t pairs =
      op.has("nested_lengths") ? nested_pairs(op)
                               : checked_product({share(input_numel(op), width), op.size(key, -2)});
  const std::int64_t projected =
      checked_product({2, checked_sum({input_numel(op), input_numel(op, key)})});
  const std::int64_t per_score = flops_per_score(op) + one_if(averaged);
  return {.macs = checked_product({width, checked_sum({projected, pairs, pairs})}),
          .elementwise = checked_sum({projected, checked_product({pairs, heads, per_score})})};
}

inline Cost multi_head_attention(const OpCall& op) {
  const bool averaged = is_set(op, "need_weights") && op.flag("average_attn_weights");
  return projected_attention(op, "key", op.integer("num_head"), averaged);
}

inline Cost encoder_layer(const OpCall& op) {
  const Cost attended = projected_attention(op, "src", op.integer("num_heads"), false);
  const std::int64_t width = op.integer("embed_dim");
  const std::int64_t hidden =
      checked_product({share(input_numel(op), width), op.size("ffn_weight_1", 0)});
  // Per hidden element a bias and the activation; per output element a bias, two residual
  // additions and two layer norms with their weights and biases.
  constexpr std::int64_t per_element = 1 + 2 + 2 * (standardize_flops + 2);
  const Cost feed_forward = times(checked_product({2, hidden}), {width, 1});
  return sum_of(sum_of(attended, feed_forward), flops_per_input(op, per_element));
}

inline constexpr auto attention_builtins = std::to_array<Builtin>({
    {"scaled_dot_product_attention _scaled_dot_product_attention_math "
     "_scaled_dot_product_attention_math_for_mps _scaled_dot_product_flash_attention "
     "_scaled_dot_product_flash_attention_for_cpu _scaled_dot_product_efficient_attention "
     "_scaled_dot_product_cudnn_attention _scaled_dot_product_fused_attention_overrideable "
     "_cudnn_attention_forward _triton_scaled_dot_attention",
     attention},
    {"_flash_attention_forward _efficient_attention_forward", length_major_attention},
    {"_native_multi_head_attention _triton_multi_head_attention", multi_head_attention},
    {"_transformer_encoder_layer_fwd", encoder_layer},
    {"_transform_bias_rescale_qkv", per_input<1>},
});

}  // namespace layerprof::detail::cost
