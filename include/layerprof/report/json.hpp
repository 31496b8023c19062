#pragma once

// Results as JSON; docs/json.md lists the keys. Opt-in: link layerprof::json.

#include <nlohmann/json.hpp>

#include <array>
#include <string>

#include <layerprof/analysis/parameters.hpp>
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
  constexpr std::array reasons{"steps", "converged", "time_cap", "cancelled"};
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
  if (profile.has(Metric::size)) json["params"] = figures.params;
  if (profile.has(Metric::size) || profile.has(Metric::memory)) {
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
  if (profile.has(Metric::speed)) {
    json["speed_percent"] = layer.speed_percent;
    json["speed_p25_ms"] = layer.speed_p25_ms;
    json["speed_p75_ms"] = layer.speed_p75_ms;
  }
  if (profile.has(Metric::memory)) {
    json["output_bytes_percent"] = layer.output_bytes_percent;
    json["live_bytes"] = layer.live_bytes;
    json["allocator_bytes"] = layer.allocator_bytes;
  }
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

inline Json json_of(const MemoryPeak& peak) {
  Json tensors = Json::array();
  for (const LiveTensor& tensor : peak.tensors) {
    tensors.push_back({{"layer", tensor.layer},
                       {"shape", tensor.shape},
                       {"dtype", tensor.dtype},
                       {"bytes", tensor.bytes}});
  }
  return {{"bytes", peak.bytes},
          {"layer", peak.layer},
          {"workspace_bytes", peak.workspace_bytes},
          {"tensors", tensors}};
}

inline Json json_of(const MemoryUse& memory) {
  Json timeline = Json::array();
  for (const MemorySample& sample : memory.timeline) {
    timeline.push_back({{"layer", sample.layer},
                        {"live_bytes", sample.live_bytes},
                        {"allocator_bytes", sample.allocator_bytes}});
  }
  return {{"input_bytes", memory.input_bytes},
          {"activations", json_of(memory.activations)},
          {"allocator", json_of(memory.allocator)},
          {"timeline", timeline}};
}

inline Json json_of(const OperatorRow& row, const Profile& profile) {
  Json json{{"name", row.name}, {"input_shapes", row.input_shapes}, {"calls", row.calls}};
  if (profile.has(Metric::speed)) {
    json["self_ms"] = row.self_ms;
    json["total_ms"] = row.total_ms;
  }
  if (profile.has(Metric::memory)) {
    json["self_allocated_bytes"] = row.self_allocated_bytes;
    json["total_allocated_bytes"] = row.total_allocated_bytes;
  }
  if (profile.has(Metric::compute)) {
    json["self_flops"] = row.self_flops;
    json["total_flops"] = row.total_flops;
  }
  return json;
}

inline Json json_of(const ParameterReport& report) {
  Json json = json_header("parameters");
  json.update({{"params", report.params},
               {"trainable_params", report.trainable_params},
               {"buffers", report.buffers},
               {"param_bytes", report.param_bytes},
               {"buffer_bytes", report.buffer_bytes},
               {"serialized_bytes", report.serialized_bytes},
               {"fp32_bytes", report.fp32_bytes},
               {"fp16_bytes", report.fp16_bytes},
               {"int8_bytes", report.int8_bytes},
               {"tensors", Json::array()}});
  for (const WeightTensor& tensor : report.tensors) {
    json["tensors"].push_back({{"name", tensor.name},
                               {"shape", tensor.shape},
                               {"dtype", tensor.dtype},
                               {"count", tensor.count},
                               {"bytes", tensor.bytes},
                               {"buffer", tensor.buffer},
                               {"trainable", tensor.trainable}});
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
    json["observer"] = {{"passes", profile.observer.passes},
                        {"p50_ms", profile.observer.p50_ms},
                        {"cost_ms", profile.observer.cost_ms}};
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
  if (profile.has(Metric::memory)) json["memory"] = json_of(profile.memory);
  if (profile.operators) {
    json["operators"] = Json::array();
    for (const OperatorRow& row : *profile.operators)
      json["operators"].push_back(json_of(row, profile));
  }
  return json;
}

}  // namespace detail

inline std::string format_json(const ParameterReport& report) {
  return detail::dump(detail::json_of(report));
}

inline std::string format_json(const Profile& profile) {
  return detail::dump(detail::json_of(profile));
}

}  // namespace layerprof
