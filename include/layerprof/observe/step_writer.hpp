#pragma once

// Turns the operators and the exact boundaries of a pass into Steps, with the evidence that
// attribution needs: see attribution/attributor.hpp.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/stack_reader.hpp>

namespace layerprof::detail::observe {

/// The start of a module call, as a runtime or a LayerScope announces it.
struct Boundary {
  Index module = none;
  /// The plain Sequential that runs the module. Its own call is implied by those of its children.
  Index sequential = none;
  bool last = false;              ///< The module is the last child of that Sequential.
  bool sees_all = false;          ///< Every module that it calls will be announced too.
  std::uintptr_t stack_mark = 0;  ///< From LAYERPROF_STACK_MARK: the stack is read up to here.
  bool added = false;             ///< By layerprof_scope_layers, as all others in its file are.
  bool in_definition = false;     ///< And that file has the module's `forward`.
};

/// What is known to be running at some moment of a pass.
struct Place {
  Index exact_module = none;
  std::vector<Frame> frames{};  ///< Within that module's call.
};

class StepWriter {
 public:
  StepWriter(const ModelMap& model, const trace::Trace& trace, std::function<void(Step)> on_step,
             std::uintptr_t stack_mark, TensorLookup lookup)
      : model_(model),
        trace_(trace),
        on_step_(std::move(on_step)),
        stack_(model.tree, std::move(lookup)),
        exact_{{.boundary = {.module = 0, .stack_mark = stack_mark}}} {}

  /// The number of steps so far.
  [[nodiscard]] std::size_t count() const { return count_; }

  [[nodiscard]] Place place() { return {innermost().module, read_stack().frames}; }

  [[nodiscard]] bool is_open(std::size_t call) const {
    return call != 0 && std::ranges::count(exact_, call, &ExactCall::number) > 0;
  }

  /// Returns a number for the call, which is not 0.
  std::size_t enter(const Boundary& boundary, const std::vector<Index>& inputs) {
    if (boundary.sequential != innermost().module) end_sequential();
    if (boundary.sequential != none && boundary.sequential != innermost().module) {
      push({.module = boundary.sequential, .stack_mark = boundary.stack_mark}, inputs, false);
      exact_.back().implied = true;
    }
    push(boundary, inputs, boundary.sequential != none);
    return exact_.back().number;
  }

  /// Starts a call of an unregistered module, whose operators are its caller's. Returns its number;
  /// or 0, if the caller may be another than the innermost announced one.
  std::size_t enter_stranger(Boundary boundary) {
    if (!innermost().in_definition && !exact_.back().stranger) return 0;
    StackEvidence stack = read_stack();
    if (boundary.in_definition && !stack.frames.empty()) stack.frames.pop_back();
    if (!has_only_own_frames(stack)) return 0;
    boundary.module = innermost().module;
    exact_.push_back({.boundary = boundary, .stranger = true, .number = ++entered_});
    return entered_;
  }

  /// Ends the call of this number, or with `none` the innermost.
  void exit(const std::vector<Index>& outputs, std::size_t call) {
    end_sequential();
    while (call != none && exact_.back().number != call) {
      exact_.back().outputs.clear();  // Hooks would take `outputs` for them.
      pop({});
    }
    const bool last = innermost().last;
    pop(outputs);
    if (last) end_sequential(outputs);
  }

  /// Ends the innermost call if it is a Sequential's, which runs nothing but its children.
  void end_sequential(const std::vector<Index>& outputs = {}) {
    if (exact_.back().implied) pop(outputs);
  }

  void model_returned() {
    end_sequential();
    returned_ = true;
    emit({.kind = Step::Kind::returned, .op = trace_.ops.size(), .settled = true});
  }

