#pragma once

// ONNX's and ONNX Runtime's attention. The number of keys comes from the inputs, since any of the
// outputs that would show it may be left blank. A mask or a local window changes no product.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/onnx_products.hpp>

namespace layerprof::detail::cost {

struct AttentionWork {
  std::int64_t queries = 0;  ///< Of one sequence.
  std::int64_t keys = 0;     ///< Of all sequences.
  std::int64_t heads = 0;
  std::int64_t widths = 0;  ///< Of a query and of a result, over all heads.
  bool masked = false;

  [[nodiscard]] Cost cost() const {
    const std::int64_t flops = checked_product({heads, 1 + one_if(masked) + softmax_flops});
    return times(checked_product({queries, keys}), {widths, flops});
  }
};

/// A cache is ... x length x width.
inline std::int64_t cached_keys(const OpCall& op, std::size_t cache) {
  return has_input(op, cache) ? op.size(cache, -2) : 0;
}

/// With a preallocated cache, the input at `length` says how much of it is filled.
inline std::int64_t past_keys(const OpCall& op, std::size_t cache, std::size_t length) {
  return total_length(op, length, cached_keys(op, cache)).value_or(cached_keys(op, cache));
}

inline Cost assuming_full_cache(const OpCall& op, std::size_t length, Cost cost) {
  if (has_input(op, length) && op.integers(length).empty())
    cost.assumption = {"that its cache is full", Certainty::at_most};
  return cost;
}

/// Queries, keys and values, each batch x heads x length x width or batch x length x all widths.
inline Cost onnx_attention(const OpCall& op) {
  const std::int64_t batch = op.size(0, 0);
  const std::int64_t length = checked_sum({op.size(1, -2), cached_keys(op, 4)});
  const std::int64_t keys = checked_product({batch, length});
  const AttentionWork work{
      .queries = op.size(0, -2),
      .keys = total_length(op, 6, length).value_or(keys),
      .heads = op.shape(0).size() == 4 ? op.size(0, 1) : op.integer("q_num_heads"),
      .widths = share(checked_sum({input_numel(op), output_numel(op)}),
                      checked_product({batch, op.size(0, -2)})),
      .masked = has_input(op, 3) || is_set(op, "is_causal")};
  Cost cost = work.cost();
  if (work.keys < keys)
    cost.assumption = {"a kernel that skips the padding of its cache", Certainty::at_least};
  return assuming_full_cache(op, 6, cost);
}

/// ONNX Runtime's own, which projects its one input.
inline Cost onnx_projected_attention(const OpCall& op) {
  const bool quantized = name_contains(op, "QAttention");
  const std::int64_t past = quantized ? cached_keys(op, 8) : past_keys(op, 4, 6);
  const std::int64_t tokens = share(input_numel(op), op.size(0, -1));
  const std::int64_t values = share(output_numel(op), tokens);
  const AttentionWork work{
      .queries = op.size(0, 1),
      .keys = checked_product({op.size(0, 0), checked_sum({op.size(0, 1), past})}),
      .heads = op.integer("num_heads"),
      .widths = checked_sum({op.size(1, -1), values}) / 2,
      .masked =
          has_input(op, 5) || (!quantized && has_input(op, 3)) || is_set(op, "unidirectional")};
  const Cost cost = sum_of(work.cost(), times(tokens, {input_numel(op, 1), numel_if_given(op, 2)}));
  return quantized ? cost : assuming_full_cache(op, 6, cost);
}

/// The keys may be packed with the queries or the values, or be split into heads already.
template <std::size_t mask, std::size_t cache, std::size_t bias>
Cost onnx_multi_head_attention(const OpCall& op) {
  const std::int64_t tokens = checked_product({op.size(0, 0), op.size(0, 1)});
  const std::size_t key = has_input(op, 1) ? 1 : 0;
  const std::int64_t own = op.size(key, op.shape(key).size() == 4 ? 2 : 1);
  const AttentionWork work{
      .queries = op.size(0, 1),
      .keys = checked_product({op.size(0, 0), checked_sum({own, past_keys(op, cache, cache + 2)})}),
      .heads = op.integer("num_heads"),
      .widths = share(
          checked_sum({key == 0 ? output_numel(op) : input_numel(op), output_numel(op)}), tokens),
      .masked = has_input(op, mask) || has_input(op, mask + 1) || is_set(op, "unidirectional")};
  Cost cost = work.cost();
  if (has_input(op, bias)) cost = sum_of(cost, {.elementwise = numel_of_inputs(op, 0, 2)});
  return assuming_full_cache(op, cache + 2, cost);
}

/// The bytes of a table of rotary positions, less those of the rows that no token reads.
inline std::int64_t unread_rows(const OpCall& op, std::size_t table, std::int64_t tokens) {
  if (!has_input(op, table) || op.shape(table).size() != 2 || op.tensor(table).dtype == "int64")
    return 0;
  const std::int64_t rows = op.size(table, 0);
  return checked_product({share(op.tensor(table).bytes, rows), rows - std::min(rows, tokens)});
}

inline Cost onnx_rotary(const OpCall& op) {
  const std::int64_t tokens = checked_product({op.size(0, 0), op.size(0, -2)});
  Cost cost = flops_per_output(op, 3);
  std::int64_t bytes = default_traffic(op);
  for (const std::size_t table : {1, 2, 3}) bytes -= unread_rows(op, table, tokens);
  cost.bytes = std::max(bytes, op.output_bytes());
  return cost;
}

/// Its sixth input has each sequence's keys, less one, whatever room the cache has.
inline Cost onnx_grouped_attention(const OpCall& op) {
  const std::int64_t heads = op.integer("num_heads");
  const std::int64_t shared = op.integer("kv_num_heads");
  const std::int64_t tokens = checked_product({op.size(0, 0), op.size(0, 1)});
  const std::int64_t width = share(op.size(0, -1), has_input(op, 1) ? heads : heads + 2 * shared);
  const std::int64_t most = checked_sum({cached_keys(op, 3), op.size(0, 1)});
  const AttentionWork work{
      .queries = op.size(0, 1),
      .keys = total_length(op, 5, most, 1).value_or(checked_product({op.size(0, 0), most})),
      .heads = heads,
      .widths = checked_product({2, heads, width}),
      .masked = true};
  Cost cost = work.cost();
  if (is_set(op, "do_rotary"))
    cost = sum_of(cost, {.elementwise = checked_product({3, tokens, heads + shared, width})});
  std::int64_t bytes = default_traffic(op);
  const std::int64_t room = checked_product({op.size(0, 0), cached_keys(op, 3)});
  if (room >= work.keys) {
    // Of a preallocated cache, the old keys and values are read and the new ones written.
    const std::int64_t cache = checked_sum({bytes_if_given(op, 3), bytes_if_given(op, 4)});
    bytes = checked_sum({op.input_bytes(), op.output_tensor().bytes,
                         checked_product({share(cache, room), work.keys})}) -
            cache;
  }
  cost.bytes = std::max(bytes - unread_rows(op, 7, tokens) - unread_rows(op, 8, tokens),
                        op.output_tensor().bytes);
  return assuming_full_cache(op, 5, cost);
}

}  // namespace layerprof::detail::cost
