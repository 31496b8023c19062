#pragma once

// The instances of a repeat that differ from the others, in their counts or in their time.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/folding.hpp>
#include <layerprof/analysis/shares.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::analysis {

struct Standout {
  std::string name{};      ///< Of a row, an instance, or several that differ in the same way.
  const char* key = "";    ///< Of the figure.
  const char* words = "";  ///< For the figure: "MACs".
  double ratio = 1;        ///< To its siblings' median.
  double weight = 0;       ///< Its difference from them, in percent of the model's total.
};

class StandoutFinder {
 public:
  /// Those that matter most come first.
  static std::vector<Standout> find(const Profile& profile, const Folding& folding) {
    StandoutFinder finder(profile);
    for (const Fold& fold : folding.rows) {
      if (fold.times < RepeatFinder::fewest_blocks) continue;
      const auto rows = mapped(fold.rows, [&](std::size_t row) { return profile.layers[row]; });
      fold.varies ? finder.add_largest(rows) : finder.add_times(rows);
    }
    const auto repeat_of = [&](std::size_t row) { return folding.places[row].repeat; };
    for (const auto& rows : grouped_by(places_up_to(profile.layers.size()), repeat_of)) {
      if (repeat_of(rows.front()) == none) continue;
      finder.add_times(finder.add_counts(instances_of(profile, folding, rows)));
    }
    sort_by(finder.found_, std::greater(), &Standout::weight);
    return std::move(finder.found_);
  }

 private:
  /// Among many rows some differ by chance, so a difference must also be this much of the total.
  static constexpr double least_percent = 0.5;

  explicit StandoutFinder(const Profile& profile) : profile_(profile) {}

  static std::vector<Layer> instances_of(const Profile& profile, const Folding& folding,
                                         const std::vector<std::size_t>& rows) {
    const auto name_of = [&](std::size_t row) {
      return profile.layers[row].name.substr(0, folding.places[row].name_length);
    };
    return mapped(grouped_by(rows, name_of), [&](const std::vector<std::size_t>& members) {
      Layer sum;
      sum.name = name_of(members.front());
      sum.add(sum_of(profile, members));
      for (const std::size_t row : members) {
        sum.speed_p25_ms += profile.layers[row].speed_p25_ms;
        sum.speed_p75_ms += profile.layers[row].speed_p75_ms;
      }
      return sum;
    });
  }

  /// Returns the instances that do not stand out. Where most differ, none does.
  std::vector<Layer> add_counts(std::vector<Layer> instances) {
    constexpr double least_change = 0.02;
    const FoldNamer namer(mapped(instances, &Layer::name));
    std::vector<std::size_t> usual = places_up_to(instances.size());
    for (const auto& title :
         {std::pair("macs", "MACs"), {"params", "parameters"}, {"bytes", "traffic"}}) {
      const NumberMember<Figures> figure = find_figure(title.first)->of_row;
      const auto value = [&](std::size_t at) { return figure.in(instances[at]); };
      const double median = measure::median(mapped(usual, value));
      const auto differs = [&](std::size_t at) {
        return std::abs(value(at) - median) > least_change * median;
      };
      std::vector<std::size_t> odd = usual;
      std::erase_if(odd, std::not_fn(differs));
      if (2 * odd.size() >= usual.size()) return {};
      if (median == 0) continue;
      for (const std::vector<std::size_t>& alike : grouped_by(odd, value)) {
        const double own = value(alike.front());
        const double excess = std::abs(own - median) * static_cast<double>(alike.size());
        found_.push_back({namer.name(alike), title.first, title.second, own / median,
                          percent(excess, figure.in(profile_.totals))});
      }
      std::erase_if(usual, differs);
    }
    return mapped(usual, [&](std::size_t at) { return instances[at]; });
  }

  /// The middle half of its times must lie well outside that of a typical sibling.
  void add_times(const std::vector<Layer>& siblings) {
    constexpr double margin = 1.25;
    constexpr std::int64_t fewest_passes = 5;
    if (siblings.size() < RepeatFinder::fewest_blocks || profile_.observer.passes < fewest_passes)
      return;
    const double median = measure::median(mapped(siblings, &Layer::speed_ms));
    const double low = measure::median(mapped(siblings, &Layer::speed_p25_ms)) / margin;
    const double high = measure::median(mapped(siblings, &Layer::speed_p75_ms)) * margin;
    for (const Layer& each : siblings) {
      const double weight = percent(std::abs(each.speed_ms - median), profile_.totals.speed_ms);
      const bool beyond_noise = each.speed_p25_ms > high || each.speed_p75_ms < low;
      if (beyond_noise && median > 0 && weight >= least_percent && !is_explained(each.name, weight))
        found_.push_back({each.name, "speed_ms", "time", each.speed_ms / median, weight});
    }
  }

  /// Whether one row of an instance makes most of its difference.
  [[nodiscard]] bool is_explained(const std::string& name, double weight) const {
    return std::ranges::any_of(found_, [&](const Standout& row) {
      const bool within =
          row.name == name || row.name.starts_with(name + ".") || row.name.starts_with(name + "/");
      return within && 2 * row.weight > weight;
    });
  }

  /// Of rows that all differ, as the expert that gets the most tokens.
  void add_largest(const std::vector<Layer>& rows) {
    const Layer& largest = *std::ranges::max_element(rows, {}, &Layer::macs);
    const auto own = static_cast<double>(largest.macs);
    const double median = measure::median(
        mapped(rows, [](const Layer& row) { return static_cast<double>(row.macs); }));
    const double weight = percent(own - median, static_cast<double>(profile_.totals.macs));
    if (median > 0 && own >= 2 * median && weight >= least_percent)
      found_.push_back({largest.name, "macs", "MACs", own / median, weight});
  }

  const Profile& profile_;
  std::vector<Standout> found_;
};

}  // namespace layerprof::detail::analysis
