#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>

namespace layerprof::detail::measure {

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
