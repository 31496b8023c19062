#pragma once

// Which numbered siblings are instances of one block. It goes by names, so it works on any list.
//
// The names make a tree: "layers.3.mlp.up" lies under "layers.3". Siblings whose names differ only
// in numbers are compared by what lies under them. "layers.0" to "layers.31" hold the same layers,
// so they are a repeat, and their 32 "mlp.up" get one slot. A ResNet's "layer1" to "layer4" hold
// layers of other sizes, so they are none. A block that has at least half of its layers in common
// with the others is an instance too.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/analysis/numbered_names.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::analysis {

/// A row, or with no `form` a container.
struct NamedItem {
  std::string name{};
  std::string form{};    ///< Equal for rows that could be copies of one layer.
  bool weighty = false;  ///< Where a block has such rows, only they are compared.
  bool block = false;    ///< It is merged from a whole block.
};

/// Where an item stands among the repeats.
struct RepeatPlace {
  std::size_t slot = 0;         ///< Shared by the items that are the same part of each instance.
  bool is_instance = false;     ///< It is itself one of a repeat, as "layers.3" is.
  std::size_t repeat = none;    ///< Stands for the outermost repeat that it is in.
  std::size_t name_length = 0;  ///< So much of its name is that of its instance in that repeat.
};

class RepeatFinder {
 public:
  static constexpr std::size_t fewest_blocks = 3;
  /// A few single layers are often alike by chance, as the convolutions of a VGG are.
  static constexpr std::size_t fewest_layers = 6;

  /// A place for each item.
  static std::vector<RepeatPlace> find(const std::vector<NamedItem>& items) {
    RepeatFinder finder;
    const auto homes = mapped(items, [&](const NamedItem& item) { return finder.add(item); });
    for (std::size_t at = finder.nodes_.size(); at-- > 1;) finder.pass_up(finder.nodes_[at]);
    for (std::size_t at = 0; at < finder.nodes_.size(); ++at) finder.place_children(at);
    return mapped(homes, [&](std::size_t home) { return finder.nodes_[home].place; });
  }

 private:
  using Places = std::vector<std::size_t>;
  using Hashes = std::vector<std::size_t>;

  struct Node {
    NumberedName step{""};  ///< The last part of its name, with the separator before it.
    std::size_t parent = 0;
    std::size_t name_length = 0;
    Places children{};
    Hashes layers{};  ///< Of the forms and the paths of the rows under it, without their numbers.
    bool weighty = false;
    bool block = false;
    std::size_t rank = 0;  ///< Among the siblings of its stem, by number.
    RepeatPlace place{};

    void take(const Hashes& more, bool are_weighty) {
      if (are_weighty && !weighty) layers.clear();
      weighty |= are_weighty;
      if (are_weighty == weighty) layers.insert(layers.end(), more.begin(), more.end());
    }
  };

  std::size_t add(const NamedItem& item) {
    constexpr std::size_t deepest = 32;
    const std::string_view name = item.name;
    std::size_t at = 0;
    for (std::size_t start = 0, depth = 1; start < name.size(); ++depth) {
      const std::size_t end = depth == deepest
                                  ? name.size()
                                  : std::min(name.find_first_of("./", start + 1), name.size());
      const std::string_view step = name.substr(start, end - start);
      const auto [entry, is_new] = known_.try_emplace({at, step}, nodes_.size());
      if (is_new) {
        nodes_[at].children.push_back(nodes_.size());
        nodes_[at].block = true;
        nodes_.push_back({NumberedName(step), at, end});
      }
      at = entry->second;
      start = end;
    }
    if (!item.form.empty()) nodes_[at].take({std::hash<std::string>()(item.form)}, item.weighty);
    nodes_[at].block |= item.block;
    return at;
  }

  void pass_up(Node& node) {
    std::ranges::sort(node.layers);
    node.layers.erase(std::unique(node.layers.begin(), node.layers.end()), node.layers.end());
    const std::size_t step = std::hash<std::string>()(node.step.stem);
    const auto below_step = [&](std::size_t hash) { return 31 * hash + step; };
    nodes_[node.parent].take(mapped(node.layers, below_step), node.weighty);
  }

