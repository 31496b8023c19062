#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/report/views/job.hpp>
#include <layerprof/report/writers/html.hpp>

namespace layerprof {
namespace detail::report {

/// `value` gives a job's figure, if it has one.
template <class Value>
Canvas job_bars(Canvas canvas, const std::vector<Job>& jobs, Unit unit, const Value& value,
                Certainty (*certainty)(const Job&)) {
  constexpr double left = 290;
  double most = 1e-9;
  for (const Job& job : jobs) most = std::max(most, static_cast<double>(value(job).value_or(0)));
  double y = 10;
  for (const Job& job : jobs) {
    if (!value(job)) continue;
    const auto figure = static_cast<double>(*value(job));
    const double length = 470 * figure / most;
    canvas.text({left - 10, y + 13}, fit_text(job_label(jobs, job), left - 14), "end");
    canvas.box({left, y}, std::max(length, 1.0), 17, job.estimated() ? "second" : "first", job.id);
    canvas.text({left + length + 8, y + 13},
                if_estimated(job, marked(certainty(job), format_value(figure, unit))), "soft");
    y += 26;
  }
  canvas.height = y == 10 ? 0 : y + 4;
  return canvas;
}

inline std::vector<Canvas> job_canvases(const std::vector<Job>& jobs) {
  std::vector<Canvas> all{
      job_bars(
          {"latency", "Latency", "Of one pass. A hollow bar is an estimate."}, jobs, Unit::ms,
          [](const Job& job) { return job.latency_ms; }, latency_certainty),
      job_bars(
          {"memory", "Memory", "The most that the model adds to a process."}, jobs, Unit::bytes,
          [](const Job& job) { return job.needed_bytes; }, memory_certainty)};
  std::erase_if(all, [](const Canvas& canvas) { return canvas.height == 0; });
  return all;
}

inline double layer_ms(const Job& job, std::size_t at) {
  return job.estimate ? job.estimate->layers[at].estimated_ms : job.profile->layers[at].speed_ms;
}

/// Returns how many it added.
inline std::size_t add_job_columns(Grid& grid, const std::string& label, bool timed, bool placed) {
  if (timed) grid.add_column("", label, Unit::ms);
  if (placed) grid.add_column("", timed ? "Unit" : label);
  return static_cast<std::size_t>(timed) + static_cast<std::size_t>(placed);
}

/// A row for each layer of any job, matched by name, with each job's time and unit.
inline std::string job_layer_grid(const std::vector<Job>& jobs) {
  Grid grid;
  grid.add_column("name", "Layer");
  grid.add_column("type", "Type");
  std::map<std::string, std::size_t> places;
  std::vector<std::vector<std::optional<Cell>>> rows;
  std::vector<std::vector<Certainty>> marks;
  std::size_t columns = 2;
  for (const Job& job : jobs) {
    if (!job.profile) continue;
    const bool timed = job.estimate || job.profile->has(Metric::speed);
    const char* figure = job.estimate ? "estimated_ms" : "speed_ms";
    const std::size_t added = add_job_columns(grid, job_label(jobs, job), timed, !job.estimate);
    const analysis::CaveatIndex index(*job.profile);
    for (std::size_t at = 0; at < job.profile->layers.size(); ++at) {
      const Layer& layer = job.profile->layers[at];
      if (places.try_emplace(layer.name, rows.size()).second)
        rows.push_back({layer.name, layer.type});
      std::vector<std::optional<Cell>>& row = rows[places[layer.name]];
      row.resize(columns);
      marks.resize(rows.size());
      std::vector<Certainty>& own = marks[places[layer.name]];
      own.resize(columns);
      if (timed) own.push_back(index.rows[at].of(figure));
      if (timed) row.emplace_back(layer_ms(job, at));
      if (!job.estimate) row.emplace_back(layer.compute_unit);
    }
    columns += added;
  }
  for (std::size_t at = 0; at < rows.size(); ++at) {
    rows[at].resize(columns);
    grid.add_row(0, std::get<std::string>(*rows[at].front()), rows[at], marks[at]);
  }
  return rows.empty() ? "" : grid.html();
}

inline std::vector<std::string> measuring_warnings(const Job& job) {
  if (job.estimate || !job.profile) return {};
  return without_caveats(job.profile->warnings, caveats_of(job));
}

}  // namespace detail::report

/// Jobs with their results, side by side.
inline std::string format_html(const std::vector<Job>& jobs) {
  std::vector<detail::report::HtmlRow> rows;
  std::vector<std::string> notes;
  const auto note = [&](const std::string& text) {
    if (std::find(notes.begin(), notes.end(), text) == notes.end()) notes.push_back(text);
  };
  for (const Job& job : jobs) {
    const bool bad = (job.finished() && job.state != JobState::success) || !job.fits.value_or(true);
    const std::string label = detail::report::job_label(jobs, job);
    std::vector<std::string> cells = detail::report::result_cells(job);
    cells.insert(cells.begin(), {label, job.id});
    rows.push_back({std::move(cells), bad ? "bad" : ""});
    if (job.estimated()) note(detail::report::estimate_key);
    for (const std::string& remark : detail::report::remarks_on(job))
      note(fmt::format("{}: {}", label, remark));
    for (const std::string& warning : detail::report::measuring_warnings(job))
      note(fmt::format("{}: {}", label, warning));
    for (const std::string& own : job.notes)
      note(job.estimated() ? own : fmt::format("{}: {}", label, own));
  }
  if (std::ranges::any_of(
          jobs, [](const Job& job) { return job.profile && !job.profile->caveats.empty(); }))
    note(detail::marks_legend);
  const bool one_model = !jobs.empty() && !detail::report::of_several_models(jobs);
  return detail::report::html_page(
      one_model ? jobs.front().model_name : "Jobs", detail::format_plural(std::ssize(jobs), "job"),
      "",
      {{"Devices", detail::report::html_table({"Device", "Job", "State", ">Latency", ">First load",
                                               ">Warm load", ">Memory", "Fits", "Rows on"},
                                              rows) +
                       detail::report::html_notes(notes)},
       {"Charts", detail::report::html_figures(detail::report::job_canvases(jobs))},
       {"Layers", detail::report::job_layer_grid(jobs)}});
}

}  // namespace layerprof
