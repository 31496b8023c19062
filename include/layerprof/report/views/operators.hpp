#pragma once

#include <utility>
#include <vector>

#include <layerprof/analysis/operators.hpp>
#include <layerprof/report/views/common.hpp>

namespace layerprof::detail::report {

/// Without `nested` rows, a self figure would only repeat the total. `sorted` is never left out.
inline Table operators_table(const Profile& profile, const std::vector<OperatorRow>& rows,
                             bool nested, bool by_shape = false,
                             OperatorColumn sorted = OperatorColumn::name) {
  using enum OperatorColumn;
  const auto column = [&](const char* title, Metric metric, OperatorColumn which, int spare) {
    const bool self = which == self_ms || which == self_allocated_bytes || which == self_flops;
    return only_if(profile.has(metric) && (nested || !self), {title, which == sorted ? 0 : spare});
  };
  Table table({text_column("Operator", 20), only_if(by_shape, text_column("Inputs")),
               number_column("Calls"), column("Self time", Metric::speed, self_ms, 1),
               column("Total time", Metric::speed, total_ms, 2),
               column("Self alloc", Metric::memory, self_allocated_bytes, 5),
               column("Total alloc", Metric::memory, total_allocated_bytes, 4),
               column("Self FLOPs", Metric::compute, self_flops, 6),
               column("FLOPs", Metric::compute, total_flops, 3)},
              Layout::sortable);
  const analysis::CaveatIndex index(profile);
  auto certainties = analysis::operator_certainties(profile, index, rows);
  for (const OperatorRow& row : rows) {
    const analysis::Certainties& sure = certainties[row.name];
    table.add({row.name, format_shapes(row.input_shapes), exact_cell(row.calls),
               time_cell(row.self_ms, sure.of("speed_ms")),
               time_cell(row.total_ms, sure.of("speed_ms")),
               bytes_cell(row.self_allocated_bytes, sure.of("allocated_bytes")),
               bytes_cell(row.total_allocated_bytes, sure.of("allocated_bytes")),
               count_cell(row.self_flops, sure.of("flops")),
               count_cell(row.total_flops, sure.of("flops"))});
  }
  return table;
}

inline Document operators_view(const Profile& profile, const OperatorTableOptions& choice,
                               const TextOptions& options) {
  const OperatorColumn sorted = analysis::sort_column(profile, choice.sort_by);
  Document document = heading_view(profile);
  document.section().add(
      operators_table(profile, operator_table(profile, choice), true, choice.by_shape, sorted));
  return with_notes(std::move(document), profile, options);
}

}  // namespace layerprof::detail::report
