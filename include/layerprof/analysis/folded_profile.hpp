#pragma once

// A profile as people read it: a row for each fold, and one for the rows of next to nothing. It is
// a Profile again, with the same totals, so every table and chart can show it.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/analysis/bounds.hpp>
#include <layerprof/analysis/folding.hpp>
#include <layerprof/analysis/select.hpp>
#include <layerprof/analysis/small_rows.hpp>
#include <layerprof/analysis/tree.hpp>
#include <layerprof/result/estimate.hpp>

namespace layerprof::detail::analysis {

/// The sum of a fold's rows. It keeps the shapes and the words that they all have.
inline Layer merged_row(const Profile& profile, const Fold& fold) {
  Layer merged = profile.layers[fold.rows.front()];
  for (std::size_t at = 1; at < fold.rows.size(); ++at) {
    const Layer& layer = profile.layers[fold.rows[at]];
    merged.add(layer);
    merged.calls += layer.calls;
    merged.speed_p25_ms += layer.speed_p25_ms;
    merged.speed_p75_ms += layer.speed_p75_ms;
    merged.live_bytes = std::max(merged.live_bytes, layer.live_bytes);
    merged.allocator_bytes = std::max(merged.allocator_bytes, layer.allocator_bytes);
    merged.inferred |= layer.inferred;
    if (merged.type != layer.type) merged.type.clear();
    if (merged.input_shapes != layer.input_shapes) merged.input_shapes.clear();
    if (merged.output_shapes != layer.output_shapes) merged.output_shapes.clear();
    if (merged.bound != layer.bound) merged.bound = bound_of(merged, profile.bound_limits);
    add_to_list(merged.provider, layer.provider);
    add_to_list(merged.compute_unit, layer.compute_unit);
    for (const std::string& op : layer.uncounted_ops) add_once(merged.uncounted_ops, op);
  }
  if (fold.rows.size() > 1) set_shares(merged, profile.totals);
  merged.name = with_times(fold.name, fold.times);
  merged.container = fold.container;
  return merged;
}

/// Where the rows of next to nothing go.
enum class Gather : std::uint8_t { nowhere, at_the_end, in_each_container };

struct FoldOptions {
  bool unfold = false;  ///< Every row stays as it is.
  Gather gather = Gather::nowhere;
  std::vector<RowKind> hide{};
};

class FoldedProfile {
 public:
  Profile profile;
  Folding folding;           ///< Of the source, whether or not it is shown.
  std::vector<Fold> folds;   ///< For each row of `profile`, the source's rows.
  std::vector<bool> hidden;  ///< For each row of `profile`.
  bool has_folds = false;
  bool has_gathered = false;

  FoldedProfile(const Profile& source, const FoldOptions& options)
      : profile(source), folding(source), has_folds(!options.unfold && folding.has_repeats()) {
    folds = has_folds ? folding.rows : single_rows(source);
    if (has_folds) profile.containers.assign(folding.containers.begin(), folding.containers.end());
    const std::vector<bool> of_kinds = rows_of_kinds(source, options.hide);
    const auto is_hidden = [&](const Fold& fold) -> bool { return of_kinds[fold.rows.front()]; };
    // A shorter list is read as quickly with all its rows.
    constexpr std::size_t long_list = 100;
    if (!options.unfold && options.gather != Gather::nowhere && source.layers.size() > long_list)
      gather(small_folds(source, folds, mapped(folds, is_hidden)), options.gather);
    hidden = mapped(folds, is_hidden);
    if (has_folds || has_gathered) merge_rows(source);
  }

  /// `estimate` must have the source's rows.
  [[nodiscard]] Estimate fold(const Estimate& estimate) const {
    if (!has_folds && !has_gathered) return estimate;
    Estimate folded = estimate;
    folded.layers.clear();
    for (const Fold& each : folds) {
      LayerEstimate sum = estimate.layers[each.rows.front()];
      for (std::size_t at = 1; at < each.rows.size(); ++at)
        add(sum, estimate.layers[each.rows[at]]);
      sum.name = with_times(each.name, each.times);
      folded.layers.push_back(std::move(sum));
    }
    return folded;
  }

  /// The tree of `profile`. A label says how often it repeats, unless its parent does as often.
  [[nodiscard]] std::vector<TreeNode> tree() const {
    std::vector<TreeNode> nodes = layer_tree(profile);
    for (TreeNode& node : nodes) {
      if (!has_folds || node.depth == 0) continue;
      const Fold own = fold_at(node);
      const bool numbered = node.label.starts_with('*') || node.label.starts_with('{');
      const std::string times = with_times("", own.times);
      if (node.label.ends_with(times)) node.label.resize(node.label.size() - times.size());
      if (numbered || node.label.empty()) node.label = own.name;
      if (own.times != folding.containers[own.container].times)
        node.label = with_times(node.label, own.times);
      node.name = with_times(own.name, own.times);
    }
    return nodes;
  }

