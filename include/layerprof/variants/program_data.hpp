#pragma once

// A recorded pass with its weights, in the form that the interpreter of exported graphs runs.

#include <ATen/ATen.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/cost/view.hpp>
#include <layerprof/graph/interpreter.hpp>
#include <layerprof/runtime/resize_inputs.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/variants/fidelity.hpp>

namespace layerprof::detail::variants {

using graph::Node;
using graph::Operand;

/// The operator that packed a weight, and its arguments after that weight.
struct Packer {
  std::string op{};
  std::vector<c10::IValue> settings{};
};

/// A value that is the same in every pass.
struct Constant {
  c10::IValue value{};
  Index module = none;  ///< None if it is no weight of the model.
  std::string name{};
  bool parameter = false;
  bool idle = false;  ///< The model has it, and never read it.
  /// If `value` is packed for a kernel: what is saved of it. That is the int8 weight, its scales
  /// and any bias; or a float weight alone.
  Tensors unpacked{};
  std::optional<Packer> packer{};

  [[nodiscard]] bool is_int8() const {
    return !unpacked.empty() && unpacked.front().scalar_type() == at::kChar;
  }
};

/// What a pass of the same model in another dtype showed of its casts.
struct KnownCasts {
  std::set<Index> following{};  ///< The results whose float32 stands for the model's dtype.
  /// In float32 `x.float()` is `x` itself, so later reads of `x` look like reads of the cast. From
  /// a node's result, an operand's place and its slot, to the slot that it truly reads.
  std::map<std::tuple<Index, std::size_t, Index>, Index> reads{};
};

/// Distinct names, in the order in which they were first added.
class NameList {
 public:
  void add(const std::string& name) {
    if (seen_.insert(name).second) names_.push_back(name);
  }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

 private:
  std::set<std::string> seen_;
  std::vector<std::string> names_;
};

struct ProgramData {
  graph::Graph graph{};  ///< Its tree has no weights.
  std::map<Index, Constant> constants{};
  Tensors example{};
  runtime::BatchDims batch_dims{};  ///< Empty if only the example's shapes run.
  std::string why_fixed{};
  std::vector<std::string> notes{};
  std::optional<KnownCasts> casts{};

  Index add_slot() {
    graph.slots.emplace_back();
    return graph.slots.size() - 1;
  }

  Operand add_constant(Constant constant) {
    const Index slot = add_slot();
    constants[slot] = std::move(constant);
    return {.slot = slot};
  }

  [[nodiscard]] std::int64_t batch_of(const Tensors& inputs) const {
    return batch_dims.empty()
               ? 0
               : runtime::batch_size_of(runtime::shapes_of(inputs), batch_dims).value_or(0);
  }

