#pragma once

// Records one pass: its operators into a Trace, and the evidence of their layers as Steps.

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include <layerprof/cost/registry.hpp>
#include <layerprof/observe/allocator_meter.hpp>
#include <layerprof/observe/arguments.hpp>
#include <layerprof/observe/attribution/step.hpp>
#include <layerprof/observe/boxed.hpp>
#include <layerprof/observe/observer.hpp>
#include <layerprof/observe/stack_reader.hpp>

namespace layerprof::detail::observe {

enum class NestedOps : std::uint8_t {
  skipped,
  for_counting,  ///< Those of operators that have no formula of their own.
  all,
};

struct RecorderOptions {
  std::function<void(Step)> on_step{};
  /// Called before an operator changes a tensor that the pass did not make.
  std::function<void(const at::Tensor&)> before_write{};
  std::shared_ptr<AllocatorMeter> meter{};
  NestedOps nested_ops = NestedOps::skipped;
  bool hold_outputs = false;  ///< Keeps each operator's outputs until TensorRegistry::hold_only.
};

/// An exact boundary, as the runtime that saw it tells of it.
struct Boundary {
  Index module = none;
  Index sequential = none;        ///< The plain Sequential that runs it, which has none of its own.
  bool last = false;              ///< The last of that Sequential.
  bool sees_all = false;          ///< Every module called within will announce itself too.
  std::uintptr_t stack_mark = 0;  ///< From LAYERPROF_STACK_MARK.
};

class Recorder final : public OpListener {
 public:
  /// Where an exception arose: in an operator, or else after so many steps.
  struct Failure {
    Index op = none;
    std::size_t steps = none;
  };

  Recorder(const ModelMap& model, RecorderOptions options, std::uintptr_t stack_mark)
      : model_(model),
        options_(std::move(options)),
        registry_(model, trace_),
        arguments_(model, registry_),
        stack_(model.tree),
        exact_{{.boundary = {.module = 0, .stack_mark = stack_mark}}} {}

  [[nodiscard]] trace::Trace& trace() { return trace_; }
  [[nodiscard]] TensorRegistry& registry() { return registry_; }
  [[nodiscard]] Observer& observer() { return observer_; }
  [[nodiscard]] const ModelMap& model() const { return model_; }
  [[nodiscard]] const Failure& failure() const { return failure_; }

  std::vector<Index> indices_of(const Tensors& tensors) {
    std::vector<Index> indices;
    indices.reserve(tensors.size());
    for (const at::Tensor& tensor : tensors) indices.push_back(registry_.find(tensor));
    return indices;
  }

  /// Pair each `enter` with an `exit` or an `unwind`.
  void enter(const Boundary& boundary, const Tensors& inputs) {
    outside_ops([&] {
      failure_ = {};
      const std::vector<Index> indices = indices_of(inputs);
      if (boundary.sequential != exact_.back().boundary.module) end_sequential({});
      if (boundary.sequential != none && boundary.sequential != exact_.back().boundary.module) {
        push({.module = boundary.sequential, .stack_mark = boundary.stack_mark}, indices, false);
        exact_.back().implied = true;
      }
      push(boundary, indices, boundary.sequential != none);
    });
  }

  void exit(const Tensors& outputs) {
    outside_ops([&] {
      const std::vector<Index> indices = indices_of(outputs);
      end_sequential({});
      const bool last = exact_.back().boundary.last;
      pop(indices);
      if (last) end_sequential(indices);
    });
  }

  /// Leaves a layer by an exception, which the model may yet catch.
  void unwind() {
    if (failure_.steps == none) failure_.steps = step_count_;
    exit({});
  }

  /// The model's code has read these values with no operator. They steer the next one.
  void note_read(const Tensors& tensors) {
    outside_ops([&] {
      for (const Index tensor : indices_of(tensors)) read_.push_back(tensor);
    });
  }

  /// Ends a pass that returned, or was left by an exception.
  void finish() {
    outside_ops([&] {
      sweep(true);
      // Other values might have led to more operators.
      for (const Index tensor : last_op_ == none ? std::vector<Index>() : read_)
        trace_.ops[last_op_].steers.push_back(tensor);
      end_sequential({});
    });
  }

