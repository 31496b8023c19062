#pragma once

// When to stop warming up and sampling. Time enters only as what the subjects report, so a test
// can give any clock.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/core/error.hpp>
#include <layerprof/measure/statistics.hpp>

namespace layerprof::detail {

/// Runs once, and returns the milliseconds that it took.
using Subject = std::function<double()>;

struct SamplingPlan {
  std::optional<int> warmup{};
  std::optional<int> steps{};
  double max_seconds = 5;
  double tolerance = 0.01;  ///< Of the median's interval, to either side.
  int min_warmup = 0;       ///< For a runtime that is known to start slowly.
};

inline void validate(const SamplingPlan& plan) {
  if (plan.steps && *plan.steps < 1) {
    throw UsageError(fmt::format(
        "steps must be at least 1, not {}. Leave it unset to sample until the times are steady.",
        *plan.steps));
  }
  if (plan.warmup && *plan.warmup < 0) {
    throw UsageError(fmt::format("warmup must be 0 or more, not {}.", *plan.warmup));
  }
  if (!std::isfinite(plan.max_seconds) || plan.max_seconds <= 0) {
    throw UsageError(fmt::format("max_seconds must be above 0, not {}.", plan.max_seconds));
  }
}

/// Whether the latest calls are no faster than those before them.
inline bool has_settled(const std::vector<double>& times) {
  constexpr std::ptrdiff_t window = 3;
  if (std::ssize(times) < 2 * window) return false;
  const double latest = median({times.end() - window, times.end()});
  return latest >= 0.97 * median({times.end() - 2 * window, times.end() - window});
}

/// Returns the times of the warm-up calls. Unless their number is given, they go on until the
/// times settle, for at most a third of `max_seconds`.
inline std::vector<double> warm_up(const Subject& subject, const SamplingPlan& plan) {
  std::vector<double> times;
  double spent_ms = 0;
  const auto done = [&] {
    if (plan.warmup) return std::ssize(times) >= *plan.warmup;
    if (times.size() >= 2 && spent_ms >= plan.max_seconds * 1000 / 3) return true;
    return std::ssize(times) >= plan.min_warmup && has_settled(times);
  };
  while (!done()) spent_ms += times.emplace_back(subject());
  return times;
}

inline bool is_tight(const std::vector<double>& samples, double tolerance) {
  const std::vector<double> ordered = sorted(samples);
  const Interval interval = median_interval(ordered);
  return interval.high - interval.low <= 2 * tolerance * quantile(ordered, 0.5);
}

/// Samples the subjects in turn, forwards then backwards, so that drift touches all alike.
inline std::vector<Timing> sample_interleaved(const std::vector<Subject>& subjects,
                                              const SamplingPlan& plan) {
  constexpr std::int64_t min_rounds = 3;
  constexpr std::int64_t max_rounds = 20'000;
  // A tight interval from a few milliseconds says little of a machine whose speed wanders.
  const double min_ms = std::min(200.0, plan.max_seconds * 100);
  std::vector<std::vector<double>> samples(subjects.size());
  double spent_ms = 0;
  std::int64_t next_check = 10;
  std::optional<StopReason> stop;
  for (std::int64_t round = 1; !stop; ++round) {
    for (std::size_t turn = 0; turn < subjects.size(); ++turn) {
      const std::size_t subject = round % 2 == 1 ? turn : subjects.size() - 1 - turn;
      spent_ms += samples[subject].emplace_back(subjects[subject]());
    }
    if (plan.steps) {
      if (round == *plan.steps) stop = StopReason::steps;
      continue;
    }
    const bool capped =
        round == max_rounds || (round >= min_rounds && spent_ms >= plan.max_seconds * 1000);
    if (capped) stop = StopReason::time_cap;
    if (round >= next_check && (capped || spent_ms >= min_ms)) {
      next_check = round + round / 5;
      const auto tight = [&](const auto& times) { return is_tight(times, plan.tolerance); };
      if (std::all_of(samples.begin(), samples.end(), tight)) stop = StopReason::converged;
    }
  }
  std::vector<Timing> timings;
  for (std::vector<double>& times : samples) {
    timings.push_back(summarize(std::move(times)));
    timings.back().stop = *stop;
  }
  return timings;
}

}  // namespace layerprof::detail
