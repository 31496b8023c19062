#pragma once

// What a reader of a timing should be told.

#include <fmt/format.h>

#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/measure/sampler.hpp>
#include <layerprof/measure/statistics.hpp>

namespace layerprof::detail::measure {

/// The change of the median from the first third of the samples to the last, or 0 if chance could
/// explain it.
inline double drift_of(const std::vector<double>& samples) {
  if (samples.size() < samples_for_drift) return 0;
  const std::ptrdiff_t third = std::ssize(samples) / 3;
  const std::vector<double> early = sorted({samples.begin(), samples.begin() + third});
  const std::vector<double> late = sorted({samples.end() - third, samples.end()});
  const Interval before = median_interval(early);
  const Interval after = median_interval(late);
  const bool apart = after.low > before.high || after.high < before.low;
  return apart && quantile(early, 0.5) > 0 ? quantile(late, 0.5) / quantile(early, 0.5) - 1 : 0;
}

inline std::vector<std::string> warnings_of(const Timing& timing, const Warmup& warmup) {
  std::vector<std::string> warnings;
  const std::vector<double> ordered = sorted(timing.samples_ms);
  const double spread = quantile(ordered, 0.75) - quantile(ordered, 0.25);
  if (timing.p50_ms > 0 && spread > 0.1 * timing.p50_ms) {
    warnings.push_back(fmt::format(
        "noisy: the middle half of the samples spans {:.0f}% of the median. Is the machine busy?",
        100 * spread / timing.p50_ms));
  }
  if (const double drift = drift_of(timing.samples_ms); std::abs(drift) > 0.05) {
    warnings.push_back(fmt::format("drifting: the last samples are {:.0f}% {} than the first.",
                                   100 * std::abs(drift), drift > 0 ? "slower" : "faster"));
  }
  // Any cap ends the warm-up of a pass that takes seconds, so warn only if it was still slow then.
  if (warmup.cut_short && !ordered.empty() && warmup.times_ms.back() > 1.1 * timing.p50_high_ms) {
    warnings.emplace_back(
        "unsettled: the time cap ended the warm-up. Allow more seconds, or set the warm-up.");
  }
  return warnings;
}

/// Notes the warm-up's length in a lone subject's timing, and returns that timing's warnings.
inline std::vector<std::string> conclude(Timing& timing, const Warmup& warmup) {
  timing.warmup = std::ssize(warmup.times_ms);
  std::vector<std::string> warnings = warnings_of(timing, warmup);
  if (timing.stop == StopReason::cancelled)
    warnings.push_back(fmt::format("interrupted after {} samples.", timing.samples_ms.size()));
  return warnings;
}

inline void warn_of_tail(const Timing& timing, std::vector<std::string>& warnings) {
  constexpr std::size_t needed = 100;
  if (timing.samples_ms.size() >= needed) return;
  warnings.push_back(fmt::format("too few samples for p99: {}, where it needs {}.",
                                 timing.samples_ms.size(), needed));
}

}  // namespace layerprof::detail::measure
