#pragma once

#include <layerprof/runtime/probes/latency_meter.hpp>

namespace layerprof::detail::runtime {

/// For compiled code. Its trace has the model's inputs, and no operator.
class WholePassProbe final : public Probe {
 public:
  explicit WholePassProbe(ModelRunner& runner) : runner_(runner) {}

  trace::Trace record(const RecordSettings& /*settings*/) override {
    trace::Trace trace{.modules = runner_.model().tree.modules};
    trace::Call& pass = trace.calls.emplace_back();
    for (const at::Tensor& input : runner_.bind().inputs) {
      pass.inputs.push_back(trace.tensors.size());
      trace.tensors.push_back({.shape = input.sizes().vec()});
    }
    return trace;
  }

  analysis::Measurement time(trace::Trace& /*trace*/, const measure::SamplingPlan& plan,
                             bool /*nested*/) override {
    analysis::Measurement result;
    LatencyMeter(runner_, plan).sample({}, {}, result);
    return result;
  }

 private:
  ModelRunner& runner_;
};

}  // namespace layerprof::detail::runtime