  /// Emits the step of a top-level operator that is starting.
  void add_op(Index op, bool reads_stranger) {
    const bool backward = trace_.ops[op].is_backward();
    // The same calls are running from the start of a backward pass to its end.
    const bool goes_on = std::exchange(in_backward_, backward) && backward;
    Step step{.op = op,
              .settled = innermost().sees_all || model_.tree.is_leaf(innermost().module) ||
                         goes_on || (returned_ && exact_.size() == 1),
              .reads_stranger = reads_stranger};
    if (!step.settled) step.stack = read_stack();
    had_backward_ |= backward;
    if (!step.settled && !backward && !is_update(trace_.ops[op], step.stack)) {
      for (const Index input : trace::inputs_of(trace_.ops[op])) {
        if (!is_weight_itself(trace_.tensors[input])) continue;
        const auto& owners = model_.tree.owners[trace_.tensors[input].weight];
        step.owners.insert(step.owners.end(), owners.begin(), owners.end());
      }
    }
    emit(std::move(step));
  }

 private:
  struct ExactCall {
    Boundary boundary{};
    bool implied = false;  ///< A Sequential, open only while its children follow one another.
    bool repeat = false;   ///< Announced twice, as by a Sequential and by a LayerScope.
    bool stranger = false;
    std::size_t number = 0;
    std::vector<Index> outputs{};  ///< As a repeat within it announced them.
  };

  [[nodiscard]] const Boundary& innermost() const { return exact_.back().boundary; }

  /// The user's own optimizer reads the weights too, with gradients off and from no layer's frame.
  [[nodiscard]] bool is_update(const trace::Op& op, const StackEvidence& stack) const {
    return had_backward_ && !op.autograd.enabled && !op.name.ends_with("_norm") &&
           has_only_own_frames(stack);
  }

  void push(const Boundary& boundary, const std::vector<Index>& inputs, bool settled) {
    const bool repeat = boundary.module == innermost().module;
    if (!repeat) {
      Step step{.kind = Step::Kind::enter,
                .op = trace_.ops.size(),
                .module = boundary.module,
                .tensors = inputs,
                .settled = settled || innermost().sees_all,
                .sees_all = boundary.sees_all};
      if (!step.settled) step.stack = read_stack();
      emit(std::move(step));
    }
    exact_.push_back({.boundary = boundary, .repeat = repeat, .number = ++entered_});
  }

  void pop(const std::vector<Index>& outputs) {
    const ExactCall call = std::move(exact_.back());
    exact_.pop_back();
    if (call.stranger) return;
    const std::vector<Index>& known = outputs.empty() ? call.outputs : outputs;
    if (call.repeat) {
      exact_.back().outputs = known;
      return;
    }
    emit({.kind = Step::Kind::exit,
          .op = trace_.ops.size(),
          .module = call.boundary.module,
          .tensors = known});
  }

  StackEvidence read_stack() {
    if (model_.read_frames) {
      StackEvidence own =
          model_.read_frames(model_.tree, trace_.ops.empty() ? "" : trace_.ops.back().name);
      if (!own.frames.empty() || !model_.mixed) return own;
    }
    if (model_.tree.class_ids.empty()) return {};  // No module is a C++ class.
    StackEvidence stack = stack_.read(innermost().stack_mark);
    if (exact_.back().stranger) stack.frames.clear();
    // What the compiler inlined into such a `forward` has a scope too.
    if ((innermost().in_definition || exact_.back().stranger) && has_only_own_frames(stack))
      stack.optimized = false;
    return stack;
  }

  [[nodiscard]] bool has_only_own_frames(const StackEvidence& stack) const {
    return std::ranges::all_of(stack.frames, [&](const Frame& frame) {
      return model_.tree.is_a(innermost().module, frame.class_id);
    });
  }

  void emit(Step step) {
    ++count_;
    on_step_(std::move(step));
  }

  const ModelMap& model_;
  const trace::Trace& trace_;
  std::function<void(Step)> on_step_;
  StackReader stack_;
  std::vector<ExactCall> exact_;  ///< The announced calls that are running, the model's first.
  std::size_t count_ = 0;
  std::size_t entered_ = 0;
  bool in_backward_ = false;
  bool had_backward_ = false;
  bool returned_ = false;
};

}  // namespace layerprof::detail::observe
