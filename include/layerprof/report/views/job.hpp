#pragma once

// Jobs, stored models and devices as text. An estimate is called one wherever it stands.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <map>
#include <string>
#include <vector>

#include <layerprof/report/views/estimate.hpp>
#include <layerprof/result/job.hpp>

namespace layerprof {
namespace detail::report {

inline Column text_column(const char* title, std::size_t min_width, int spare = 0) {
  return {.title = title, .numeric = false, .min_width = min_width, .spare = spare};
}

inline std::string format_moment(double seconds) {
  return fmt::format("{:%Y-%m-%d %H:%M}", fmt::gmtime(static_cast<std::time_t>(seconds)));
}

/// "local", "fast (node1)" or "t4 (estimate)".
inline std::string device_label(const Job& job) {
  const std::optional<Precision>& precision = job.options.precision;
  if (job.estimated())
    return job.device + (precision ? " (" + to_string(*precision) + " " : " (") + "estimate)";
  const bool routed =
      job.device_kind == DeviceKind::slurm && !job.host.empty() && job.host != job.device;
  return routed ? job.device + " (" + job.host + ")" : job.device;
}

inline std::string if_estimated(const Job& job, const std::string& figure) {
  return job.estimated() ? "est. " + figure : figure;
}

/// Those on its latency or its memory. A job in a list has no result, and so none.
inline std::vector<Caveat> caveats_of(const Job& job) {
  if (!job.profile) return {};
  const std::vector<Caveat> all = analysis::caveats_of(*job.profile);
  std::vector<Caveat> caveats = caveats_on(all, job.estimated() ? "estimated_ms" : "latency_ms");
  // A measured process holds the weights, however they were counted.
  merge_caveats(caveats,
                caveats_on(all, job.estimated() ? "needed_bytes" : "peak_activation_bytes"));
  return caveats;
}

inline Certainty latency_certainty(const Job& job) {
  return certainty_of(caveats_of(job), job.estimated() ? "estimated_ms" : "latency_ms");
}

inline Certainty memory_certainty(const Job& job) {
  return certainty_of(caveats_of(job), job.estimated() ? "needed_bytes" : "peak_activation_bytes");
}

inline bool fit_rests_on_caveat(const Job& job) {
  return job.fits && could_turn(memory_certainty(job), *job.fits);
}

inline std::string latency_cell(const Job& job) {
  return job.latency_ms
             ? if_estimated(job, marked(latency_certainty(job), format_time(*job.latency_ms)))
             : "";
}

/// "NPU 58, CPU 3": the rows on each.
inline std::string unit_tally(const Job& job) {
  std::map<std::string, int, std::greater<>> rows;
  for (const Layer& layer : job.profile ? job.profile->layers : std::vector<Layer>{}) {
    if (!layer.compute_unit.empty()) ++rows[layer.compute_unit];
  }
  std::vector<std::string> parts;
  parts.reserve(rows.size());
  for (const auto& [unit, count] : rows) parts.push_back(fmt::format("{} {}", unit, count));
  return join(parts);
}

inline std::string kind_label(const Job& job) {
  return job.compile_to ? "compile " + to_string(*job.compile_to) : to_string(job.kind);
}

inline bool of_several_models(const std::vector<Job>& jobs) {
  return std::any_of(jobs.begin(), jobs.end(),
                     [&](const Job& job) { return job.model != jobs[0].model; });
}

inline std::string job_label(const std::vector<Job>& jobs, const Job& job) {
  return of_several_models(jobs) ? job.model_name + ", " + device_label(job) : device_label(job);
}

/// State, latency, first load, warm load, memory, whether it fits, and the rows on each unit.
inline std::vector<std::string> result_cells(const Job& job) {
  const std::string verdict =
      std::string(job.fits.value_or(false) ? "yes" : "no") + (fit_rests_on_caveat(job) ? "?" : "");
  return {to_string(job.state),
          latency_cell(job),
          job.load ? format_time(job.load->first_ms) : "",
          job.load ? format_time(job.load->warm_ms) : "",
          job.needed_bytes
              ? if_estimated(job, marked(memory_certainty(job), format_bytes(*job.needed_bytes)))
              : "",
          job.fits ? if_estimated(job, verdict) : "",
          unit_tally(job)};
}

inline constexpr const char* estimate_key =
    "est. marks an estimate: nothing ran on that device. Without a calibration, its latency is a "
    "lower bound.";

/// Why it did not succeed, or what its figures leave out.
inline std::vector<std::string> remarks_on(const Job& job) {
  std::vector<std::string> remarks;
  if (!job.message.empty()) remarks.push_back(job.message);
  for (const Caveat& caveat : caveats_of(job)) remarks.push_back(caveat_sentence(caveat));
  if (fit_rests_on_caveat(job)) remarks.emplace_back("Whether it fits rests on a caveat.");
  if (!job.estimate || !job.profile) return remarks;
  if (!job.estimate->tops)
    remarks.push_back("Its " + job.estimate->precision +
                      " peak is unknown, so arithmetic counts as free.");
  if (!job.estimate->bandwidth_gbs)
    remarks.emplace_back("Its bandwidth is unknown, so memory traffic counts as free.");
  if (job.options.precision) remarks.emplace_back("The memory is that of the model's own dtypes.");
  return remarks;
}

inline std::string measured_lines(const Job& job, std::size_t width) {
  const Timing& latency = job.profile->latency;
  const ProcessMemory& memory = *job.memory;
  return wrap(fmt::format("Inference: {} (median of {}; fastest {}, p90 {}); {}",
                          qualified(latency_certainty(job), format_time(latency.p50_ms)),
                          latency.samples_ms.size(), format_time(latency.min_ms),
                          format_time(latency.p90_ms), describe(job.profile->context)),
              width) +
         wrap(fmt::format("Load: first {}, warm {}", format_time(job.load->first_ms),
                          format_time(job.load->warm_ms)),
              width) +
         wrap(fmt::format("Peak process memory: {} in loading and {} in inference, from {} before",
                          format_bytes(memory.load_peak_bytes),
                          format_bytes(memory.inference_peak_bytes),
                          format_bytes(memory.baseline_bytes)),
              width);
}

inline std::string memory_verdict(const Job& job) {
  const std::string need = "The model needs " + qualified(memory_certainty(job),
                                                          (job.estimated() ? "an estimated " : "") +
                                                              format_bytes(*job.needed_bytes));
  if (!job.fits) return need + ".";
  return fmt::format("{}, which {} in {}.{}", need, *job.fits ? "fits" : "does not fit",
                     format_bytes(job.options.max_memory_bytes.value_or(0)),
                     fit_rests_on_caveat(job) ? " The verdict rests on a caveat." : "");
}

/// The slowest rows; or without times, those that fall back to the CPU, and then the heaviest.
inline std::string unit_table(const Profile& profile, std::size_t top, const TextOptions& options) {
  const bool timed = profile.has(Metric::speed);
  std::vector<Layer> rows =
      layerprof::top(profile, timed ? Metric::speed : Metric::compute, SIZE_MAX);
  if (!timed) {
    std::stable_partition(rows.begin(), rows.end(),
                          [](const Layer& row) { return contains(row.compute_unit, "CPU"); });
  }
  rows.resize(std::min(top, rows.size()));
  TextTable table({name_column(),
                   type_column(1),
                   text_column("Unit", 7),
                   {.title = timed ? "Time" : "MACs"},
                   {.title = "Share"}});
  const std::vector<Caveat> caveats = analysis::caveats_of(profile);
  for (const Layer& row : rows) {
    table.add({marked_name(row.name, row.inferred), row.type, row.compute_unit,
               marked(certainty_of(caveats, timed ? "speed_ms" : "macs", row.name),
                      timed ? format_time(row.speed_ms) : format_count(row.macs)),
               format_percent(timed ? row.speed_percent : row.macs_percent)});
  }
  return table.render(width_of(options)) + notes(profile, options);
}

}  // namespace detail::report

/// One line, and why it waits or did not succeed.
inline std::string format_status(const Job& job, const TextOptions& options = {}) {
  return detail::report::wrap(
      fmt::format("{}: {}{}{} on {}: {}{}{}", job.id, detail::report::kind_label(job),
                  job.model_name.empty() ? "" : " of ", job.model_name,
                  detail::report::device_label(job), to_string(job.state),
                  job.message.empty() ? "" : "; ", job.message),
      detail::report::width_of(options));
}

/// A job with its result, and its `top` rows.
inline std::string format_job(const Job& job, std::size_t top = 10,
                              const TextOptions& options = {}) {
  const std::size_t width = detail::report::width_of(options);
  std::string text = format_status(job, options);
  if (!job.options.name.empty()) text += detail::report::wrap("Name: " + job.options.name, width);
  if (job.profile)
    text += detail::report::wrap("Inputs: " + format_shapes(job.profile->input_shapes), width);
  if (job.profile && job.load && job.memory) text += detail::report::measured_lines(job, width);
  if (job.needed_bytes) text += detail::report::wrap(detail::report::memory_verdict(job), width);
  if (job.relative_error) {
    text += detail::report::wrap(
        fmt::format("It made the model {}, whose outputs are within {:.1e} of its source's.",
                    job.compiled_model, *job.relative_error),
        width);
  }
  for (const std::string& note : job.notes) text += detail::report::wrap(note, width);
  if (!job.profile) return text;
  if (job.estimate) {
    TextOptions without = options;
    without.caveats = false;
    return text + "\n" + format_estimate(*job.profile, *job.estimate, top, without) +
           detail::report::caveat_text(detail::report::caveats_of(job), options);
  }
  return text +
         "\nRows on each unit: " + detail::report::printable(detail::report::unit_tally(job)) +
         "\n" + detail::report::unit_table(*job.profile, top, options);
}

/// Jobs with their results, side by side.
inline std::string format_job_results(const std::vector<Job>& jobs,
                                      const TextOptions& options = {}) {
  const std::size_t width = detail::report::width_of(options);
  const auto any = [&](auto has) { return std::any_of(jobs.begin(), jobs.end(), has); };
  const bool budgeted = any([](const Job& job) { return job.fits.has_value(); });
  detail::report::TextTable table({detail::report::text_column("Device", 24),
                                   detail::report::text_column("Job", 11, 2),
                                   detail::report::text_column("State", 9),
                                   {.title = "Latency"},
                                   {.title = "First load", .spare = 3},
                                   {.title = "Warm load", .spare = 4},
                                   {.title = "Memory"},
                                   detail::report::text_column(budgeted ? "Fits" : "", 8),
                                   detail::report::text_column("Rows on", 14, 1)});
  for (const Job& job : jobs) {
    std::vector<std::string> cells = detail::report::result_cells(job);
    cells.insert(cells.begin(), {detail::report::job_label(jobs, job), job.id});
    table.add(std::move(cells));
    for (const std::string& remark : detail::report::remarks_on(job)) table.add_remark(remark);
    if (!job.compiled_model.empty())
      table.add_remark("It made the model " + job.compiled_model + ".");
  }
  std::string text = table.render(width);
  if (any([](const Job& job) { return job.estimated(); }))
    text += detail::report::wrap(detail::report::estimate_key, width);
  if (any([](const Job& job) { return !detail::report::caveats_of(job).empty(); }))
    text += detail::report::wrap(detail::marks_legend, width);
  return text;
}

/// A line for each job.
inline std::string format_jobs(const std::vector<Job>& jobs, const TextOptions& options = {}) {
  detail::report::TextTable table({detail::report::text_column("Job", 11),
                                   detail::report::text_column("Submitted (UTC)", 16, 2),
                                   detail::report::text_column("Kind", 7, 1),
                                   detail::report::text_column("Name", 8, 3),
                                   detail::report::text_column("Model", 12),
                                   detail::report::text_column("Device", 14),
                                   detail::report::text_column("State", 9),
                                   {.title = "Latency"}});
  for (const Job& job : jobs) {
    table.add({job.id, detail::report::format_moment(job.submitted_s),
               detail::report::kind_label(job), job.options.name, job.model_name,
               detail::report::device_label(job), to_string(job.state),
               detail::report::latency_cell(job)});
  }
  return table.render(detail::report::width_of(options));
}

inline std::string format_models(const std::vector<StoredModel>& models,
                                 const TextOptions& options = {}) {
  detail::report::TextTable table({detail::report::text_column("Model", 17),
                                   detail::report::text_column("Name", 16),
                                   detail::report::text_column("Format", 7),
                                   {.title = "Size"},
                                   detail::report::text_column("Uploaded (UTC)", 16, 1)});
  for (const StoredModel& model : models) {
    table.add({model.id, model.name, to_string(model.format),
               model.format == StoredFormat::zoo ? "" : format_bytes(model.size_bytes),
               detail::report::format_moment(model.uploaded_s)});
  }
  return table.render(detail::report::width_of(options));
}

inline std::string format_devices(const std::vector<JobDevice>& devices,
                                  const TextOptions& options = {}) {
  detail::report::TextTable table({detail::report::text_column("Device", 40),
                                   detail::report::text_column("Results", 11),
                                   detail::report::text_column("Description", 16)});
  for (const JobDevice& device : devices) {
    const char* results = device.kind == DeviceKind::estimate ? "estimated" : "measured";
    table.add({device.name, device.available ? results : "unavailable", device.description});
    table.add_remark(detail::join(device.attributes, " "));
  }
  return table.render(detail::report::width_of(options));
}

}  // namespace layerprof
