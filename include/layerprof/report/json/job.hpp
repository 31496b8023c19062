#pragma once

// Jobs, stored models and devices as JSON.

#include <string>
#include <vector>

#include <layerprof/api/job_reports.hpp>
#include <layerprof/report/json.hpp>
#include <layerprof/result/job.hpp>

namespace layerprof {
namespace detail::report {

LAYERPROF_FIELDS(ValueRange, low, high)

void fields(auto& io, Is<InputSpec> auto& spec) {
  io.if_set("name", spec.name);
  LAYERPROF_KEYS(io, spec, shape, dtype);
  LAYERPROF_KEYS(io.if_set, spec, range, file, dtype_of_model);
}

LAYERPROF_FIELDS(StoredModel, id, name, format, size_bytes, uploaded_s, inputs)
LAYERPROF_FIELDS(JobDevice, name, kind, description, attributes, available)

void fields(auto& io, Is<JobOptions> auto& options) {
  LAYERPROF_KEYS(io.if_set, options, name, inputs, threads, warmup, steps, max_seconds,
                 max_memory_bytes);
  io("time_limit_seconds", options.time_limit_seconds);
  LAYERPROF_KEYS(io.if_set, options, torch_device, precision, dims);
  io("method", options.method);
  io.if_set("libraries", options.libraries);
  io("optimization", options.optimization);
  LAYERPROF_KEYS(io.if_set, options, provider, provider_options, calibration, energy, source);
}

LAYERPROF_FIELDS(LoadTimes, first_ms, warm_ms)
LAYERPROF_FIELDS(ProcessMemory, baseline_bytes, load_peak_bytes, inference_peak_bytes)

void fields(auto& io, Is<Conditions> auto& conditions) {
  LAYERPROF_KEYS(io.if_set, conditions, governor, clock_mhz, max_clock_mhz, start_celsius,
                 max_celsius, throttled, throttling);
}

void fields(auto& io, Is<JobResult> auto& result) {
  LAYERPROF_KEYS(io.if_set, result, load, memory, needed_bytes, fits, relative_error, notes, energy,
                 conditions, estimate, profile);
}

void fields(auto& io, Is<Job> auto& job) {
  io("id", job.id);
  io("job_kind", job.kind);
  io.if_set("compile_to", job.compile_to);
  io("state", job.state);
  io.if_set("message", job.message);
  LAYERPROF_KEYS(io, job, model, model_name, device, device_kind);
  io.derived("estimated", job.estimated());
  io.if_set("host", job.host);
  io("submitted_s", job.submitted_s);
  LAYERPROF_KEYS(io.if_set, job, started_s, finished_s, latency_ms, compiled_model);
  io("options", job.options);
  fields(io, base_of<JobResult>(job));
}

std::string list_document(const char* kind, const auto& items) {
  JsonWriter io{{}, json_header(kind)};
  io(kind, items);
  return dump(io.json);
}

}  // namespace detail::report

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
