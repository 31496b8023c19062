#pragma once

// The casts that a plain list of a pass's operators would lose.

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/observe/model_map.hpp>
#include <layerprof/variants/cast_judge.hpp>

namespace layerprof::detail::variants {

inline Node cast_node(ProgramData& program, Index source, c10::ScalarType dtype,
                      const Node& beside) {
  const Index result = program.add_slot();
  program.graph.slots[result].tensor = program.graph.slots[source].tensor;
  program.graph.slots[result].tensor->dtype = dtype;
  return make_node("to.dtype", {Operand{.slot = source}, dtype}, {.slot = result}, beside.calls);
}

/// Autocast converts an operator's tensors on the way in. Each conversion becomes a node.
/// `autocast` has the places of the nodes that it acted on.
inline void spell_out_autocast(ProgramData& program, const std::vector<std::size_t>& autocast) {
  if (autocast.empty()) return;
  std::vector<Node> old = std::exchange(program.graph.nodes, {});
  const auto dtype_of = [&](Index slot) { return program.graph.slots[slot].tensor->dtype; };
  for (std::size_t at = 0; at < old.size(); ++at) {
    const Index result = first_result(old[at]);
    if (std::binary_search(autocast.begin(), autocast.end(), at) && result != none &&
        at::isFloatingType(dtype_of(result))) {
      change_slots(old[at].arguments, [&](Index slot) {
        if (!at::isFloatingType(dtype_of(slot)) || dtype_of(slot) == dtype_of(result)) return slot;
        return first_result(
            program.graph.nodes.emplace_back(cast_node(program, slot, dtype_of(result), old[at])));
      });
    }
    program.graph.nodes.push_back(std::move(old[at]));
  }
}

/// torch.export checks a tensor's dtype before each cast. Decomposing drops a cast from float32 to
/// float32 and keeps the check, which so shows where the cast was.
inline void restore_dropped_casts(ProgramData& program) {
  std::vector<Index> latest(program.graph.slots.size());
  std::iota(latest.begin(), latest.end(), Index{0});
  std::vector<Node>& nodes = program.graph.nodes;
  for (std::size_t at = 0; at < nodes.size(); ++at) {
    const bool checks = name_of(nodes[at]) == "_assert_tensor_metadata";
    const Index checked = checks ? nodes[at].arguments[0].slot : none;
    change_slots(nodes[at].arguments, [&](Index slot) { return latest[slot]; });
    if (checked == none || program.graph.slots[checked].tensor->dtype != at::kFloat ||
        (at + 1 < nodes.size() && is_cast(nodes[at + 1]) &&
         nodes[at + 1].arguments[0].slot == checked))
      continue;
    nodes[at] = cast_node(program, latest[checked], at::kFloat, nodes[at]);
    latest[checked] = first_result(nodes[at]);
  }
  change_slots(program.graph.outputs, [&](Index slot) { return latest[slot]; });
}

/// Until `undo` ends, the model's float32 weights are float64.
inline void widen_weights(const observe::ModelMap& model, Undo& undo) {
  Tensors all = model.weights;
  for (const auto& [weight, alias] : model.aliases) all.push_back(alias);
  for (const at::Tensor& tensor : all) {
    if (!tensor.defined() || tensor.scalar_type() != at::kFloat) continue;
    undo.add([tensor, original = tensor.variable_data()] { tensor.set_data(original); });
    tensor.set_data(tensor.variable_data().to(at::kDouble));
  }
}

/// `twin` is the same pass of the model in float64. There `.to(x.dtype)` says float64, while
/// `.float()` still says float32. Nothing if the two ran other operators.
inline std::optional<KnownCasts> casts_shown_by(const graph::Graph& graph,
                                                const graph::Graph& twin) {
  if (graph.nodes.size() != twin.nodes.size()) return std::nullopt;
  KnownCasts casts;
  for (std::size_t at = 0; at < graph.nodes.size(); ++at) {
    const Node& node = graph.nodes[at];
    const Index result = first_result(node);
    const std::vector<Index> ours = slots_in(node.arguments);
    const std::vector<Index> theirs = slots_in(twin.nodes[at].arguments);
    if (node.op != twin.nodes[at].op || result != first_result(twin.nodes[at]) ||
        ours.size() != theirs.size())
      return std::nullopt;
    if (dtype_argument(node) == at::kFloat && dtype_argument(twin.nodes[at]) == at::kDouble)
      casts.following.insert(result);
    for (std::size_t place = 0; place < ours.size(); ++place) {
      if (ours[place] != theirs[place]) casts.reads[{result, place, ours[place]}] = theirs[place];
    }
  }
  return casts;
}

}  // namespace layerprof::detail::variants
