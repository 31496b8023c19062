#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/result/timing.hpp>

namespace layerprof::detail::measure {

inline std::vector<double> sorted(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values;
}

/// A quantile of sorted values, interpolated between the two nearest ranks.
inline double quantile(const std::vector<double>& ordered, double fraction) {
  if (ordered.empty()) return 0;
  const double rank = fraction * static_cast<double>(ordered.size() - 1);
  const auto below = static_cast<std::size_t>(rank);
  const double above = ordered[std::min(below + 1, ordered.size() - 1)];
  return ordered[below] + (above - ordered[below]) * (rank - static_cast<double>(below));
}

inline double median(std::vector<double> values) {
  return quantile(sorted(std::move(values)), 0.5);
}

struct Interval {
  double low = 0;
  double high = 0;
};

/// The confidence interval of the median of sorted values, by the sign test: it assumes nothing of
/// their distribution. With too few values for the confidence, it is their whole range.
inline Interval median_interval(const std::vector<double>& ordered, double confidence = 0.95) {
  if (ordered.empty()) return {};
  const auto count = static_cast<double>(ordered.size());
  double log_term = -count * std::numbers::ln2;
  double tail = std::exp(log_term);
  std::size_t rank = 0;
  for (;; ++rank) {
    log_term += std::log((count - static_cast<double>(rank)) / static_cast<double>(rank + 1));
    tail += std::exp(log_term);
    if (tail > (1 - confidence) / 2) break;
  }
  return {.low = ordered[rank], .high = ordered[ordered.size() - 1 - rank]};
}

inline Timing summarize(std::vector<double> samples_ms) {
  Timing timing;
  if (samples_ms.empty()) return timing;
  const std::vector<double> ordered = sorted(samples_ms);
  const auto count = static_cast<double>(ordered.size());
  for (const double sample : ordered) timing.mean_ms += sample / count;
  double squares = 0;
  for (const double sample : ordered) squares += std::pow(sample - timing.mean_ms, 2);
  timing.stddev_ms = count > 1 ? std::sqrt(squares / (count - 1)) : 0;
  timing.min_ms = ordered.front();
  timing.max_ms = ordered.back();
  timing.p50_ms = quantile(ordered, 0.5);
  timing.p90_ms = quantile(ordered, 0.9);
  timing.p99_ms = quantile(ordered, 0.99);
  const Interval interval = median_interval(ordered);
  timing.p50_low_ms = interval.low;
  timing.p50_high_ms = interval.high;
  timing.samples_ms = std::move(samples_ms);
  return timing;
}

inline void check_deadline(std::optional<double> deadline_ms) {
  if (deadline_ms && (!std::isfinite(*deadline_ms) || *deadline_ms <= 0))
    throw UsageError("deadline_ms must be more than 0, not {}.", *deadline_ms);
}

/// Any number of times in bounded memory. The mean is exact, and a quantile is within 1.1%.
class Histogram {
 public:
  void add(double ms) {
    ++count_;
    sum_ms_ += ms;
    const double bucket =
        std::round(std::log2(std::clamp(ms, shortest_ms, longest_ms)) * per_octave);
    ++buckets_[static_cast<int>(bucket)];
  }

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] double sum_ms() const { return sum_ms_; }

  /// The least time that this fraction of all does not exceed.
  [[nodiscard]] double quantile_ms(double fraction) const {
    std::int64_t below = 0;
    for (const auto& [bucket, count] : buckets_) {
      below += count;
      if (static_cast<double>(below) >= fraction * static_cast<double>(count_))
        return std::exp2(bucket / per_octave);
    }
    return 0;
  }

 private:
  static constexpr double per_octave = 32;
  static constexpr double shortest_ms = 1e-4;
  static constexpr double longest_ms = 1e7;

  std::map<int, std::int64_t> buckets_;  ///< At most 1,170.
  std::int64_t count_ = 0;
  double sum_ms_ = 0;
};

}  // namespace layerprof::detail::measure
