#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>

#include <layerprof/analysis/backward.hpp>
#include <layerprof/observe/threads/thread_recording.hpp>
#include <layerprof/runtime/probes/layer_timing.hpp>

namespace layerprof::detail::runtime {

/// For a model that LibTorch runs, whose dispatcher tells of each operator.
class DispatcherProbe final : public Probe {
 public:
  DispatcherProbe(ModelRunner& runner, Instrumentation& instrumentation)
      : runner_(runner), instrumentation_(instrumentation) {}

  C10_NOINLINE trace::Trace record(const RecordSettings& settings) override {
    const BoundPass pass = runner_.bind();
    const c10::Device device = runner_.device();
    const auto meter =
        settings.allocator ? std::make_shared<observe::AllocatorMeter>(device.type()) : nullptr;
    const c10::DebugInfoGuard metering(c10::DebugInfoKind::PROFILER_STATE, meter);
    observe::RecorderOptions options{
        .before_write = runner_.keeper(),
        .meter = meter,
        .nested_ops = settings.nested ? observe::NestedOps::all : observe::NestedOps::for_counting};
    observe::ThreadRecordings threads(runner_.model(), options);
    options.before_write = [&](const at::Tensor& tensor) { threads.keep(tensor); };
    observe::Recording recording(runner_.model(), options, pass.inputs, LAYERPROF_STACK_MARK());
    PassResult result;
    std::optional<observe::OperatorLimit> limit(std::in_place);
    try {
      Undo undo;
      instrumentation_.instrument(&recording.recorder(), undo);
      const observe::UserScopes scopes(runner_.settings().user_scopes);
      pass.run(&result);
      threads.stop();
    } catch (const std::exception& error) {
      limit->refuse_if_reached();
      if (dynamic_cast<const StepError*>(&error) != nullptr) throw;
      const ForwardError failure = recording.failure(error);
      const char* advice =
          ". It is on the meta device, where LibTorch runs only some operators. "
          "What torch.export.save writes can be counted without a run.";
      std::throw_with_nested(
          device.is_meta() ? ForwardError(failure.what() + std::string(advice), failure.layer())
                           : failure);
    }
    limit->refuse_if_reached();
    limit.reset();
    trace::Trace trace = threads.join(recording.finish(result.tensors), recording.recorder());
    trace.allocator_measured = settings.allocator;
    analysis::assign_backward(trace);
    analysis::find_state(trace);
    analysis::doubt_state(trace);
    return trace;
  }

  analysis::Measurement time(trace::Trace& trace, const measure::SamplingPlan& plan,
                             bool nested) override {
    return LayerTiming(runner_, instrumentation_, trace, nested).measure(plan);
  }

  /// A recorded pass that fails too knows the layer that was running.
  void locate_failure() override { record({}); }

 private:
  ModelRunner& runner_;
  Instrumentation& instrumentation_;
};

/// The base of every runtime whose operators go through LibTorch's dispatcher.
class DispatchedRuntime : public Runtime, public Instrumentation {  // NOLINT(*-inheritance)
 public:
  [[nodiscard]] std::unique_ptr<Probe> open_probe(ModelRunner& runner) final {
    return std::make_unique<DispatcherProbe>(runner, *this);
  }

  [[nodiscard]] Instrumentation* instrumentation() final { return this; }
};

}  // namespace layerprof::detail::runtime
