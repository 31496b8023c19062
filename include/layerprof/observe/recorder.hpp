#pragma once

// Records one pass: its operators into a Trace, and the evidence of their layers as Steps.

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <utility>
#include <vector>

#include <layerprof/cost/registry.hpp>
#include <layerprof/observe/allocator_meter.hpp>
#include <layerprof/observe/arguments.hpp>
#include <layerprof/observe/boxed.hpp>
#include <layerprof/observe/observer.hpp>
#include <layerprof/observe/step_writer.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::observe {

enum class NestedOps : std::uint8_t {
  skipped,
  for_counting,  ///< Those of operators that have no formula of their own.
  all,
};

struct RecorderOptions {
  /// Called before an operator changes a tensor that the pass did not make.
  std::function<void(const at::Tensor&)> before_write{};
  std::shared_ptr<AllocatorMeter> meter{};
  NestedOps nested_ops = NestedOps::skipped;
  bool hold_outputs = false;     ///< Keeps each operator's outputs until TensorRegistry::hold_also.
  bool on_other_thread = false;  ///< Its owner tells it of operators: see threads/.
};

class Recorder final : public OpListener {
 public:
  /// Where an exception arose: in an operator, or else after so many steps.
  struct Failure {
    Index op = none;
    std::size_t steps = none;
  };

  Recorder(const ModelMap& model, RecorderOptions options, std::function<void(Step)> on_step,
           std::uintptr_t stack_mark)
      : model_(model),
        options_(std::move(options)),
        registry_(model, trace_),
        arguments_(model, registry_),
        steps_(model, trace_, std::move(on_step), stack_mark, lookup()) {
    trace_.first_node = next_node_number();
  }

  [[nodiscard]] trace::Trace& trace() { return trace_; }
  [[nodiscard]] TensorRegistry& registry() { return registry_; }
  [[nodiscard]] Observer& observer() { return observer_; }
  [[nodiscard]] const ModelMap& model() const { return model_; }
  [[nodiscard]] const Failure& failure() const { return failure_; }

  std::vector<Index> indices_of(const Tensors& tensors) {
    return mapped(tensors, [&](const at::Tensor& tensor) { return registry_.find(tensor); });
  }

  [[nodiscard]] bool is_between_ops() const { return depth_ == 0; }
  [[nodiscard]] Place place() { return steps_.place(); }

  /// Pair each `enter` with an `exit`, a `hand_back` or an `unwind`. Those end the innermost call;
  /// or the one whose number this returned, with any within it, unless it has ended already.
  std::size_t enter(const Boundary& boundary, const Tensors& inputs) {
    std::size_t call = 0;
    outside_ops([&] {
      failure_ = {};
      call = steps_.enter(boundary, indices_of(inputs));
    });
    return call;
  }

  /// For a module that the model does not have: see StepWriter::enter_stranger.
  std::size_t enter_stranger(const Boundary& boundary) {
    std::size_t call = 0;
    if (boundary.added) outside_ops([&] { call = steps_.enter_stranger(boundary); });
    return call;
  }

  void exit(const Tensors& outputs, std::size_t call = none) {
    if (call != none && !steps_.is_open(call)) return;
    outside_ops([&] { steps_.exit(indices_of(outputs), call); });
  }

  /// An `exit` at which hooks may replace the outputs. Returns whether they did.
  bool hand_back(Tensors& outputs, std::size_t call = none) {
    if (!observer_.is_on_this_thread()) return false;
    const auto before = mapped(outputs, &at::Tensor::unsafeGetTensorImpl);
    Tensors* outer = std::exchange(returning_, &outputs);
    exit(outputs, call);
    returning_ = outer;
    return mapped(outputs, &at::Tensor::unsafeGetTensorImpl) != before;
  }

  /// The outputs that `hand_back` is running for, or null.
  [[nodiscard]] Tensors* returning() const { return returning_; }

  /// Leaves a layer by an exception, which the model may yet catch.
  void unwind(std::size_t call = none) {
    if (failure_.steps == none) failure_.steps = steps_.count();
    exit({}, call);
  }

