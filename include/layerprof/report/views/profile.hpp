#pragma once

// A profile in brief: its summary, its rows, their bounds, and its tree.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/ranking.hpp>
#include <layerprof/analysis/select.hpp>
#include <layerprof/analysis/tree.hpp>
#include <layerprof/report/columns.hpp>
#include <layerprof/report/views/advice.hpp>
#include <layerprof/report/views/common.hpp>
#include <layerprof/report/views/parts.hpp>
#include <layerprof/report/views/speed_doubts.hpp>
#include <layerprof/report/views/training.hpp>

namespace layerprof::detail::report {

inline std::string peak_text(const MemoryPeak& peak, const analysis::Certainties& total) {
  const Certainty certainty = total.of("peak_activation_bytes");
  return (certainty == Certainty::exact ? "up to " : "") +
         qualified(certainty, format_bytes(peak.bytes)) +
         (peak.bytes == 0 ? "" : " in " + peak.layer);
}

inline std::string fused_text(const Profile& profile) {
  const auto is_fused = [](const Layer& layer) { return !layer.fused_into.empty(); };
  if (std::ranges::none_of(profile.layers, is_fused)) return "";
  return "; a layer that was fused into another has its time there";
}

inline std::string headline(const Profile& profile, const analysis::Certainties& total,
                            Metric metric) {
  const std::string weights =
      total.qualify("weight_bytes", format_bytes(profile.totals.weight_bytes));
  const Totals& totals = profile.totals;
  const std::string state =
      totals.state_bytes == 0 ? "" : "; state " + format_bytes(totals.state_bytes);
  const auto in_backward = [&](const char* figure, const std::string& text) {
    return profile.context.gradients ? " (" + total.qualify(figure, text) + " backward)" : "";
  };
  switch (metric) {
    case Metric::speed:
      return fmt::format(
          "Speed: {} a pass (median of {}); layers {}{}, remainder {}; {} of observing taken off{}",
          total.qualify("latency_ms", format_time(profile.latency.p50_ms)),
          profile.latency.samples_ms.size(),
          total.qualify("speed_ms", format_time(totals.speed_ms)),
          in_backward("backward_ms", format_time(totals.backward_ms)),
          format_time(profile.remainder_ms), format_time(profile.observer.cost_ms),
          fused_text(profile));
    case Metric::memory:
      return fmt::format("Memory: weights {}{}; activations {}{}{}", weights, state,
                         totals.gradient_bytes > 0 ? "and gradients " : "",
                         peak_text(profile.memory.activations, total),
                         profile.memory.allocator.bytes == 0
                             ? ""
                             : "; the allocator " + peak_text(profile.memory.allocator, total));
    case Metric::size:
      return fmt::format("Size: {}; {} with buffers{}",
                         total.qualify("params", format_plural(totals.params, "parameter")),
                         weights, state);
    case Metric::compute:
      break;
  }
  std::string text = fmt::format("Compute: {} MACs{}; {}; {} moved",
                                 total.qualify("macs", format_exact(totals.macs)),
                                 in_backward("backward_macs", format_exact(totals.backward_macs)),
                                 total.qualify("flops", format_count(totals.flops, "FLOP")),
                                 total.qualify("bytes", format_bytes(totals.bytes)));
  if (totals.saved_bytes > 0)
    text += ", and " + total.qualify("saved_bytes", format_bytes(totals.saved_bytes)) +
            " saved by fusion";
  return text;
}

/// The columns that stand for a metric: a figure, its share, and perhaps a second figure.
struct MetricColumns {
  const char* key;
  const char* title;
  const char* second_key = "";
  const char* second_title = "";
};

inline MetricColumns columns_of(Metric metric) {
  if (metric == Metric::speed) return {"speed_ms", "Time"};
  if (metric == Metric::memory) return {"output_bytes", "Outputs", "allocated_bytes", "New"};
  if (metric == Metric::size) return {"params", "Params", "weight_bytes", "Bytes"};
  return {"macs", "MACs", "flops", "FLOPs"};
}

/// A table whose leading columns are followed by those of some metrics. A figure that only some
/// profiles have follows its metric's.
class MetricTable {
 public:
  MetricTable(const Profile& profile, const std::vector<Metric>& metrics,
              std::vector<Column> columns) {
    const auto add_column = [&](const char* key, const char* title, int spare, bool share = false) {
      figures_.emplace_back(find_figure(key), share);
      columns.push_back({.title = title, .spare = spare});
    };
    constexpr const char* lesser = "backward_flops backward_bytes gradient_bytes";
    for (const Metric metric : metrics) {
      const MetricColumns own = columns_of(metric);
      add_column(own.key, own.title, 0);
      add_column(own.key, "Share", metric == metrics.front() ? 1 : 6, true);
      if (*own.second_key != '\0') add_column(own.second_key, own.second_title, 8);
      for (const FigureSpec& figure : all_figures) {
        if (!figure.required && figure.metric == metric && figure.of_row &&
            has_column(profile, figure))
          add_column(figure.key, figure.titles.column, is_one_of(figure.key, lesser) ? 9 : 1);
      }
    }
    table_ = Table(std::move(columns));
  }

