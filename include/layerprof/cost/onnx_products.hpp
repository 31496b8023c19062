#pragma once

// ONNX's convolutions, products, recurrent layers and experts. A node's inputs are its arguments by
// position, and its attributes follow by name. An input whose values a formula needs has them as
// its integers, where they are known. A packed weight has the shape of its unpacked elements.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <layerprof/cost/convolution.hpp>
#include <layerprof/cost/einsum.hpp>
#include <layerprof/cost/recurrent.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::cost {

inline std::int64_t bytes_if_given(const OpCall& op, std::size_t place) {
  return has_input(op, place) ? op.tensor(place).bytes : 0;
}

/// The sum of the lengths in an input, each with `more` added and at most `most`; if they are
/// known.
inline std::optional<std::int64_t> total_length(const OpCall& op, std::size_t place,
                                                std::int64_t most, std::int64_t more = 0) {
  if (!has_input(op, place) || op.integers(place).empty()) return std::nullopt;
  std::int64_t total = 0;
  for (const std::int64_t length : op.integers(place))
    total = checked_sum({total, std::clamp(length, -more, most - more) + more});
  return total;
}

inline std::int64_t activation_flops(const OpCall& op) {
  return one_if(op.has("activation") && lowercase(op.text("activation")) != "none");
}

template <std::size_t weight, std::size_t bias>
Cost onnx_convolution(const OpCall& op) {
  const bool transposed = name_contains(op, "Transpose");
  Cost cost =
      convolution_cost(op, weight, transposed ? op.shape(0) : op.output(), op.size(weight, 0));
  const bool adds = name_contains(op, "Fused") && has_input(op, 3);
  cost.elementwise = checked_product(
      {output_numel(op), one_if(has_input(op, bias)) + activation_flops(op) + one_if(adds)});
  return cost;
}

inline Cost onnx_deformable_convolution(const OpCall& op) {
  return sum_of(onnx_convolution<1, 3>(op), deformed_sampling(op, has_input(op, 4)));
}

/// A `bias` of 0 is none.
template <std::size_t bias>
Cost onnx_product(const OpCall& op) {
  std::int64_t summed = -1;
  if (is_set(op, "transA") && op.shape(0).size() > 1) summed = is_set(op, "transBatchA") ? 0 : -2;
  return times(output_numel(op), {op.size(0, summed),
                                  one_if(bias > 0 && has_input(op, bias)) + activation_flops(op)});
}

inline Cost onnx_einsum(const OpCall& op) {
  std::vector<Shape> shapes;
  for (std::size_t place = 0; has_input(op, place); ++place) shapes.push_back(op.shape(place));
  return einsum_of(op, shapes);
}

/// The weights are directions x gates x inputs, or in a quantized one the last two swapped.
inline Cost onnx_recurrent(const OpCall& op) {
  const auto real_steps = total_length(op, 4, op.size(0, one_if(is_set(op, "layout"))));
  const std::int64_t steps = real_steps.value_or(recurrent_steps(op));
  const std::int64_t unit = name_contains(op, "GRU") ? gru_unit_flops : plain_unit_flops;
  const std::int64_t units = checked_product({op.size(1, 0), std::min(op.size(2, 1), op.size(2, 2)),
                                              name_contains(op, "LSTM") ? lstm_unit_flops : unit});
  Cost cost =
      times(steps, {checked_sum({input_numel(op, 1), input_numel(op, 2)}),
                    checked_sum({units, numel_if_given(op, 3), 2 * numel_if_given(op, 7)})});
  if (has_input(op, 4) && !real_steps)
    cost.assumption = {"that no sequence is padded", Certainty::at_most};
  return cost;
}

/// Each token meets `k` experts, of two or three matrices. These are every `step`th input from the
/// third on, each followed by its scales, if it has any, and its bias.
template <std::size_t step>
Cost onnx_experts(const OpCall& op) {
  const std::int64_t experts = op.size(2, 0);
  const std::int64_t width = op.size(0, -1);
  const std::int64_t tokens = share(input_numel(op), width);
  const std::int64_t k = std::min(integer_or(op, "k", 1), experts);
  std::int64_t weights = 0;
  std::int64_t biases = 0;
  for (std::size_t place = 2; place < 2 + 3 * step; place += step) {
    weights = checked_sum({weights, share(numel_if_given(op, place), experts)});
    biases = checked_sum({biases, share(numel_if_given(op, place + step - 1), experts)});
  }
  // An activation for each hidden element, a gate's product, and the weighted sum of the results.
  const std::int64_t second = share(input_numel(op, 2 + step), experts);
  const std::int64_t steps = checked_sum({biases, share(weights - second, width), width, width});
  const std::int64_t picked = std::min(experts, checked_product({tokens, k}));
  const std::int64_t stored = op.input_bytes(2);
  Cost cost{
      .macs = checked_product({tokens, k, weights}),
      .elementwise = checked_sum({checked_product({tokens, k, steps}),
                                  checked_product({input_numel(op, 1), softmax_flops})}),
      .bytes = checked_sum({op.input_bytes() - stored,
                            checked_product({share(stored, experts), picked}), op.output_bytes()})};
  if (picked > k)
    cost.assumption = {"that its tokens go to as many experts as they can", Certainty::at_most,
                       false, true};
  return cost;
}

}  // namespace layerprof::detail::cost
