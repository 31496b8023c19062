#pragma once

// A profile in full, with every row and perhaps an estimate.

#include <algorithm>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/tree.hpp>
#include <layerprof/report/charts/profile.hpp>
#include <layerprof/report/charts/targets.hpp>
#include <layerprof/report/columns.hpp>
#include <layerprof/report/views/advice.hpp>
#include <layerprof/report/views/estimate.hpp>
#include <layerprof/report/views/operators.hpp>
#include <layerprof/report/views/parts.hpp>
#include <layerprof/report/views/training.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

/// Every row in execution order, coloured by its bound.
inline Table layer_table(const Profile& profile, const ReportOptions& options,
                         const std::vector<LayerColumn>& sources) {
  const auto column_of = [](const LayerColumn& source) {
    return Column{.title = source.title,
                  .content = source.unit ? Content::numbers : Content::names,
                  .min_width = 11,
                  .key = source.key};
  };
  Table table(mapped(sources, column_of), Layout::sortable);
  const analysis::CaveatIndex index(profile);
  table.has_caveats = !index.all().empty();
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    std::vector<Cell> cells;
    cells.reserve(sources.size());
    for (const LayerColumn& source : sources) {
      Cell& cell = cells.emplace_back(source.cell(row));
      if (cell.value && table.has_caveats) cell.certainty = index.rows[row].of(source.key);
    }
    table.add(std::move(cells)).tone = tone_of(analysis::bound_at(profile, options.estimate, row));
  }
  return table;
}

/// Without the columns that only a program or a spreadsheet has room for.
inline std::vector<LayerColumn> main_columns(const Profile& profile, const ReportOptions& options) {
  std::vector<LayerColumn> columns = layer_columns(profile, options);
  std::erase_if(columns, [](const LayerColumn& column) {
    return is_one_of(column.key, "input_shapes weight_bytes compute_ms memory_ms uncounted_ops");
  });
  const auto outputs = std::ranges::find(columns, "output_shapes", &LayerColumn::key);
  outputs->cell = [&profile](std::size_t row) {
    return format_shapes(profile.layers[row].output_shapes);
  };
  return columns;
}

/// The cells of each container: its sums over the rows under it, of the figures that add up.
inline std::vector<std::vector<Cell>> subtotals(const Profile& profile, const Table& layers,
                                                const std::vector<LayerColumn>& columns) {
  const analysis::CaveatIndex index(profile);
  std::vector<std::vector<Cell>> cells(profile.containers.size(),
                                       std::vector<Cell>(columns.size()));
  for (std::size_t column = 0; column < columns.size(); ++column) {
    const Unit unit = columns[column].unit.value_or(Unit::plain);
    if (unit == Unit::plain) continue;
    std::vector<double> sums(cells.size());
    for (std::size_t row = 0; row < layers.rows.size(); ++row)
      sums[profile.layers[row].container] += layers.rows[row].cells[column].number();
    for (std::size_t at = sums.size(); at-- > 0;) {
      cells[at][column] = {sums[at], unit, index.containers[at].of(columns[column].key)};
      sums[profile.containers[at].parent] += sums[at];
    }
  }
  return cells;
}

/// The rows under their containers, with what tells the most in the first columns.
inline Table layer_tree_table(const Profile& profile, const ReportOptions& options,
                              const std::vector<TreeNode>& nodes) {
  const std::vector<std::string> order = split(
      "name type caveats speed_ms speed_percent backward_ms estimated_ms estimated_backward_ms "
      "bound flops_per_byte macs backward_macs params stashed_bytes "
      "bytes saved_bytes output_bytes output_shapes calls flops",
      " ");
  std::vector<LayerColumn> columns = main_columns(profile, options);
  const auto place = [&](const LayerColumn& each) { return std::ranges::find(order, each.key); };
  sort_by(columns, {}, place);
  for (LayerColumn& column : columns) {
    if (column.key == "bound" && options.estimate) column.title = "Bound on target";
  }
  Table table = layer_table(profile, options, columns);
  std::vector<std::vector<Cell>> sums = subtotals(profile, table, columns);
  std::vector<Row> layers = std::exchange(table.rows, {});
  for (const TreeNode& node : nodes) {
    Row& row =
        table.add(std::move(node.is_container ? sums[node.index] : layers[node.index].cells));
    row.cells[0] = node.depth == 0 ? node.label : node.name;
    row.cells[1] = node.type;
    row.depth = node.depth;
    row.label = marked_name(node.label, node.inferred);
  }
  return table;
}

/// The folded tree, with the whole one behind it.
inline void add_layer_tree(Document& document, const Profile& profile,
                           const ReportOptions& options) {
  const FoldedProfile folded(profile, {options.unfold, Gather::in_each_container});
  Table table = layer_tree_table(folded.profile, folded_options(folded, options), folded.tree());
  if (folded.has_folds || folded.has_gathered)
    table.unfolded = layer_tree_table(profile, options, layer_tree(profile)).rows;
  document.add(std::move(table));
  say_if_any(document, fold_legend(folded, "Unfold shows every row."));
}

