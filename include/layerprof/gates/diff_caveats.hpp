#pragma once

// What the caveats of two profiles make of their diff.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/api/diff.hpp>

namespace layerprof::detail::gates {

/// Whether a diff fails if the total of this key grows.
inline bool is_gated(std::string_view key, FigureTable table) {
  const FigureSpec* figure = find_figure(key, table);
  return key == "latency_ms" || (figure != nullptr && figure->gated);
}

/// Gives the diff the caveats of both profiles. One that both have is listed once.
inline void list_caveats(const std::vector<Caveat>& before, const std::vector<Caveat>& after,
                         Diff& diff) {
  const auto has = [](const std::vector<Caveat>& caveats, const Caveat& caveat) {
    return std::ranges::count(caveats, caveat.message, &Caveat::message) > 0;
  };
  const auto add = [&](const char* whose, const Caveat& caveat) {
    for (const char* side : {"before: ", "after: "})
      std::erase(diff.warnings, side + caveat.message);
    diff.caveats.emplace_back(caveat).message = diff.warnings.emplace_back(whose + caveat.message);
  };
  for (const Caveat& caveat : before) {
    if (!has(after, caveat)) add("before: ", caveat);
  }
  for (const Caveat& caveat : after)
    add(has(before, caveat) ? "before and after: " : "after: ", caveat);
}

inline void mark_layers(const Profile& profile, const analysis::CaveatIndex& index,
                        Certainty FigureDiff::* side, Diff& diff) {
  std::unordered_map<std::string_view, std::size_t> rows;
  for (std::size_t row = 0; row < profile.layers.size(); ++row)
    rows.emplace(profile.layers[row].name, row);
  for (LayerDiff& layer : diff.layers) {
    const auto row = rows.find(layer.name);
    if (row == rows.end()) continue;
    for (FigureDiff& figure : layer.figures)
      figure.*side = index.rows[row->second].of(figure.figure);
  }
}

/// Two equal figures that are both "at least" say nothing of the true growth.
inline void weigh_caveats(const Profile& before, const Profile& after, bool strict,
                          FigureTable table, Diff& diff) {
  const analysis::CaveatIndex was(before);
  const analysis::CaveatIndex is(after);
  list_caveats(was.all(), is.all(), diff);
  mark_layers(before, was, &FigureDiff::before_certainty, diff);
  mark_layers(after, is, &FigureDiff::after_certainty, diff);
  for (FigureDiff& total : diff.totals) {
    total.before_certainty = was.total.of(total.figure);
    total.after_certainty = is.total.of(total.figure);
    const Certainty growth = combined(total.after_certainty, reversed(total.before_certainty));
    total.rests_on_caveat = is_gated(total.figure, table) && could_turn(growth, !total.failed);
    if (strict && total.rests_on_caveat) diff.passed = false;
  }
}

}  // namespace layerprof::detail::gates
