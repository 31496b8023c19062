// When each value of a graph can be freed.
#pragma once

#include <map>
#include <vector>

#include <layerprof/graph/graph.hpp>

namespace layerprof::detail::graph {

/// Frees each slot from `first_slot` on after its last use in these nodes. Returns those that
/// `kept` saves from that.
inline std::vector<Index> plan_frees(std::vector<Node>& nodes, Index first_slot,
                                     const std::vector<Operand>& kept) {
  std::map<Index, Index> last_use;
  for (Index index = 0; index < nodes.size(); ++index) {
    const auto use = [&](Index slot) {
      if (slot >= first_slot) last_use[slot] = index;
    };
    for_each_slot(nodes[index].arguments, use);
    for_each_slot(nodes[index].results, use);
  }
  std::vector<Index> saved;
  for_each_slot(kept, [&](Index slot) {
    last_use.erase(slot);
    if (slot >= first_slot) saved.push_back(slot);
  });
  for (const auto& [slot, index] : last_use) nodes[index].frees.push_back(slot);
  return saved;
}

inline void plan_frees(Graph& graph) {
  std::vector<Operand> kept = graph.outputs;
  for (const StoredTensor& stored : graph.stored) kept.push_back({.slot = stored.slot});
  for (const Index input : graph.inputs) kept.push_back({.slot = input});
  plan_frees(graph.nodes, 0, kept);
}

}  // namespace layerprof::detail::graph
