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

namespace layerprof::detail {

class LayerTiming {
 public:
  /// `trace` is recorded anew if the model's first pass was unlike its later ones.
  LayerTiming(Bench& bench, trace::Trace& trace)
      : bench_(bench), trace_(trace), ops_(trace::top_level_ops(trace)), timer_(bench.device()) {}

  Measurement measure(SamplingPlan plan) {
    plan.min_warmup = bench_.runtime().min_warmup();
    const Subject bare = [&] { return bench_.time_bare(); };
    const std::vector<double> warmup = warm_up(bare, plan);
    observer_ms_ = bench_.device().is_cpu() ? OpTimer::calibrate_ms() : 0;
    const std::vector<Timing> timings =
        sample_interleaved({bare, [&] { return time_observed(); }}, plan);

    result_.latency = timings.front();
    result_.latency.warmup = std::ssize(warmup);
    if (unmatched_ > 0) {
      result_.warnings.push_back(fmt::format(
          "the model ran other operators than those listed in {} of {} timed passes, which the "
          "layers' times leave out.",
          unmatched_, timings.back().samples_ms.size()));
    }
    return std::move(result_);
  }

 private:
  double time_observed() {
    const std::vector<double> stamps = run_observed();
    if (!matches_trace() && !recorded_again_ && result_.passes.empty()) {
      recorded_again_ = true;
      trace_ = bench_.record(trace_.allocator_measured);
      ops_ = trace::top_level_ops(trace_);
    }
    if (matches_trace()) {
      result_.passes.push_back(op_times(trace_, ops_, stamps, observer_ms_));
    } else {
      ++unmatched_;
    }
    return stamps.back();
  }

  std::vector<double> run_observed() {
    const BoundPass pass = bench_.bind();
    Undo undo;
    bench_.runtime().instrument(nullptr, undo);
    return timer_.time([&] { Bench::run(pass); });
  }

  [[nodiscard]] bool matches_trace() const {
    return std::equal(ops_.begin(), ops_.end(), timer_.ops().begin(), timer_.ops().end(),
                      [&](Index op, const c10::FunctionSchema* schema) {
                        return trace_.ops[op].name == schema->name();
                      });
  }

  Bench& bench_;
  trace::Trace& trace_;
  std::vector<Index> ops_;
  OpTimer timer_;
  double observer_ms_ = 0;
  bool recorded_again_ = false;
  std::size_t unmatched_ = 0;
  Measurement result_;
};

}  // namespace layerprof::detail
