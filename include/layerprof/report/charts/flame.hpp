#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/analysis/tree.hpp>
#include <layerprof/report/charts/roofline.hpp>

namespace layerprof::detail::report {

/// The module tree from the top down, each box as wide as its share of a column's total.
class Flame {
 public:
  Canvas canvas;

  Flame(const Profile& profile, const ReportOptions& options, const LayerColumn& column,
        const std::vector<TreeNode>& nodes)
      : canvas{"flame-" + column.key, column.title + " by module",
               "Each box is as wide as its share, with its parts below it in execution order.",
               1200, 0},
        profile_(profile),
        options_(options),
        index_(profile),
        key_(column.key),
        unit_(*column.unit),
        nodes_(nodes),
        values_(nodes_.size()),
        children_(nodes_.size()) {
    canvas.caption += caveat_caption(index_.all(), key_);
    std::vector<std::size_t> above;
    for (std::size_t at = 0; at < nodes_.size(); ++at) {
      above.resize(nodes_[at].depth);
      if (!above.empty()) children_[above.back()].push_back(at);
      above.push_back(at);
      if (nodes_[at].is_container) continue;
      const double value = column.cell(nodes_[at].index).number();
      for (const std::size_t node : above) values_[node] += value;
    }
    if (profile.has(Metric::compute)) add_bound_legend(canvas, margin + 6);
    scale_ = values_[0] > 0 ? (canvas.width - 2 * margin) / values_[0] : 0;
    add(0, margin);
  }

 private:
  static constexpr double level_height = 26;
  static constexpr double top = 30;
  static constexpr double margin = 10;

  void add_box(Point at, double value, Certainty certainty, const std::string& name,
               const std::string& label, Bound bound, bool is_row) {
    const double width = value * scale_;
    const std::string figure = marked(certainty, format_value(value, unit_));
    canvas.box(at, width, level_height, is_row ? "cell " + to_string(bound) : "cell",
               fmt::format("{}: {} ({:.1f}%){}", name, figure, analysis::percent(value, values_[0]),
                           bound != Bound::none ? ", " + label_of(bound) : ""));
    const double indent = bound != Bound::none && width >= 12 ? 15 : 4;
    if (indent > 4)
      canvas.marker({at.x + std::min(width / 2, 8.0), at.y + level_height / 2}, 3, bound);
    const std::string both = label + ": " + figure;
    const double room = width - indent;
    canvas.text({at.x + indent, at.y + 17},
                fit_text(both, room) == printable(both) ? both : fit_text(label, room));
    canvas.height = std::max(canvas.height, at.y + level_height + margin);
  }

  [[nodiscard]] Certainty certainty_at(std::size_t place) const {
    const TreeNode& node = nodes_[place];
    return (node.is_container ? index_.containers : index_.rows)[node.index].of(key_);
  }

  /// Neighbours that are too thin to see share a box, which bounds the number of boxes.
  void add(std::size_t index, double x) {
    constexpr double thinnest = 2;
    const TreeNode& node = nodes_[index];
    const double y = top + level_height * static_cast<double>(node.depth);
    const bool is_row = !node.is_container;
    add_box({x, y}, values_[index], certainty_at(index), index == 0 ? node.label : node.name,
            node.label,
            is_row ? analysis::bound_at(profile_, options_.estimate, node.index) : Bound::none,
            is_row);
    double narrow = 0;
    Certainty of_small = Certainty::exact;
    std::int64_t count = 0;
    const auto flush = [&] {
      const std::string label = format_plural(count, "small part");
      if (narrow * scale_ >= 0.5)
        add_box({x - narrow * scale_, y + level_height}, narrow, of_small, label, label,
                Bound::none, true);
      narrow = 0;
      of_small = Certainty::exact;
      count = 0;
    };
    for (const std::size_t child : children_[index]) {
      if (values_[child] * scale_ >= thinnest) {
        flush();
        add(child, x);
      } else if (values_[child] > 0) {
        narrow += values_[child];
        of_small = combined(of_small, certainty_at(child));
        ++count;
      }
      x += values_[child] * scale_;
    }
    flush();
  }

  const Profile& profile_;
  const ReportOptions& options_;
  analysis::CaveatIndex index_;
  std::string key_;
  Unit unit_;
  const std::vector<TreeNode>& nodes_;
  std::vector<double> values_;
  std::vector<std::vector<std::size_t>> children_;
  double scale_ = 0;
};

/// One for each figure that adds up, the times first.
inline std::vector<Canvas> flames(const Profile& profile, const ReportOptions& options,
                                  const std::vector<TreeNode>& nodes) {
  const std::vector<LayerColumn> columns = layer_columns(profile, options);
  std::vector<Canvas> canvases;
  for (const std::string& key : split("speed_ms backward_ms estimated_ms macs backward_macs flops "
                                      "bytes params weight_bytes output_bytes stashed_bytes",
                                      " ")) {
    const auto column = std::ranges::find(columns, key, &LayerColumn::key);
    if (column == columns.end()) continue;
    // A target's bounds say nothing of the times that were measured here.
    canvases.push_back(Flame(profile,
                             is_one_of(key, "speed_ms backward_ms") ? ReportOptions{} : options,
                             *column, nodes)
                           .canvas);
  }
  return canvases;
}

}  // namespace layerprof::detail::report
