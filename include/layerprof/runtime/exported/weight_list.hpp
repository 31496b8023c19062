// Lists a graph's stored tensors as the weights of its layer tree, where tied ones are one.
//
// Tied tensors lie at one place in one record. But a file from the meta device has no bytes to
// share, and subclasses are pickled one by one. There the graph is the evidence: the exporter sends
// all uses of a tensor to one of its names. So if `embed` reads "head.weight", and nothing reads an
// "embed.weight" of the same shape, the two are tied.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/graph/graph.hpp>
#include <layerprof/observe/tensors.hpp>

namespace layerprof::detail::exported {

class WeightList {
 public:
  /// The stored tensors and the nodes' calls must have their modules.
  static void build(graph::Graph& graph) {
    WeightList list(graph);
    list.infer_ties();
    list.add_weights();
    list.add_doubts();
  }

 private:
  using Form = std::tuple<Shape, c10::ScalarType, bool>;

  explicit WeightList(graph::Graph& graph)
      : graph_(graph), tied_to_(graph.stored.size(), none), readers_(graph.stored.size()) {
    std::map<Index, Index> by_slot;
    for (Index at = 0; at < graph.stored.size(); ++at) {
      const graph::StoredTensor& stored = graph.stored[at];
      by_slot[stored.slot] = stored.whole == none ? at : stored.whole;
      // A counter, such as a batch norm's, is never read and never tied.
      const bool counter = !stored.parameter && stored.meta.shape.empty();
      if ((stored.hollow || stored.pickled) && !counter)
        alike_[{stored.meta.shape, stored.meta.dtype, stored.parameter}].push_back(at);
    }
    graph::for_each_node(graph.nodes, [&](const graph::Node& node) {
      if (node.control != graph::Control::none) return;
      for_each_slot(node.arguments, [&](Index slot) {
        if (const auto found = by_slot.find(slot); found != by_slot.end())
          readers_[found->second].insert(node.calls.empty() ? 0 : node.calls.back().module);
      });
    });
  }

  void infer_ties() {
    for (const auto& [form, group] : alike_) {
      std::vector<Index> unread = group;
      std::erase_if(unread, [&](Index at) { return !readers_[at].empty(); });
      std::set<Index> shared;
      for (const Index read : group) {
        for (const Index reader : readers_[read]) {
          if (tie_unread(reader, read, unread)) shared.insert(read);
        }
      }
      for (const Index left : unread) {
        // As T5's `shared`, which only lends its weight to the layers that run.
        if (shared.size() == 1) tied_to_[left] = *shared.begin();
        if (shared.size() != 1 && group.size() > 1) unsettled_.push_back(left);
      }
    }
  }

  /// Ties a tensor that a module reads from elsewhere to an unread one of its own.
  bool tie_unread(Index reader, Index read, std::vector<Index>& unread) {
    const auto is_own = [&](Index at) {
      return graph_.tree.contains(reader, graph_.stored[at].module);
    };
    if (is_own(read)) return false;
    auto own = std::find_if(unread.begin(), unread.end(), [&](Index at) {
      return is_own(at) && name_of(graph_.stored[at]) == name_of(graph_.stored[read]);
    });
    if (own == unread.end()) own = std::find_if(unread.begin(), unread.end(), is_own);
    if (own == unread.end()) return false;
    tied_to_[*own] = read;
    unread.erase(own);
    return true;
  }

  static std::string name_of(const graph::StoredTensor& stored) {
    return stored.path.substr(stored.path.rfind('.') + 1);
  }

  /// Equal for tensors that are one weight.
  [[nodiscard]] std::string place_of(Index at) const {
    const graph::StoredTensor& stored = graph_.stored[at];
    if (stored.whole != none)
      return place_of(stored.whole) + (graph_.stored[stored.whole].values == at ? "" : stored.part);
    if (tied_to_[at] != none) return place_of(tied_to_[at]);
    if (stored.hollow || stored.pickled) return fmt::format("#{}/", at);
    return fmt::format("{}@{}+{}", stored.record, stored.meta.offset, numel(stored.meta.shape));
  }

  void add_weights() {
    std::map<std::string, Index> by_place;
    observe::LayerTree& tree = graph_.tree;
    for (Index at = 0; at < graph_.stored.size(); ++at) {
      graph::StoredTensor& stored = graph_.stored[at];
      const auto [entry, is_new] = by_place.try_emplace(place_of(at), tree.weights.size());
      stored.weight = entry->second;
      if (is_new) {
        const graph::TensorMeta& kept =
            graph_.stored[stored.values == none ? at : stored.values].meta;
        tree.weights.push_back(
            {.name = name_of(stored) + (stored.part.empty() ? "" : "." + stored.part),
             .module = stored.module,
             .shape = stored.meta.shape,
             .dtype = observe::dtype_name(kept.dtype),
             .bytes = numel(kept.shape) * static_cast<std::int64_t>(c10::elementSize(kept.dtype)),
             .parameter = stored.parameter,
             .trainable = stored.parameter && stored.meta.requires_grad});
      }
      tree.add_owner(stored.weight, stored.module);
    }
  }

  void add_doubts() {
    std::vector<Index> tied;
    std::vector<Index> unread_subclasses;
    for (Index at = 0; at < tied_to_.size(); ++at) {
      if (tied_to_[at] != none) tied.push_back(at);
      if (graph_.stored[at].pickled && graph_.stored[at].values == none)
        unread_subclasses.push_back(at);
    }
    const std::string cause = "the file does not record which weights are tied. ";
    doubt(CaveatKind::tied_weights, Certainty::at_least, tied,
          cause + "These are counted as tied, since the graph reads another in their place: ");
    doubt(CaveatKind::tied_weights, Certainty::at_most, unsettled_,
          cause +
              "These are counted, but may be second names of others, since they have the same "
              "shape and nothing reads them: ");
    doubt(CaveatKind::unknown_weights, Certainty::uncertain, unread_subclasses,
          "the stored size of these tensor subclasses could not be read: ");
  }

  void doubt(CaveatKind kind, Certainty certainty, const std::vector<Index>& tensors,
             const std::string& text) {
    if (tensors.empty()) return;
    trace::Doubt made{{.kind = kind, .certainty = certainty, .figures = {"weight_bytes"}}};
    std::vector<std::string> paths;
    for (const Index at : tensors) {
      const graph::StoredTensor& stored = graph_.stored[at];
      paths.push_back(stored.path);
      made.weights.push_back(stored.weight);
      if (stored.parameter && kind == CaveatKind::tied_weights)
        made.caveat.figures = weight_figures();
    }
    made.caveat.message = text + join_some(paths, 3) + ".";
    graph_.tree.doubts.push_back(std::move(made));
  }

  graph::Graph& graph_;
  std::vector<Index> tied_to_;                ///< For each stored tensor.
  std::vector<std::set<Index>> readers_;      ///< For each, the modules that read it.
  std::map<Form, std::vector<Index>> alike_;  ///< Those whose records tell nothing of ties.
  std::vector<Index> unsettled_;
};

}  // namespace layerprof::detail::exported
