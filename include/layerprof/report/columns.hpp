#pragma once

// The columns of the layer table, for every format that has one.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/api/reports.hpp>

namespace layerprof::detail::report {

using Cell = std::variant<std::string, std::int64_t, double>;

inline std::string format_value(double value, Unit unit) {
  switch (unit) {
    case Unit::count:
      return format_count(std::llround(value));
    case Unit::bytes:
      return format_bytes(std::llround(value));
    case Unit::ms:
      return format_time(value);
    case Unit::percent:
      return fmt::format("{:.1f}%", value);
    case Unit::plain:
      break;
  }
  return fmt::format("{:.{}f}", value, value == std::floor(value) ? 0 : 1);
}

inline double number_in(const Cell& cell) {
  const auto* whole = std::get_if<std::int64_t>(&cell);
  return whole != nullptr ? static_cast<double>(*whole) : std::get<double>(cell);
}

struct LayerColumn {
  std::string key;  ///< As in the JSON.
  std::string title;
  std::optional<Unit> unit;  ///< None for text.
  std::function<Cell(std::size_t row)> cell;
};

/// The keys of a row's figures that a caveat can name.
inline const std::string row_figures = [] {
  std::vector<std::string> keys;
  for (const FigureSpec& figure :
       figures_led_by("speed_ms macs flops bytes params weight_bytes", all_figures)) {
    if (figure.of_row && sources_of(figure.key).empty()) keys.emplace_back(figure.key);
  }
  return join(keys, " ");
}();

inline bool has_column(const Profile& profile, const FigureSpec& figure) {
  return *figure.titles.column != 0 && has_figure(profile, figure) &&
         profile.has(figure.other_metric.value_or(figure.metric)) &&
         (!figure.column_if_any || figure.total_in(profile.totals) > 0);
}

/// Those of the metrics that were profiled. They refer to `profile` and `options`.
inline std::vector<LayerColumn> layer_columns(const Profile& profile, const ReportOptions& options,
                                              FigureTable table = all_figures) {
  if (options.estimate) analysis::check_rows(profile, *options.estimate);
  std::vector<LayerColumn> columns;
  const auto add = [&](const char* key, const char* title, std::optional<Unit> unit, auto read) {
    columns.push_back({key, title, unit, [&profile, read](std::size_t row) -> Cell {
                         return std::invoke(read, profile.layers[row]);
                       }});
  };
  add("name", "Layer", {}, &Layer::name);
  add("type", "Type", {}, &Layer::type);
  add("input_shapes", "Input", {},
      [](const Layer& layer) { return format_shapes(layer.input_shapes); });
  add("output_shapes", "Output", {},
      [](const Layer& layer) { return format_shapes(layer.output_shapes); });
  add("calls", "Calls", Unit::plain, &Layer::calls);
  const auto add_figures_of = [&](bool times) {
    for (const FigureSpec& figure :
         figures_led_by("macs flops bytes saved_bytes flops_per_byte params weight_bytes", table)) {
      if ((figure.unit == Unit::ms) != times || !has_column(profile, figure)) continue;
      const auto add_one = [&](auto read) {
        add(figure.key, figure.titles.column, figure.unit, read);
      };
      figure.of_row.visit(add_one);
      if (figure.ratio != nullptr) add_one(figure.ratio);
      const FigureShare& share = figure.share;
      if (*share.column != 0) add(share.key, share.column, Unit::percent, share.member);
    }
  };
  add_figures_of(/*times=*/false);
  if (profile.has(Metric::compute)) {
    columns.push_back({"bound", "Bound", {}, [&](std::size_t row) {
                         return to_string(analysis::bound_at(profile, options.estimate, row));
                       }});
  }
  add_figures_of(/*times=*/true);
  const auto add_estimated = [&](const char* key, const char* title, double LayerEstimate::* time) {
    columns.push_back({key, title, Unit::ms, [&options, time](std::size_t row) {
                         return options.estimate->layers[row].*time;
                       }});
  };
  if (options.estimate) {
    add_estimated("compute_ms", "Compute time", &LayerEstimate::compute_ms);
    add_estimated("memory_ms", "Memory time", &LayerEstimate::memory_ms);
    add_estimated("estimated_ms", "Estimated latency", &LayerEstimate::estimated_ms);
  }
  const auto add_if_any = [&](const char* key, const char* title, std::string Layer::* text) {
    if (std::any_of(profile.layers.begin(), profile.layers.end(),
                    [&](const Layer& layer) { return !(layer.*text).empty(); }))
      add(key, title, {}, text);
  };
  add_if_any("compute_unit", "Unit", &Layer::compute_unit);
  add_if_any("provider", "Provider", &Layer::provider);
  add_if_any("fused_into", "Fused into", &Layer::fused_into);
  if (!profile.uncounted_ops.empty())
    add("uncounted_ops", "Uncounted", {},
        [](const Layer& layer) { return join(layer.uncounted_ops); });
  if (analysis::CaveatIndex index(profile); !index.all().empty()) {
    columns.push_back({"caveats", "Caveats", {}, [own = std::move(index)](std::size_t row) {
                         return kinds_of(own.rows[row].caveats);
                       }});
  }
  return columns;
}

struct Total {
  std::string title;
  Cell value;
  Unit unit;
  Certainty certainty = Certainty::exact;
};

/// The figures of the whole model.
inline std::vector<Total> totals_of(const Profile& profile, const ReportOptions& options,
                                    FigureTable table = all_figures) {
  const std::vector<Caveat> caveats = analysis::caveats_of(profile);
  std::vector<Total> all;
  const auto add = [&](const char* key, const char* title, Cell value, Unit unit) {
    all.push_back({title, std::move(value), unit, certainty_of(caveats, key)});
  };
  if (profile.has(Metric::speed))
    add("latency_ms", "Measured latency", profile.latency.p50_ms, Unit::ms);
  if (options.estimate)
    add("estimated_ms", options.estimate->calibrated ? "Estimated latency" : "Estimated, at least",
        options.estimate->latency_ms, Unit::ms);
  for (const FigureSpec& figure : figures_led_by("params macs flops bytes", table)) {
    if (*figure.titles.total == 0 || !has_figure(profile, figure)) continue;
    figure.visit_total([&](auto member) {
      add(figure.key, figure.titles.total, profile.totals.*member, figure.unit);
    });
  }
  return all;
}

/// "1x3x224x224; cpu (AMD EPYC), 2 threads, LibTorch 2.14.1, optimized build"
inline std::string setting_of(const Profile& profile) {
  std::vector<std::string> parts;
  if (!profile.input_shapes.empty())
    parts.push_back("Input " + format_shapes(profile.input_shapes));
  parts.push_back(format_plural(std::ssize(profile.layers), "row") + " (" +
                  to_string(profile.mode) + ")");
  if (profile.context.threads > 0) parts.push_back(describe(profile.context));
  return join(parts, "; ");
}

inline std::string label_of(Bound bound) {
  if (bound == Bound::none) return "no work";
  return to_string(bound) + (bound == Bound::balanced ? "" : "-bound");
}

/// Pale enough for black text: red, grey and green, and white for no work.
inline const char* pale_colour_of(Bound bound) {
  constexpr std::array pale{"FFFFFF", "F8CBC8", "E2E2E2", "C6E8C8"};
  return pale.at(static_cast<std::size_t>(bound));
}

}  // namespace layerprof::detail::report
