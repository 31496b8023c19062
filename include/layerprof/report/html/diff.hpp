#pragma once

#include <string>
#include <vector>

#include <layerprof/api/reports.hpp>
#include <layerprof/report/views/diff.hpp>
#include <layerprof/report/writers/html.hpp>

namespace layerprof {

inline std::string format_html(const Diff& diff) {
  std::vector<detail::report::HtmlRow> totals;
  totals.reserve(diff.totals.size());
  for (const FigureDiff& total : diff.totals) {
    const char* style = total.trend == Trend::lower ? "good" : "";
    totals.push_back({detail::report::cells_of(total), total.failed ? "bad" : style});
  }
  std::vector<detail::report::HtmlRow> layers;
  layers.reserve(diff.layers.size());
  for (const LayerDiff& layer : detail::report::first_changes(diff, SIZE_MAX)) {
    layers.push_back(
        {{layer.name, to_string(layer.change), layer.form, detail::report::changes_of(layer)}});
  }
  const char* if_passed = diff.time_doubt.empty() ? "good" : "";
  const std::string lead = fmt::format(
      R"(<ul id="findings"><li class="{}">{}</li><li>{}</li></ul>{})",
      diff.passed ? if_passed : "bad",
      detail::report::xml_text(detail::report::weighed_verdict(diff)),
      detail::report::tally_of(diff), detail::report::html_notes(detail::report::notes_of(diff)));
  return detail::report::html_page(
      diff.before + " to " + diff.after,
      "Counts are compared exactly, and times only beyond their noise and the threshold.", lead,
      {{"Totals",
        detail::report::html_table({"Total", ">Before", ">After", ">Change", "Verdict"}, totals)},
       {"Layers", layers.empty() ? ""
                                 : detail::report::html_table(
                                       {"Layer", "Change", "Form", "Figures"}, layers)}});
}

}  // namespace layerprof
