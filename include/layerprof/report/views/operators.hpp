#pragma once

#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/operators.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/report/views/profile.hpp>

namespace layerprof {

inline std::string format_operators(const Profile& profile, const OperatorTableOptions& choice,
                                    const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  const OperatorColumn sorted = detail::analysis::sort_column(profile, choice.sort_by);
  std::vector<detail::report::Column> columns{
      {.title = "Operator", .numeric = false, .min_width = 20}};
  if (choice.by_shape) columns.push_back({.title = "Inputs", .numeric = false, .min_width = 24});
  columns.push_back({.title = "Calls"});
  const auto add_column = [&](const char* title, OperatorColumn column, int spare) {
    columns.push_back({.title = title, .spare = column == sorted ? 0 : spare});
  };
  if (profile.has(Metric::speed)) {
    add_column("Self time", OperatorColumn::self_ms, 1);
    add_column("Total time", OperatorColumn::total_ms, 2);
  }
  if (profile.has(Metric::memory)) {
    add_column("Self alloc", OperatorColumn::self_allocated_bytes, 5);
    add_column("Total alloc", OperatorColumn::total_allocated_bytes, 4);
  }
  if (profile.has(Metric::compute)) {
    add_column("Self FLOPs", OperatorColumn::self_flops, 6);
    add_column("FLOPs", OperatorColumn::total_flops, 3);
  }

  detail::report::TextTable table(std::move(columns));
  const std::vector<OperatorRow> rows = operator_table(profile, choice);
  const detail::analysis::CaveatIndex index(profile);
  auto certainties = detail::analysis::operator_certainties(profile, index, rows);
  for (const OperatorRow& row : rows) {
    const detail::analysis::Certainties& sure = certainties[row.name];
    std::vector<std::string> cells{row.name};
    if (choice.by_shape) cells.push_back(format_shapes(row.input_shapes));
    cells.push_back(format_exact(row.calls));
    if (profile.has(Metric::speed)) {
      cells.insert(cells.end(), {sure.mark("speed_ms", format_time(row.self_ms)),
                                 sure.mark("speed_ms", format_time(row.total_ms))});
    }
    if (profile.has(Metric::memory)) {
      cells.insert(cells.end(),
                   {sure.mark("allocated_bytes", format_bytes(row.self_allocated_bytes)),
                    sure.mark("allocated_bytes", format_bytes(row.total_allocated_bytes))});
    }
    if (profile.has(Metric::compute)) {
      cells.insert(cells.end(), {sure.mark("flops", format_count(row.self_flops)),
                                 sure.mark("flops", format_count(row.total_flops))});
    }
    table.add(std::move(cells));
  }
  return detail::report::heading(profile, width) + "\n" + table.render(width) +
         detail::report::notes(profile, options);
}

}  // namespace layerprof
