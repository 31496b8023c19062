#pragma once

// Tells an operator's time from the stalls that fell on it.
//
// On a busy machine the scheduler takes the core away for milliseconds at a time, and whichever
// operator is running gets them. A stall only adds time, and falls on another operator in each
// pass. So with times of 0.5, 4.5, 0.4, 0.6 and 4.6 ms, the operator takes about 0.6 ms, and the
// two long times count as 0.6 too. A delay of the operator's own is in every pass, and stays.

#include <algorithm>
#include <cstddef>
#include <deque>
#include <iterator>
#include <utility>
#include <vector>

#include <layerprof/measure/op_times.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::measure {

/// A time above this is too far from `usual_ms` for noise.
inline double stalled_above(double usual_ms) {
  constexpr double shortest_stall_ms = 0.25;
  return 1.5 * usual_ms + shortest_stall_ms;
}

/// The longest of an operator's times that holds no stall.
inline double longest_unstalled(std::vector<double> times) {
  if (times.empty()) return 0;
  const std::vector<double> ordered = sorted(std::move(times));
  // In few passes, stalls hit some operator in most of them by chance, and then its median is a
  // stall. That shows as a jump among the times that the true median could be.
  const double middle = quantile(ordered, 0.5);
  auto at = std::lower_bound(ordered.begin(), ordered.end(), median_interval(ordered).low);
  for (; *at < middle; ++at) {
    if (*std::next(at) > stalled_above(*at)) return *at;
  }
  return *std::prev(std::upper_bound(at, ordered.end(), stalled_above(middle)));
}

inline std::vector<double> times_of(const std::vector<PassTimes>& passes, std::size_t op) {
  return mapped(passes, [&](const PassTimes& pass) { return pass[op]; });
}

/// Cuts each time that holds a stall down to its operator's longest that holds none.
inline std::vector<PassTimes> without_stalls(std::vector<PassTimes> passes) {
  for (std::size_t op = 0; !passes.empty() && op < passes.front().size(); ++op) {
    const double longest = longest_unstalled(times_of(passes, op));
    for (PassTimes& pass : passes) pass[op] = std::min(pass[op], longest);
  }
  return passes;
}

/// Each operator's median, without stalls.
inline PassTimes typical_pass(const std::vector<PassTimes>& passes) {
  const std::vector<PassTimes> calm = without_stalls(passes);
  PassTimes typical(calm.empty() ? 0 : calm.front().size());
  for (std::size_t op = 0; op < typical.size(); ++op) typical[op] = median(times_of(calm, op));
  return typical;
}

/// Finds the stalls in a service's requests. Unlike a profile's passes, requests differ in size, so
/// a layer's long time is a spike only if the rest of its request was not long too.
class SpikeTally {
 public:
  /// A request's time in each row; negative where the row did not run.
  void add(std::vector<double> by_row) {
    settled_.resize(std::max(settled_.size(), by_row.size()));
    recent_.push_back(std::move(by_row));
    if (recent_.size() < 2 * batch) return;
    settled_ = sums_ms(batch);
    recent_.erase(recent_.begin(), recent_.begin() + batch);
  }

  /// For each row that has run, the time in its spikes so far.
  [[nodiscard]] std::vector<double> sums_ms() const { return sums_ms(recent_.size()); }

 private:
  /// A request is judged among one to two times this many of its neighbours.
  static constexpr std::size_t batch = 32;
  static constexpr std::size_t fewest_requests = 3;

  [[nodiscard]] bool ran(std::size_t request, std::size_t row) const {
    return row < recent_[request].size() && recent_[request][row] >= 0;
  }

  /// A row's times, each over the size of its request.
  [[nodiscard]] std::vector<double> scaled(std::size_t row,
                                           const std::vector<double>& sizes) const {
    std::vector<double> times;
    for (std::size_t request = 0; request < recent_.size(); ++request) {
      if (ran(request, row)) times.push_back(recent_[request][row] / sizes[request]);
    }
    return times;
  }

  /// How many times their usual time the rows took: the median, weighted by the usual times.
  static double size_of(const std::vector<double>& request, const std::vector<double>& usual) {
    std::vector<std::pair<double, double>> ratios;
    double half = 0;
    for (std::size_t row = 0; row < request.size(); ++row) {
      if (request[row] <= 0 || usual[row] <= 0) continue;
      ratios.emplace_back(request[row] / usual[row], usual[row]);
      half += usual[row] / 2;
    }
    std::sort(ratios.begin(), ratios.end());
    for (const auto& [ratio, weight] : ratios) {
      half -= weight;
      if (half <= 0) return ratio;
    }
    return 1;
  }

  /// With the spikes of the oldest `count` recent requests.
  [[nodiscard]] std::vector<double> sums_ms(std::size_t count) const {
    std::vector<double> sums = settled_;
    std::vector<double> sizes(recent_.size(), 1);
    std::vector<double> usual(sums.size());
    for (std::size_t row = 0; row < sums.size(); ++row) usual[row] = median(scaled(row, sizes));
    for (std::size_t request = 0; request < recent_.size(); ++request)
      sizes[request] = size_of(recent_[request], usual);
    for (std::size_t row = 0; row < sums.size(); ++row) {
      std::vector<double> times = scaled(row, sizes);
      if (times.size() < fewest_requests) continue;
      const double longest = longest_unstalled(std::move(times));
      for (std::size_t request = 0; request < count; ++request) {
        if (!ran(request, row)) continue;
        // In a small request, a layer that does not shrink with it is no spike.
        const double ms = recent_[request][row];
        if (ms / sizes[request] > longest && ms > longest)
          sums[row] += ms - longest * std::max(sizes[request], 1.0);
      }
    }
    return sums;
  }

  std::deque<std::vector<double>> recent_;
  std::vector<double> settled_;  ///< For each row, the spikes of requests older than those.
};

}  // namespace layerprof::detail::measure
