#pragma once

// A profile as text for a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/ranking.hpp>
#include <layerprof/analysis/select.hpp>
#include <layerprof/analysis/tree.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/report/writers/text.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {
namespace detail::report {

inline std::size_t width_of(const TextOptions& options) {
  return std::max<std::size_t>(options.width, 60);
}

inline std::string format_percent(double share) { return fmt::format("{:.1f}%", share); }

inline std::string marked_name(const std::string& name, bool inferred) {
  return inferred ? name + " ?" : name;
}

inline Column name_column() { return {.title = "Layer", .numeric = false, .min_width = 24}; }

inline Column type_column(int spare) {
  return {.title = "Type", .numeric = false, .min_width = 11, .spare = spare};
}

inline Column shape_column(const char* title, int spare) {
  return {.title = title, .numeric = false, .min_width = 13, .spare = spare};
}

inline std::string heading(const Profile& profile, std::size_t width) {
  std::string text = profile.model;
  if (!profile.input_shapes.empty()) text += " on " + format_shapes(profile.input_shapes);
  text += ": " + format_plural(std::ssize(profile.layers), "row");
  if (profile.mode != Mode::raw) text += " (" + to_string(profile.mode) + ")";
  if (profile.context.threads > 0) {
    text += ", " + profile.context.device + ", " + format_plural(profile.context.threads, "thread");
  }
  return wrap(text, width);
}

/// The legend is for a text that has marks, and not only words.
inline std::string caveat_text(const std::vector<Caveat>& caveats, const TextOptions& options,
                               bool legend = true) {
  std::string text;
  if (!options.caveats || caveats.empty()) return text;
  for (const Caveat& caveat : caveats) text += wrap(caveat_sentence(caveat), width_of(options));
  return legend ? text + wrap(marks_legend, width_of(options)) : text;
}

/// The caveats, and then the other warnings.
inline std::string warning_text(const std::vector<Caveat>& caveats,
                                const std::vector<std::string>& warnings,
                                const TextOptions& options) {
  std::string text = caveat_text(caveats, options);
  for (const std::string& warning : without_caveats(warnings, caveats))
    text += wrap("Warning: " + warning, width_of(options));
  return text;
}

inline std::string notes(const Profile& profile, const TextOptions& options) {
  const std::size_t width = width_of(options);
  std::string text;
  const auto inferred = std::count_if(profile.layers.begin(), profile.layers.end(),
                                      [](const Layer& layer) { return layer.inferred; });
  if (inferred > 0) {
    text += wrap(fmt::format("? marks an inferred name ({}): another layer was possible too. "
                             "A layerprof::LayerScope makes it exact.",
                             format_plural(inferred, "row")),
                 width);
  }
  std::map<std::string, std::int64_t> providers;
  for (const Layer& layer : profile.layers) providers[layer.provider] += 1;
  providers.erase("");
  for (const auto& [provider, rows] : providers)
    text += wrap(provider + (profile.has(Metric::speed) ? " ran " : " takes ") +
                     format_plural(rows, "row") + ".",
                 width);
  text += warning_text(analysis::caveats_of(profile), profile.warnings, options);
  return text.empty() ? text : "\n" + text;
}

inline std::string peak_text(const MemoryPeak& peak, const analysis::Certainties& total) {
  const Certainty certainty = total.of("peak_activation_bytes");
  return (certainty == Certainty::exact ? "up to " : "") +
         qualified(certainty, format_bytes(peak.bytes)) +
         (peak.bytes == 0 ? "" : " in " + peak.layer);
}

inline std::string headline(const Profile& profile, const analysis::Certainties& total,
                            Metric metric) {
  const std::string weights =
      total.qualify("weight_bytes", format_bytes(profile.totals.weight_bytes));
  const Totals& totals = profile.totals;
  switch (metric) {
    case Metric::speed:
      return fmt::format(
          "Speed: {} a pass (median of {}); layers {}, remainder {}; {} of observing taken off",
          total.qualify("latency_ms", format_time(profile.latency.p50_ms)),
          profile.latency.samples_ms.size(),
          total.qualify("speed_ms", format_time(totals.speed_ms)),
          format_time(profile.remainder_ms), format_time(profile.observer.cost_ms));
    case Metric::memory:
      return fmt::format("Memory: weights {}; activations {}{}", weights,
                         peak_text(profile.memory.activations, total),
                         profile.memory.allocator.bytes == 0
                             ? ""
                             : "; the allocator " + peak_text(profile.memory.allocator, total));
    case Metric::size:
      return fmt::format("Size: {}; {} with buffers",
                         total.qualify("params", format_plural(totals.params, "parameter")),
                         weights);
    case Metric::compute:
      break;
  }
  std::string text = fmt::format("Compute: {} MACs; {}; {} moved",
                                 total.qualify("macs", format_exact(totals.macs)),
                                 total.qualify("flops", format_count(totals.flops, "FLOP")),
                                 total.qualify("bytes", format_bytes(totals.bytes)));
  if (totals.saved_bytes > 0)
    text += ", and " + total.qualify("saved_bytes", format_bytes(totals.saved_bytes)) +
            " saved by fusion";
  return text;
}

/// The titles of a metric's figure, its share and a second figure.
inline std::vector<std::string> titles_of(Metric metric) {
  switch (metric) {
    case Metric::speed:
      return {"Time", "Share"};
    case Metric::memory:
      return {"Outputs", "Share", "New"};
    case Metric::size:
      return {"Params", "Share", "Bytes"};
    case Metric::compute:
      break;
  }
  return {"MACs", "Share", "FLOPs"};
}

inline std::vector<std::string> cells_of(const SharedFigures& row,
                                         const analysis::Certainties& sure, Metric metric) {
  switch (metric) {
    case Metric::speed:
      return {sure.mark("speed_ms", format_time(row.speed_ms)), format_percent(row.speed_percent)};
    case Metric::memory:
      return {sure.mark("output_bytes", format_bytes(row.output_bytes)),
              format_percent(row.output_bytes_percent),
              sure.mark("allocated_bytes", format_bytes(row.allocated_bytes))};
    case Metric::size:
      return {sure.mark("params", format_count(row.params)), format_percent(row.params_percent),
              sure.mark("weight_bytes", format_bytes(row.weight_bytes))};
    case Metric::compute:
      break;
  }
  return {sure.mark("macs", format_count(row.macs)), format_percent(row.macs_percent),
          sure.mark("flops", format_count(row.flops))};
}

/// A table whose leading columns are followed by those of some metrics.
class MetricTable {
 public:
  MetricTable(std::vector<Column> columns, std::vector<Metric> metrics)
      : metrics_(std::move(metrics)), table_(with_metrics(std::move(columns), metrics_)) {}

