#pragma once

// A profile as text for a terminal.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/analysis/ranking.hpp>
#include <layerprof/analysis/tree.hpp>
#include <layerprof/core/units.hpp>
#include <layerprof/report/text_table.hpp>

namespace layerprof {

struct TextOptions {
  std::size_t width = 80;  ///< Columns; taken as 60 if less. Wider tables show more.
};

namespace detail {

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
  if (profile.context.threads > 0) {
    text += ", " + profile.context.device + ", " + format_plural(profile.context.threads, "thread");
  }
  return wrap(text, width);
}

inline std::string notes(const Profile& profile, std::size_t width) {
  std::string text;
  const auto inferred = std::count_if(profile.layers.begin(), profile.layers.end(),
                                      [](const Layer& layer) { return layer.inferred; });
  if (inferred > 0) {
    text += wrap(fmt::format("? marks an inferred name ({}): another layer was possible too. "
                             "A layerprof::LayerScope makes it exact.",
                             format_plural(inferred, "row")),
                 width);
  }
  if (!profile.uncounted_ops.empty()) {
    text += wrap("Uncounted: MACs and FLOPs leave out " + join(profile.uncounted_ops) +
                     ", for want of a formula.",
                 width);
  }
  for (const std::string& warning : profile.warnings) text += wrap("Warning: " + warning, width);
  return text.empty() ? text : "\n" + text;
}

inline std::string peak_text(const MemoryPeak& peak) {
  return "up to " + format_bytes(peak.bytes) + (peak.bytes == 0 ? "" : " in " + peak.layer);
}

inline std::string headline(const Profile& profile, Metric metric) {
  const Totals& totals = profile.totals;
  switch (metric) {
    case Metric::speed:
      return fmt::format(
          "Speed: {} a pass (median of {}); layers {}, remainder {}; {} of observing taken off",
          format_time(profile.latency.p50_ms), profile.latency.samples_ms.size(),
          format_time(totals.speed_ms), format_time(profile.remainder_ms),
          format_time(profile.observer.cost_ms));
    case Metric::memory:
      return fmt::format("Memory: weights {}; activations {}; the allocator {}",
                         format_bytes(totals.weight_bytes), peak_text(profile.memory.activations),
                         peak_text(profile.memory.allocator));
    case Metric::size:
      return fmt::format("Size: {}; {} with buffers", format_plural(totals.params, "parameter"),
                         format_bytes(totals.weight_bytes));
    case Metric::compute:
      break;
  }
  return fmt::format("Compute: {} MACs; {}", format_exact(totals.macs),
                     format_count(totals.flops, "FLOP"));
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

inline std::vector<std::string> cells_of(const SharedFigures& row, Metric metric) {
  switch (metric) {
    case Metric::speed:
      return {format_time(row.speed_ms), format_percent(row.speed_percent)};
    case Metric::memory:
      return {format_bytes(row.output_bytes), format_percent(row.output_bytes_percent),
              format_bytes(row.allocated_bytes)};
    case Metric::size:
      return {format_count(row.params), format_percent(row.params_percent),
              format_bytes(row.weight_bytes)};
    case Metric::compute:
      break;
  }
  return {format_count(row.macs), format_percent(row.macs_percent), format_count(row.flops)};
}

/// A table whose leading columns are followed by those of some metrics.
class MetricTable {
 public:
  MetricTable(std::vector<Column> columns, std::vector<Metric> metrics)
      : metrics_(std::move(metrics)), table_(with_metrics(std::move(columns), metrics_)) {}

  void add(std::vector<std::string> cells, const SharedFigures& row) {
    for (const Metric metric : metrics_) {
      for (std::string& cell : cells_of(row, metric)) cells.push_back(std::move(cell));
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

inline std::string section(const Profile& profile, Metric metric, std::size_t count,
                           std::size_t width) {
  std::vector<Column> columns{name_column(), type_column(2), {.title = "Calls", .spare = 3}};
  const bool timed = metric == Metric::speed;
  if (timed)
    columns.insert(columns.end(), {shape_column("Output", 5), {.title = "Spread", .spare = 4}});
  MetricTable table(std::move(columns), {metric});
  bool any = false;
  for (const Layer& layer : top(profile, metric, count)) {
    if (rank_of(layer, metric) == std::pair(0.0, 0.0)) break;
    std::vector<std::string> cells{marked_name(layer.name, layer.inferred), layer.type,
                                   std::to_string(layer.calls)};
    if (timed) {
      const double spread = percent(layer.speed_p75_ms - layer.speed_p25_ms, layer.speed_ms);
      cells.insert(cells.end(),
                   {format_shapes(layer.output_shapes), fmt::format("{:.0f}%", spread)});
    }
    table.add(std::move(cells), layer);
    any = true;
  }
  return "\n" + wrap(headline(profile, metric), width) + (any ? table.render(width) : "");
}

}  // namespace detail

/// A section for each metric: its totals, and its `top` costliest rows.
inline std::string format_summary(const Profile& profile, std::size_t top = 10,
                                  const TextOptions& options = {}) {
  const std::size_t width = detail::width_of(options);
  std::string text = detail::heading(profile, width);
  for (const Metric metric : profile.metrics) text += detail::section(profile, metric, top, width);
  return text + detail::notes(profile, width);
}

/// Every row in execution order, then the totals.
inline std::string format_table(const Profile& profile, const TextOptions& options = {}) {
  const std::size_t width = detail::width_of(options);
  detail::MetricTable table({detail::name_column(),
                             detail::type_column(4),
                             {.title = "Calls", .spare = 2},
                             detail::shape_column("Input", 7),
                             detail::shape_column("Output", 5)},
                            profile.metrics);
  for (const Layer& layer : profile.layers) {
    table.add(
        {detail::marked_name(layer.name, layer.inferred), layer.type, std::to_string(layer.calls),
         format_shapes(layer.input_shapes), format_shapes(layer.output_shapes)},
        layer);
  }
  SharedFigures totals{profile.totals};
  detail::set_shares(totals, profile.totals);
  table.add({"Total", "", "", "", ""}, totals);
  std::string text = detail::heading(profile, width) + "\n" + table.render(width);
  if (profile.has(Metric::speed)) {
    text += "\n" + detail::wrap(detail::headline(profile, Metric::speed), width);
  }
  return text + detail::notes(profile, width);
}

/// The module tree with the subtotals of each container, down to `max_depth` levels.
inline std::string format_tree(const Profile& profile, std::size_t max_depth = SIZE_MAX,
                               const TextOptions& options = {}) {
  const std::size_t width = detail::width_of(options);
  detail::MetricTable table(
      {detail::name_column(), detail::type_column(2), {.title = "Calls", .spare = 3}},
      profile.metrics);
  for (const TreeNode& node : layer_tree(profile)) {
    if (node.depth > max_depth) continue;
    table.add({std::string(2 * node.depth, ' ') + detail::marked_name(node.label, node.inferred),
               node.type, node.is_container ? "" : std::to_string(node.calls)},
              node);
  }
  return detail::heading(profile, width) + "\n" + table.render(width) +
         detail::notes(profile, width);
}

}  // namespace layerprof
