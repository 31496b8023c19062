#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include <layerprof/api/compare_speed.hpp>
#include <layerprof/measure/reading.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof {
namespace detail::measure {

/// The sorted log ratios of each two rounds. Rounds alternate their order, so two make ABBA or
/// BAAB, in which steady drift and the advantage of going second cancel.
inline std::vector<double> log_ratios(const std::vector<double>& baseline,
                                      const std::vector<double>& candidate) {
  constexpr double shortest_ms = 1e-9;
  const std::size_t rounds = std::min(baseline.size(), candidate.size());
  std::vector<double> ratios;
  for (std::size_t i = 0; i < rounds; i += 2) {
    const std::size_t j = std::min(i + 1, rounds - 1);
    ratios.push_back(std::log(std::max(candidate[i] + candidate[j], shortest_ms) /
                              std::max(baseline[i] + baseline[j], shortest_ms)));
  }
  return sorted(std::move(ratios));
}

inline SpeedComparison compare_subjects(const Subject& baseline, const Subject& candidate,
                                        const CompareSpeedOptions& options) {
  constexpr double confidence = 0.99;
  constexpr std::size_t fewest_ratios = 8;  // The sign test reaches 99% with no fewer.
  Sampler sampler(plan_of(options));
  const auto baseline_warmup = std::ssize(sampler.warm_up(baseline, 0, 2).times_ms);
  const auto candidate_warmup = std::ssize(sampler.warm_up(candidate, 1, 2).times_ms);
  // Stopping goes by the interval's width, never by where it lies, which would bias the verdict.
  const auto precise_enough = [&](const std::vector<std::vector<double>>& samples) {
    const std::vector<double> ratios = log_ratios(samples[0], samples[1]);
    const Interval interval = median_interval(ratios, confidence);
    return ratios.size() >= fewest_ratios && interval.high - interval.low <= 2 * tolerance;
  };
  std::vector<Timing> timings =
      sampler.sample({baseline, candidate}, {.precise_enough = precise_enough});

  const std::vector<double> ratios = log_ratios(timings[0].samples_ms, timings[1].samples_ms);
  const Interval interval = median_interval(ratios, confidence);
  SpeedComparison result{.ratio = std::exp(quantile(ratios, 0.5)),
                         .ratio_low = std::exp(interval.low),
                         .ratio_high = std::exp(interval.high),
                         .baseline = std::move(timings[0]),
                         .candidate = std::move(timings[1])};
  result.baseline.warmup = baseline_warmup;
  result.candidate.warmup = candidate_warmup;
  if (ratios.size() >= fewest_ratios && std::abs(result.ratio - 1) >= options.min_difference) {
    if (interval.low > 0) result.verdict = Verdict::slower;
    if (interval.high < 0) result.verdict = Verdict::faster;
  }
  return result;
}

inline Subject timed(std::function<void()> work) {
  if (!work) throw UsageError("a function to compare is empty.");
  return [work = std::move(work)] { return ms_taken_by(work); };
}

}  // namespace detail::measure

inline SpeedComparison compare_speed(std::function<void()> baseline,
                                     std::function<void()> candidate,
                                     const CompareSpeedOptions& options) {
  return detail::measure::compare_subjects(detail::measure::timed(std::move(baseline)),
                                           detail::measure::timed(std::move(candidate)), options);
}

}  // namespace layerprof
