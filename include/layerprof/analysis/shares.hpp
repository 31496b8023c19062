#pragma once

// Totals, and the rows' shares of them.

#include <algorithm>
#include <cstdint>

#include <layerprof/result/profile.hpp>

namespace layerprof::detail::analysis {

inline double percent(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

inline double percent(std::int64_t part, std::int64_t whole) {
  return percent(static_cast<double>(part), static_cast<double>(whole));
}

inline void set_shares(SharedFigures& row, const Figures& totals, FigureTable table = all_figures) {
  for (const FigureSpec& figure : table) {
    if (figure.share.member != nullptr)
      row.*figure.share.member = percent(figure.of_row.in(row), figure.of_row.in(totals));
  }
}

/// Sets the totals and the shares from the rows, and each row's peaks from the timeline.
inline void sum_up(Profile& profile, FigureTable table = all_figures) {
  static_cast<Figures&>(profile.totals) = {};
  for (const Layer& layer : profile.layers) add_figures(profile.totals, layer, table);
  for (Layer& layer : profile.layers) set_shares(layer, profile.totals, table);
  for (const MemorySample& sample : profile.memory.timeline) {
    Layer& layer = profile.layers[sample.layer];
    layer.live_bytes = std::max(layer.live_bytes, sample.live_bytes);
    layer.allocator_bytes = std::max(layer.allocator_bytes, sample.allocator_bytes);
  }
}

}  // namespace layerprof::detail::analysis
