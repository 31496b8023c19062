#pragma once

// The rows that cost next to nothing, such as views and the making of a mask.

#include <algorithm>
#include <cstddef>
#include <map>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/folding.hpp>
#include <layerprof/analysis/shares.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::analysis {

/// The largest of its shares of the totals, in percent. A view's outputs are no cost.
inline double largest_share(const Figures& part, const Figures& totals) {
  double largest = 0;
  for (const FigureSpec& figure : all_figures) {
    if (figure.of_row.integer == &Figures::output_bytes) continue;
    largest = std::max(largest, percent(figure.of_row.in(part), figure.of_row.in(totals)));
  }
  return largest;
}

/// A count that a caveat singles out as too low may stand for the costliest row of all.
inline bool may_be_larger(const CaveatIndex& index, const Fold& fold) {
  return std::ranges::any_of(fold.rows, [&](std::size_t row) {
    return std::ranges::any_of(index.rows[row].caveats, [](const Caveat* caveat) {
      return !caveat->layers.empty() && could_turn(caveat->certainty, true);
    });
  });
}

/// For each fold, whether it is small: under 0.5% of every total, and with the others under 2%.
/// None of `spared` is, nor a layer with weights or FLOPs that differs from its siblings. Nor is a
/// repeated layer with MACs, since attention is small only while the input is short.
inline std::vector<bool> small_folds(const Profile& profile, const std::vector<Fold>& folds,
                                     const std::vector<bool>& spared) {
  constexpr double most_of_one = 0.5;
  constexpr double most_of_all = 2;
  const CaveatIndex index(profile);
  const auto sums = mapped(folds, [&](const Fold& fold) { return sum_of(profile, fold.rows); });
  const auto shares =
      mapped(sums, [&](const Figures& sum) { return largest_share(sum, profile.totals); });
  std::map<std::size_t, std::size_t> kinds;
  for (const Fold& fold : folds) ++kinds[fold.slot];
  std::vector<std::size_t> order = places_up_to(folds.size());
  sort_by(order, {}, [&](std::size_t at) { return shares[at]; });
  std::vector<bool> is_small(folds.size());
  Figures all;
  for (const std::size_t at : order) {
    const bool odd = kinds[folds[at].slot] > 1 && (sums[at].params > 0 || sums[at].flops > 0);
    const bool multiplies = folds[at].times > 1 && sums[at].macs > 0;
    if (spared[at] || odd || multiplies || may_be_larger(index, folds[at])) continue;
    all.add(sums[at]);
    if (shares[at] >= most_of_one || largest_share(all, profile.totals) >= most_of_all) break;
    is_small[at] = true;
  }
  return is_small;
}

}  // namespace layerprof::detail::analysis
