#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/api/reports.hpp>
#include <layerprof/report/columns.hpp>
#include <layerprof/report/escape.hpp>

namespace layerprof {
namespace detail::report {

inline std::string markdown_row(const std::vector<std::string>& cells) {
  std::string line = "|";
  for (const std::string& cell : cells) line += " " + markdown_cell(cell) + " |";
  return line + "\n";
}

/// A title that starts with `>` stands over numbers, which are aligned to the right.
inline std::string markdown_head(std::vector<std::string> titles) {
  std::string rule = "|";
  for (std::string& title : titles) {
    rule += title.starts_with('>') ? "--:|" : "---|";
    if (title.starts_with('>')) title.erase(0, 1);
  }
  return "\n" + markdown_row(titles) + rule + "\n";
}

/// Notes may quote the user's text anywhere, so each is code as a whole.
inline std::string markdown_notes(const std::vector<std::string>& notes) {
  std::string text;
  for (const std::string& note : notes) text += "\n> Note: " + markdown_code(note) + "\n";
  return text;
}

}  // namespace detail::report

inline std::string format_markdown(const Profile& profile, const ReportOptions& options) {
  std::vector<detail::report::LayerColumn> columns =
      detail::report::layer_columns(profile, options);
  std::erase_if(columns, [](const detail::report::LayerColumn& column) {
    return detail::is_one_of(column.key,
                             "input_shapes weight_bytes compute_ms memory_ms uncounted_ops");
  });
  std::string text = "# " + detail::report::markdown_code(profile.model) + "\n\n" +
                     detail::report::markdown_code(detail::report::setting_of(profile)) + "\n\n";
  for (const std::string& finding :
       detail::analysis::findings(profile, options.estimate, detail::report::markdown_code))
    text += "- " + finding + "\n";
  text += detail::report::markdown_notes(detail::analysis::notes_of(profile, options.estimate));

  text += detail::report::markdown_head({"Total", ">Value"});
  for (const auto& [title, value, unit, certainty] : detail::report::totals_of(profile, options)) {
    text += detail::report::markdown_row(
        {title, detail::qualified(certainty, detail::report::format_value(
                                                 detail::report::number_in(value), unit))});
  }
  std::vector<std::string> cells;
  cells.reserve(columns.size());
  for (const detail::report::LayerColumn& column : columns)
    cells.push_back((column.unit ? ">" : "") + column.title);
  text += detail::report::markdown_head(cells);
  const detail::analysis::CaveatIndex index(profile);
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    cells.clear();
    for (const detail::report::LayerColumn& column : columns) {
      const detail::report::Cell cell = column.cell(row);
      cells.push_back(
          column.unit
              ? index.rows[row].mark(column.key, detail::report::format_value(
                                                     detail::report::number_in(cell), *column.unit))
              : detail::report::markdown_code(std::get<std::string>(cell)));
    }
    text += detail::report::markdown_row(cells);
  }
  return text;
}

}  // namespace layerprof
