#pragma once

#include <ATen/ATen.h>

#include <vector>

#include <layerprof/measure/load_watch.hpp>
#include <layerprof/measure/warnings.hpp>
#include <layerprof/runtime/model_runner.hpp>

namespace layerprof::detail::runtime {

/// The reference is elementwise work that is too small for a second thread, which even a tiny
/// product would get. It is LibTorch's code, so its time does not depend on how the user's program
/// was compiled.
inline measure::LoadWatch load_watch_for(c10::Device device) {
  if (!device.is_cpu()) return measure::LoadWatch({});
  const at::Tensor ones = at::ones({2048}, at::kFloat);
  return measure::LoadWatch({.reference = [ones, sum = at::empty_like(ones)]() mutable {
    const double start_ms = measure::steady_ms();
    for (int run = 0; run < 8; ++run) at::addcmul_out(sum, ones, ones, ones);
    return measure::steady_ms() - start_ms;
  }});
}

/// Measures the latency of bare passes, in turns with a probe's observed passes, so that a drift in
/// the machine's speed touches both alike. Making one warms the model up.
class LatencyMeter {
 public:
  LatencyMeter(ModelRunner& runner, const measure::SamplingPlan& plan)
      : runner_(runner), sampler_(runner.sampler(plan)), warmup_(sampler_.warm_up(bare())) {}

  /// Sets the latency, its warnings, the machine's load and `observed_ms`. Returns the timing of
  /// the bare passes, followed by that of each subject.
  std::vector<Timing> sample(std::vector<measure::Subject> observed, measure::Turns turns,
                             analysis::Measurement& result) {
    // A probe that cannot tell whether its rows are known still stops when samples no longer help.
    if (!turns.settled) turns.settled = [] { return false; };
    measure::LoadWatch watch = load_watch_for(runner_.device());
    observed.insert(observed.begin(), [&watch, pass = bare()] { return watch.sample(pass); });
    std::vector<Timing> timings = sampler_.sample(observed, turns);
    result.latency = timings.front();
    result.load = watch.load();
    result.observed_ms = timings.size() > 1 ? timings[1].p50_ms : 0;
    result.warnings = measure::conclude(result.latency, warmup_);
    return timings;
  }

 private:
  measure::Subject bare() {
    return [this] { return runner_.time_bare(); };
  }

  ModelRunner& runner_;
  measure::Sampler sampler_;
  measure::Warmup warmup_;
};

}  // namespace layerprof::detail::runtime