/// What opens a report: the findings, the notes, the totals and the main parts.
inline Document overview(const Profile& profile, const ReportOptions& options) {
  if (options.estimate) analysis::check_rows(profile, *options.estimate);
  Document document(profile.model, setting_of(profile));
  // Printable text has no line break, so two of them can set a name apart from the words around it.
  const auto set_apart = [](const std::string& name) { return "\n" + printable(name) + "\n"; };
  for (const std::string& finding :
       analysis::findings(profile, options.estimate, set_apart, options.unfold)) {
    Phrase phrase(1);
    for (const char c : finding) {
      if (c == '\n') {
        phrase.push_back({.is_name = !phrase.back().is_name});
      } else {
        phrase.back().text += c;
      }
    }
    document.add(Sentence{phrase, Role::finding});
  }
  document.add_notes(analysis::notes_of(profile, options.estimate));
  document.add(totals_of(profile, options));
  if (const analysis::Folding folding(profile); folding.has_repeats() && !options.unfold)
    document.add(parts_table(profile, folding));
  return document;
}

inline void add_regions_and_training(Document& document, const Profile& profile, bool unfold) {
  if (has_own_regions(profile)) document.section("Regions").add(region_table(profile));
  if (has_training_memory(profile)) add_training(document.section("Training"), profile, 20, unfold);
}

/// The overview and the rows, to be read from top to bottom.
inline Document digest_view(const Profile& profile, const ReportOptions& options) {
  Document document = overview(profile, options);
  const FoldedProfile folded(profile, {options.unfold, Gather::at_the_end});
  const ReportOptions own = folded_options(folded, options);
  document.section("Layers").add(
      layer_table(folded.profile, own, main_columns(folded.profile, own)));
  say_if_any(document, fold_legend(folded));
  add_regions_and_training(document, profile, options.unfold);
  return document;
}

/// The overview, the tree, the operators and every chart, to be explored.
inline Document full_view(const Profile& profile, const ReportOptions& options) {
  Document document = overview(profile, options);
  if (options.estimates.size() > 1) {
    document.section("Targets")
        .add(targets_table(options.estimates))
        .add(Charts{{target_ranges(options.estimates)}});
  }
  add_advice(document, profile, "Advice");
  add_layer_tree(document.section("Layers"), profile, options);
  add_regions_and_training(document, profile, options.unfold);
  const ProfileCharts charts(profile, options);
  document.section("Flame view").add(Charts{charts.flame, true});
  document.section("Roofline").add(Charts{charts.roofline});
  document.section("Memory").add(Charts{charts.memory});
  const bool nested = profile.operators.has_value();
  const std::vector<OperatorRow> rows =
      nested ? operator_table(profile) : analysis::called_operators(profile);
  if (!rows.empty()) {
    document.section("Operators")
        .say(nested ? "Nested operators are included. A self figure leaves out those that "
                      "the operator called."
                    : "Those that the model itself called.");
    document.add(operators_table(profile, rows, nested));
  }
  if (!profile.dataflow.operations.empty()) document.section("Graph").add(Charts{{charts.graph}});
  return document;
}

/// Every column of every row, and nothing else.
inline Document rows_view(const Profile& profile, const ReportOptions& options) {
  Document document;
  document.section("Profile Report")
      .add(layer_table(profile, options, layer_columns(profile, options)));
  return document;
}

inline Table bound_tallies(const Profile& profile, const ReportOptions& options) {
  Table table({text_column("Bound"), number_column("Layers"), number_column("FLOPs"),
               number_column("Bytes"),
               only_if(profile.has(Metric::speed), number_column("Measured time")),
               only_if(options.estimate.has_value(), number_column("Estimated latency"))});
  const analysis::CaveatIndex index(profile);
  for (const Bound bound : {Bound::memory, Bound::balanced, Bound::compute, Bound::none}) {
    std::int64_t count = 0;
    Figures figures;
    double estimated_ms = 0;
    analysis::Certainties sure;
    for (std::size_t row = 0; row < index.rows.size(); ++row) {
      if (analysis::bound_at(profile, options.estimate, row) != bound) continue;
      ++count;
      figures.add(profile.layers[row]);
      if (options.estimate) estimated_ms += options.estimate->layers[row].estimated_ms;
      sure.add(index.rows[row]);
    }
    Row& row =
        table.add({label_of(bound), count_cell(count), count_cell(figures.flops, sure.of("flops")),
                   bytes_cell(figures.bytes, sure.of("bytes")),
                   time_cell(figures.speed_ms, sure.of("speed_ms")),
                   time_cell(estimated_ms, sure.of("estimated_ms"))});
    row.tone = tone_of(bound);
  }
  return table;
}

/// The rows, and then the totals, the layers by bound, and how it was all measured.
inline Document rows_and_statistics_view(const Profile& profile, const ReportOptions& options) {
  Document document = rows_view(profile, options);
  Table totals = totals_of(profile, options);
  totals.rows.insert(totals.rows.begin(), Row{{"Layers", count_cell(std::ssize(profile.layers))}});
  if (has_training_memory(profile))
    add_training(document.section("Training"), profile, SIZE_MAX, /*unfold=*/true);
  document.section("Statistics").add(std::move(totals));
  if (profile.has(Metric::compute)) document.add(bound_tallies(profile, options));
  Table facts({text_column(""), text_column("")});
  facts.add({"Model", profile.model});
  facts.add({"Setting", setting_of(profile)});
  if (options.estimate)
    facts.add({"Estimated for", options.estimate->target + ", " + options.estimate->precision});
  document.add(std::move(facts)).add_notes(analysis::notes_of(profile, options.estimate));
  return document;
}

}  // namespace layerprof::detail::report
