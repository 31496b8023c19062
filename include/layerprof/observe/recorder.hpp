#pragma once

// Records one pass: its operators into a Trace, and the evidence of their layers as Steps.

#include <algorithm>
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
  bool hold_outputs = false;  ///< Keeps each operator's outputs until TensorRegistry::hold_only.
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
        steps_(model, trace_, std::move(on_step), stack_mark) {}

  [[nodiscard]] trace::Trace& trace() { return trace_; }
  [[nodiscard]] TensorRegistry& registry() { return registry_; }
  [[nodiscard]] Observer& observer() { return observer_; }
  [[nodiscard]] const ModelMap& model() const { return model_; }
  [[nodiscard]] const Failure& failure() const { return failure_; }

  std::vector<Index> indices_of(const Tensors& tensors) {
    return mapped(tensors, [&](const at::Tensor& tensor) { return registry_.find(tensor); });
  }

  /// Pair each `enter` with an `exit` or an `unwind`.
  void enter(const Boundary& boundary, const Tensors& inputs) {
    outside_ops([&] {
      failure_ = {};
      steps_.enter(boundary, indices_of(inputs));
    });
  }

  void exit(const Tensors& outputs) {
    outside_ops([&] { steps_.exit(indices_of(outputs)); });
  }

  /// Leaves a layer by an exception, which the model may yet catch.
  void unwind() {
    if (failure_.steps == none) failure_.steps = steps_.count();
    exit({});
  }

  /// Notes values that the model read without an operator, as in a branch. They steer the next one.
  void note_read(const Tensors& tensors) {
    outside_ops([&] { std::ranges::copy(indices_of(tensors), std::back_inserter(read_)); });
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
    with_nested_ =
        options_.nested_ops == NestedOps::all ||
        (options_.nested_ops == NestedOps::for_counting && !has_formula(trace_.ops[index]));
    exceptions_ = std::uncaught_exceptions();
    guard_writes(trace_.ops[index]);
    steps_.add_op(index);
  }

  void op_ended(const c10::FunctionSchema& schema,
                c10::ArrayRef<const c10::IValue> outputs) override {
    if (depth_ == 0) return;  // The operator within which this recorder was made.
    const bool top_level = --depth_ == 0;
    if (!top_level && !with_nested_) return;
    take_reading();
    const Index index = open_ops_.back();
    open_ops_.pop_back();
    trace_.ops[index].end = trace_.ops.size();
    if (trace_.ops.size() > index + 1) trace_.ops[index].own_kernel = has_own_kernel(schema);
    if (top_level && std::uncaught_exceptions() > exceptions_) failure_ = {index, steps_.count()};

    for (const at::Tensor& result : tensors_in(outputs)) {
      const Index tensor = top_level ? registry_.add_output(result, index)
                                     : registry_.add_untracked(describe_tensor(result));
      trace_.ops[index].outputs.push_back(tensor);
      if (top_level && options_.hold_outputs) registry_.hold(result);
    }
  }

 private:
  /// Runs `action` only on the observed thread and between operators, where a boundary can be.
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

  /// An operator on nested tensors is counted by those that it calls: few formulas handle them.
  static bool has_formula(const trace::Op& op) {
    return cost::find_builtin(op.name) != nullptr &&
           (op.arguments.empty() || op.arguments.back().name != "nested_lengths");
  }

  void guard_writes(const trace::Op& op) {
    if (!options_.before_write) return;
    for (const Index tensor : trace::written_by(op)) {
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
  int exceptions_ = 0;
  Failure failure_;
  Observer observer_{*this};
};

/// The recorders on this thread whose model has this module.
inline std::vector<Recorder*> recorders_of(const void* module) {
  std::vector<Recorder*> recorders;
  Observer::for_each_listener([&](OpListener& listener) {
    auto* recorder = dynamic_cast<Recorder*>(&listener);
    if (recorder != nullptr && recorder->model().modules.contains(module))
      recorders.push_back(recorder);
  });
  return recorders;
}

}  // namespace layerprof::detail::observe
