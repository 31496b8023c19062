#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/timing.hpp>

namespace layerprof {

/// Percentiles of a service's times.
struct Quantiles {
  /// @{ The median, the 90th or the 99th percentile, to within 1.1%.
  double p50_ms = 0;
  double p90_ms = 0;
  double p99_ms = 0;
  /// @}
};

/// One row of a service. The quantiles are of its time in a request, over those in which it ran.
struct ServiceLayer : Quantiles {
  /// @{ As in Layer.
  std::string name;
  std::string type;
  bool inferred = false;
  /// @}
  double calls = 0;          ///< Its mean number of calls, over all timed requests.
  double speed_ms = 0;       ///< Its mean time, so that the rows add up; without `spike_ms`.
  double speed_percent = 0;  ///< Its share of the layers' time, from 0 to 100.
  /// The part of its mean that came in spikes, as from stalls: times far above its usual one, in
  /// requests whose other layers were not. It is in the remainder, and in the quantiles.
  double spike_ms = 0;
  double backward_ms = 0;  ///< The part of `speed_ms` that is in a backward pass.
};

/// A layer's time in one slow request.
struct SlowLayer {
  std::string name{};   ///< As in Layer.
  double ms = 0;        ///< In this request.
  double usual_ms = 0;  ///< Its median over the timed requests.
};

/// One of the slowest timed requests, by layer.
struct SlowRequest {
  double ms = 0;                    ///< The time of its whole scope.
  double remainder_ms = 0;          ///< The part that is in no layer.
  std::vector<SlowLayer> layers{};  ///< Those furthest over their usual time come first.
};

/// A service's figures so far, from ServiceProfiler::snapshot(). The quantiles are of the timed
/// requests' whole scopes, less the cost of observing.
struct ServiceProfile : Quantiles {
  /// @{ As in Profile.
  std::string model;
  Context context;
  /// @}
  std::int64_t requests = 0;        ///< All that began, sampled or not.
  std::int64_t timed_requests = 0;  ///< Those that were timed by layer.
  /// The timed requests with operators whose layers were not known yet, so are in the remainder.
  std::int64_t partly_attributed_requests = 0;
  double mean_ms = 0;                ///< The mean time of the timed requests.
  double remainder_ms = 0;           ///< The part of `mean_ms` that is in no layer.
  std::vector<ServiceLayer> layers;  ///< In the order in which they were first seen.
  /// The requests whose time is known: the timed ones, and with a deadline the unsampled ones too.
  std::int64_t clocked_requests = 0;
  double max_ms = 0;                  ///< The slowest of the clocked requests.
  std::optional<double> deadline_ms;  ///< As in ServiceOptions.
  std::int64_t deadline_misses = 0;   ///< The clocked requests that took longer than the deadline.
  /// The misses among the few requests that were recorded in full. Recording slows them, so they
  /// are not clocked.
  std::int64_t recorded_misses = 0;
  std::vector<SlowRequest> slowest;  ///< Up to ServiceOptions::keep_slowest, the slowest first.
};

}  // namespace layerprof
