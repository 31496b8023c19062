#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/timing.hpp>

namespace layerprof {

/// Quantiles are within 1.1%.
struct Quantiles {
  double p50_ms = 0;
  double p90_ms = 0;
  double p99_ms = 0;
};

/// The quantiles are of its time in a request, over the requests in which it ran.
struct ServiceLayer : Quantiles {
  std::string name;
  std::string type;
  bool inferred = false;
  double calls = 0;     ///< The mean over all timed requests.
  double speed_ms = 0;  ///< The mean too, so that the rows add up; without `spike_ms`.
  double speed_percent = 0;
  /// The part of its mean that came in spikes, as from stalls: times far above its usual one, in
  /// requests whose other layers were not. It is in the remainder, and in the quantiles.
  double spike_ms = 0;
  double backward_ms = 0;  ///< The part of `speed_ms` that is in a backward pass.
};

struct SlowLayer {
  std::string name{};
  double ms = 0;        ///< In this request.
  double usual_ms = 0;  ///< Its median over the timed requests.
};

struct SlowRequest {
  double ms = 0;
  double remainder_ms = 0;          ///< The part that is in no layer.
  std::vector<SlowLayer> layers{};  ///< Those furthest over their usual time come first.
};

/// The quantiles are of the timed requests' whole scopes, less the cost of observing.
struct ServiceProfile : Quantiles {
  std::string model;
  Context context;
  std::int64_t requests = 0;
  std::int64_t timed_requests = 0;
  /// The timed requests with operators whose layers were not known yet, so are in the remainder.
  std::int64_t partly_attributed_requests = 0;
  double mean_ms = 0;
  double remainder_ms = 0;           ///< The part of `mean_ms` that is in no layer.
  std::vector<ServiceLayer> layers;  ///< In the order in which they were first seen.
  /// Those whose time is known: the timed ones, and with a deadline the unsampled ones too.
  std::int64_t clocked_requests = 0;
  double max_ms = 0;  ///< Of the clocked requests.
  std::optional<double> deadline_ms;
  std::int64_t deadline_misses = 0;  ///< The clocked requests that took longer than that.
  /// Requests that are recorded in full are slowed by that, so not clocked. These took too long.
  std::int64_t recorded_misses = 0;
  std::vector<SlowRequest> slowest;  ///< Of the timed requests, the slowest first.
};

}  // namespace layerprof
