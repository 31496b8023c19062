// From what a runtime and the formulas were unsure of, to a profile's caveats.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/rows.hpp>
#include <layerprof/cost/count.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof::detail::analysis {

/// Keeps the caveat only for the figures that the profile has. Call it once the totals are set.
inline void add_caveat(Profile& profile, Caveat caveat, FigureTable table = all_figures) {
  const bool of_names = caveat.figures.empty();  // It doubts the rows, and no total.
  for (const FigureSpec& figure : table) {
    if (std::ranges::count(caveat.figures, figure.caveats_as) > 0)
      add_once(caveat.figures, figure.key);
  }
  std::erase_if(caveat.figures, [&](const std::string& key) {
    const FigureSpec* figure = find_figure(key, table);
    return figure == nullptr || !has_figure(profile, *figure);
  });
  if (caveat.figures.empty() && !of_names) return;
  profile.warnings.push_back(caveat.message);
  profile.caveats.push_back(std::move(caveat));
}

/// One doubt for each operator without a formula, and for each thing that a formula assumed.
inline std::vector<trace::Doubt> doubts_of_counts(const trace::Trace& trace,
                                                  const cost::Counts& counts) {
  std::vector<trace::Doubt> doubts;
  std::map<std::string, std::size_t> by_message;
  const auto add = [&](Index op, Caveat caveat) {
    const auto [entry, is_new] = by_message.try_emplace(caveat.message, doubts.size());
    if (is_new) doubts.push_back({std::move(caveat)});
    doubts[entry->second].ops.push_back(op);
  };
  for (const Index op : counts.uncounted) add(op, uncounted_caveat(trace.ops[op].name));
  for (const auto& [op, assumption] : counts.assumed) {
    std::vector<std::string> figures{assumption.only_bytes ? "bytes" : "flops"};
    if (assumption.of_macs && !assumption.only_bytes) figures = arithmetic_figures();
    const std::string message =
        fmt::format("the count of {} assumes {}.", trace.ops[op].name, assumption.text);
    add(op, {CaveatKind::assumed_value, assumption.certainty, std::move(figures), {}, message});
  }
  return doubts;
}

/// The caveats on the latency, for a result that times whole passes and has no rows.
inline std::vector<Caveat> latency_caveats(const trace::Trace& trace) {
  return caveats_on(mapped(trace.doubts, &trace::Doubt::caveat), "latency_ms");
}

inline void add_caveats(Profile& profile, const Rows& rows,
                        const std::vector<trace::Doubt>& doubts) {
  for (const trace::Doubt& doubt : doubts) {
    std::set<std::size_t> concerned;
    for (const Index op : doubt.ops) concerned.insert(rows.of_op(op));
    for (const Index weight : doubt.weights) concerned.insert(rows.of_weight(weight));
    Caveat caveat = doubt.caveat;
    for (const std::size_t row : concerned) caveat.layers.push_back(profile.layers[row].name);
    add_caveat(profile, std::move(caveat));
  }
}

}  // namespace layerprof::detail::analysis