  /// Ends the model's layers. What follows is the rest of a training step.
  void model_returned() {
    outside_ops([&] { steps_.model_returned(); });
  }

  /// Notes values that the model read without an operator, as in a branch. They steer the next one.
  void note_read(const Tensors& tensors) {
    outside_ops([&] { std::ranges::copy(indices_of(tensors), std::back_inserter(read_)); });
  }

  /// For another thread, which the end of the pass may find within an operator.
  void end_running_ops() {
    for (const Index op : std::exchange(open_ops_, {})) trace_.ops[op].end = trace_.ops.size();
    depth_ = 0;
  }

  /// Ends a pass that returned, or was left by an exception.
  void finish() {
    outside_ops([&] {
      sweep(true);
      // Values read after the last operator steer too: others might have led to more operators.
      if (last_op_ != none)
        std::ranges::copy(read_, std::back_inserter(trace_.ops[last_op_].steers));
      steps_.end_sequential();
    });
  }

  void op_started(const c10::FunctionSchema& schema,
                  c10::ArrayRef<const c10::IValue> inputs) override {
    const bool top_level = depth_++ == 0;
    if (!top_level && !with_nested_) return;
    if (top_level) {
      failure_ = {};
      sweep(false);
      steps_.end_sequential();
    }
    take_reading();
    const Index index = trace_.ops.size();
    trace_.ops.push_back({.name = schema.name(),
                          .overload = schema.overload_name(),
                          .arguments = arguments_.read(schema, inputs, top_level),
                          .parent = top_level ? none : open_ops_.back(),
                          .end = index + 1});
    open_ops_.push_back(index);
    if (!top_level) return;
    last_op_ = index;
    trace_.ops[index].steers = std::exchange(read_, {});
    note_autograd(trace_.ops[index]);
    with_nested_ =
        options_.nested_ops == NestedOps::all ||
        (options_.nested_ops == NestedOps::for_counting && !has_formula(trace_.ops[index]));
    exceptions_ = std::uncaught_exceptions();
    guard_writes(trace_.ops[index]);
    for (const Index input : trace::inputs_of(trace_.ops[index]))
      trace_.tensors[input].last_reader = index;
    steps_.add_op(index, reads_strange_weight(trace_.ops[index]));
    registry_.hidden().before_op(inputs);
  }

  void op_ended(const c10::FunctionSchema& schema,
                c10::ArrayRef<const c10::IValue> outputs) override {
    if (depth_ == 0) return;  // The operator within which this recorder was made.
    const bool top_level = --depth_ == 0;
    if (!top_level && may_save_) registry_.note_inner(schema, outputs);
    if (!top_level && !with_nested_) return;
    take_reading();
    const Index index = open_ops_.back();
    open_ops_.pop_back();
    trace_.ops[index].end = trace_.ops.size();
    if (trace_.ops.size() > index + 1) trace_.ops[index].own_kernel = has_own_kernel(schema);
    if (top_level && std::uncaught_exceptions() > exceptions_) failure_ = {index, steps_.count()};

    const Tensors results = tensors_in(outputs);
    for (const at::Tensor& result : results) {
      const Index tensor = top_level ? registry_.add_output(result, index)
                                     : registry_.add_untracked(describe_tensor(result));
      trace_.ops[index].outputs.push_back(tensor);
      if (top_level && options_.hold_outputs) registry_.hold(result);
    }
    if (!top_level) return;
    trace_.ops[index].ended_ns =
        std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
    registry_.hidden().after_op(results);
    registry_.add_survivors(index);
    trace_.ops[index].autograd.next = next_node_number();
    if (options_.hold_outputs) registry_.note_losses(index);
  }

 private:
  TensorLookup lookup() {
    if (!options_.hold_outputs) return {};
    return [this](std::uintptr_t address) { return registry_.at_address(address); };
  }

  void note_autograd(trace::Op& op) {
    op.autograd = read_autograd(model_);
    may_save_ = op.autograd.enabled && !options_.hold_outputs;
    // These kernels make all gradients, whichever are wanted.
    if (op.is_backward() && (contains(op.name, "attention") || contains(op.name, "rnn_layer")))
      op.arguments.push_back(read_wanted_gradients());
  }

