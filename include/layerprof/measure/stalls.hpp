#pragma once

// Tells an operator's time from the stalls that fell on it.
//
// On a busy machine the scheduler takes the core away for milliseconds at a time, and whichever
// operator is running gets them. A stall only adds time, and falls on another operator in each
// pass. So with times of 0.5, 4.5, 0.4, 0.6 and 4.6 ms, the operator takes about 0.6 ms, and the
// two long times count as 0.6 too. A delay of the operator's own is in every pass, and stays.

#include <algorithm>
#include <cstddef>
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

}  // namespace layerprof::detail::measure
