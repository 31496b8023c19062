#pragma once

// Jobs side by side, and the lists of jobs, stored models and devices.

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <iterator>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/report/views/job.hpp>

namespace layerprof::detail::report {

inline std::string format_moment(double seconds) {
  return fmt::format("{:%Y-%m-%d %H:%M}", fmt::gmtime(static_cast<std::time_t>(seconds)));
}

inline bool of_several_models(const std::vector<Job>& jobs) {
  return std::ranges::any_of(jobs, [&](const Job& job) { return job.model != jobs[0].model; });
}

inline std::string job_label(const std::vector<Job>& jobs, const Job& job) {
  return of_several_models(jobs) ? job.model_name + ", " + device_label(job) : device_label(job);
}

inline Cell if_estimated(const Job& job, Cell cell) {
  if (job.estimated()) cell.prefix = "est. ";
  return cell;
}

inline Cell latency_cell(const Job& job) {
  return job.latency_ms ? if_estimated(job, time_cell(*job.latency_ms, latency_certainty(job)))
                        : "";
}

inline Cell memory_cell(const Job& job) {
  return job.needed_bytes ? if_estimated(job, bytes_cell(*job.needed_bytes, memory_certainty(job)))
                          : "";
}

inline std::string fits_cell(const Job& job) {
  if (!job.fits) return "";
  return fmt::format("{}{}{}", job.estimated() ? "est. " : "", *job.fits ? "yes" : "no",
                     fit_rests_on_caveat(job) ? "?" : "");
}

/// Why it did not succeed, or what its figures leave out.
inline std::vector<std::string> remarks_on(const Job& job) {
  std::vector<std::string> remarks;
  if (!job.message.empty()) remarks.push_back(job.message);
  for (const Caveat& caveat : caveats_of(job)) remarks.push_back(caveat_sentence(caveat));
  if (fit_rests_on_caveat(job)) remarks.emplace_back("Whether it fits rests on a caveat.");
  for (const std::string& sentence : condition_sentences(job)) remarks.push_back(sentence);
  if (job.energy && !job.energy->failure.empty()) remarks.push_back(energy_sentence(*job.energy));
  if (!job.estimate || !job.profile) return remarks;
  const bool bound = !job.estimate->calibrated;
  if (!bound) {
    remarks.push_back("It is a prediction: likely " + format_time(job.estimate->low_ms) + " to " +
                      format_time(job.estimate->high_ms.value_or(0)) + ".");
  }
  if (bound && !job.estimate->tops)
    remarks.push_back("Its " + job.estimate->precision +
                      " peak is unknown, so arithmetic counts as free.");
  if (bound && !job.estimate->bandwidth_gbs)
    remarks.emplace_back("Its bandwidth is unknown, so memory traffic counts as free.");
  if (job.options.precision) remarks.emplace_back("The memory is that of the model's own dtypes.");
  return remarks;
}

inline Table result_table(const std::vector<Job>& jobs) {
  const bool budgeted =
      std::ranges::any_of(jobs, [](const Job& job) { return job.fits.has_value(); });
  Table table({text_column("Device"), text_column("Job", 11, 2), text_column("State", 9),
               number_column("Latency"), number_column("First load", 3),
               number_column("Warm load", 4), number_column("Memory"),
               only_if(budgeted, text_column("Fits", 8)), text_column("Rows on", 14, 1)});
  for (const Job& job : jobs) {
    Row& row = table.add({job_label(jobs, job), job.id, to_string(job.state), latency_cell(job),
                          job.load ? time_cell(job.load->first_ms) : "",
                          job.load ? time_cell(job.load->warm_ms) : "", memory_cell(job),
                          fits_cell(job), unit_tally(job)});
    if ((job.finished() && job.state != JobState::success) || !job.fits.value_or(true))
      row.tone = Tone::bad;
    row.remarks = remarks_on(job);
    if (!job.compiled_model.empty())
      row.remarks.push_back("It made the model " + job.compiled_model + ".");
  }
  return table;
}

/// Adds a chart with a bar for each job that has the figure, if any has.
inline void add_job_bars(Charts& charts, Canvas canvas, const std::vector<Job>& jobs,
                         Cell (*figure_of)(const Job&)) {
  constexpr double left = 290;
  double most = 1e-9;
  for (const Job& job : jobs) most = std::max(most, figure_of(job).number());
  double y = 10;
  for (const Job& job : jobs) {
    const Cell figure = figure_of(job);
    if (!figure.value) continue;
    const double length = 470 * figure.number() / most;
    canvas.text({left - 10, y + 13}, fit_text(job_label(jobs, job), left - 14), "end");
    canvas.box({left, y}, std::max(length, 1.0), 17, job.estimated() ? "second" : "first", job.id);
    canvas.text({left + length + 8, y + 13}, figure.shown(), "soft");
    y += 26;
  }
  canvas.height = y + 4;
  if (!canvas.body.empty()) charts.canvases.push_back(std::move(canvas));
}

/// A row for each layer of any job, matched by name, with each job's time and unit.
inline Table job_layer_table(const std::vector<Job>& jobs) {
  std::vector<Column> columns{name_column(), type_column(0)};
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<Cell>> rows;
  for (const Job& job : jobs) {
    if (!job.profile) continue;
    const bool timed = job.estimate || job.profile->has(Metric::speed);
    const analysis::CaveatIndex index(*job.profile);
    for (std::size_t at = 0; at < job.profile->layers.size(); ++at) {
      const Layer& layer = job.profile->layers[at];
      if (places.try_emplace(layer.name, rows.size()).second)
        rows.push_back({layer.name, layer.type});
      std::vector<Cell>& cells = rows[places[layer.name]];
      cells.resize(columns.size());
      cells.emplace_back(job.estimate ? job.estimate->layers[at].estimated_ms : layer.speed_ms,
                         Unit::ms, index.rows[at].of(job.estimate ? "estimated_ms" : "speed_ms"));
      cells.emplace_back(layer.compute_unit);
    }
    columns.push_back(only_if(timed, {job_label(jobs, job)}));
    columns.push_back(only_if(!job.estimate, text_column(timed ? "Unit" : job_label(jobs, job))));
  }
  Table table(std::move(columns), Layout::sortable);
  for (std::vector<Cell>& cells : rows) table.add(std::move(cells));
  return table;
}

/// The jobs' warnings and notes, each once. An estimate's notes are the same on any device.
inline std::vector<std::string> job_notes(const std::vector<Job>& jobs) {
  std::vector<std::string> notes;
  const auto add = [&](const std::string& label, const std::vector<std::string>& more) {
    for (const std::string& note : more) add_once(notes, label + note);
  };
  for (const Job& job : jobs) {
    const std::string label = job_label(jobs, job) + ": ";
    if (job.profile && !job.estimate)
      add(label, without_caveats(job.profile->warnings, caveats_of(job)));
    add(job.estimated() ? "" : label, job.notes);
  }
  return notes;
}

inline Document job_results_view(const std::vector<Job>& jobs, Extent extent) {
  const bool full = extent == Extent::full;
  const std::string name = jobs.empty() || of_several_models(jobs) ? "Jobs" : jobs[0].model_name;
  Document document = full ? Document(name, format_plural(std::ssize(jobs), "job")) : Document();
  document.section("Devices").add(result_table(jobs));
  if (std::ranges::any_of(jobs, &Job::estimated)) {
    document.say(
        "est. marks an estimate: nothing ran on that device. Without a calibration or a stack, its "
        "latency is "
        "a lower bound.",
        Role::note);
  }
  if (full) document.add_notes(job_notes(jobs));
  // The full view has a table of layers, whose figures may have marks too.
  const auto has_marks = [&](const Job& job) {
    return !caveats_of(job).empty() || (full && job.profile && !job.profile->caveats.empty());
  };
  if (std::ranges::any_of(jobs, has_marks)) document.say(marks_legend, Role::note);
  std::vector<Job> measured;  // The others' rows say why they have no energy.
  std::ranges::copy_if(jobs, std::back_inserter(measured),
                       [](const Job& job) { return job.energy && job.energy->failure.empty(); });
  add_energy_table(document, "Device", measured,
                   [&](const Job& job) { return job_label(jobs, job); });
  if (!full) return document;
  Charts bars;
  add_job_bars(bars, {"latency", "Latency", "Of one pass. A hollow bar is an estimate."}, jobs,
               latency_cell);
  add_job_bars(bars, {"memory", "Memory", "The most that the model adds to a process."}, jobs,
               memory_cell);
  document.section("Charts").add(std::move(bars));
  if (Table layers = job_layer_table(jobs); !layers.rows.empty())
    document.section("Layers").add(std::move(layers));
  return document;
}

inline Document jobs_view(const std::vector<Job>& jobs) {
  Table table({text_column("Job", 11), text_column("Submitted (UTC)", 16, 2),
               text_column("Kind", 7, 1), text_column("Name", 8, 3), text_column("Model", 12),
               text_column("Device", 14), text_column("State", 9), number_column("Latency")});
  for (const Job& job : jobs) {
    table.add({job.id, format_moment(job.submitted_s), kind_label(job), job.options.name,
               job.model_name, device_label(job), to_string(job.state), latency_cell(job)});
  }
  return Document().add(std::move(table));
}

inline Document models_view(const std::vector<StoredModel>& models) {
  Table table({text_column("Model", 17), text_column("Name", 16), text_column("Format", 7),
               number_column("Size"), text_column("Uploaded (UTC)", 16, 1)});
  for (const StoredModel& model : models) {
    table.add({model.id, model.name, to_string(model.format),
               model.format == StoredFormat::zoo ? "" : bytes_cell(model.size_bytes),
               format_moment(model.uploaded_s)});
  }
  return Document().add(std::move(table));
}

inline Document devices_view(const std::vector<JobDevice>& devices) {
  Table table(
      {text_column("Device", 40), text_column("Results", 11), text_column("Description", 16)});
  for (const JobDevice& device : devices) {
    const char* results = device.kind == DeviceKind::estimate ? "estimated" : "measured";
    table.add({device.name, device.available ? results : "unavailable", device.description});
    table.rows.back().remarks = {join(device.attributes, " ")};
  }
  return Document().add(std::move(table));
}

}  // namespace layerprof::detail::report
