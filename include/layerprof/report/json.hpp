#pragma once

// Results as JSON; docs/json.md lists the keys. Opt-in: link layerprof::json.

#include <nlohmann/json.hpp>

#include <array>
#include <string>

#include <layerprof/core/profile.hpp>
#include <layerprof/core/version.hpp>

namespace layerprof {

inline constexpr int json_format_version = 1;

namespace detail {

using Json = nlohmann::ordered_json;

inline Json json_header(const char* kind) {
  return {{"format_version", json_format_version}, {"kind", kind}, {"layerprof", version}};
}

/// A name that is not valid UTF-8 gets replacement characters, not an exception.
inline std::string dump(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline Json json_of(const Context& context) {
  return {{"device", context.device},
          {"cpu", context.cpu},
          {"threads", context.threads},
          {"libtorch", context.libtorch},
          {"build", context.build}};
}

inline Json json_of(const Timing& timing) {
  constexpr std::array reasons{"steps", "converged", "time_cap"};
  return {{"p50_ms", timing.p50_ms},
          {"mean_ms", timing.mean_ms},
          {"stddev_ms", timing.stddev_ms},
          {"min_ms", timing.min_ms},
          {"p90_ms", timing.p90_ms},
          {"p99_ms", timing.p99_ms},
          {"p50_low_ms", timing.p50_low_ms},
          {"p50_high_ms", timing.p50_high_ms},
          {"warmup", timing.warmup},
          {"stop", reasons.at(static_cast<std::size_t>(timing.stop))},
          {"samples_ms", timing.samples_ms}};
}

/// The figures of a metric that was not profiled are left out, since zero would be a claim.
inline void put_figures(Json& json, const Figures& figures, const Profile& profile) {
  if (profile.has(Metric::speed)) json["speed_ms"] = figures.speed_ms;
  if (profile.has(Metric::memory)) {
    json["output_bytes"] = figures.output_bytes;
    json["allocated_bytes"] = figures.allocated_bytes;
  }
  if (profile.has(Metric::size)) {
    json["params"] = figures.params;
    json["weight_bytes"] = figures.weight_bytes;
  }
  if (profile.has(Metric::compute)) {
    json["macs"] = figures.macs;
    json["flops"] = figures.flops;
    json["bytes"] = figures.bytes;
  }
}

inline Json json_of(const Layer& layer, const Profile& profile) {
  Json json{{"name", layer.name},
            {"type", layer.type},
            {"container", layer.container},
            {"calls", layer.calls},
            {"inferred", layer.inferred},
            {"input_shapes", layer.input_shapes},
            {"output_shapes", layer.output_shapes}};
  put_figures(json, layer, profile);
  if (profile.has(Metric::speed)) json["speed_percent"] = layer.speed_percent;
  if (profile.has(Metric::memory)) json["output_bytes_percent"] = layer.output_bytes_percent;
  if (profile.has(Metric::size)) json["params_percent"] = layer.params_percent;
  if (profile.has(Metric::compute)) {
    json["macs_percent"] = layer.macs_percent;
    json["flops_percent"] = layer.flops_percent;
    json["uncounted_ops"] = layer.uncounted_ops;
  }
  return json;
}

inline Json json_of_totals(const Profile& profile) {
  Json json = Json::object();
  put_figures(json, profile.totals, profile);
  if (profile.has(Metric::memory)) {
    json["peak_activation_bytes"] = profile.totals.peak_activation_bytes;
  }
  if (profile.has(Metric::size)) {
    json["trainable_params"] = profile.totals.trainable_params;
    json["buffers"] = profile.totals.buffers;
  }
  return json;
}

inline Json json_of(const Profile& profile) {
  Json json = json_header("profile");
  json["model"] = profile.model;
  json["metrics"] = Json::array();
  for (const Metric metric : profile.metrics) json["metrics"].push_back(to_string(metric));
  json["input_shapes"] = profile.input_shapes;
  json["context"] = json_of(profile.context);
  json["totals"] = json_of_totals(profile);
  if (profile.has(Metric::speed)) {
    json["latency"] = json_of(profile.latency);
    json["remainder_ms"] = profile.remainder_ms;
  }
  json["uncounted_ops"] = profile.uncounted_ops;
  json["warnings"] = profile.warnings;
  json["layers"] = Json::array();
  for (const Layer& layer : profile.layers) json["layers"].push_back(json_of(layer, profile));
  json["containers"] = Json::array();
  for (const Container& container : profile.containers) {
    json["containers"].push_back(
        {{"name", container.name}, {"type", container.type}, {"parent", container.parent}});
  }
  return json;
}

}  // namespace detail

inline std::string format_json(const Profile& profile) {
  return detail::dump(detail::json_of(profile));
}

}  // namespace layerprof
