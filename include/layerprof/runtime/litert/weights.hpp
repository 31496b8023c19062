#pragma once

// Which of a .tflite file's stored tensors are weights, and of what kind.

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/names.hpp>

namespace layerprof::detail::litert {

enum class Use : std::uint8_t {
  operand,
  bias,   ///< A weight even if it is int32, where an operand would be sizes or indices.
  state,  ///< A buffer: the first value of a loop's state or a variable, or a hash table.
};

/// Whether an operator only unpacks its input. LiteRT does that once for a stored weight.
inline bool unpacks(const Graph& graph, const FileOp& op) {
  return is_one_of(op.type, "DEQUANTIZE DENSIFY") && op.inputs.size() == 1 &&
         op.outputs.size() == 1 && op.inputs[0] != none && !graph.tensors[op.outputs[0]].stored();
}

/// Whether a loop's body gives the value at this place back as it came.
inline bool passes_through(const Graph& body, std::size_t place) {
  return place < body.inputs.size() && place < body.outputs.size() &&
         body.inputs[place].tensor == body.outputs[place].tensor;
}

class WeightList {
 public:
  WeightList(const FileModel& model, std::vector<trace::Weight>& weights)
      : model_(model), weights_(weights) {
    std::set<Index> initializers;
    for (const Graph& graph : model.subgraphs) {
      for (const FileOp& op : graph.ops) {
        if (op.type == "CALL_ONCE") initializers.insert(op.callees[0]);
        if (op.type == "VAR_HANDLE" && !op.outputs.empty())
          variables_[{graph.subgraph, op.outputs[0]}] = op.variable;
      }
    }
    for (const Graph& graph : model.subgraphs) {
      for (const FileOp& op : graph.ops) {
        if (op.type == "ASSIGN_VARIABLE" && !initializers.contains(graph.subgraph))
          changing_.insert(variable_of(graph, op));
      }
    }
  }

  [[nodiscard]] Use use_of(const Graph& graph, const FileOp& op, std::size_t place) const {
    const bool state =
        (is_loop(op.type) && !passes_through(model_.subgraphs[op.callees[1]], place)) ||
        (op.type == "ASSIGN_VARIABLE" && changing_.contains(variable_of(graph, op))) ||
        op.type == "HASHTABLE_IMPORT";
    if (state) return Use::state;
    return is_heavy(op.type) && place > 1 ? Use::bias : Use::operand;
  }

  /// Returns a tensor's index among the weights, or none for a scalar, for sizes and for indices.
  /// A weight that is new is listed under `module()`.
  template <class Module>
  Index add(const Graph& graph, Index tensor, Use use, const Module& module) {
    const FileTensor& own = graph.tensors[tensor];
    if (!own.stored() || own.shape.empty() ||
        (use != Use::bias && is_one_of(own.type.name, "int32 int64 bool")))
      return none;
    const Index weight = list(own, use != Use::state && own.type.bits > 0, module);
    for (const Index scales : own.scales) {
      if (graph.tensors[scales].stored()) list(graph.tensors[scales], false, module);
    }
    return weight;
  }

  /// The variable that an operator's first input stands for, or "".
  [[nodiscard]] std::string variable_of(const Graph& graph, const FileOp& op) const {
    const auto found = variables_.find({graph.subgraph, op.inputs.empty() ? none : op.inputs[0]});
    return found == variables_.end() ? "" : found->second;
  }

 private:
  template <class Module>
  Index list(const FileTensor& own, bool parameter, const Module& module) {
    const auto [entry, is_new] =
        known_.try_emplace({own.data.file, own.data.offset}, weights_.size());
    if (is_new) {
      weights_.push_back({own.name, module(), own.shape, std::string(own.type.name),
                          own.stored_bytes(), parameter});
    }
    return entry->second;
  }

  const FileModel& model_;
  std::vector<trace::Weight>& weights_;
  std::map<std::pair<Index, std::uint64_t>, Index> known_;
  std::map<std::pair<Index, Index>, std::string> variables_;
  std::set<std::string> changing_;
};

}  // namespace layerprof::detail::litert
