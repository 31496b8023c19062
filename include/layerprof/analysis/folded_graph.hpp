#pragma once

// The dataflow of a folded profile: one instance of each repeat, and one node for many like inputs.

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/analysis/folded_profile.hpp>
#include <layerprof/analysis/graph.hpp>

namespace layerprof::detail::analysis {

struct FoldedGraph : Graph {
  std::vector<std::size_t> times{};  ///< For each node, how many it stands for.
};

/// Leaves out what containers outside the repeats run themselves, if it costs next to nothing: the
/// making of a mask takes twenty such nodes. Edges lead past them.
inline Graph without_trifles(const Graph& graph, const Profile& source, const Folding& folding) {
  std::vector<bool> spared = rows_of_kinds(source, {RowKind::containers});
  for (std::size_t row = 0; row < spared.size(); ++row)
    spared[row] = !spared[row] || folding.places[row].repeat != none;
  const std::vector<bool> is_small = small_folds(source, single_rows(source), spared);
  Graph kept;
  std::vector<std::set<std::size_t>> origins(graph.nodes.size());  // Places in `kept`.
  const auto goes = [&](std::size_t at) {
    return graph.nodes[at].kind == GraphNode::Kind::layer && is_small[graph.nodes[at].index];
  };
  for (std::size_t at = 0; at < graph.nodes.size(); ++at) {
    if (goes(at)) continue;
    origins[at] = {kept.nodes.size()};
    kept.nodes.push_back(graph.nodes[at]);
  }
  for (const GraphEdge& edge : graph.edges) {
    for (const std::size_t from : origins[edge.from]) {
      if (goes(edge.to)) {
        origins[edge.to].insert(from);
      } else {
        kept.edges.push_back({from, *origins[edge.to].begin(), edge.shape});
      }
    }
  }
  return kept;
}

/// For each of the source's nodes, a key that those which fold together share. The keys sort in
/// execution order, and a row that stands out sorts next to its siblings. Calls of one row
/// that follow each other fold too.
inline std::vector<std::pair<std::size_t, std::size_t>> node_keys(const Graph& graph,
                                                                  const FoldedProfile& folded) {
  constexpr std::size_t few_ports = 4;
  const Dataflow& flow = folded.profile.dataflow;
  const std::vector<std::size_t> homes = folded.homes();
  std::vector<std::size_t> calls(homes.size());
  std::size_t last = none;
  std::map<std::tuple<GraphNode::Kind, std::size_t, std::size_t, Shape>, std::size_t> firsts;
  std::vector<std::pair<std::size_t, std::size_t>> keys;
  for (const auto& [kind, index] : graph.nodes) {
    const auto first_of = [&, its = kind](std::size_t slot, std::size_t call, const Shape& shape) {
      return firsts.try_emplace({its, slot, call, shape}, keys.size()).first->second;
    };
    if (kind == GraphNode::Kind::layer) {
      if (std::exchange(last, index) != index) ++calls[index];
      keys.emplace_back(first_of(folded.folds[homes[index]].slot, calls[index], {}), homes[index]);
    } else {
      const auto& ports = kind == GraphNode::Kind::input ? flow.inputs : flow.outputs;
      const std::size_t own = ports.size() > few_ports ? 0 : index;
      keys.emplace_back(first_of(own, 0, flow.tensors[ports[index]].shape), 0);
    }
  }
  return keys;
}

/// Its layers are rows of `folded.profile`. The edges from one instance to the next are left out.
inline FoldedGraph folded_graph(const Profile& source, const FoldedProfile& folded) {
  Graph graph = dataflow_graph(source);
  if (!folded.has_folds) return {graph, std::vector<std::size_t>(graph.nodes.size(), 1)};
  graph = without_trifles(graph, source, folded.folding);
  const auto keys = node_keys(graph, folded);
  const auto key_of = [&](std::size_t node) { return keys[node]; };
  auto groups = grouped_by(places_up_to(keys.size()), key_of);
  std::ranges::sort(groups, {}, [&](const auto& nodes) { return keys[nodes.front()]; });
  FoldedGraph made;
  std::vector<std::size_t> places(keys.size());
  for (const std::vector<std::size_t>& nodes : groups) {
    for (const std::size_t node : nodes) places[node] = made.nodes.size();
    GraphNode& node = made.nodes.emplace_back(graph.nodes[nodes.front()]);
    if (node.kind == GraphNode::Kind::layer) node.index = keys[nodes.front()].second;
    made.times.push_back(nodes.size());
  }
  std::set<std::tuple<std::size_t, std::size_t, Shape>> known;
  for (const GraphEdge& edge : graph.edges) {
    const std::size_t from = places[edge.from];
    const std::size_t to = places[edge.to];
    const bool loops = from == to || (from > to && made.times[from] + made.times[to] > 2);
    if (!loops && known.emplace(from, to, edge.shape).second)
      made.edges.push_back({from, to, edge.shape});
  }
  return made;
}

}  // namespace layerprof::detail::analysis
