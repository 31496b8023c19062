#pragma once

// When the shapes in a file hold, and which values decide shapes and control flow.

#include <algorithm>
#include <cstddef>
#include <map>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/graph.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::litert {

/// Whether the file has the right shape for an operator's output. It writes a free size as 1, which
/// is right for a batch that passes through, and not for a size that the operator works out.
inline bool states_shape(const Graph& graph, const FileOp& op, const FileTensor& made) {
  if (!made.is_open()) return true;
  if (std::ranges::count(made.stated, -1) != 1 || made.stated.front() != -1 ||
      !op.callees.empty() || op.inputs.empty() || op.inputs[0] == none)
    return false;
  const Shape& input = graph.tensors[op.inputs[0]].shape;
  if (op.type == "RESHAPE") return numel(made.shape) == numel(input);
  if (is_one_of(op.type, "FULLY_CONNECTED PAD PADV2")) return input.size() == made.shape.size();
  return !is_one_of(
      op.type,
      "CONCATENATION TILE FILL RANGE BROADCAST_TO WHERE SPACE_TO_BATCH_ND SLICE "
      "STRIDED_SLICE UNIQUE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SEGMENT_SUM");
}

/// Whether all the shapes in the file are right for inputs of these shapes.
inline bool states_shapes(const Graph& graph, const std::vector<Shape>& inputs) {
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (graph.tensors[graph.inputs[at].tensor].shape != inputs[at]) return false;
  }
  return std::ranges::all_of(graph.ops, [&](const FileOp& op) {
    return std::ranges::all_of(
        op.outputs, [&](Index made) { return states_shape(graph, op, graph.tensors[made]); });
  });
}

/// Finds the inputs whose values steer an operator. In `while (i < n) { i += 1; x = f(x); }` they
/// are i and n, and not x.
class Steering {
 public:
  explicit Steering(const FileModel& model) : model_(model) {}

  /// A mark for each input of the operator at `place` in a subgraph.
  const std::vector<bool>& of_op(Index subgraph, Index place) {
    const std::pair key(subgraph, place);
    if (!known_.contains(key)) known_.emplace(key, find(model_.subgraphs[subgraph], place));
    return known_.at(key);
  }

  /// A mark for each input of a subgraph that steers within it, or reaches a marked output.
  std::vector<bool> of_graph(Index subgraph, const std::vector<bool>& outputs = {}) {
    const Graph& graph = model_.subgraphs[subgraph];
    std::vector<bool> needed(graph.tensors.size());
    for (std::size_t at = 0; at < std::min(outputs.size(), graph.outputs.size()); ++at) {
      if (outputs[at]) needed[graph.outputs[at].tensor] = true;
    }
    for (Index place = graph.ops.size(); place-- > 0;) {
      const FileOp& op = graph.ops[place];
      const bool passes_on =
          !is_one_of(op.type, "SHAPE RANK ZEROS_LIKE") &&
          std::ranges::any_of(op.outputs, [&](Index made) { return needed[made]; });
      const std::vector<bool>& steers = of_op(subgraph, place);
      for (std::size_t at = 0; at < op.inputs.size(); ++at) {
        if (op.inputs[at] != none && (passes_on || steers[at])) needed[op.inputs[at]] = true;
      }
    }
    return mapped(graph.inputs,
                  [&](const Terminal& input) -> bool { return needed[input.tensor]; });
  }

  /// A mark for each operator of a subgraph whose sizes may follow the values of its inputs.
  std::vector<bool> sized_by_values(Index subgraph) {
    const Graph& graph = model_.subgraphs[subgraph];
    std::vector<bool> valued(graph.tensors.size());
    std::vector<bool> sized(graph.tensors.size());
    for (const Terminal& input : graph.inputs) valued[input.tensor] = true;
    std::vector<bool> marks(graph.ops.size());
    for (Index place = 0; place < graph.ops.size(); ++place) {
      const FileOp& op = graph.ops[place];
      bool reads_values = false;
      for (std::size_t at = 0; at < op.inputs.size(); ++at) {
        const Index input = op.inputs[at];
        if (input == none) continue;
        reads_values |= valued[input] && !is_one_of(op.type, "SHAPE RANK");
        if (sized[input] || (valued[input] && of_op(subgraph, place)[at])) marks[place] = true;
      }
      for (const Index made : op.outputs) {
        valued[made] = reads_values || marks[place];
        sized[made] = marks[place] && graph.tensors[made].is_open();
      }
    }
    return marks;
  }

 private:
  static bool shapes_output(const FileOp& op, std::size_t input) {
    if (is_one_of(op.type, "WHERE UNIQUE RANGE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5"))
      return true;
    if (is_one_of(op.type, "FILL TRANSPOSE_CONV RANDOM_UNIFORM RANDOM_STANDARD_NORMAL"))
      return input == 0;
    if (is_one_of(op.type, "SLICE SCATTER_ND") || op.type.starts_with("UNSORTED_SEGMENT"))
      return input == 2;
    if (op.type == "STRIDED_SLICE") return input > 0;
    return input == 1 &&
           is_one_of(op.type,
                     "RESHAPE TILE BROADCAST_TO PAD PADV2 MIRROR_PAD TOPK_V2 ONE_HOT SPLIT_V "
                     "SEGMENT_SUM SPARSE_TO_DENSE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR");
  }

  /// Adds marks to the last ones, since a branch's first input is not its subgraph's. Returns
  /// whether any is new.
  static bool merge(std::vector<bool>& marks, const std::vector<bool>& more) {
    bool grew = false;
    for (std::size_t at = 0, skipped = marks.size() - more.size(); at < more.size(); ++at) {
      grew |= more[at] && !marks[skipped + at];
      if (more[at]) marks[skipped + at] = true;
    }
    return grew;
  }

  std::vector<bool> find(const Graph& graph, Index place) {
    const FileOp& op = graph.ops[place];
    std::vector<bool> marks(op.inputs.size());
    if (is_loop(op.type)) {
      marks = of_graph(op.callees[0], {true});
      for (bool grew = true; grew;) grew = merge(marks, of_graph(op.callees[1], marks));
    } else if (is_branch(op.type) || is_composite(op.type)) {
      if (is_branch(op.type)) marks[0] = true;
      for (const Index callee : op.callees) merge(marks, of_graph(callee));
    } else if (std::ranges::any_of(op.outputs,
                                   [&](Index made) { return graph.tensors[made].is_open(); })) {
      for (std::size_t at = 0; at < marks.size(); ++at) marks[at] = shapes_output(op, at);
    }
    return marks;
  }

  const FileModel& model_;
  std::map<std::pair<Index, Index>, std::vector<bool>> known_;
};

}  // namespace layerprof::detail::litert
