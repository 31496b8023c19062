#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include <layerprof/api/reports.hpp>
#include <layerprof/report/columns.hpp>
#include <layerprof/report/escape.hpp>

namespace layerprof {

inline std::string format_csv(const Profile& profile, const ReportOptions& options) {
  std::vector<detail::report::LayerColumn> columns =
      detail::report::layer_columns(profile, options);
  // A mark in a figure's own cell would make it text.
  const detail::analysis::CaveatIndex index(profile);
  if (!index.all().empty()) {
    std::vector<std::string> keys;
    keys.reserve(columns.size());
    for (const detail::report::LayerColumn& column : columns) keys.push_back(column.key);
    columns.push_back(
        {"inexact", "", {}, [&index, figures = detail::join(keys, " ")](std::size_t row) {
           return index.rows[row].list(figures);
         }});
  }
  std::string text;
  for (const detail::report::LayerColumn& column : columns)
    text += column.key + (&column == &columns.back() ? "\r\n" : ",");
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    for (const detail::report::LayerColumn& column : columns) {
      const detail::report::Cell cell = column.cell(row);
      text += column.unit
                  ? std::visit([](const auto& number) { return fmt::to_string(number); }, cell)
                  : detail::report::csv_text(std::get<std::string>(cell));
      text += &column == &columns.back() ? "\r\n" : ",";
    }
  }
  return text;
}

}  // namespace layerprof
