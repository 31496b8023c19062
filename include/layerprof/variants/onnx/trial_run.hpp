#pragma once

// Runs a program before its export, to learn each tensor's dtype and shape, and which are views.

#include <vector>

#include <layerprof/variants/onnx/call.hpp>

namespace layerprof::detail::onnx_export {

/// For an operator whose result aliases its first argument: whether the result is that same tensor,
/// as with add_ or contiguous, and not a view in another shape.
inline bool gives_its_argument(const graph::Node& node) {
  return node.op->schema().is_mutable()
             ? !cost::may_be_view(cost::find_builtin(node.op->schema().name()))
             : is_one_of(variants::name_of(node), "contiguous to dropout detach alias");
}

inline void note_sizes(const at::Tensor& tensor, bool larger, Observed& facts) {
  facts.dtype = tensor.scalar_type();
  if (larger && facts.rank() != tensor.dim()) {
    throw Error(
        "the batch cannot be dynamic: a tensor's rank changes with it, as by squeeze(). Export "
        "at a batch size of 2.");
  }
  facts.shape.resize(tensor.dim());
  for (std::int64_t dim = 0; dim < tensor.dim(); ++dim) {
    Size& size = facts.shape[dim];
    if (!larger) size.value = tensor.size(dim);
    size.per_batch = tensor.size(dim) - size.value;
  }
}

/// Runs the program to see each tensor. A second, `larger` run has one more sample, to see what
/// grows.
inline void trial_run(const variants::ProgramData& program, bool larger,
                      std::vector<Observed>& seen) {
  const Tensors inputs = larger
                             ? variants::example_at(program, program.batch_of(program.example) + 1)
                             : program.example;
  graph::Interpreter interpreter = variants::interpreter_for(program, variants::cloned(inputs));
  const auto note = [&](Index slot) {
    if (!interpreter.get(slot).isTensor() || interpreter.get(slot).toTensor().is_nested()) return;
    note_sizes(interpreter.get(slot).toTensor(), larger, seen[slot]);
  };
  // So that a thousand writes to one tensor make no chain of a thousand views.
  std::vector<bool> repeats(seen.size());
  for (const Index slot : program.graph.inputs) note(slot);
  for (const auto& entry : program.constants) note(entry.first);
  for (const graph::Node& node : program.graph.nodes) {
    interpreter.compute(node);
    const Index first = node.arguments.empty() ? none : node.arguments[0].slot;
    for_each_slot(node.results, [&](Index slot) {
      note(slot);
      const bool shares =
          first != none && interpreter.get(first).isTensor() && variants::may_alias(node) &&
          interpreter.get(slot).toTensor().is_alias_of(interpreter.get(first).toTensor());
      if (larger || !shares) return;
      repeats[slot] = gives_its_argument(node);
      seen[slot].parent = repeats[slot] && repeats[first] ? seen[first].parent : first;
    });
    for (const Index slot : node.frees) interpreter.set(slot, {});
  }
}

}  // namespace layerprof::detail::onnx_export
