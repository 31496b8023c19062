#pragma once

// An optimizing compiler inlines small `forward` functions, which then leave no frame. Their
// weights still show that they ran; where they start and end is judged here, from the dataflow and
// from the lifetimes of tensors. What rests on such a judgement is marked as inferred.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/observe/attribution/call_stack.hpp>
#include <layerprof/observe/attribution/loose_ops.hpp>
#include <layerprof/observe/attribution/weight_clues.hpp>
#include <layerprof/observe/attribution/without_stack.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

struct Judgement {
  bool running = false;
  bool certain = true;
};

/// The next custom leaves without weights that were registered in `parent` after the latest module
/// to run, and before `before`: one, or the members of a list. Inlined, they leave no evidence.
inline std::vector<Index> unseen_leaves(const CallStack& calls, Index parent, Index before) {
  const LayerTree& tree = calls.tree();
  const auto is_unseen = [&](Index module) {
    return tree.is_leaf(module) && !tree.modules[module].standard &&
           !tree.facts[module].owns_weights && !calls.has_run(module, calls.top());
  };
  for (const Index child : tree.modules[parent].children) {
    if (child <= calls.latest() || tree.facts[child].end > before) continue;
    if (is_unseen(child)) return {child};
    const std::vector<Index>& members = tree.modules[child].children;
    if (tree.facts[child].kind == LayerKind::collection && !members.empty() &&
        std::ranges::all_of(members, is_unseen))
      return members;
  }
  return {};
}

/// What the lifetimes of tensors say of an inlined call that has read its last weight, as the next
/// operator starts. A function's locals die when it returns, and its input is held until then.
class Lifetimes {
 public:
  Lifetimes(const trace::Trace& trace, const trace::Call& call, const Clues& clues)
      : trace_(trace),
        call_(call),
        op_(clues.step.op),
        gap_end_(clues.ahead != nullptr ? clues.ahead->op : trace.ops.size()),
        sees_ahead_(clues.sees_ahead) {
    const std::vector<Index> reads = trace::inputs_of(trace.ops[op_]);
    for (Index earlier = call.first_op; earlier < op_; earlier = trace.ops[earlier].end) {
      for (const Index output : trace.ops[earlier].outputs) {
        const trace::Tensor& tensor = trace.tensors[output];
        just_dropped_ |= tensor.released_before == op_;
        if (!is_held(output)) continue;
        live_.push_back(output);
        has_locals_ |= std::ranges::none_of(
            reads, [&](Index read) { return trace.tensors[read].storage == tensor.storage; });
      }
    }
  }

  /// Whether the call holds a tensor besides those that the operator reads.
  [[nodiscard]] bool has_locals() const { return has_locals_; }

  /// A block that is joining its branches drops them before the next weight. Results live on.
  [[nodiscard]] std::optional<bool> holds_branches() const {
    if (!sees_ahead_ || live_.size() < 2) return std::nullopt;
    return std::ranges::any_of(live_, [&](Index tensor) { return dies_in_gap(tensor); });
  }

  /// Whether the operator may go on with the same expression, as in `(x * weight).sin()`.
  [[nodiscard]] bool in_expression() const {
    const auto is_temporary = [&](Index tensor) { return dies_in_gap(tensor); };
    return !just_dropped_ && input_held() &&
           (!sees_ahead_ || std::ranges::all_of(live_, is_temporary));
  }

  [[nodiscard]] bool input_held() const {
    return std::ranges::any_of(call_.inputs, [&](Index input) { return is_held(input); });
  }

  /// Whether the result of the call's last layer is held, as it is while a leaf works on it.
  [[nodiscard]] bool last_result_held() const {
    Index last = none;
    for (Index op = call_.first_op; op < op_; op = trace_.ops[op].end) {
      if (&trace_.calls[trace_.ops[op].call] != &call_) last = op;
    }
    return last != none && std::ranges::any_of(trace_.ops[last].outputs,
                                               [&](Index output) { return is_held(output); });
  }

