#pragma once

// Benchmarks, sweeps and a service's profile as JSON. Opt-in: link layerprof::json.

#include <array>
#include <optional>
#include <string>

#include <layerprof/core/benchmark_result.hpp>
#include <layerprof/core/service_profile.hpp>
#include <layerprof/core/sweep.hpp>
#include <layerprof/report/json.hpp>

namespace layerprof {

namespace detail {

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

inline Json json_of(const Quantiles& quantiles) {
  return {{"p50_ms", quantiles.p50_ms}, {"p90_ms", quantiles.p90_ms}, {"p99_ms", quantiles.p99_ms}};
}

/// A point that failed has no figures.
inline Json json_of(const SweepPoint& point) {
  Json json{{"batch_size", point.batch_size},
            {"threads", point.threads},
            {"shape", point.input_shapes.empty() ? Shape{} : point.input_shapes.front()},
            {"input_shapes", point.input_shapes}};
  if (!point.error.empty()) {
    json["error"] = point.error;
    return json;
  }
  json["per_sample_ms"] = point.per_sample_ms;
  json["throughput_s"] = point.throughput_s;
  if (point.peak_memory_bytes > 0) {
    json["peak_activation_bytes"] = point.peak_activation_bytes;
    json["peak_memory_bytes"] = point.peak_memory_bytes;
  }
  json["warnings"] = point.warnings;
  json.update(json_of(static_cast<const Timing&>(point)));
  return json;
}

}  // namespace detail

inline std::string format_json(const BenchmarkResult& result) {
  detail::Json json = detail::json_header("benchmark");
  json.update({{"model", result.model},
               {"input_shapes", result.input_shapes},
               {"context", detail::json_of(result.context)},
               {"first_call_ms", result.first_call_ms},
               {"batch_size", result.batch_size},
               {"throughput_s", result.throughput_s},
               {"warnings", result.warnings}});
  json.update(detail::json_of(static_cast<const Timing&>(result)));
  return detail::dump(json);
}

inline std::string format_json(const Sweep& sweep) {
  constexpr std::array kinds{"batch", "threads", "batch_and_threads", "shape"};
  detail::Json json = detail::json_header("sweep");
  json.update({{"model", sweep.model},
               {"sweep", kinds.at(static_cast<std::size_t>(sweep.kind))},
               {"context", detail::json_of(sweep.context)},
               {"interrupted", sweep.interrupted},
               {"advice",
                {{"max_latency_ms", detail::or_null(sweep.advice.limits.max_latency_ms)},
                 {"max_memory_bytes", detail::or_null(sweep.advice.limits.max_memory_bytes)},
                 {"best", detail::or_null(sweep.advice.best)},
                 {"enough", detail::or_null(sweep.advice.enough)}}},
               {"points", detail::Json::array()}});
  for (const SweepPoint& point : sweep.points) json["points"].push_back(detail::json_of(point));
  return detail::dump(json);
}

inline std::string format_json(const ServiceProfile& profile) {
  detail::Json json = detail::json_header("service");
  json.update({{"model", profile.model},
               {"context", detail::json_of(profile.context)},
               {"requests", profile.requests},
               {"timed_requests", profile.timed_requests},
               {"partly_attributed_requests", profile.partly_attributed_requests},
               {"mean_ms", profile.mean_ms},
               {"remainder_ms", profile.remainder_ms}});
  json.update(detail::json_of(static_cast<const Quantiles&>(profile)));
  json["layers"] = detail::Json::array();
  for (const ServiceLayer& layer : profile.layers) {
    json["layers"].push_back({{"name", layer.name},
                              {"type", layer.type},
                              {"inferred", layer.inferred},
                              {"calls", layer.calls},
                              {"speed_ms", layer.speed_ms},
                              {"speed_percent", layer.speed_percent}});
    json["layers"].back().update(detail::json_of(static_cast<const Quantiles&>(layer)));
  }
  return detail::dump(json);
}

}  // namespace layerprof
