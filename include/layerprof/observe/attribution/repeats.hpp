#pragma once

// Whether a call goes on, when its frame looks unchanged. Both of these loops show the same stack
// in each round, and only one starts a new call:
//
//     for (auto& layer : layers) x = layer(x);           // in the caller
//     for (auto& part : parts) total = total + part;     // in the layer itself

#include <algorithm>

#include <layerprof/observe/attribution/inlined_layers.hpp>
#include <layerprof/observe/attribution/weight_clues.hpp>

namespace layerprof::detail::observe {

/// Whether another module of the same class, beside this one, has yet to run.
inline bool has_waiting_twin(const CallStack& calls, const OpenCall& open, const OpenCall& caller) {
  const LayerTree& tree = calls.tree();
  return std::ranges::any_of(
      tree.modules[tree.modules[open.module].parent].children, [&](Index other) {
        return tree.facts[other].classes == tree.facts[open.module].classes &&
               !calls.has_run(other, caller);
      });
}

/// Whether `next`, or a module around it, is a later member of a list that the call is going
/// through.
inline bool is_next_in_list(const CallStack& calls, const OpenCall& open, Index next) {
  const LayerTree& tree = calls.tree();
  for (Index at = next; at != open.module; at = tree.modules[at].parent) {
    for (const Index other : tree.modules[tree.modules[at].parent].children) {
      if (other < at && tree.facts[other].classes == tree.facts[at].classes &&
          calls.has_run(other, open))
        return true;
    }
  }
  return false;
}

/// Whether the call at `level` is running a member of a list whose later members have yet to run.
inline bool is_midway_in_list(const CallStack& calls, std::size_t level) {
  if (level + 1 == calls.depth()) return false;
  const OpenCall& inner = calls.at(level + 1);
  const LayerTree& tree = calls.tree();
  return !tree.facts[inner.module].holds_weights &&
         tree.facts[tree.modules[inner.module].parent].kind == LayerKind::collection &&
         has_waiting_twin(calls, inner, calls.at(level));
}

/// Whether an operator reads both the call's first input and what the call has made of it.
inline bool accumulates(const trace::Trace& trace, const trace::Call& call, Index op) {
  const std::vector<Index> reads = trace::inputs_of(trace.ops[op]);
  return !call.inputs.empty() && std::ranges::count(reads, call.inputs.front()) > 0 &&
         std::ranges::any_of(reads, [&](Index read) {
           const Index producer = trace.tensors[read].producer;
           return producer != none && producer >= call.first_op;
         });
}

/// For the open call at `level`, when an operator comes from the same place as its first one did.
inline Judgement judge_repeat(const CallStack& calls, std::size_t level, const Clues& clues) {
  const LayerTree& tree = calls.tree();
  const OpenCall& open = calls.at(level);
  const bool leaf = tree.is_leaf(open.module);
  const bool inside = tree.contains(open.module, clues.next);
  const bool has_more = !leaf && inside && !calls.has_run(clues.next, open);
  if (tree.modules[open.module].standard) return {.running = has_more};
  if (open.inlined()) return {.running = has_more, .certain = has_more};

  // `next` is known if this operator reads a weight, or the pass has ended. Else it is a guess.
  const bool known = clues.sees_ahead || clues.owner != none;
  if (known && has_more) return {.running = true};
  const bool twin = !(known && inside) && has_waiting_twin(calls, open, calls.at(level - 1));
  if (has_more) {
    // A block does not end before it has read any of its weights.
    return {.running = !twin || !open.confirmed || is_next_in_list(calls, open, clues.next),
            .certain = false};
  }
  if (is_midway_in_list(calls, level)) return {.running = true, .certain = false};
  // The loop may lie in a leaf that this call began with.
  const Index innermost = calls.top().module;
  const bool in_leaf =
      tree.is_leaf(innermost) && !tree.modules[innermost].standard && open.one_site;
  if (twin && known && tree.facts[open.module].holds_weights) return {};
  if (twin) {
    return {.running =
                (leaf || in_leaf) && accumulates(calls.trace(), calls.record(open), clues.step.op),
            .certain = false};
  }

  // A caller that feeds a layer its own result lets go of the first input.
  const std::vector<Index>& inputs = calls.record(open).inputs;
  const bool input_held =
      inputs.empty() || calls.trace().tensors[inputs.front()].released_before > clues.step.op;
  return {.running = in_leaf && input_held, .certain = false};
}

}  // namespace layerprof::detail::observe