  void op_started(const c10::FunctionSchema& schema,
                  c10::ArrayRef<const c10::IValue> inputs) override {
    const bool top_level = depth_++ == 0;
    if (!top_level && !with_nested_) return;
    if (top_level) {
      failure_ = {};
      sweep(false);
      end_sequential({});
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
    with_nested_ =
        options_.nested_ops == NestedOps::all ||
        (options_.nested_ops == NestedOps::for_counting && !has_formula(trace_.ops[index]));
    exceptions_ = std::uncaught_exceptions();
    guard_writes(trace_.ops[index]);
    emit(op_step(index));
  }

  void op_ended(const c10::FunctionSchema& schema,
                const std::vector<c10::IValue>& outputs) override {
    if (depth_ == 0) return;  // The operator within which this recorder was made.
    const bool top_level = --depth_ == 0;
    if (!top_level && !with_nested_) return;
    take_reading();
    const Index index = open_ops_.back();
    open_ops_.pop_back();
    trace_.ops[index].end = trace_.ops.size();
    if (trace_.ops.size() > index + 1) trace_.ops[index].own_kernel = has_own_kernel(schema);
    if (top_level && std::uncaught_exceptions() > exceptions_) failure_ = {index, step_count_};

    // A boxed call reports its whole stack, which ends in the results.
    Tensors results;
    const std::size_t count = std::min(schema.returns().size(), outputs.size());
    for (std::size_t i = outputs.size() - count; i < outputs.size(); ++i)
      gather(outputs[i], results);
    for (const at::Tensor& result : results) {
      const Index tensor = top_level ? registry_.add_output(result, index)
                                     : registry_.add_untracked(describe_tensor(result));
      trace_.ops[index].outputs.push_back(tensor);
      if (top_level && options_.hold_outputs) registry_.hold(result);
    }
  }

 private:
  struct ExactCall {
    Boundary boundary{};
    bool implied = false;  ///< A Sequential, open only while its children follow one another.
    bool repeat = false;   ///< Announced twice, as by a Sequential and by a LayerScope.
  };

  /// Boundaries count on the observed thread, between operators.
  template <class Action>
  void outside_ops(const Action& action) {
    if (!observer_.is_on_this_thread() || depth_ > 0) return;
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

  void push(const Boundary& boundary, const std::vector<Index>& inputs, bool settled) {
    const bool repeat = boundary.module == exact_.back().boundary.module;
    if (!repeat) {
      Step step{.kind = Step::Kind::enter,
                .op = trace_.ops.size(),
                .module = boundary.module,
                .tensors = inputs,
                .settled = settled || exact_.back().boundary.sees_all};
      if (!step.settled) step.stack = read_stack();
      emit(std::move(step));
    }
    exact_.push_back({.boundary = boundary, .repeat = repeat});
  }

  void pop(const std::vector<Index>& outputs) {
    const ExactCall call = exact_.back();
    exact_.pop_back();
    if (call.repeat) return;
    emit({.kind = Step::Kind::exit,
          .op = trace_.ops.size(),
          .module = call.boundary.module,
          .tensors = outputs});
  }

  void end_sequential(const std::vector<Index>& outputs) {
    if (exact_.back().implied) pop(outputs);
  }

  Step op_step(Index op) {
    const Boundary& within = exact_.back().boundary;
    Step step{.op = op, .settled = within.sees_all || model_.tree.is_leaf(within.module)};
    if (step.settled) return step;
    step.stack = read_stack();
    for (const Index input : trace::inputs_of(trace_.ops[op])) {
      if (!registry_.is_weight(input)) continue;
      const auto& owners = model_.tree.owners[trace_.tensors[input].weight];
      step.owners.insert(step.owners.end(), owners.begin(), owners.end());
    }
    return step;
  }

  StackEvidence read_stack() {
    if (model_.read_frames)
      return model_.read_frames(model_.tree, trace_.ops.empty() ? "" : trace_.ops.back().name);
    if (model_.tree.class_ids.empty()) return {};  // No module is a C++ class.
    return stack_.read(exact_.back().boundary.stack_mark);
  }

  void emit(Step step) {
    ++step_count_;
    options_.on_step(std::move(step));
  }

  /// Few formulas know nested tensors.
  static bool has_formula(const trace::Op& op) {
    return cost::find_builtin(op.name) != nullptr &&
           (op.arguments.empty() || op.arguments.back().name != "nested_lengths");
  }

  void guard_writes(const trace::Op& op) {
    if (!options_.before_write) return;
    for (const trace::Argument& argument : op.arguments) {
      if (!argument.written) continue;
      for (const Index tensor : argument.tensors) {
        const Index storage = trace_.tensors[tensor].storage;
        if (storage == none || trace_.storages[storage].producer != none) continue;
        if (options_.meter) options_.meter->set_paused(true);
        options_.before_write(registry_.get(tensor));
        if (options_.meter) options_.meter->set_paused(false);
      }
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
  StackReader stack_;
  std::vector<ExactCall> exact_;
  std::vector<Index> open_ops_;
  std::vector<Index> read_;  ///< See note_read.
  Index last_op_ = none;     ///< Of the top level.
  std::size_t depth_ = 0;
  std::size_t step_count_ = 0;
  bool with_nested_ = false;
  int exceptions_ = 0;
  Failure failure_;
  Observer observer_{*this};
};

/// The recorders on this thread whose model has this module.
inline std::vector<Recorder*> recorders_of(const void* module) {
  std::vector<Recorder*> recorders;
  Observer::for_each_listener([&](OpListener& listener) {
    auto* recorder = dynamic_cast<Recorder*>(&listener);
    if (recorder != nullptr && recorder->model().modules.contains(module)) {
      recorders.push_back(recorder);
    }
  });
  return recorders;
}

}  // namespace layerprof::detail::observe
