#pragma once

// Times real generations. Each step reads the cache that the one before it left.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/measure/sampler.hpp>
#include <layerprof/measure/warnings.hpp>
#include <layerprof/workflows/generate/plan.hpp>
#include <layerprof/workflows/profile.hpp>

namespace layerprof::detail::workflows {

class GenerationTimer {
 public:
  GenerationTimer(Decoder& decoder, const GenerationPlan& plan, const GenerateOptions& options)
      : decoder_(decoder),
        plan_(plan),
        options_(options),
        runner_(decoder.pass_at(plan.middle_step(), true).workload, run_settings_of(options)),
        timeline_(runner_.device()) {}

  /// Throws Cancelled if not one generation ended.
  void add_times(Generation& result) {
    std::vector<double> prefills;
    std::vector<double> steps;
    const measure::Subject generation = [&] {
      decoder_.start(plan_.batch, 0);
      prefills.push_back(plan_.token_by_token ? time_steps(plan_.prompt) : time_pass(plan_.prompt));
      const double ms = time_steps(plan_.tokens);
      steps.push_back(ms / static_cast<double>(plan_.tokens));
      return prefills.back() + ms;
    };
    measure::SamplingPlan plan = measure::plan_of(options_);
    plan.warmup = options_.warmup.value_or(1);
    measure::Sampler sampler(plan);
    sampler.warm_up(generation);
    prefills.clear();
    steps.clear();
    sampler.sample({generation});
    if (steps.empty()) throw Cancelled("interrupted before a generation had been timed.");
    take(result.prefill, measure::summarize(prefills));
    take(result.decode, measure::summarize(steps));
    result.times = TimeSource::measured;
    result.context = runner_.context();
    if (options_.energy && !sampler.cancelled()) {
      result.energy =
          runner_.energy_meter(options_.progress).measure(generation, plan_.batch * plan_.tokens);
    }
  }

  /// The points take turns, so that a drift in the machine's speed touches all alike. Each is the
  /// mean of the last steps up to its context.
  void add_curve(std::vector<ContextPoint>& curve) {
    const auto subject_of = [this](const ContextPoint& point) -> measure::Subject {
      return [this, context = point.context] {
        try {
          return time_steps_up_to(context);
        } catch (const Error&) {
          if (!options_.contexts.empty()) throw;
          return 0.0;  // The model has a limit that it does not show, and the point is left out.
        }
      };
    };
    measure::Sampler sampler({.steps = options_.steps.value_or(5), .progress = options_.progress});
    const std::vector<Timing> timings = sampler.sample(mapped(curve, subject_of));
    for (std::size_t at = 0; at < curve.size(); ++at) curve[at].ms_per_token = timings[at].p50_ms;
    std::erase_if(curve, [](const ContextPoint& point) { return point.ms_per_token == 0; });
  }

 private:
  static void take(GenerationPhase& phase, const Timing& timing) {
    phase.ms = timing.p50_ms;
    phase.low_ms = timing.p50_low_ms;
    phase.high_ms = timing.p50_high_ms;
  }

  /// Making a pass's inputs is not timed. Freeing the cache that it replaced is.
  double time_pass(std::int64_t tokens) {
    runtime::BoundPass pass = decoder_.next(tokens);
    runner_.runtime().get_ready(std::exchange(pass.inputs, {}));
    timeline_.restart();
    runtime::ModelRunner::run(pass);
    return timeline_.stop().back();
  }

  double time_steps(std::int64_t count) {
    double ms = 0;
    for (std::int64_t step = 0; step < count; ++step) ms += time_pass(1);
    return ms;
  }

  double time_steps_up_to(std::int64_t context) {
    const std::int64_t steps = std::clamp<std::int64_t>(context - 5, 1, 3);
    decoder_.start(plan_.batch, std::max<std::int64_t>(context - steps - 1, 0));
    if (context > steps) time_steps(1);
    return time_steps(steps) / static_cast<double>(steps);
  }

  Decoder& decoder_;
  GenerationPlan plan_;
  const GenerateOptions& options_;
  runtime::ModelRunner runner_;
  observe::Timeline timeline_;
};

/// The layers' times come from passes of their own, which are watched.
inline Profile timed_profile(const Decoder& decoder, const PassSize& size,
                             const GenerateOptions& options) {
  const RepeatablePass pass = decoder.pass_at(size, false);
  return run_profile(pass.workload, {.device = options.device,
                                     .threads = options.threads,
                                     .warmup = options.warmup.value_or(1),
                                     .steps = options.steps,
                                     .max_seconds = options.max_seconds / 3,
                                     .progress = options.progress,
                                     .before_pass = pass.before_pass});
}

}  // namespace layerprof::detail::workflows
