#pragma once

// Adds the nodes of an exported graph to a Trace as operators and tensors, without running them.

#include <ATen/TensorUtils.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/graph/graph.hpp>
#include <layerprof/observe/arguments.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::exported {

inline bool same_strides(const graph::TensorMeta& a, const graph::TensorMeta& b) {
  if (a.shape != b.shape) return false;
  for (std::size_t dim = 0; dim < a.shape.size(); ++dim) {
    if (a.shape[dim] > 1 && a.strides[dim] != b.strides[dim]) return false;
  }
  return true;
}

/// Whether a result lies in the memory of the operator's first argument. The schema says so for
/// plain views, but not when `reshape` copies, or that dropout in evaluation does nothing.
inline bool shares_memory(const trace::Op& op, bool schema_aliases, const graph::TensorMeta& input,
                          const graph::TensorMeta& output) {
  const auto flag = [&](const char* name) {
    return std::any_of(op.arguments.begin(), op.arguments.end(), [&](const trace::Argument& each) {
      return each.name == name && !each.integers.empty() && each.integers.front() != 0;
    });
  };
  const std::string name = op.name.substr(op.name.rfind(':') + 1);
  if (is_one_of(name, "reshape reshape_as flatten ravel"))
    return at::detail::computeStride(input.shape, input.strides, output.shape).has_value();
  if (is_one_of(name, "contiguous to type_as"))
    return input.dtype == output.dtype && same_strides(input, output) && !flag("copy");
  if (name.ends_with("dropout") && name != "native_dropout") return !flag("train");
  return schema_aliases || name == "_unsafe_view";
}

/// What the description of an exported graph leaves open, and a run would settle.
struct StaticDoubts {
  trace::Doubt sizes =
      of(CaveatKind::unknown_shape,
         "some sizes depend on the values in a tensor. Without a run, they are taken as 0.",
         Certainty::at_least);
  trace::Doubt sparse = of(CaveatKind::unknown_shape,
                           "the file does not say how many elements its sparse tensors store. "
                           "Without a run, they count as dense.");
  trace::Doubt branches =
      of(CaveatKind::branch,
         "which branch of a cond runs depends on values. Without a run, the costlier is counted.");
  trace::Doubt loops = of(
      CaveatKind::loop,
      "how often a while_loop goes round depends on values. Without a run, one round is counted.");
  trace::Doubt vmap = of(CaveatKind::unknown_shape,
                         "within torch.vmap the file has the shapes of one sample, and only that "
                         "one is counted. Save what run_decompositions() makes of it.",
                         Certainty::at_least);

  void add_to(trace::Trace& trace) {
    int depth = 0;
    for (Index op = 0; op < trace.ops.size(); ++op) {
      const std::string& name = trace.ops[op].name;
      depth -= name.ends_with("_vmap_decrement_nesting") ? 1 : 0;
      if (depth > 0) vmap.ops.push_back(op);
      depth += name.ends_with("_vmap_increment_nesting") ? 1 : 0;
    }
    for (trace::Doubt* doubt : {&sizes, &sparse, &branches, &loops, &vmap}) {
      if (!doubt->ops.empty() || !doubt->weights.empty()) trace.doubts.push_back(std::move(*doubt));
    }
  }

 private:
  static trace::Doubt of(CaveatKind kind, const char* message,
                         Certainty certainty = Certainty::uncertain) {
    return {{.kind = kind, .certainty = certainty, .figures = work_figures(), .message = message}};
  }
};

class StaticOpWriter {
 protected:
  StaticOpWriter(const graph::Graph& graph, const std::vector<graph::Slot>& slots)
      : graph_(graph), slots_(slots) {}

  void alias(const std::vector<graph::Operand>& names, const std::vector<graph::Operand>& values) {
    for (std::size_t at = 0; at < std::min(names.size(), values.size()); ++at) {
      const Index tensor = tensor_at(values[at].slot);
      if (tensor == none || names[at].slot == none) continue;
      tensor_of_[names[at].slot] = tensor;
      ++users_[trace_.tensors[tensor].storage];
    }
  }

  /// None for a number. When one block is traced alone, this adds the tensors from outside it.
  Index tensor_at(Index slot) {
    if (slot == none || !slots_[slot].tensor) return none;
    const auto found = tensor_of_.find(slot);
    return found == tensor_of_.end() ? add_tensor(slot, none, none) : found->second;
  }

  [[nodiscard]] c10::IValue value_of(const graph::Operand& operand) const {
    return operand.slot == none ? operand.constant : slots_[operand.slot].example;
  }