  [[nodiscard]] std::string layer_of(const Node& node) const {
    const Index module = node.calls.empty() ? 0 : node.calls.back().module;
    return trace::row_name(graph.tree.modules, module, {.name = node.op->schema().name()});
  }
};

/// "conv2d", for "aten::conv2d" and its in-place form.
inline std::string name_of(const Node& node) { return trace::base_name(node.op->schema().name()); }

/// The argument of this name, or null if the operator has none.
inline const Operand* find_argument(const Node& node, std::string_view name) {
  const auto place = node.op->schema().argumentIndexWithName(name);
  return place ? &node.arguments[*place] : nullptr;
}

inline bool is_given(const Operand* operand) {
  if (operand == nullptr) return false;
  const c10::IValue& value = operand->constant;
  if (operand->slot != none || operand->is_list) return true;
  return value.isTensor() ? value.toTensor().defined() : !value.isNone();
}

inline Shape integers_in(const Operand& operand) {
  if (operand.constant.isInt()) return {operand.constant.toInt()};
  Shape values = operand.constant.isIntList() ? operand.constant.toIntVector() : Shape{};
  for (const Operand& item : operand.items) values.push_back(item.constant.toInt());
  return values;
}

inline std::vector<Index> slots_in(const std::vector<Operand>& operands) {
  std::vector<Index> slots;
  for_each_slot(operands, [&](Index slot) { slots.push_back(slot); });
  return slots;
}

inline bool depends_on_batch(const std::vector<Operand>& operands) {
  return std::ranges::any_of(operands, [](const Operand& each) {
    return each.per_batch != 0 || depends_on_batch(each.items);
  });
}

/// Puts `change(slot)` in the place of each slot, in order.
template <class Change>
void change_slots(std::vector<Operand>& operands, const Change& change) {
  for (Operand& operand : operands) {
    if (operand.slot != none) operand.slot = change(operand.slot);
    change_slots(operand.items, change);
  }
}

/// None if it has no result that is a tensor.
inline Index first_result(const Node& node) {
  if (node.results.empty()) return none;
  const Operand& first = node.results.front();
  return first.items.empty() ? first.slot : first.items.front().slot;
}

/// Whether its results may lie in the memory of its first argument.
inline bool may_alias(const Node& node) {
  const auto& returns = node.op->schema().returns();
  return (!returns.empty() && returns.front().alias_info() != nullptr) ||
         cost::may_be_view(cost::find_builtin(node.op->schema().name()));
}

/// Whether it may only hand on its first argument in another form, and writes nothing.
inline bool is_view(const Node& node) { return may_alias(node) && !node.op->schema().is_mutable(); }

/// For each slot, the slot whose memory it may be on.
inline std::vector<Index> bases_of(const graph::Graph& graph) {
  std::vector<Index> bases(graph.slots.size());
  for (Index slot = 0; slot < bases.size(); ++slot) bases[slot] = slot;
  for (const Node& node : graph.nodes) {
    if (node.arguments.empty() || node.arguments[0].slot == none || !may_alias(node)) continue;
    for_each_slot(node.results, [&](Index slot) { bases[slot] = bases[node.arguments[0].slot]; });
  }
  return bases;
}

inline void for_each_written(const Node& node, const std::function<void(Index)>& visit) {
  const auto& parameters = node.op->schema().arguments();
  for (std::size_t at = 0; at < parameters.size(); ++at) {
    if (observe::is_written(parameters[at])) node.arguments[at].for_each_slot(visit);
  }
}

/// For each slot: whether some node writes to the memory that it is on.
inline std::vector<bool> written_slots(const graph::Graph& graph) {
  const std::vector<Index> bases = bases_of(graph);
  std::vector<bool> written(bases.size());
  for (const Node& node : graph.nodes)
    for_each_written(node, [&](Index slot) { written[bases[slot]] = true; });
  return mapped(bases, [&](Index base) -> bool { return written[base]; });
}

inline bool writes_to_inputs(const graph::Graph& graph) {
  const std::vector<bool> written = written_slots(graph);
  return std::ranges::any_of(graph.inputs, [&](Index input) { return written[input]; });
}

/// A recording of a packed model runs, but its weights cannot be read or saved.
inline void require_readable_weights(const ProgramData& program) {
  for (const auto& [slot, constant] : program.constants) {
    if (constant.unpacked.empty() && constant.value.toTensor().is_mkldnn())
      throw Error("its weights are packed for a kernel already. Start from the plain model.");
  }
}

/// Drops what the outputs do not depend on, and frees each value after its last use. A write to an
/// input is a result too, unless it is `only_outputs` that count.
inline void tidy(ProgramData& program, bool only_outputs = false) {
  graph::Graph& graph = program.graph;
  const std::vector<Index> bases = bases_of(graph);
  std::vector<bool> needed(graph.slots.size());
  std::vector<bool> base_needed(graph.slots.size());
  for_each_slot(graph.outputs, [&](Index slot) { needed[slot] = base_needed[bases[slot]] = true; });
  for (const Index input : graph.inputs) base_needed[input] = base_needed[input] || !only_outputs;
  std::vector<Node> kept;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    bool live = false;
    for_each_slot(node->results, [&](Index slot) { live |= needed[slot]; });
    for_each_written(*node, [&](Index slot) { live |= base_needed[bases[slot]]; });
    if (!live) continue;
    node->frees.clear();
    const auto use = [&](Index slot) {
      if (!needed[slot]) node->frees.push_back(slot);
      needed[slot] = base_needed[bases[slot]] = true;
    };
    for_each_slot(node->results, use);
    for_each_slot(node->arguments, use);
    kept.push_back(std::move(*node));
  }
  graph.nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  std::erase_if(program.constants,
                [&](const auto& entry) { return !needed[entry.first] && !entry.second.idle; });
}

/// The example at another batch size.
inline Tensors example_at(const ProgramData& program, std::int64_t batch) {
  Tensors inputs = program.example;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    Shape shape = inputs[at].sizes().vec();
    if (!program.batch_dims[at]) continue;
    shape[*program.batch_dims[at]] = batch;
    inputs[at] = runtime::resized(inputs[at], shape);
  }
  return inputs;
}

/// Throws InputError unless the inputs have the recorded dtypes and shapes, but for the batch.
inline void check_inputs(const ProgramData& program, const Tensors& inputs) {
  bool fits = inputs.size() == program.example.size();
  const std::int64_t batch = fits ? program.batch_of(inputs) : 0;
  for (std::size_t at = 0; fits && at < inputs.size(); ++at) {
    Shape shape = program.example[at].sizes().vec();
    if (!program.batch_dims.empty() && program.batch_dims[at])
      shape[*program.batch_dims[at]] = batch;
    fits = inputs[at].sizes() == shape &&
           inputs[at].scalar_type() == program.example[at].scalar_type();
  }
  if (fits) return;
  const auto describe = [](const at::Tensor& tensor) {
    return format_shape(tensor.sizes().vec()) + ":" + observe::dtype_name(tensor.scalar_type());
  };
  throw InputError("it was recorded on {}, and takes {}, not {}.",
                   join(mapped(program.example, describe)),
                   program.batch_dims.empty() ? "only that" : "that at any batch size",
                   join(mapped(inputs, describe)));
}

/// An interpreter with the constants and these inputs in their slots.
inline graph::Interpreter interpreter_for(const ProgramData& program, const Tensors& inputs,
                                          std::vector<observe::Watcher> watchers = {}) {
  check_inputs(program, inputs);
  graph::Interpreter interpreter(program.graph, observe::device_of(inputs).value_or(at::kCPU),
                                 std::move(watchers));
  interpreter.set_extra_batch(program.batch_of(inputs) - program.batch_of(program.example));
  for (const auto& [slot, constant] : program.constants) interpreter.set(slot, constant.value);
  for (std::size_t at = 0; at < inputs.size(); ++at)
    interpreter.set(program.graph.inputs[at], inputs[at]);
  return interpreter;
}

inline Tensors cloned(Tensors tensors) {
  for (at::Tensor& tensor : tensors) tensor = tensor.detach().clone();
  return tensors;
}

inline Tensors run_data(const ProgramData& program, const Tensors& inputs) {
  const c10::NoGradGuard no_grad;
  return tensors_in(interpreter_for(program, cloned(inputs)).run());
}

}  // namespace layerprof::detail::variants
