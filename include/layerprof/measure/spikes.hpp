#pragma once

// Finds the stalls in a service's requests. Unlike a profile's passes, requests differ in size, so
// a layer's long time is a spike only if the rest of its request was not long too.

#include <algorithm>
#include <cstddef>
#include <deque>
#include <utility>
#include <vector>

#include <layerprof/measure/stalls.hpp>

namespace layerprof::detail::measure {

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
