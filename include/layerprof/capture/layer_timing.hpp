#pragma once

// Measures a model's latency and its operators' times, in passes that take turns.

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/capture/bench.hpp>
#include <layerprof/capture/op_timer.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/measure/warnings.hpp>

namespace layerprof::detail {

class LayerTiming {
 public:
  /// `trace` is recorded anew if the model's first pass was unlike its later ones.
  LayerTiming(Bench& bench, trace::Trace& trace)
      : bench_(bench), trace_(trace), charges_(charges_of(trace)) {}

  /// With `operators`, a third kind of pass times the nested operators too.
  Measurement measure(SamplingPlan plan, bool operators) {
    plan.min_warmup = bench_.runtime().min_warmup();
    // The steps are for the layers. The latency is one figure, and needs fewer.
    const int steps = plan.steps.value_or(0);
    const Turns turns{.steps_of_first = std::min(steps, std::max(5, (steps + 2) / 3))};
    Sampler sampler(std::move(plan));
    std::vector<Subject> subjects{[&] { return bench_.time_bare(); }};
    const Warmup warmup = sampler.warm_up(subjects.front());
    subjects.push_back(observed_pass(false));
    if (operators) subjects.push_back(observed_pass(true));
    const std::vector<Timing> timings = sampler.sample(subjects, turns);

    result_.latency = timings[0];
    result_.latency.warmup = std::ssize(warmup.times_ms);
    result_.observed_ms = timings[1].p50_ms;
    result_.warnings = warnings_of(result_.latency, warmup);
    if (unmatched_ > 0) {
      result_.warnings.push_back(fmt::format(
          "the model ran other operators than those listed in {} of {} observed passes, which the "
          "layers' times leave out.",
          unmatched_, observed_));
    }
    return std::move(result_);
  }

  /// A pass whose operators are timed, nested ones too if asked.
  Subject observed_pass(bool nested) {
    const auto timer = std::make_shared<OpTimer>(bench_.device(), OpTimerOptions{.nested = nested});
    const double observer_ms = bench_.device().is_cpu() ? timer->calibrate_ms() : 0;
    return [this, timer, nested, observer_ms] {
      const std::vector<double> stamps = run_under(*timer);
      // The first turn of each kind of pass checks the trace.
      if (++observed_ == (nested ? 2U : 1U) && !matches_trace(*timer, nested)) {
        result_ = {};
        trace_ = bench_.record(trace_.allocator_measured);
        charges_ = charges_of(trace_);
      }
      if (!matches_trace(*timer, nested)) {
        ++unmatched_;
      } else if (nested) {
        result_.self_times.push_back(self_times(trace_, stamps, observer_ms));
      } else {
        result_.passes.push_back(op_times(charges_, stamps, observer_ms));
        result_.observer_ms = observer_ms * static_cast<double>(trace_.ops.size());
      }
      return stamps.back();
    };
  }

 private:
  std::vector<double> run_under(OpTimer& timer) {
    const BoundPass pass = bench_.bind();
    Undo undo;
    bench_.runtime().instrument(nullptr, undo);
    timer.start();
    Bench::run(pass);
    return timer.stop();
  }

  [[nodiscard]] bool matches_trace(const OpTimer& timer, bool nested) const {
    Index op = 0;
    for (const TimedOp& timed : timer.ops()) {
      if (op == trace_.ops.size() || trace_.ops[op].name != timed.name) return false;
      op = nested ? op + 1 : trace_.ops[op].end;
    }
    return op == trace_.ops.size();
  }

  Bench& bench_;
  trace::Trace& trace_;
  std::vector<OpCharge> charges_;
  std::size_t observed_ = 0;
  std::size_t unmatched_ = 0;
  Measurement result_;
};

}  // namespace layerprof::detail
