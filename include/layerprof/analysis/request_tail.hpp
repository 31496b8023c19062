#pragma once

// The tail of a service: its slowest request, the misses of its deadline, and where the time of its
// slowest timed requests went.

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/result/service_profile.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::analysis {

class RequestTail {
 public:
  RequestTail(std::optional<double> deadline_ms, std::size_t kept)
      : deadline_ms_(deadline_ms), kept_(kept) {}

  /// Any thread may call this and the next at any time. The other members need the caller's lock.
  void clock(double ms) {
    clocked_.fetch_add(1, std::memory_order_relaxed);
    if (deadline_ms_ && ms > *deadline_ms_) misses_.fetch_add(1, std::memory_order_relaxed);
    double most = max_ms_.load(std::memory_order_relaxed);
    while (ms > most && !max_ms_.compare_exchange_weak(most, ms, std::memory_order_relaxed)) {
    }
  }

  void clock_recorded(double ms) {
    if (deadline_ms_ && ms > *deadline_ms_)
      recorded_misses_.fetch_add(1, std::memory_order_relaxed);
  }

  /// A timed request. `by_row` is negative for a row that did not run.
  void add(double ms, const std::vector<double>& by_row) {
    clock(ms);
    const auto place = std::ranges::upper_bound(slowest_, ms, std::greater(), &Request::ms);
    if (std::cmp_greater_equal(place - slowest_.begin(), kept_)) return;
    slowest_.insert(place, {ms, by_row});
    if (slowest_.size() > kept_) slowest_.pop_back();
  }

  /// The profile must have its layers.
  void describe(ServiceProfile& profile) const {
    profile.clocked_requests = clocked_;
    profile.max_ms = max_ms_;
    profile.deadline_ms = deadline_ms_;
    profile.deadline_misses = misses_;
    profile.recorded_misses = recorded_misses_;
    // A histogram's quantile is the middle of a bucket.
    for (double* ms : {&profile.p50_ms, &profile.p90_ms, &profile.p99_ms})
      *ms = std::min(*ms, profile.max_ms);
    for (const Request& request : slowest_) {
      SlowRequest slow{.ms = request.ms, .remainder_ms = request.ms};
      for (std::size_t row = 0; row < request.by_row.size(); ++row) {
        if (request.by_row[row] < 0) continue;
        slow.layers.push_back(
            {profile.layers[row].name, request.by_row[row], profile.layers[row].p50_ms});
        slow.remainder_ms -= request.by_row[row];
      }
      sort_by(slow.layers, std::greater(),
              [](const SlowLayer& layer) { return layer.ms - layer.usual_ms; });
      profile.slowest.push_back(std::move(slow));
    }
  }

  void reset() {
    clocked_ = misses_ = recorded_misses_ = 0;
    max_ms_ = 0;
    slowest_.clear();
  }

 private:
  struct Request {
    double ms;
    std::vector<double> by_row;
  };

  std::optional<double> deadline_ms_;
  std::size_t kept_;
  std::atomic<std::int64_t> clocked_ = 0;
  std::atomic<std::int64_t> misses_ = 0;
  std::atomic<std::int64_t> recorded_misses_ = 0;
  std::atomic<double> max_ms_ = 0;
  std::vector<Request> slowest_;  ///< The slowest first.
};

}  // namespace layerprof::detail::analysis