  void add(std::vector<std::string> cells, const SharedFigures& row,
           const analysis::Certainties& sure) {
    for (const Metric metric : metrics_) {
      for (std::string& cell : cells_of(row, sure, metric)) cells.push_back(std::move(cell));
    }
    table_.add(std::move(cells));
  }

  [[nodiscard]] std::string render(std::size_t width) const { return table_.render(width); }

 private:
  static std::vector<Column> with_metrics(std::vector<Column> columns,
                                          const std::vector<Metric>& metrics) {
    for (const Metric metric : metrics) {
      const std::vector<std::string> titles = titles_of(metric);
      columns.push_back({.title = titles[0]});
      columns.push_back({.title = titles[1], .spare = metric == metrics.front() ? 1 : 6});
      if (titles.size() > 2) columns.push_back({.title = titles[2], .spare = 8});
    }
    return columns;
  }

  std::vector<Metric> metrics_;
  TextTable table_;
};

inline std::string format_intensity(const Figures& figures, const analysis::Certainties& sure) {
  if (figures.bytes == 0) return "-";
  return sure.mark("flops_per_byte", fmt::format("{:.1f}", figures.flops_per_byte()));
}

inline Column bound_column(int spare) {
  return {.title = "Bound", .numeric = false, .min_width = 8, .spare = spare};
}

/// The key of the figure that a metric ranks by.
inline const char* figure_of(Metric metric) {
  if (metric == Metric::speed) return "speed_ms";
  if (metric == Metric::memory) return "output_bytes";
  return metric == Metric::size ? "params" : "flops";
}

inline std::string section(const Profile& profile, const analysis::CaveatIndex& index,
                           Metric metric, std::size_t count, const TextOptions& options) {
  std::vector<Column> columns{name_column(), type_column(2), {.title = "Calls", .spare = 3}};
  const bool timed = metric == Metric::speed;
  if (timed)
    columns.insert(columns.end(), {shape_column("Output", 5), {.title = "Spread", .spare = 4}});
  if (metric == Metric::compute)
    columns.insert(columns.end(), {bound_column(1), {.title = "FLOP/B", .spare = 4}});
  MetricTable table(std::move(columns), {metric});
  const std::vector<bool> hidden = analysis::rows_of_kinds(profile, options.hide);
  std::size_t shown = 0;
  for (const std::size_t row : analysis::ranked_rows(profile, metric)) {
    const Layer& layer = profile.layers[row];
    if (shown == count) break;
    // A zero that is not exact may stand for the costliest row of all.
    const bool idle = analysis::rank_of(layer, metric) == std::pair(0.0, 0.0) &&
                      !could_turn(index.rows[row].of(figure_of(metric)), true);
    if (hidden[row] || idle) continue;
    std::vector<std::string> cells{marked_name(layer.name, layer.inferred), layer.type,
                                   std::to_string(layer.calls)};
    if (timed) {
      const double spread =
          analysis::percent(layer.speed_p75_ms - layer.speed_p25_ms, layer.speed_ms);
      cells.insert(cells.end(),
                   {format_shapes(layer.output_shapes), fmt::format("{:.0f}%", spread)});
    }
    if (metric == Metric::compute)
      cells.insert(cells.end(), {to_string(layer.bound), format_intensity(layer, index.rows[row])});
    table.add(std::move(cells), layer, index.rows[row]);
    ++shown;
  }
  const std::size_t width = width_of(options);
  return "\n" + wrap(headline(profile, index.total, metric), width) +
         (shown > 0 ? table.render(width) : "");
}

/// The rows that are not hidden, then one for the sum of the hidden, and one for the totals.
inline std::vector<std::pair<Layer, analysis::Certainties>> rows_with_totals(
    const Profile& profile, const analysis::CaveatIndex& index, const TextOptions& options) {
  const std::vector<bool> hidden = analysis::rows_of_kinds(profile, options.hide);
  std::vector<std::pair<Layer, analysis::Certainties>> rows;
  Layer rest;
  analysis::Certainties of_rest;
  for (std::size_t row = 0; row < hidden.size(); ++row) {
    if (hidden[row]) {
      rest.add(profile.layers[row]);
      of_rest.add(index.rows[row]);
    } else {
      rows.emplace_back(profile.layers[row], index.rows[row]);
    }
  }
  const std::int64_t count = std::ssize(hidden) - std::ssize(rows);
  rest.name = "(" + format_plural(count, "hidden row") + ")";
  Layer totals;
  totals.add(profile.totals);
  totals.name = "Total";
  for (Layer* sum : {&rest, &totals}) analysis::set_shares(*sum, profile.totals);
  if (count > 0) rows.emplace_back(rest, of_rest);
  rows.emplace_back(totals, index.total);
  return rows;
}

}  // namespace detail::report

