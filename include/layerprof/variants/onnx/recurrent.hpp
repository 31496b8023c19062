#pragma once

// Lowerings of recurrent layers and cells.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <layerprof/variants/onnx/call.hpp>

namespace layerprof::detail::onnx_export {

/// One layer, on steps x batch x inputs. `weights` has for each direction those of the input and
/// the state, then any two biases. It returns the outputs, and then the last states.
inline Names recurrent_layer(const Call& c, const Name& x,
                             const std::vector<std::vector<graph::Operand>>& weights,
                             const Names& states) {
  const bool lstm = c.name.starts_with("lstm");
  const bool gru = c.name.starts_with("gru");
  // PyTorch's gates are i f g o and r z n, and ONNX's are i o f g and z r n.
  Shape order{0};
  if (lstm) order = {0, 3, 1, 2};
  if (gru) order = {1, 0, 2};
  const auto stacked = [&](std::size_t part) {
    Tensors directions;
    for (const std::vector<graph::Operand>& own : weights) {
      const at::Tensor gates = c.weight(own[part]).cpu().unflatten(0, {std::ssize(order), -1});
      directions.push_back(gates.index_select(0, at::tensor(order, at::kLong)).flatten(0, 1));
    }
    return at::stack(directions);
  };
  const auto stored = [&](std::size_t part, const char* name) {
    return c.b.derived(c.weight(weights[0][part]), c.b.scope + name, [&] {
      return part < 2 ? stacked(part) : at::cat({stacked(2), stacked(3)}, 1);
    });
  };
  Names inputs{x, stored(0, "W"), stored(1, "R"), weights[0].size() > 2 ? stored(2, "B") : "", ""};
  inputs.insert(inputs.end(), states.begin(), states.end());
  Settings settings{{"hidden_size", c.weight(weights[0][1]).size(1)},
                    {"direction", weights.size() == 2 ? "bidirectional" : "forward"}};
  if (gru) settings.emplace_back("linear_before_reset", 1);
  if (c.name.starts_with("rnn_relu"))
    settings.emplace_back("activations", Names(weights.size(), "Relu"));
  const char* type = gru ? "GRU" : "RNN";
  return c.b.node_with(1 + states.size(), lstm ? "LSTM" : type, inputs, settings);
}

inline std::vector<graph::Operand> states_of(const Call& c) {
  return c.operand("hx").is_list ? c.operand("hx").items : std::vector{c.operand("hx")};
}

inline Names recurrent_stack(const Call& c) {
  if (c.has("batch_sizes")) throw Unsupported{"on a packed sequence"};
  const std::vector<graph::Operand>& params = c.operand("params").items;
  const std::int64_t layers = c.integer("num_layers");
  const std::int64_t directions = c.flag("bidirectional") ? 2 : 1;
  const std::int64_t each = c.flag("has_biases") ? 4 : 2;
  if (std::ssize(params) != layers * directions * each) throw Unsupported{"with projections"};
  Name x = c.flag("batch_first") ? c.b.transpose(c.x(), {1, 0, 2}) : c.x();
  std::vector<Names> last(states_of(c).size());
  for (std::int64_t layer = 0; layer < layers; ++layer) {
    std::vector<std::vector<graph::Operand>> weights;
    for (std::int64_t at = layer * directions; at < (layer + 1) * directions; ++at)
      weights.emplace_back(params.begin() + at * each, params.begin() + (at + 1) * each);
    Names states;
    for (const graph::Operand& state : states_of(c))
      states.push_back(c.b.slice(c.as(state, c.out().dtype), 0, {layer * directions},
                                 {(layer + 1) * directions}));
    const Names results = recurrent_layer(c, x, weights, states);
    x = c.op("Reshape", {c.b.transpose(results[0], {0, 2, 1, 3}), c.b.integers({0, 0, -1})});
    for (std::size_t at = 0; at < last.size(); ++at) last[at].push_back(results[at + 1]);
  }
  Names results{c.flag("batch_first") ? c.b.transpose(x, {1, 0, 2}) : x};
  for (const Names& parts : last) results.push_back(c.op("Concat", parts, {{"axis", 0}}));
  return results;
}

inline Names recurrent_cell(const Call& c) {
  const auto one_step = [&](const graph::Operand& value) {
    return c.op("Unsqueeze", {c.as(value, c.out().dtype), c.b.integers({0})});
  };
  std::vector<graph::Operand> weights{c.operand("w_ih"), c.operand("w_hh")};
  if (c.has("b_ih")) weights.insert(weights.end(), {c.operand("b_ih"), c.operand("b_hh")});
  const Names states = mapped(states_of(c), one_step);
  Names results = recurrent_layer(c, one_step(c.operand(0)), {weights}, states);
  results.erase(results.begin());
  for (Name& result : results) result = c.op("Squeeze", {result, c.b.integers({0})});
  return results;
}

inline std::vector<Rule> recurrent_rules() {
  return {{"lstm gru rnn_tanh rnn_relu", recurrent_stack},
          {"lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell", recurrent_cell}};
}

}  // namespace layerprof::detail::onnx_export
