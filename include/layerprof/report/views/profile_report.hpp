#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/analysis/operators.hpp>
#include <layerprof/api/reports.hpp>
#include <layerprof/report/charts.hpp>
#include <layerprof/report/writers/html.hpp>

namespace layerprof {
namespace detail::report {

/// For each container, a column's sum over the rows under it.
inline std::vector<double> subtotals(const Profile& profile, const LayerColumn& column) {
  std::vector<double> sums(profile.containers.size());
  for (std::size_t row = 0; row < profile.layers.size(); ++row)
    sums[profile.layers[row].container] += number_in(column.cell(row));
  for (std::size_t at = sums.size(); at-- > 1;) sums[profile.containers[at].parent] += sums[at];
  return sums;
}

/// Those that the page shows, in its order.
inline std::vector<LayerColumn> page_columns(const Profile& profile, const ReportOptions& options) {
  const std::vector<LayerColumn> all = layer_columns(profile, options);
  std::vector<LayerColumn> columns;
  for (const std::string& key :
       split("name type caveats speed_ms speed_percent estimated_ms bound "
             "flops_per_byte macs params bytes saved_bytes "
             "output_bytes output_shapes calls flops compute_unit provider fused_into",
             " ")) {
    for (const LayerColumn& column : all) {
      if (column.key == key) columns.push_back(column);
    }
  }
  return columns;
}

inline std::string layer_grid(const Profile& profile, const ReportOptions& options) {
  const std::vector<LayerColumn> columns = page_columns(profile, options);
  std::vector<std::vector<double>> sums;
  Grid grid;
  sums.reserve(columns.size());
  for (const LayerColumn& column : columns) {
    grid.add_column(column.key,
                    column.key == "bound" && options.estimate ? "Bound on target" : column.title,
                    column.unit);
    sums.push_back(column.unit && column.unit != Unit::plain ? subtotals(profile, column)
                                                             : std::vector<double>{});
  }
  const analysis::CaveatIndex index(profile);
  for (const TreeNode& node : layer_tree(profile)) {
    const analysis::Certainties& sure =
        (node.is_container ? index.containers : index.rows)[node.index];
    std::vector<Certainty> marks(2);
    std::vector<std::optional<Cell>> cells{node.depth == 0 ? node.label : node.name, node.type};
    for (std::size_t at = cells.size(); at < columns.size(); ++at) {
      std::optional<Cell>& cell = cells.emplace_back();
      if (!node.is_container) {
        cell = columns[at].cell(node.index);
      } else if (!sums[at].empty()) {
        cell = sums[at][node.index];
      }
      marks.push_back(sure.of(columns[at].key));
    }
    grid.add_row(node.depth, node.label + (node.inferred ? " ?" : ""), cells, marks);
  }
  return grid.html();
}

inline std::string operator_grid(const Profile& profile) {
  const bool nested = profile.operators.has_value();
  const std::vector<OperatorRow> rows =
      nested ? operator_table(profile) : analysis::called_operators(profile);
  if (rows.empty()) return "";
  Grid grid;
  grid.add_column("name", "Operator");
  grid.add_column("calls", "Calls", Unit::plain);
  std::vector<std::vector<std::optional<Cell>>> cells;
  cells.reserve(rows.size());
  for (const OperatorRow& row : rows) cells.push_back({row.name, row.calls});
  const analysis::CaveatIndex index(profile);
  auto certainties = analysis::operator_certainties(profile, index, rows);
  std::vector<std::vector<Certainty>> marks(rows.size(), std::vector<Certainty>(2));
  const auto add = [&](Metric metric, const char* figure, const std::string& title, Unit unit,
                       auto self, auto total) {
    if (!profile.has(metric)) return;
    if (nested) grid.add_column("", title + ", self", unit);
    grid.add_column("", title, unit);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (nested) cells[at].emplace_back(rows[at].*self);
      cells[at].emplace_back(rows[at].*total);
      marks[at].resize(cells[at].size(), certainties[rows[at].name].of(figure));
    }
  };
  add(Metric::speed, "speed_ms", "Time", Unit::ms, &OperatorRow::self_ms, &OperatorRow::total_ms);
  add(Metric::memory, "allocated_bytes", "Allocated", Unit::bytes,
      &OperatorRow::self_allocated_bytes, &OperatorRow::total_allocated_bytes);
  add(Metric::compute, "flops", "FLOPs", Unit::count, &OperatorRow::self_flops,
      &OperatorRow::total_flops);
  for (std::size_t at = 0; at < rows.size(); ++at)
    grid.add_row(0, rows[at].name, cells[at], marks[at]);
  return fmt::format(R"(<p class="quiet">{}</p>{})",
                     nested ? "Nested operators are included. A self figure leaves out those that "
                              "the operator called."
                            : "Those that the model itself called.",
                     grid.html());
}

inline std::string flame_section(const Profile& profile, const ReportOptions& options) {
  const std::vector<Canvas> canvases = flames(profile, options);
  std::string choices;
  for (const Canvas& canvas : canvases)
    choices += "<option>" + xml_text(canvas.title) + "</option>";
  return R"(<div class="tools"><select aria-label="Metric">)" + choices + "</select></div>" +
         html_figures(canvases);
}

}  // namespace detail::report

inline std::string format_html(const Profile& profile, const ReportOptions& options) {
  const std::string layers = detail::report::layer_grid(profile, options);
  std::string lead = R"(<ul id="findings">)";
  for (const std::string& finding :
       detail::analysis::findings(profile, options.estimate, detail::report::html_code))
    lead += "<li>" + finding + "</li>";
  lead += "</ul>" + detail::report::html_tiles(detail::report::totals_of(profile, options)) +
          detail::report::html_notes(detail::analysis::notes_of(profile, options.estimate));
  return detail::report::html_page(
      profile.model, detail::report::setting_of(profile), lead,
      {{"Layers", layers},
       {"Flame view", detail::report::flame_section(profile, options)},
       {"Roofline", detail::report::html_figures(detail::report::rooflines(profile, options))},
       {"Memory", detail::report::html_figures(detail::report::memory_charts(profile))},
       {"Operators", detail::report::operator_grid(profile)},
       {"Graph",
        profile.dataflow.operations.empty()
            ? ""
            : detail::report::html_figures({detail::report::GraphChart::draw(profile, options)})}});
}

}  // namespace layerprof
