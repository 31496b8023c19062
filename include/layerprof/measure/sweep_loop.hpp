#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/measure/energy_meter.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/measure/warnings.hpp>
#include <layerprof/result/sweep.hpp>

namespace layerprof::detail::measure {

/// Sets a point up, and returns what times it. Either may throw.
using PreparePoint = std::function<Subject(SweepPoint&)>;

/// Notes a subject's failure in its point, and from then on takes no time.
inline Subject failing_softly(Subject subject, SweepPoint& point) {
  return [subject = std::move(subject), &point] {
    try {
      return point.failure.empty() ? subject() : 0;
    } catch (const std::exception& error) {
      point.failure = error.what();
      return 0.0;
    }
  };
}

inline void set_rates(SweepPoint& point) {
  if (point.batch_size == 0) return;
  point.per_sample_ms = point.p50_ms / static_cast<double>(point.batch_size);
  point.throughput_s = point.per_sample_ms > 0 ? 1000 / point.per_sample_ms : 0;
}

inline void set_figures(SweepPoint& point, Timing timing, const Warmup& warmup) {
  const std::vector<double>& early = warmup.times_ms;
  if (timing.samples_ms.empty() && early.size() <= 1)
    point.failure = "interrupted before it was measured.";
  if (!point.failure.empty()) return;
  if (timing.samples_ms.empty()) {
    timing = summarize({early.begin() + 1, early.end()});
    timing.stop = StopReason::cancelled;
    point.warnings.emplace_back("interrupted before sampling: these are warm-up times.");
  } else {
    point.warnings = warnings_of(timing, warmup);
    timing.warmup = std::ssize(early);
  }
  static_cast<Timing&>(point) = std::move(timing);
  set_rates(point);
}

/// Measures the points of a sweep. They take turns, so that drift does not pose as a trend, and one
/// that fails keeps its error while the others go on. `max_seconds` holds for each point.
inline void measure_points(Sweep& sweep, const PreparePoint& prepare, const SamplingPlan& plan,
                           std::optional<EnergyMeter> meter = {}) {
  Sampler sampler(plan);
  std::vector<SweepPoint*> running;
  std::vector<Subject> subjects;
  std::vector<Warmup> warmups;
  for (std::size_t index = 0; index < sweep.points.size(); ++index) {
    SweepPoint& point = sweep.points[index];
    try {
      if (sampler.cancelled()) throw Error("interrupted before it was measured.");
      Subject subject = prepare(point);
      warmups.push_back(sampler.warm_up(subject, index, sweep.points.size()));
      subjects.push_back(failing_softly(std::move(subject), point));
      running.push_back(&point);
    } catch (const std::exception& error) {
      point.failure = error.what();
    }
  }
  if (!subjects.empty()) {
    std::vector<Timing> timings = sampler.sample(subjects, {.bursts = true}, subjects.size());
    for (std::size_t i = 0; i < running.size(); ++i)
      set_figures(*running[i], std::move(timings[i]), warmups[i]);
  }
  sweep.interrupted = sampler.cancelled();
  for (std::size_t i = 0; meter && !sweep.interrupted && i < running.size(); ++i) {
    SweepPoint& point = *running[i];
    if (point.failure.empty()) point.energy = meter->measure(subjects[i], point.batch_size);
    if (!point.failure.empty()) point.energy.reset();
  }
}

}  // namespace layerprof::detail::measure