  Row& add(std::vector<Cell> cells, const SharedFigures& row, const analysis::Certainties& sure) {
    cells.reserve(cells.size() + figures_.size());
    for (const auto& [figure, share] : figures_) {
      if (share) {
        cells.emplace_back(row.*figure->share.member, Unit::percent);
      } else {
        figure->of_row.visit([&, spec = figure](auto member) {
          cells.emplace_back(row.*member, spec->unit, sure.of(spec->key));
        });
      }
    }
    return table_.add(std::move(cells));
  }

  [[nodiscard]] Table done() && { return std::move(table_); }

 private:
  std::vector<std::pair<const FigureSpec*, bool>> figures_;  ///< True for the figure's share.
  Table table_{std::vector<Column>{}};
};

inline Cell intensity_cell(const Figures& figures, const analysis::Certainties& sure) {
  if (figures.bytes == 0) return "-";
  return plain_cell(figures.flops_per_byte(), "{:.1f}", sure.of("flops_per_byte"));
}

/// The `count` rows that cost the most by a metric, if any cost anything.
inline void add_costliest(Document& document, const FoldedProfile& folded,
                          const analysis::CaveatIndex& index, Metric metric, std::size_t count) {
  const Profile& profile = folded.profile;
  const bool timed = metric == Metric::speed;
  const bool computed = metric == Metric::compute;
  MetricTable table(
      profile, {metric},
      {name_column(folded), type_column(2), number_column("Calls", 3),
       only_if(timed, text_column("Output", 13, 5)), only_if(timed, number_column("Spread", 4)),
       only_if(computed, text_column("Bound", 8, 1)),
       only_if(computed, number_column("FLOP/B", 4))});
  const char* ranked_by = computed ? "flops" : columns_of(metric).key;
  std::vector<std::size_t> rows = analysis::ranked_rows(profile, metric);
  std::erase_if(rows, [&](std::size_t row) {
    // A zero that is not exact may stand for the costliest row of all.
    const bool idle = analysis::rank_of(profile.layers[row], metric) == std::pair(0.0, 0.0) &&
                      !could_turn(index.rows[row].of(ranked_by), true);
    return folded.hidden[row] || idle;
  });
  const std::span shown = std::span(rows).first(std::min(count, rows.size()));
  if (shown.empty()) return;
  for (const std::size_t row : shown) {
    const Layer& layer = profile.layers[row];
    const analysis::Certainties& sure = index.rows[row];
    const double spread =
        analysis::percent(layer.speed_p75_ms - layer.speed_p25_ms, layer.speed_ms);
    table.add({marked_name(layer.name, layer.inferred), layer.type, whole_cell(layer.calls),
               format_shapes(layer.output_shapes),
               profile.observer.passes == 1 ? Cell("-") : plain_cell(spread, "{:.0f}%"),
               to_string(layer.bound), intensity_cell(layer, sure)},
              layer, sure);
  }
  document.add(std::move(table).done());
  if (!timed) return;
  say_if_any(document, tie_text(profile, shown.back(), std::span(rows).subspan(shown.size())));
  say_if_any(document, remainder_text(profile));
}

inline Document summary_view(const Profile& profile, std::size_t top, const TextOptions& options) {
  Document document = heading_view(profile);
  add_modes(document, profile.context);
  const FoldedProfile folded = fold_for(profile, options);
  const analysis::CaveatIndex index(folded.profile);
  const std::string copies =
      analysis::copies_finding(profile, folded.folds, index.total, analysis::unquoted);
  if (folded.has_folds && top > 0) {
    document.section().add(parts_table(profile, folded.folding)).section();
    add_standouts(document, profile, folded);
    say_if_any(document, copies);
  }
  for (const Metric metric : profile.metrics) {
    document.section().say(headline(profile, index.total, metric));
    add_costliest(document, folded, index, metric, top);
    if (metric == Metric::compute && !folded.has_folds) say_if_any(document, copies);
    if (metric == Metric::speed && has_own_regions(profile))
      document.section().add(region_table(profile));
    if (metric == Metric::memory && has_training_memory(profile))
      add_training(document.section(), profile, std::min<std::size_t>(top, 5), options.unfold);
  }
  if (top > 0) say_if_any(document.section(), fold_legend(folded));
  if (top > 0) add_advice(document, profile, "");
  return with_notes(std::move(document), profile, options);
}

/// Calls `add` with each row that is not hidden, then with the sum of the hidden, and the totals.
inline void for_rows_and_totals(
    const FoldedProfile& folded, const analysis::CaveatIndex& index,
    const std::function<void(const Layer&, const analysis::Certainties&)>& add) {
  const Profile& profile = folded.profile;
  std::int64_t count = 0;
  Layer rest;
  analysis::Certainties of_rest;
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    if (folded.hidden[row]) {
      count += std::ssize(folded.folds[row].rows);
      rest.add(profile.layers[row]);
      of_rest.add(index.rows[row]);
    } else {
      add(profile.layers[row], index.rows[row]);
    }
  }
  rest.name = "(" + format_plural(count, "hidden row") + ")";
  Layer totals;
  totals.add(profile.totals);
  totals.name = "Total";
  for (Layer* sum : {&rest, &totals}) analysis::set_shares(*sum, profile.totals);
  if (count > 0) add(rest, of_rest);
  add(totals, index.total);
}