  /// Whether `x = block(x)` has yet to assign.
  [[nodiscard]] bool input_dies_later() const {
    return std::ranges::any_of(call_.inputs, [&](Index input) { return dies_in_gap(input); });
  }

 private:
  [[nodiscard]] bool is_held(Index tensor) const {
    return trace_.tensors[tensor].released_before > op_;
  }

  [[nodiscard]] bool dies_in_gap(Index tensor) const {
    return sees_ahead_ && is_held(tensor) && trace_.tensors[tensor].released_before <= gap_end_;
  }

  const trace::Trace& trace_;
  const trace::Call& call_;
  Index op_;
  Index gap_end_;  ///< The next operator that reads a weight.
  bool sees_ahead_;
  std::vector<Index> live_;  ///< What the call made and is still held.
  bool has_locals_ = false;
  bool just_dropped_ = false;
};

/// Whether the innermost call, which is inlined and has read its last weight, likelier than not
/// runs an operator that reads only the call's own tensors, and with `reads_input` its input.
inline bool likely_goes_on(const CallStack& calls, const Clues& clues, bool reads_input) {
  const LayerTree& tree = calls.tree();
  const Index module = calls.top().module;
  const Lifetimes lifetimes(calls.trace(), calls.record(calls.top()), clues);
  const std::string name = trace::base_name(calls.trace().ops[clues.step.op].name);
  const bool activation = is_activation(calls.trace().ops[clues.step.op]);
  if (tree.is_leaf(module))
    return lifetimes.has_locals() || (!reads_input && !activation && lifetimes.in_expression());
  if (!unseen_leaves(calls, module, tree.facts[module].end).empty() && lifetimes.last_result_held())
    return true;
  if (const std::optional<bool> joins = lifetimes.holds_branches()) return *joins;
  if (lifetimes.has_locals()) return true;

  // A residual sum is the block's own, unless it feeds a norm beside the block: norm(x + f(x)).
  if (reads_input) {
    return clues.next == none || tree.modules[clues.next].parent != tree.modules[module].parent ||
           !contains(tree.modules[clues.next].type, "Norm");
  }
  // A block often ends in an activation, or in a layer that was registered after its last weights.
  return name == "cat" || lifetimes.input_dies_later() || (activation && lifetimes.input_held());
}

/// Whether a step belongs to the innermost call, which is inlined.
inline Judgement judge_inlined(const CallStack& calls, const Clues& clues) {
  const LayerTree& tree = calls.tree();
  const trace::Trace& trace = calls.trace();
  const Step& step = clues.step;
  const OpenCall& open = calls.top();
  const trace::Call& call = calls.record(open);

  if (step.kind == Step::Kind::enter) return {.running = tree.contains(open.module, step.module)};
  const bool has_more = !tree.is_leaf(open.module) && tree.contains(open.module, clues.next) &&
                        !calls.has_run(clues.next, open);
  if (tree.facts[open.module].kind == LayerKind::sequential)
    return {.running = has_more && (!step.stack.frames.empty() || !step.owners.empty())};
  if (has_more) return {.running = true};

  bool reads_own_weight = false;
  bool reads_input = false;
  for (const Index read : trace::inputs_of(trace.ops[step.op])) {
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
  if (reads_own_weight) {
    return {.running = !standard || call.inputs.empty() ||
                       (!can_read_stack && !reads_weight_again(trace, call, step.op))};
  }
  if (standard || calls.ended_at(open.module, open.last_site)) return {};
  return {.running = likely_goes_on(calls, clues, reads_input), .certain = false};
}

/// Whether the innermost call has a child of this class, without weights, that has not run yet.
inline bool awaits_child(const CallStack& calls, Index class_id) {
  const LayerTree& tree = calls.tree();
  return std::ranges::any_of(tree.modules[calls.top().module].children, [&](Index child) {
    return tree.is_a(child, class_id) && !tree.facts[child].holds_weights &&
           !calls.has_run(child, calls.top());
  });
}

}  // namespace layerprof::detail::observe