  /// Runs `action` only on the observed thread and between operators, where a boundary can be. A
  /// layer that runs again within a backward pass has none.
  template <class Action>
  void outside_ops(const Action& action) {
    if (!observer_.is_on_this_thread() || depth_ > 0 || in_backward()) return;
    observer_.aside([&] {
      sweep(false);
      action();
    });
  }

  void sweep(bool all) {
    registry_.sweep(last_op_,
                    options_.meter ? options_.meter->take_released() : std::vector<const void*>(),
                    all);
  }

  /// An operator on nested tensors is counted by those that it calls: few formulas handle them.
  static bool has_formula(const trace::Op& op) {
    return cost::find_builtin(op.name) != nullptr &&
           (op.arguments.empty() || op.arguments.back().name != "nested_lengths");
  }

  /// Whether an operator reads what looks like a weight, and is none of the model's.
  [[nodiscard]] bool reads_strange_weight(const trace::Op& op) const {
    if (op.is_backward()) return false;
    for (const trace::Argument& argument : op.arguments) {
      for (const Index input : argument.tensors) {
        const trace::Tensor& tensor = trace_.tensors[input];
        if (tensor.producer != none || tensor.weight != none) continue;
        if (op.name == "aten::t" ||
            is_one_of(argument.name, "weight bias running_mean params w_ih") ||
            (registry_.get(input).requires_grad() && registry_.get(input).is_leaf() &&
             std::ranges::count(trace_.calls.front().inputs, input) == 0))
          return true;
      }
    }
    return false;
  }

  void guard_writes(const trace::Op& op) {
    if (!options_.before_write) return;
    std::vector<Index> changed;
    for (const trace::Argument& argument : op.arguments) {
      if (may_change(argument.name, argument.written))
        std::ranges::copy(argument.tensors, std::back_inserter(changed));
    }
    for (const Index tensor : changed) {
      const Index storage = trace_.tensors[tensor].storage;
      if (storage == none || trace_.storages[storage].producer != none) continue;
      if (options_.meter) options_.meter->set_paused(true);
      options_.before_write(registry_.get(tensor));
      if (options_.meter) options_.meter->set_paused(false);
    }
  }

  /// Credits what the allocator did since the last reading to the operators that are running.
  void take_reading() {
    if (!options_.meter) return;
    const AllocatorMeter::Reading reading = options_.meter->take_reading();
    for (const Index index : open_ops_) {
      trace::Op& op = trace_.ops[index];
      op.allocated_bytes += reading.allocated_bytes;
      op.allocator_peak_bytes = std::max(op.allocator_peak_bytes, reading.peak_bytes);
    }
  }

  const ModelMap& model_;
  RecorderOptions options_;
  trace::Trace trace_;
  TensorRegistry registry_;
  ArgumentReader arguments_;
  StepWriter steps_;
  std::vector<Index> open_ops_;
  std::vector<Index> read_;  ///< See note_read.
  Index last_op_ = none;     ///< Of the top level.
  std::size_t depth_ = 0;
  bool with_nested_ = false;
  bool may_save_ = false;  ///< Autograd may keep tensors that the running operator does not return.
  int exceptions_ = 0;
  Tensors* returning_ = nullptr;
  Failure failure_;
  Observer observer_{*this, !options_.on_other_thread};
};

/// A recorder, and a module's place in that recorder's model.
struct Watcher {
  Recorder* recorder;
  Index module;
};

/// The recorders on this thread whose model has this module.
inline std::vector<Watcher> watchers_of(const void* module) {
  std::vector<Watcher> watchers;
  Observer::for_each_listener([&](OpListener& listener) {
    auto* recorder = dynamic_cast<Recorder*>(&listener);
    if (recorder != nullptr && recorder->model().modules.contains(module))
      watchers.push_back({recorder, recorder->model().modules.at(module)});
  });
  return watchers;
}

}  // namespace layerprof::detail::observe
