#pragma once

// Jobs, stored models and devices as JSON.

#include <string>
#include <vector>

#include <layerprof/report/json.hpp>
#include <layerprof/result/job.hpp>

namespace layerprof {
namespace detail::report {

void fields(auto& io, Is<ValueRange> auto& range) {
  io("low", range.low);
  io("high", range.high);
}

void fields(auto& io, Is<InputSpec> auto& spec) {
  io.if_set("name", spec.name);
  io("shape", spec.shape);
  io("dtype", spec.dtype);
  io.if_set("range", spec.range);
  io.if_set("file", spec.file);
}

void fields(auto& io, Is<StoredModel> auto& model) {
  io("id", model.id);
  io("name", model.name);
  io("format", model.format);
  io("size_bytes", model.size_bytes);
  io("uploaded_s", model.uploaded_s);
  io("inputs", model.inputs);
}

void fields(auto& io, Is<JobDevice> auto& device) {
  io("name", device.name);
  io("kind", device.kind);
  io("description", device.description);
  io("attributes", device.attributes);
  io("available", device.available);
}

void fields(auto& io, Is<JobOptions> auto& options) {
  io.if_set("name", options.name);
  io.if_set("inputs", options.inputs);
  io.if_set("threads", options.threads);
  io.if_set("warmup", options.warmup);
  io.if_set("steps", options.steps);
  io.if_set("max_seconds", options.max_seconds);
  io.if_set("max_memory_bytes", options.max_memory_bytes);
  io("time_limit_seconds", options.time_limit_seconds);
  io.if_set("torch_device", options.torch_device);
  io.if_set("precision", options.precision);
  io("method", options.method);
  io.if_set("libraries", options.libraries);
  io("optimization", options.optimization);
  io.if_set("provider", options.provider);
  io.if_set("provider_options", options.provider_options);
  io.if_set("calibration", options.calibration);
}

void fields(auto& io, Is<LoadTimes> auto& load) {
  io("first_ms", load.first_ms);
  io("warm_ms", load.warm_ms);
}

void fields(auto& io, Is<ProcessMemory> auto& memory) {
  io("baseline_bytes", memory.baseline_bytes);
  io("load_peak_bytes", memory.load_peak_bytes);
  io("inference_peak_bytes", memory.inference_peak_bytes);
}

void fields(auto& io, Is<JobResult> auto& result) {
  io.if_set("load", result.load);
  io.if_set("memory", result.memory);
  io.if_set("needed_bytes", result.needed_bytes);
  io.if_set("fits", result.fits);
  io.if_set("relative_error", result.relative_error);
  io.if_set("notes", result.notes);
  io.if_set("estimate", result.estimate);
  io.if_set("profile", result.profile);
}

void fields(auto& io, Is<Job> auto& job) {
  io("id", job.id);
  io("job_kind", job.kind);
  io.if_set("compile_to", job.compile_to);
  io("state", job.state);
  io.if_set("message", job.message);
  io("model", job.model);
  io("model_name", job.model_name);
  io("device", job.device);
  io("device_kind", job.device_kind);
  io.derived("estimated", job.estimated());
  io.if_set("host", job.host);
  io("submitted_s", job.submitted_s);
  io.if_set("started_s", job.started_s);
  io.if_set("finished_s", job.finished_s);
  io.if_set("latency_ms", job.latency_ms);
  io.if_set("compiled_model", job.compiled_model);
  io("options", job.options);
  fields(io, base_of<JobResult>(job));
}

template <class Item>
std::string list_document(const char* kind, const std::vector<Item>& items) {
  JsonWriter io{{}, json_header(kind)};
  io(kind, items);
  return dump(io.json);
}

}  // namespace detail::report

/// Its `profile` is a document of its own, which parse_profile reads.
inline std::string format_json(const Job& job) {
  detail::report::Json json = detail::report::document_of("job", job);
  if (job.profile) json["profile"] = detail::report::document_of("profile", *job.profile);
  return detail::report::dump(json);
}

inline std::string format_json(const StoredModel& model) {
  return detail::report::dump(detail::report::document_of("model", model));
}

inline std::string format_json(const std::vector<Job>& jobs) {
  return detail::report::list_document("jobs", jobs);
}

inline std::string format_json(const std::vector<StoredModel>& models) {
  return detail::report::list_document("models", models);
}

inline std::string format_json(const std::vector<JobDevice>& devices) {
  return detail::report::list_document("devices", devices);
}

}  // namespace layerprof