  /// The share of two siblings' layers that both have, from 0 to 1.
  [[nodiscard]] double likeness(std::size_t a, std::size_t b) const {
    Hashes shared;
    std::ranges::set_intersection(nodes_[a].layers, nodes_[b].layers, std::back_inserter(shared));
    const std::size_t all = nodes_[a].layers.size() + nodes_[b].layers.size();
    return all == 0 ? 0 : 2 * static_cast<double>(shared.size()) / static_cast<double>(all);
  }

  /// Blocks of two kinds that take turns are one repeat, where stages that follow each other are
  /// not.
  [[nodiscard]] bool alternate(const Places& a, const Places& b) const {
    const auto rank = [&](std::size_t node) { return nodes_[node].rank; };
    return std::min(a.size(), b.size()) > 1 && rank(a.front()) < rank(b.back()) &&
           rank(b.front()) < rank(a.back());
  }

  /// Sorts siblings into kinds. The commonest come first, and the others join them if they can.
  [[nodiscard]] std::vector<Places> kinds_of(const Places& siblings) const {
    constexpr std::size_t most_tries = 32;
    std::vector<Places> equals =
        grouped_by(siblings, [&](std::size_t node) { return nodes_[node].layers; });
    sort_by(equals, std::greater(), &Places::size);
    std::vector<Places> kinds;
    Places founders;
    for (std::size_t at = 0; at < equals.size(); ++at) {
      const Places& some = equals[at];
      const auto joins = [&](std::size_t founder) {
        const double alike = likeness(equals[founder].front(), some.front());
        return alike >= 0.5 || (alike > 0 && alternate(equals[founder], some));
      };
      const Places tried = first_few(founders, most_tries);
      if (const auto found = std::ranges::find_if(tried, joins); found != tried.end()) {
        Places& kind = kinds[static_cast<std::size_t>(found - tried.begin())];
        kind.insert(kind.end(), some.begin(), some.end());
      } else {
        kinds.push_back(some);
        founders.push_back(at);
      }
    }
    return kinds;
  }

  /// A child's slot goes by its rank and not by its number, since Keras counts on through all the
  /// blocks: "block_1.dense_2" is the same part as "block_2.dense_4".
  void place(std::size_t child, std::size_t rank, bool is_instance) {
    Node& node = nodes_[child];
    node.place = nodes_[node.parent].place;
    const std::size_t next = slots_.size() + 1;
    node.place.slot = slots_.try_emplace({node.place.slot, node.step.stem, rank, is_instance}, next)
                          .first->second;
    node.place.is_instance = is_instance;
    if (!is_instance || node.place.repeat != none) return;
    node.place.repeat = node.place.slot;
    node.place.name_length = node.name_length;
  }

  void place_children(std::size_t parent) {
    const auto stem = [&](std::size_t node) { return nodes_[node].step.stem; };
    for (Places& siblings : grouped_by(nodes_[parent].children, stem)) {
      std::ranges::sort(siblings, [&](std::size_t a, std::size_t b) {
        return std::ranges::lexicographical_compare(nodes_[a].step.numbers, nodes_[b].step.numbers,
                                                    ByValue());
      });
      for (std::size_t rank = 0; rank < siblings.size(); ++rank) nodes_[siblings[rank]].rank = rank;
      for (const Places& kind : kinds_of(siblings)) {
        const Node& first = nodes_[kind.front()];
        const bool repeats =
            !first.layers.empty() && kind.size() >= (first.block ? fewest_blocks : fewest_layers);
        const std::size_t lowest =
            std::ranges::min(mapped(kind, [&](std::size_t node) { return nodes_[node].rank; }));
        for (const std::size_t node : kind)
          place(node, repeats ? lowest : nodes_[node].rank, repeats);
      }
    }
  }

  std::vector<Node> nodes_{Node{}};  ///< A parent precedes its children.
  std::map<std::pair<std::size_t, std::string_view>, std::size_t> known_;
  std::map<std::tuple<std::size_t, std::string, std::size_t, bool>, std::size_t> slots_;
};

}  // namespace layerprof::detail::analysis