inline Document table_view(const Profile& profile, const TextOptions& options) {
  const FoldedProfile folded = fold_for(profile, options, Gather::at_the_end);
  MetricTable table(profile, profile.metrics,
                    {name_column(folded), type_column(4), number_column("Calls", 2),
                     text_column("Input", 13, 7), text_column("Output", 13, 5)});
  const analysis::CaveatIndex index(folded.profile);
  for_rows_and_totals(folded, index, [&](const Layer& layer, const analysis::Certainties& sure) {
    table.add({marked_name(layer.name, layer.inferred), layer.type,
               layer.type.empty() ? Cell() : whole_cell(layer.calls),
               format_shapes(layer.input_shapes), format_shapes(layer.output_shapes)},
              layer, sure);
  });
  Document document = heading_view(profile);
  document.section().add(std::move(table).done());
  if (profile.has(Metric::speed))
    document.section().say(headline(profile, index.total, Metric::speed));
  return with_fold_notes(std::move(document), profile, folded, options);
}

inline Document bounds_view(const Profile& profile, const TextOptions& options) {
  analysis::require_metric(profile, Metric::compute);
  const FoldedProfile folded = fold_for(profile, options, Gather::at_the_end);
  Table table({name_column(folded), type_column(1), number_column("FLOPs"), number_column("Bytes"),
               number_column("FLOP/B"), text_column("Bound", 8),
               only_if(profile.totals.saved_bytes > 0, number_column("Saved"))});
  const analysis::CaveatIndex index(folded.profile);
  for_rows_and_totals(folded, index, [&](const Layer& layer, const analysis::Certainties& sure) {
    table.add(
        {marked_name(layer.name, layer.inferred), layer.type,
         count_cell(layer.flops, sure.of("flops")), bytes_cell(layer.bytes, sure.of("bytes")),
         intensity_cell(layer, sure), layer.type.empty() ? "" : to_string(layer.bound),
         layer.saved_bytes == 0 ? Cell() : bytes_cell(layer.saved_bytes, sure.of("saved_bytes"))});
  });
  Document document = heading_view(profile);
  document.section().add(std::move(table));
  document.section().say(
      fmt::format("Memory-bound is below {:g} FLOP/byte, and compute-bound above {:g}.",
                  profile.bound_limits.memory_below, profile.bound_limits.compute_above));
  return with_fold_notes(std::move(document), profile, folded, options);
}

inline Document tree_view(const Profile& profile, std::size_t max_depth,
                          const TextOptions& options) {
  const FoldedProfile folded = fold_for(profile, options, Gather::in_each_container);
  MetricTable table(profile, profile.metrics,
                    {name_column(folded), type_column(2), number_column("Calls", 3)});
  const analysis::CaveatIndex index(folded.profile);
  for (const TreeNode& node : folded.tree()) {
    if (node.depth > max_depth || (!node.is_container && folded.hidden[node.index])) continue;
    Row& row = table.add({node.depth == 0 ? node.label : node.name, node.type,
                          node.is_container || node.type.empty() ? Cell() : whole_cell(node.calls)},
                         node, (node.is_container ? index.containers : index.rows)[node.index]);
    row.depth = node.depth;
    row.label = marked_name(node.label, node.inferred);
  }
  Document document = heading_view(profile);
  document.section().add(std::move(table).done());
  return with_fold_notes(std::move(document), profile, folded, options);
}

}  // namespace layerprof::detail::report
