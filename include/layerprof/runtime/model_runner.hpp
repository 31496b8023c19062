#pragma once

#include <torch/version.h>

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/steering.hpp>
#include <layerprof/measure/machine.hpp>
#include <layerprof/observe/failure.hpp>
#include <layerprof/observe/made_up.hpp>
#include <layerprof/observe/operator_limit.hpp>
#include <layerprof/observe/recording.hpp>
#include <layerprof/observe/substituted.hpp>
#include <layerprof/observe/timeline.hpp>
#include <layerprof/observe/write_watcher.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/runtime/state_guard.hpp>
#include <layerprof/runtime/workload.hpp>

namespace layerprof::detail::runtime {

inline Context context_of(c10::Device device) {
  return {.device = device.str(),
          .cpu = measure::cpu_name(),
          .threads = at::get_num_threads(),
          .libtorch = TORCH_VERSION,
          .build = measure::build_type(),
          .gpu = device.is_cuda() ? measure::gpu_name(device.index()) : ""};
}

/// A model that is set up to be run and measured. When the bench ends, the model is as it was.
class Bench {
 public:
  Bench(const Workload& workload, const RunSettings& settings)
      : runtime_(workload.runtime),
        workload_(std::make_shared<const Workload>(workload)),
        model_(runtime_->describe()),
        guard_(*runtime_, model_, settings),
        input_device_(settings.device),
        device_(find_device()),
        timeline_(device_) {
    // The meta device works out shapes and nothing else, which is enough for counting.
    if (device_.is_meta()) {
      input_device_ = device_;
    } else {
      guard_.keep_random_state(device_);
    }
  }

  [[nodiscard]] Runtime& runtime() const { return *runtime_; }
  [[nodiscard]] const observe::ModelMap& model() const { return model_; }
  [[nodiscard]] const std::string& model_name() const {
    return workload_->name.empty() ? model_.tree.modules.front().type : workload_->name;
  }
  [[nodiscard]] c10::Device device() const { return device_; }
  [[nodiscard]] Context context() const {
    Context context = context_of(device_);
    context.engine = runtime_->engine();
    return context;
  }
  [[nodiscard]] BoundPass bind() const { return bind_copies(*workload_, input_device_); }

  /// Goes on with other inputs for the same model.
  void use(std::shared_ptr<const Workload> workload) { workload_ = std::move(workload); }

  /// Runs one pass, and returns its milliseconds. Nothing watches it, unless it is the model's very
  /// first, which shows the tensors that need restoring. Throws ForwardError.
  double time_bare() {
    if (device_.is_meta())
      throw InputError("cannot run the model: " + runtime_->why_it_cannot_run());
    const BoundPass pass = bind();
    std::optional<observe::WriteWatcher> watcher;
    std::optional<observe::OperatorLimit> limit;
    if (!std::exchange(has_run_, true)) {
      watcher.emplace(keeper());
      limit.emplace();
    }
    runtime_->get_ready(pass.inputs);
    timeline_.restart();
    try {
      run(pass);
    } catch (const ForwardError&) {
      if (limit) limit->refuse_if_reached();
      limit.reset();
      watcher.reset();
      if (!runtime_->is_opaque() && !runtime_->is_foreign())
        record(false);  // If it fails again, it names the layer.
      throw;
    }
    timeline_.stamp();
    if (limit) limit->refuse_if_reached();
    return timeline_.read().back();
  }

  /// Runs a pass that is not recorded. Throws ForwardError.
  static void run(const BoundPass& pass) {
    try {
      pass.run(nullptr);
    } catch (const std::exception& error) {
      std::throw_with_nested(ForwardError("the model failed: " + observe::cause_of(error)));
    }
  }

  /// Records one pass. Throws ForwardError, which names the layer.
  trace::Trace record(bool measure_allocator, bool all_nested = false) {
    trace::Trace trace = trace_of_a_pass(measure_allocator, all_nested);
    observe::doubt_substitutes(trace);
    analysis::doubt_steering(trace, observe::which_are_made_up(inputs_of(*workload_)));
    return trace;
  }

 private:
  C10_NOINLINE trace::Trace trace_of_a_pass(bool measure_allocator, bool all_nested) {
    // What an accelerator's libraries allocate once for the process is no part of a pass.
    if (measure_allocator && !has_run_ && !device_.is_cpu()) time_bare();
    has_run_ = true;
    const BoundPass pass = bind();
    if (runtime_->is_foreign()) return runtime_->trace_without_running(pass.inputs).value();
    const auto meter =
        measure_allocator ? std::make_shared<observe::AllocatorMeter>(device_.type()) : nullptr;
    const c10::DebugInfoGuard metering(c10::DebugInfoKind::PROFILER_STATE, meter);
    observe::Recording recording(
        model_,
        {.before_write = keeper(),
         .meter = meter,
         .nested_ops = all_nested ? observe::NestedOps::all : observe::NestedOps::for_counting},
        pass.inputs, LAYERPROF_STACK_MARK());
    PassResult result;
    std::optional<observe::OperatorLimit> limit(std::in_place);
    try {
      Undo undo;
      runtime_->instrument(&recording.recorder(), undo);
      pass.run(&result);
    } catch (const std::exception& error) {
      limit->refuse_if_reached();
      const ForwardError failure = recording.failure(error);
      const char* advice =
          ". It is on the meta device, where LibTorch runs only some operators. "
          "What torch.export.save writes can be counted without a run.";
      std::throw_with_nested(
          device_.is_meta() ? ForwardError(failure.what() + std::string(advice), failure.layer())
                            : failure);
    }
    limit->refuse_if_reached();
    limit.reset();
    trace::Trace trace = recording.finish(result.tensors);
    trace.allocator_measured = measure_allocator;
    return trace;
  }

  [[nodiscard]] c10::Device find_device() const {
    if (input_device_) return observe::require_device(*input_device_);
    const std::optional<c10::Device> of_weights = observe::device_of(model_.weights);
    if (of_weights && of_weights->is_meta()) return *of_weights;
    return observe::require_device(
        of_weights.value_or(observe::device_of(inputs_of(*workload_)).value_or(at::kCPU)));
  }

  std::function<void(const at::Tensor&)> keeper() {
    return [this](const at::Tensor& tensor) { guard_.keep(tensor); };
  }

  std::shared_ptr<Runtime> runtime_;
  std::shared_ptr<const Workload> workload_;
  observe::ModelMap model_;
  StateGuard guard_;
  std::optional<c10::Device> input_device_;
  c10::Device device_;
  observe::Timeline timeline_;
  bool has_run_ = false;
};

}  // namespace layerprof::detail::runtime
