#pragma once

// A recurrent layer applies each of its weights once per step of each sequence. Summing over the
// weights covers layers, directions and projections, and a packed input holds only real steps.

#include <array>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

// FLOPs per hidden unit and step, besides the biases.
/// The sum of the two products, and the activation.
inline constexpr std::int64_t plain_unit_flops = 2;
/// Two gates of 2, the candidate 3, and the blend 3.
inline constexpr std::int64_t gru_unit_flops = 10;
/// Four gates of 2, the cell state 3, and the output 2.
inline constexpr std::int64_t lstm_unit_flops = 13;

inline std::int64_t recurrent_unit_flops(const OpCall& op) {
  // cuDNN, MIOpen and oneDNN number their modes alike.
  constexpr std::int64_t lstm_mode = 2;
  constexpr std::int64_t gru_mode = 3;
  const std::int64_t mode = integer_or(op, "mode", 0);
  if (mode == lstm_mode || name_contains(op, "lstm")) return lstm_unit_flops;
  return mode == gru_mode || name_contains(op, "gru") ? gru_unit_flops : plain_unit_flops;
}

/// The input's last dimension is its features, and all others count steps or sequences.
inline std::int64_t recurrent_steps(const OpCall& op) {
  return share(input_numel(op), op.size(0, -1));
}

/// `weights` and `biases` are numbers of elements, and `units` is summed over layers and
/// directions.
inline Cost recurrent_cost(const OpCall& op, std::int64_t weights, std::int64_t biases,
                           std::int64_t units) {
  const std::int64_t unit_flops = checked_product({units, recurrent_unit_flops(op)});
  return times(recurrent_steps(op), {weights, checked_sum({biases, unit_flops})});
}

inline Cost recurrent_stack(const OpCall& op) {
  const char* list = op.has("params") ? "params" : "weight";
  if (op.tensor_count(list) == 0) op.fail("the trace does not hold its weights");
  std::int64_t weights = 0;
  std::int64_t biases = 0;
  for (std::size_t item = 0; item < op.tensor_count(list); ++item) {
    const Shape& shape = op.shape(list, item);
    std::int64_t& total = shape.size() > 1 ? weights : biases;
    total = checked_sum({total, checked_numel(shape)});
  }
  // The cell state, where there is one, keeps the hidden size that a projection takes from `hx`.
  const char* states = op.has("cx") ? "cx" : "hx";
  const Shape& state = op.shape(states, op.tensor_count(states) > 1 ? 1 : 0);
  if (state.empty()) op.fail("its state is a scalar");
  return recurrent_cost(op, weights, biases, checked_product({state.front(), state.back()}));
}

/// All cells begin with input, hx, w_ih, w_hh, b_ih and b_hh.
inline Cost recurrent_cell(const OpCall& op) {
  const std::int64_t weights = checked_sum({input_numel(op, "w_ih"), input_numel(op, "w_hh")});
  return recurrent_cost(op, weights, numel_of_inputs(op, 4, 5), op.size("hx", -1));
}

/// What is left of a cell once its two products are done.
inline Cost recurrent_gates(const OpCall& op) {
  return recurrent_cost(op, 0, numel_of_inputs(op, 3, 4), op.size(2, -1));
}

/// One direction of one layer. Without biases, placeholders stand where they would be.
inline Cost recurrent_layer(const OpCall& op) {
  const std::int64_t biases = op.flag("has_biases") ? numel_of_inputs(op, 3, 4) : 0;
  return recurrent_cost(op, numel_of_inputs(op, 1, 2), biases, op.integer("hidden_size"));
}

inline constexpr auto recurrent_builtins = std::to_array<Builtin>({
    {"lstm gru rnn_tanh rnn_relu quantized_lstm quantized_gru _cudnn_rnn miopen_rnn _lstm_mps",
     recurrent_stack},
    {"lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell quantized_lstm_cell quantized_gru_cell "
     "quantized_rnn_tanh_cell quantized_rnn_relu_cell quantized::quantized_lstm_cell_dynamic "
     "quantized::quantized_gru_cell_dynamic quantized::quantized_rnn_tanh_cell_dynamic "
     "quantized::quantized_rnn_relu_cell_dynamic",
     recurrent_cell},
    {"_thnn_fused_lstm_cell _thnn_fused_gru_cell", recurrent_gates},
    {"mkldnn_rnn_layer", recurrent_layer},
});

}  // namespace layerprof::detail::cost