  /// For each row of the source, its row in `profile`.
  [[nodiscard]] std::vector<std::size_t> homes() const {
    std::vector<std::size_t> found(folding.places.size());
    for (std::size_t at = 0; at < folds.size(); ++at) {
      for (const std::size_t row : folds[at].rows) found[row] = at;
    }
    return found;
  }

 private:
  [[nodiscard]] Fold fold_at(const TreeNode& node) const {
    if (!node.is_container) return folds[node.index];
    const ContainerFold& container = folding.containers[node.index];
    return {container.name, {}, container.times, container.parent};
  }

  static void add(LayerEstimate& sum, const LayerEstimate& layer) {
    for (const auto time :
         {&LayerEstimate::compute_ms, &LayerEstimate::memory_ms, &LayerEstimate::roofline_ms,
          &LayerEstimate::estimated_ms, &LayerEstimate::estimated_backward_ms})
      sum.*time += layer.*time;
    if (sum.bound != layer.bound)
      sum.bound = sum.compute_ms > sum.memory_ms ? Bound::compute : Bound::memory;
    sum.fits_sram &= layer.fits_sram;
    sum.outside_calibration |= layer.outside_calibration;
  }

  void gather(const std::vector<bool>& is_small, Gather where) {
    // It must make the list shorter by a tenth.
    if (10 * std::ranges::count(is_small, true) < std::ssize(is_small)) return;
    const auto heap_of = [&](const Fold& fold) {
      return where == Gather::at_the_end ? 0 : fold.container;
    };
    std::map<std::size_t, std::size_t> counts;
    for (std::size_t at = 0; at < folds.size(); ++at)
      counts[heap_of(folds[at])] += is_small[at] ? 1 : 0;
    std::vector<Fold> kept;
    std::map<std::size_t, std::vector<std::size_t>> heaps;
    for (std::size_t at = 0; at < folds.size(); ++at) {
      if (is_small[at] && counts[heap_of(folds[at])] > 1) {
        std::ranges::copy(folds[at].rows, std::back_inserter(heaps[heap_of(folds[at])]));
      } else {
        kept.push_back(folds[at]);
      }
    }
    for (const auto& [container, rows] : heaps) {
      std::string name = container == 0 ? "" : profile.containers[container].name + ".";
      name += "(" + format_plural(std::ssize(rows), "small row") + ")";
      kept.push_back({name, rows, 1, container});
    }
    has_gathered = !heaps.empty();
    folds = std::move(kept);
  }

  void merge_rows(const Profile& source) {
    profile.layers = mapped(folds, [&](const Fold& fold) { return merged_row(source, fold); });
    const std::vector<std::size_t> home = homes();
    for (Operation& op : profile.dataflow.operations) op.layer = home[op.layer];
    for (MemorySample& sample : profile.memory.timeline) sample.layer = home[sample.layer];
    std::multimap<std::string, std::string> renamed;
    for (std::size_t row = 0; row < home.size(); ++row)
      renamed.emplace(source.layers[row].name, profile.layers[home[row]].name);
    for (std::size_t at = 0; at < folds.size(); ++at) {
      std::string& host = profile.layers[at].fused_into;
      if (const auto found = renamed.find(host); found != renamed.end()) host = found->second;
      // Gathered rows are of any type, even where all happen to have one.
      if (folds[at].times < folds[at].rows.size()) profile.layers[at].type = host = "";
    }
    profile.caveats = caveats_of(source);
    for (Caveat& caveat : profile.caveats) caveat.layers = renamed_rows(caveat.layers, renamed);
  }

  /// A name that is no row's stays, since a caveat without names is on every row.
  static std::vector<std::string> renamed_rows(
      const std::vector<std::string>& names,
      const std::multimap<std::string, std::string>& renamed) {
    std::vector<std::string> result;
    std::unordered_set<std::string> known;
    for (const std::string& name : names) {
      const auto [first, end] = renamed.equal_range(name);
      if (first == end) result.push_back(name);
      for (auto entry = first; entry != end; ++entry) {
        if (known.insert(entry->second).second) result.push_back(entry->second);
      }
    }
    return result;
  }
};

}  // namespace layerprof::detail::analysis
