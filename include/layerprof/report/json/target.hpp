#pragma once

// The keys of targets and estimates.

#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/estimate/target.hpp>
#include <layerprof/report/json/profile.hpp>
#include <layerprof/result/estimate.hpp>

namespace layerprof::detail::report {

void fields(auto& io, Is<Peaks> auto& peaks) {
  io.if_set("fp32", peaks.fp32);
  io.if_set("fp16", peaks.fp16);
  io.if_set("bf16", peaks.bf16);
  io.if_set("int8", peaks.int8);
  io.if_set("tf32", peaks.tf32);
}

void fields(auto& io, Is<Sources> auto& sources) {
  io.if_set("compute", sources.compute);
  io.if_set("bandwidth", sources.bandwidth);
  io.if_set("sram", sources.sram);
}

void fields(auto& io, Is<CacheLevel> auto& level) {
  io("name", level.name);
  io("bytes", level.bytes);
  io("bandwidth_gbs", level.bandwidth_gbs);
}

void fields(auto& io, Is<ProbeFamily> auto& family) {
  io("name", family.name);
  io("columns", family.columns);
  io("probes", family.probes);
}

void fields(auto& io, Is<CalibrationReadings> auto& readings) {
  io("context", readings.context);
  io("reference_ms", readings.reference_ms);
  io("reference_spread", readings.reference_spread);
  io("dispatch_ms", readings.dispatch_ms);
  io("fresh_memory_ms_per_mib", readings.fresh_memory_ms_per_mib);
  io("caches", readings.caches);
  io("families", readings.families);
}

void fields(auto& io, Is<LayerEstimate> auto& layer) {
  io("name", layer.name);
  io("compute_ms", layer.compute_ms);
  io("memory_ms", layer.memory_ms);
  io("roofline_ms", layer.roofline_ms);
  io("estimated_ms", layer.estimated_ms);
  io("bound", layer.bound);
  io("fits_sram", layer.fits_sram);
  io("outside_calibration", layer.outside_calibration);
}

void fields(auto& io, Is<Estimate> auto& estimate) {
  io("target", estimate.target);
  io("precision", estimate.precision);
  io("fused", estimate.fused);
  io("calibrated", estimate.calibrated);
  io("tops", estimate.tops);
  io.if_set("tf32_tops", estimate.tf32_tops);
  io("bandwidth_gbs", estimate.bandwidth_gbs);
  io("sram_mb", estimate.sram_mb);
  io("latency_ms", estimate.latency_ms);
  io("roofline_ms", estimate.roofline_ms);
  io("low_ms", estimate.low_ms);
  io("high_ms", estimate.high_ms);
  io("notes", estimate.notes);
  io.if_present("caveats", estimate.caveats);
  io("layers", estimate.layers);
}

void fields(auto& io, Is<Headroom> auto& row) {
  io("name", row.name);
  io("speed_ms", row.speed_ms);
  io("roofline_ms", row.roofline_ms);
  io("gain_ms", row.gain_ms);
  io("achieved_gflops", row.achieved_gflops);
  io("achieved_gbs", row.achieved_gbs);
  io("roof_percent", row.roof_percent);
  io("bound", row.bound);
  io("why", row.why);
  io("certainty", row.certainty);
}

/// People write targets by hand, so a key that means nothing is a mistake.
inline void check_keys(const Json& json, std::string_view known) {
  if (!json.is_object()) return;
  for (const auto& item : json.items()) {
    if (!is_one_of(item.key(), known) || item.key().find(' ') != std::string::npos) {
      throw InputError(unknown_word("key", item.key(), split(known, " ")));
    }
  }
}

inline Json json_of(const Target& target) {
  JsonWriter io{{}, json_header("target")};
  io("name", target.name);
  io.if_set("description", target.description);
  io("tops", target.tops);
  io("peaks", target.peaks);
  io("bandwidth_gbs", target.bandwidth_gbs);
  io("sram_mb", target.sram_mb);
  io("sram_speedup", target.sram_speedup);
  io("sources", target.sources);
  if (target.calibration) io("calibration", target.calibration->readings());
  return std::move(io.json);
}

/// A file without a header has version 1.
inline Target target_from(Json json, std::string name) {
  json.emplace("kind", "target");
  json.emplace("format_version", 1);
  check_header(json, "target");
  check_keys(json,
             "name description tops peaks bandwidth_gbs sram_mb sram_speedup sources "
             "calibration format_version kind layerprof");
  check_keys(json.value("peaks", Json()), "fp32 tf32 fp16 bf16 int8");
  check_keys(json.value("sources", Json()), "compute bandwidth sram");
  for (const char* key : {"tops", "bandwidth_gbs", "sram_mb"}) {
    if (json.contains(key) || (key == std::string("tops") && !json.value("peaks", Json()).empty()))
      continue;
    throw InputError(
        fmt::format("'{}' is missing. Give it a number, or null if it is unknown.", key));
  }
  Target target{.name = std::move(name)};
  const JsonReader io(json);
  io.if_set("name", target.name);
  io.if_set("description", target.description);
  io.if_set("tops", target.tops);
  io.if_set("peaks", target.peaks);
  io("bandwidth_gbs", target.bandwidth_gbs);
  io("sram_mb", target.sram_mb);
  io.if_set("sram_speedup", target.sram_speedup);
  io.if_set("sources", target.sources);
  if (target.name.empty()) throw InputError("'name' is empty.");
  estimate::check_target(target);
  std::optional<CalibrationReadings> readings;
  io.if_set("calibration", readings);
  if (readings) target.calibration.emplace(*std::move(readings));
  return target;
}

/// A profile's document, whose rows have the first estimate's figures too.
inline Json json_of(const Profile& profile, const std::vector<Estimate>& estimates,
                    const std::vector<Headroom>& headroom) {
  if (estimates.empty()) return document_of("profile", profile);
  analysis::check_rows(profile, estimates.front());
  JsonWriter io{{}, document_of("estimate", profile)};
  io("estimate", estimates.front());
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    io.json["layers"][row].update(io.json["estimate"]["layers"][row]);
  }
  io.json["estimate"].erase("layers");
  io("estimates", estimates);
  io.if_set("headroom", headroom);
  return std::move(io.json);
}

}  // namespace layerprof::detail::report