inline std::string format_summary(const Profile& profile, std::size_t top,
                                  const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  const detail::analysis::CaveatIndex index(profile);
  std::string text = detail::report::heading(profile, width);
  for (const Metric metric : profile.metrics)
    text += detail::report::section(profile, index, metric, top, options);
  return text + detail::report::notes(profile, options);
}

inline std::string format_table(const Profile& profile, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::MetricTable table({detail::report::name_column(),
                                     detail::report::type_column(4),
                                     {.title = "Calls", .spare = 2},
                                     detail::report::shape_column("Input", 7),
                                     detail::report::shape_column("Output", 5)},
                                    profile.metrics);
  const detail::analysis::CaveatIndex index(profile);
  for (const auto& [layer, sure] : detail::report::rows_with_totals(profile, index, options)) {
    table.add({detail::report::marked_name(layer.name, layer.inferred), layer.type,
               layer.type.empty() ? "" : std::to_string(layer.calls),
               format_shapes(layer.input_shapes), format_shapes(layer.output_shapes)},
              layer, sure);
  }
  std::string text = detail::report::heading(profile, width) + "\n" + table.render(width);
  if (profile.has(Metric::speed)) {
    text += "\n" + detail::report::wrap(
                       detail::report::headline(profile, index.total, Metric::speed), width);
  }
  return text + detail::report::notes(profile, options);
}

