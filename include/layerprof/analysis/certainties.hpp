#pragma once

// Which caveats touch each row, each subtotal and the totals of a profile.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <layerprof/result/caveat_words.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof::detail::analysis {

inline Caveat uncounted_caveat(const std::string& op) {
  const std::string message = fmt::format("MACs and FLOPs leave out {}, which has no formula.", op);
  return {CaveatKind::uncounted_operator, Certainty::at_least, arithmetic_figures(), {}, message};
}

/// A profile of release 0.1, stored or filled in by a program, tells of uncounted operators only by
/// their names. It gets the caveats that they stand for.
inline std::vector<Caveat> caveats_of(const Profile& profile) {
  if (!profile.caveats.empty()) return profile.caveats;
  std::vector<Caveat> caveats;
  for (const std::string& op : profile.uncounted_ops) {
    Caveat& caveat = caveats.emplace_back(uncounted_caveat(op));
    for (const Layer& layer : profile.layers) {
      if (std::ranges::count(layer.uncounted_ops, op) > 0) caveat.layers.push_back(layer.name);
    }
  }
  return caveats;
}

/// The caveats that touch one row, or a sum of rows. It points into a CaveatIndex.
struct Certainties {
  std::vector<const Caveat*> caveats{};

  /// By the figure's key in JSON.
  [[nodiscard]] Certainty of(std::string_view figure) const {
    if (figure == "flops_per_byte") return combined(of("flops"), reversed(of("bytes")));
    Certainty certainty = Certainty::exact;
    for (const Caveat* caveat : caveats) {
      if (concerns(*caveat, figure)) certainty = combined(certainty, caveat->certainty);
    }
    return certainty;
  }

  [[nodiscard]] std::string mark(std::string_view figure, const std::string& text) const {
    return marked(of(figure), text);
  }

  [[nodiscard]] std::string qualify(std::string_view figure, const std::string& text) const {
    return qualified(of(figure), text);
  }

  /// "at least macs; at least flops", of those among these figures that are not exact.
  [[nodiscard]] std::string list(std::string_view figures) const {
    if (caveats.empty()) return "";
    std::vector<std::string> parts;
    for (const std::string& figure : split(figures, " ")) {
      if (of(figure) != Certainty::exact) parts.push_back(qualify(figure, figure));
    }
    return join(parts, "; ");
  }

  /// Returns whether it was new.
  bool add(const Caveat* caveat) {
    if (std::find(caveats.rbegin(), caveats.rend(), caveat) != caveats.rend()) return false;
    caveats.push_back(caveat);
    return true;
  }

  void add(const Certainties& other) {
    for (const Caveat* caveat : other.caveats) add(caveat);
  }
};

/// Finds each row's caveats once. A caveat may name thousands of rows, which would be too slow to
/// search for each cell of a table.
class CaveatIndex {
 public:
  explicit CaveatIndex(const Profile& profile)
      : rows(profile.layers.size()),
        containers(profile.containers.size()),
        all_(std::make_shared<const std::vector<Caveat>>(caveats_of(profile))) {
    if (all_->empty()) return;
    std::unordered_multimap<std::string_view, std::size_t> places;
    for (std::size_t row = 0; row < rows.size(); ++row)
      places.emplace(profile.layers[row].name, row);
    for (const Caveat& caveat : *all_) {
      total.add(&caveat);
      if (!containers.empty()) containers.front().add(&caveat);
      for (std::size_t row = 0; caveat.layers.empty() && row < rows.size(); ++row)
        add(profile, caveat, row);
      for (const std::string& name : caveat.layers) {
        const auto [first, end] = places.equal_range(name);
        for (auto place = first; place != end; ++place) add(profile, caveat, place->second);
      }
    }
  }

  std::vector<Certainties> rows;
  std::vector<Certainties> containers;  ///< Of their subtotals.
  Certainties total;

  [[nodiscard]] const std::vector<Caveat>& all() const { return *all_; }

 private:
  void add(const Profile& profile, const Caveat& caveat, std::size_t row) {
    rows[row].add(&caveat);
    std::size_t at = profile.layers[row].container;
    while (at < containers.size() && containers[at].add(&caveat))
      at = profile.containers[at].parent;
  }

  std::shared_ptr<const std::vector<Caveat>> all_;  ///< Shared, so that a copy's pointers hold.
};

/// The caveats that touch each row of the operator table, by the operator's name.
inline std::unordered_map<std::string, Certainties> operator_certainties(
    const Profile& profile, const CaveatIndex& index, const std::vector<OperatorRow>& rows) {
  std::unordered_map<std::string, Certainties> around;
  for (const Operation& op : profile.dataflow.operations) around[op.name].add(index.rows[op.layer]);
  const auto names = [](const Caveat& caveat, const std::string& op) {
    const bool of_one_operator = caveat.kind == CaveatKind::uncounted_operator ||
                                 caveat.kind == CaveatKind::assumed_value ||
                                 caveat.kind == CaveatKind::substitute_kernel;
    return of_one_operator &&
           std::ranges::any_of(split(caveat.message, " "), [&](std::string_view word) {
             if (word.ends_with(',') || word.ends_with('.')) word.remove_suffix(1);
             return word == op;
           });
  };
  std::unordered_map<std::string, Certainties> found;
  for (const Caveat& caveat : index.all()) {
    // One that the model did not call itself is also in the totals of those around it. Which layers
    // a nested operator ran in is not kept, so a caveat that names no operator may touch any.
    const auto named = [&](const OperatorRow& row) { return names(caveat, row.name); };
    const bool listed = profile.operators && std::ranges::any_of(*profile.operators, named);
    const bool called =
        std::ranges::any_of(around, [&](const auto& each) { return names(caveat, each.first); });
    for (const OperatorRow& row : rows) {
      const auto place = around.find(row.name);
      const bool nearby =
          place == around.end() ? !listed : std::ranges::count(place->second.caveats, &caveat) > 0;
      if (named(row) || (nearby && !called)) found[row.name].add(&caveat);
    }
  }
  return found;
}

}  // namespace layerprof::detail::analysis
