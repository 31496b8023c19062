#pragma once

#include <string>
#include <vector>

#include <layerprof/api/reports.hpp>
#include <layerprof/report/charts/sweep.hpp>
#include <layerprof/report/writers/html.hpp>

namespace layerprof {

inline std::string format_html(const Sweep& sweep) {
  std::vector<std::string> notes = detail::caveat_notes(sweep.caveats);
  if (sweep.interrupted)
    notes.emplace_back("Interrupted: the figures are from the samples so far.");
  std::vector<detail::report::HtmlRow> rows;
  for (const SweepPoint& point : sweep.points) {
    const std::string label = detail::report::label_of(point, sweep.kind);
    if (!point.failure.empty()) {
      rows.push_back({{label, "", "", "", "", "", "Failed: " + point.failure}, "bad"});
      continue;
    }
    const detail::report::PointCells cells(sweep, point);
    rows.push_back({{label, cells.median,
                     format_time(point.p50_low_ms) + " to " + format_time(point.p50_high_ms),
                     cells.per_sample, cells.throughput, cells.memory,
                     detail::join(detail::without_caveats(point.warnings, sweep.caveats), " ")}});
  }
  std::string lead = R"(<ul id="findings">)";
  for (const std::string& line :
       detail::split(detail::trim(detail::report::advice_text(sweep, 10'000)), "\n"))
    lead += "<li>" + detail::report::xml_text(line) + "</li>";
  const bool fixed_threads = sweep.kind == SweepKind::batch || sweep.kind == SweepKind::shape;
  return detail::report::html_page(
      sweep.model, detail::describe(sweep.context, fixed_threads),
      lead + "</ul>" + detail::report::html_notes(notes),
      {{"Curves", detail::report::html_figures(detail::report::sweep_canvases(sweep))},
       {"Points", detail::report::html_table({"Point", ">Median", ">95% interval", ">Per sample",
                                              ">Throughput", ">Memory", "Notes"},
                                             rows)}});
}

}  // namespace layerprof