inline std::string format_bounds(const Profile& profile, const TextOptions& options) {
  detail::analysis::require_metric(profile, Metric::compute);
  const std::size_t width = detail::report::width_of(options);
  const bool fused = profile.totals.saved_bytes > 0;
  std::vector<detail::report::Column> columns{detail::report::name_column(),
                                              detail::report::type_column(1),
                                              {.title = "FLOPs"},
                                              {.title = "Bytes"},
                                              {.title = "FLOP/B"},
                                              detail::report::bound_column(0)};
  if (fused) columns.push_back({.title = "Saved"});
  detail::report::TextTable table(std::move(columns));
  const detail::analysis::CaveatIndex index(profile);
  for (const auto& [layer, sure] : detail::report::rows_with_totals(profile, index, options)) {
    std::vector<std::string> cells{detail::report::marked_name(layer.name, layer.inferred),
                                   layer.type,
                                   sure.mark("flops", format_count(layer.flops)),
                                   sure.mark("bytes", format_bytes(layer.bytes)),
                                   detail::report::format_intensity(layer, sure),
                                   layer.type.empty() ? "" : to_string(layer.bound)};
    if (fused)
      cells.push_back(
          layer.saved_bytes == 0 ? "" : sure.mark("saved_bytes", format_bytes(layer.saved_bytes)));
    table.add(std::move(cells));
  }
  return detail::report::heading(profile, width) + "\n" + table.render(width) + "\n" +
         detail::report::wrap(
             fmt::format("Memory-bound is below {:g} FLOP/byte, and compute-bound above {:g}.",
                         profile.bound_limits.memory_below, profile.bound_limits.compute_above),
             width) +
         detail::report::notes(profile, options);
}

inline std::string format_tree(const Profile& profile, std::size_t max_depth,
                               const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::MetricTable table({detail::report::name_column(),
                                     detail::report::type_column(2),
                                     {.title = "Calls", .spare = 3}},
                                    profile.metrics);
  const std::vector<bool> hidden = detail::analysis::rows_of_kinds(profile, options.hide);
  const detail::analysis::CaveatIndex index(profile);
  for (const TreeNode& node : layer_tree(profile)) {
    if (node.depth > max_depth || (!node.is_container && hidden[node.index])) continue;
    table.add(
        {std::string(2 * node.depth, ' ') + detail::report::marked_name(node.label, node.inferred),
         node.type, node.is_container ? "" : std::to_string(node.calls)},
        node, (node.is_container ? index.containers : index.rows)[node.index]);
  }
  return detail::report::heading(profile, width) + "\n" + table.render(width) +
         detail::report::notes(profile, options);
}

}  // namespace layerprof
