#pragma once

// How well a fitted target predicts the measurements that were held out.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include <layerprof/api/fit_target.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/report/document.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

inline double error_of(const HeldOutRow& row) { return row.predicted_ms / row.measured_ms - 1; }

inline std::string work_of(const HeldOutRow& row) {
  return to_string(row.precision) + (row.backward ? ", backward" : "") +
         (row.channels_last ? ", NHWC" : "");
}

inline Table fit_errors(const TargetFit& fit) {
  std::map<std::pair<std::string, std::string>, std::vector<HeldOutRow>> groups;
  for (const HeldOutRow& row : fit.rows) groups[{row.target, work_of(row)}].push_back(row);
  Table table({text_column("Target", 20), text_column("Precision", 14), number_column("Rows"),
               number_column("Median error"), number_column("Within 20%", 2),
               number_column("In range", 1),
               only_if(fit.shared.has_value(), number_column("From data sheet", 3))});
  for (const auto& group : groups) {
    const std::vector<HeldOutRow>& rows = group.second;
    const auto share = [&](const auto& holds) {
      const auto count = static_cast<double>(std::ranges::count_if(rows, holds));
      return Cell(100 * count / static_cast<double>(rows.size()), Unit::percent);
    };
    const auto median = [&](const auto& predicted) {
      const auto error = [&](const HeldOutRow& row) {
        return 100 * std::abs(predicted(row) / row.measured_ms - 1);
      };
      return Cell(measure::median(mapped(rows, error)), Unit::percent);
    };
    table.add({group.first.first, group.first.second, format_exact(std::ssize(rows)),
               median([](const HeldOutRow& row) { return row.predicted_ms; }),
               share([](const HeldOutRow& row) { return std::abs(error_of(row)) <= 0.2; }),
               share([](const HeldOutRow& row) {
                 return row.low_ms <= row.measured_ms && row.measured_ms <= row.high_ms;
               }),
               median([](const HeldOutRow& row) { return row.from_data_sheet_ms.value_or(0); })});
  }
  return table;
}

inline Document target_fit_view(const TargetFit& fit) {
  std::vector<HeldOutRow> rows = fit.rows;
  sort_by(rows, std::greater(),
          [](const HeldOutRow& row) { return std::abs(std::log1p(error_of(row))); });
  Table worst({text_column("Model", 24), only_if(fit.shared.has_value(), text_column("Target", 20)),
               text_column("Precision", 14, 1), number_column("Batch", 2),
               number_column("Measured"), number_column("Predicted"), number_column("Error")});
  for (const HeldOutRow& row : first_few(rows, 5)) {
    worst.add({row.name, row.target, work_of(row), format_exact(row.batch),
               Cell(row.measured_ms, Unit::ms), Cell(row.predicted_ms, Unit::ms),
               fmt::format("{:+.0f}%", 100 * error_of(row))});
  }
  Document document;
  document.say("By cross-validation: each row is predicted by a fit that did not see its family.")
      .add(fit_errors(fit))
      .section()
      .say("The worst rows")
      .add(std::move(worst));
  std::vector<std::string> notes = fit.notes;
  if (fit.rows.size() < 20) {
    notes.insert(
        notes.begin(),
        "With so few rows, most costs stay as they are on similar hardware, and the error is "
        "known only roughly. Add models of other kinds to improve both.");
  }
  if (fit.targets.size() == 1) {
    notes.insert(notes.begin(),
                 fmt::format("A prediction's range is a factor of {:.2f} or more, each way.",
                             fit.targets.front().stack.value().range_factor));
  }
  document.add_notes(mapped(notes, [](const std::string& note) { return "Note: " + note; }));
  return document;
}

}  // namespace layerprof::detail::report
