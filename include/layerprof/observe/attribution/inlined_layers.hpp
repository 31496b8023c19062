#pragma once

// An optimizing compiler inlines small `forward` functions, which then leave no frame. Their
// weights still show that they ran; where they start and end is judged here, from the dataflow and
// from the lifetimes of tensors. What rests on such a judgement is marked as inferred.

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include <layerprof/observe/attribution/call_stack.hpp>
#include <layerprof/observe/attribution/step.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

struct Judgement {
  bool running = false;
  bool certain = true;
};

/// Whether a tensor that the call made is still held, other than for the operator that starts.
inline bool has_live_locals(const trace::Trace& trace, const trace::Call& call, Index op,
                            const std::vector<Index>& reads) {
  for (Index earlier = call.first_op; earlier < op; earlier = trace.ops[earlier].end) {
    for (const Index output : trace.ops[earlier].outputs) {
      const trace::Tensor& tensor = trace.tensors[output];
      const bool is_read = std::ranges::any_of(
          reads, [&](Index read) { return trace.tensors[read].storage == tensor.storage; });
      if (tensor.released_before > op && !is_read) return true;
    }
  }
  return false;
}

/// Whether a step belongs to the innermost call, which is inlined. `next` is the next module with
/// weights to run, from this step on.
inline Judgement judge_inlined(const CallStack& calls, const Step& step, Index next) {
  const LayerTree& tree = calls.tree();
  const trace::Trace& trace = calls.trace();
  const OpenCall& open = calls.top();
  const trace::Call& call = calls.record(open);
  const bool leaf = tree.is_leaf(open.module);

  if (step.kind == Step::Kind::enter) return {.running = tree.contains(open.module, step.module)};
  const bool has_more = !leaf && tree.contains(open.module, next) && !calls.has_run(next, open);
  if (tree.facts[open.module].kind == LayerKind::sequential)
    return {.running = has_more && (!step.stack.frames.empty() || !step.owners.empty())};
  if (has_more) return {.running = true};

  const std::vector<Index> reads = trace::inputs_of(trace.ops[step.op]);
  bool reads_own_weight = false;
  bool reads_input = false;
  for (const Index read : reads) {
    const Index weight = trace.tensors[read].weight;
    if (weight != none && calls.holds(open.module, weight)) {
      reads_own_weight = true;
    } else if (calls.is_new_input(open, read) && !call.inputs.empty()) {
      return {};
    } else {
      reads_input |= std::find(call.inputs.begin(), call.inputs.end(), read) != call.inputs.end();
    }
  }
  const bool standard = tree.modules[open.module].standard;
  if (reads_own_weight) return {.running = !standard || call.inputs.empty()};
  if (standard || calls.ended_at(open.module, open.last_site)) return {};
  if (has_live_locals(trace, call, step.op, reads)) return {.running = true, .certain = false};
  if (leaf) return {.running = false, .certain = false};

  // A residual sum is the block's own, unless it feeds a norm beside the block: norm(x + f(x)).
  if (reads_input) {
    const bool feeds_norm = next != none &&
                            tree.modules[next].parent == tree.modules[open.module].parent &&
                            contains(tree.modules[next].type, "Norm");
    return {.running = !feeds_norm, .certain = false};
  }
  // A block often ends in an activation, or in a layer that was registered after its last weights.
  const bool input_held = std::ranges::any_of(
      call.inputs, [&](Index input) { return trace.tensors[input].released_before > step.op; });
  const bool activation =
      is_one_of(trace::base_name(trace.ops[step.op].name),
                "relu relu6 leaky_relu elu gelu silu mish hardswish hardtanh sigmoid tanh");
  return {.running = input_held && activation, .certain = false};
}

/// Whether the innermost call has a child of this class, without weights, that has not run yet.
inline bool awaits_child(const CallStack& calls, Index class_id) {
  const LayerTree& tree = calls.tree();
  return std::ranges::any_of(tree.modules[calls.top().module].children, [&](Index child) {
    return tree.is_a(child, class_id) && !tree.facts[child].holds_weights &&
           !calls.has_run(child, calls.top());
  });
}

/// Whether these operators together are a function of one tensor, as a norm or an activation is.
inline bool has_one_source(const trace::Trace& trace, std::span<const Index> ops) {
  Index source = none;
  for (const Index op : ops) {
    for (const Index read : trace::inputs_of(trace.ops[op])) {
      const trace::Tensor& tensor = trace.tensors[read];
      if (tensor.weight != none || (tensor.producer != none && tensor.producer >= ops[0])) continue;
      if (source != none && source != read) return false;
      source = read;
    }
  }
  return source != none;
}

/// How many of the last `loose` operators lead up to `op`, the first to read an inlined leaf's
/// weights, and so belong to the leaf. A hand-written norm reads its weight last.
inline std::size_t count_leading_ops(const trace::Trace& trace, std::vector<Index> loose,
                                     Index op) {
  const std::string name = trace::base_name(trace.ops[op].name);
  if (!name.ends_with("_norm") && !is_one_of(name, "mul add sub div to type_as")) return 0;
  std::size_t count = loose.size();
  loose.push_back(op);
  while (count > 0 && !has_one_source(trace, std::span(loose).last(count + 1))) --count;
  return count;
}

}  // namespace layerprof::detail::observe
