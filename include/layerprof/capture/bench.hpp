#pragma once

#include <torch/version.h>

#include <cstdio>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/capture/blame.hpp>
#include <layerprof/capture/failure.hpp>
#include <layerprof/capture/state_guard.hpp>
#include <layerprof/capture/timeline.hpp>
#include <layerprof/capture/workload.hpp>
#include <layerprof/core/timing.hpp>
#include <layerprof/measure/machine.hpp>

namespace layerprof::detail {

/// A model that is set up to be run and measured. When the bench ends, the model is as it was.
class Bench {
 public:
  Bench(Workload workload, const RunSettings& settings)
      : workload_(std::move(workload)),
        model_(workload_.runtime->describe()),
        guard_(*workload_.runtime, model_, settings),
        input_device_(settings.device),
        device_(find_device()),
        timeline_(device_) {
    guard_.keep_random_state(device_);
  }

  [[nodiscard]] Runtime& runtime() const { return *workload_.runtime; }
  [[nodiscard]] c10::Device device() const { return device_; }
  [[nodiscard]] BoundPass bind() const { return bind_copies(workload_, input_device_); }

  [[nodiscard]] Context context() const {
    return {.device = device_.str(),
            .cpu = cpu_name(),
            .threads = at::get_num_threads(),
            .libtorch = TORCH_VERSION,
            .build = build_type()};
  }

  /// Runs one pass with nothing watching, and returns its milliseconds.
  double time_bare() {
    const BoundPass pass = bind();
    timeline_.restart();
    run(pass);
    timeline_.stamp();
    return timeline_.read().back();
  }

  /// Runs a pass that is not recorded. Throws ForwardError.
  static void run(const BoundPass& pass) {
    try {
      pass.run(nullptr);
    } catch (const std::exception& error) {
      std::throw_with_nested(ForwardError("the model failed on a later pass: " + cause_of(error)));
    }
  }

  /// Records one pass. Throws ForwardError, which names the layer.
  C10_NOINLINE trace::Trace record(bool measure_allocator) {
    const BoundPass pass = bind();
    std::vector<Step> steps;
    const auto meter =
        measure_allocator ? std::make_shared<AllocatorMeter>(device_.type()) : nullptr;
    const c10::DebugInfoGuard metering(c10::DebugInfoKind::PROFILER_STATE, meter);
    Recorder recorder(model_,
                      {.on_step = [&](Step step) { steps.push_back(std::move(step)); },
                       .before_write = [&](const at::Tensor& tensor) { guard_.keep(tensor); },
                       .meter = meter,
                       .nested_ops = true},
                      LAYERPROF_STACK_MARK());
    trace::Trace& trace = recorder.trace();
    trace.modules = model_.tree.modules;
    trace.weights = model_.tree.weights;
    trace.allocator_measured = measure_allocator;
    Attributor attributor(model_.tree, trace, recorder.indices_of(pass.inputs));

    PassResult result;
    try {
      Undo undo;
      workload_.runtime->instrument(&recorder, undo);
      pass.run(&result);
    } catch (const std::exception& error) {
      recorder.observer().rethrow_failure();
      steps.resize(std::min(steps.size(), recorder.failure().steps));
      attributor.take_all(steps);
      std::throw_with_nested(
          blame(attributor.calls(), recorder.failure().op, cause_of(error), error.what()));
    }
    recorder.finish();
    recorder.observer().rethrow_failure();
    attributor.take_all(steps);
    attributor.finish(recorder.indices_of(result.tensors));
    return std::move(trace);
  }

 private:
  [[nodiscard]] c10::Device find_device() const {
    if (input_device_) return require_device(*input_device_);
    return require_device(
        device_of(model_.weights).value_or(device_of(inputs_of(workload_)).value_or(at::kCPU)));
  }

  Workload workload_;
  ModelMap model_;
  StateGuard guard_;
  std::optional<c10::Device> input_device_;
  c10::Device device_;
  Timeline timeline_;
};

}  // namespace layerprof::detail