  /// With no `storage`, it gets one of its own.
  Index add_tensor(Index slot, Index producer, Index storage) {
    const graph::TensorMeta& meta = *slots_[slot].tensor;
    const auto element_bytes = static_cast<std::int64_t>(c10::elementSize(meta.dtype));
    const std::int64_t bytes = observe::distinct_elements(meta.shape, meta.strides) * element_bytes;
    if (storage == none) {
      storage = trace_.storages.size();
      trace_.storages.push_back({.bytes = bytes, .producer = producer});
      users_.push_back(0);
    }
    ++users_[storage];
    trace_.tensors.push_back(
        {.shape = meta.shape,
         .strides = is_contiguous(meta.shape, meta.strides) ? Shape{} : meta.strides,
         .dtype = observe::dtype_name(meta.dtype),
         .element_bytes = element_bytes,
         .bytes = bytes,
         .storage = storage,
         .producer = producer});
    return tensor_of_[slot] = trace_.tensors.size() - 1;
  }

  void release(Index slot) {
    const Index tensor = tensor_at(slot);
    if (tensor == none) return;
    trace_.tensors[tensor].released_before = trace_.ops.size();
    const Index storage = trace_.tensors[tensor].storage;
    if (--users_[storage] == 0) trace_.storages[storage].freed_before = trace_.ops.size();
  }

  /// Without a schema, only `is_view` says that a result lies in the first argument's memory.
  void add_op(const graph::Node& node, bool is_view = false) {
    const Index index = trace_.ops.size();
    trace::Op op{.name = node.op ? node.op->schema().name() : node.unknown,
                 .overload = node.op ? node.op->schema().overload_name() : "",
                 .end = index + 1};
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
      const c10::Argument parameter =
          node.op ? node.op->schema().arguments()[i]
                  : c10::Argument(node.argument_names[i], c10::AnyType::get());
      op.arguments.push_back({.name = parameter.name(), .written = observe::is_written(parameter)});
      describe(node.arguments[i], parameter, op.arguments.back());
    }
    const Index first = node.arguments.empty() ? none : node.arguments.front().slot;
    const Index source = tensor_at(first);
    for (std::size_t i = 0; i < node.results.size(); ++i) {
      const bool aliases = node.op ? i < node.op->schema().returns().size() &&
                                         node.op->schema().returns()[i].alias_info() != nullptr
                                   : is_view;
      node.results[i].for_each_slot([&](Index slot) {
        const auto& meta = slots_[slot].tensor;
        if (!meta) return;
        const bool shares =
            source != none && shares_memory(op, aliases, *slots_[first].tensor, *meta);
        op.outputs.push_back(
            add_tensor(slot, index, shares ? trace_.tensors[source].storage : none));
        if (shares) trace_.tensors.back().weight = trace_.tensors[source].weight;
      });
    }
    bool unknown = false;
    bool sparse = false;
    const auto look = [&](Index slot) {
      const auto& meta = slots_[slot].tensor;
      unknown |= meta && !meta->known;
      sparse |= meta && meta->sparse;
    };
    for_each_slot(node.arguments, look);
    for_each_slot(node.results, look);
    if (unknown) doubts_.sizes.ops.push_back(index);
    if (sparse) doubts_.sparse.ops.push_back(index);
    trace_.ops.push_back(std::move(op));
    node_names_.push_back(node.name);
    steps_.push_back({.op = index, .settled = true});
  }

  void describe(const graph::Operand& operand, const c10::Argument& parameter,
                trace::Argument& argument) {
    for (const graph::Operand& item : operand.items) describe(item, parameter, argument);
    if (const Index tensor = tensor_at(operand.slot); tensor != none) {
      argument.tensors.push_back(tensor);
      return;
    }
    const c10::IValue value = value_of(operand);
    if (value.isScalar() && parameter.type()->kind() == c10::TypeKind::TensorType) {
      // A run wraps the number in a tensor.
      const c10::ScalarType dtype = value.toScalar().type();
      const auto bytes = static_cast<std::int64_t>(c10::elementSize(dtype));
      argument.tensors.push_back(trace_.tensors.size());
      trace_.tensors.push_back(
          {.dtype = observe::dtype_name(dtype), .element_bytes = bytes, .bytes = bytes});
    } else {
      observe::add_plain_value(value, argument);
    }
  }

  std::vector<Index> tensors_of(const std::vector<graph::Operand>& operands) {
    std::vector<Index> tensors;
    for_each_slot(operands, [&](Index slot) {
      if (tensor_at(slot) != none) tensors.push_back(tensor_at(slot));
    });
    return tensors;
  }

  const graph::Graph& graph_;
  const std::vector<graph::Slot>& slots_;  ///< The graph's own, or those for other inputs.
  trace::Trace trace_;
  std::vector<observe::Step> steps_;
  StaticDoubts doubts_;
  std::vector<std::string> node_names_;  ///< For each operator.

 private:
  std::unordered_map<Index, Index> tensor_of_;  ///< By slot.
  std::vector<std::size_t> users_;              ///< For each storage, the live tensors on it.
};

}  // namespace layerprof::detail::exported
