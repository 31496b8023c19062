#pragma once

#include <functional>
#include <memory>
#include <utility>

#include <layerprof/runtime/probes/latency_meter.hpp>

namespace layerprof::detail::runtime {

/// For a model that another engine runs. The trace comes from the model's graph, and the times from
/// the engine's own profiler.
class EngineProbe final : public Probe {
 public:
  using OpenTimer = std::function<std::unique_ptr<measure::NodeTimer>(const Tensors& inputs)>;

  EngineProbe(ModelRunner& runner, OpenTimer open_timer)
      : runner_(runner), open_timer_(std::move(open_timer)) {}

  trace::Trace record(const RecordSettings& /*settings*/) override {
    return runner_.runtime().trace_without_running(runner_.bind().inputs).value();
  }

  analysis::Measurement time(trace::Trace& trace, const measure::SamplingPlan& plan,
                             bool /*nested*/) override {
    const auto timer = open_timer_(runner_.bind().inputs);
    analysis::Measurement result;
    LatencyMeter(runner_, plan).sample({[&] { return timer->run(); }}, {.bursts = true}, result);
    const measure::NodeTimes& nodes = result.nodes.emplace(timer->finish());
    result.passes = result.self_times = nodes.passes;
    result.warnings.insert(result.warnings.end(), nodes.warnings.begin(), nodes.warnings.end());
    trace.doubts.insert(trace.doubts.end(), nodes.doubts.begin(), nodes.doubts.end());
    return result;
  }

 private:
  ModelRunner& runner_;
  OpenTimer open_timer_;
};

}  // namespace layerprof::detail::runtime
