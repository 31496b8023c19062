#pragma once

// The dataflow between a profile's rows.

#include <algorithm>
#include <cstddef>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/analysis/select.hpp>
#include <layerprof/api/analysis.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof {
namespace detail::analysis {

class GraphBuilder {
 public:
  Graph graph;

  explicit GraphBuilder(const Profile& profile)
      : profile_(profile),
        flow_(profile.dataflow),
        values_(flow_.tensors.size()),
        writers_(flow_.tensors.size()),
        block_nodes_(profile.layers.size(), none) {
    for (std::size_t tensor = 0; tensor < values_.size(); ++tensor) values_[tensor].base = tensor;
    for (std::size_t at = 0; at < flow_.inputs.size(); ++at)
      values_[flow_.inputs[at]].node = add_node(GraphNode::Kind::input, at);
    const std::vector<bool> own = rows_of_kinds(profile, {RowKind::containers});
    for (const Operation& op : flow_.operations) {
      if (op.backward) continue;
      const bool skipped = own[op.layer] && role_of(flow_, op) == Role::view;
      add(op, skipped ? none : node_of(op));
    }
    for (std::size_t at = 0; at < flow_.outputs.size(); ++at)
      read(flow_.outputs[at], add_node(GraphNode::Kind::output, at));
  }

 private:
  struct Value {
    std::size_t node = none;  ///< That made it.
    std::size_t base = 0;     ///< The tensor whose memory it is on.
    std::size_t writes_seen = 0;
  };

  std::size_t add_node(GraphNode::Kind kind, std::size_t index) {
    graph.nodes.push_back({kind, index});
    return graph.nodes.size() - 1;
  }

  std::size_t node_of(const Operation& op) {
    const Operation* before = std::exchange(last_, &op);
    std::size_t& node = block_nodes_[op.layer];
    const bool continues =
        before != nullptr && before->layer == op.layer && (before->call == op.call || op.fused);
    if (node == none || (profile_.mode != Mode::block && !continues))
      node = add_node(GraphNode::Kind::layer, op.layer);
    return node;
  }

  void add(const Operation& op, std::size_t node) {
    for (const std::size_t input : op.inputs) read(input, node);
    const bool in_place = !op.view && op.name.ends_with('_');
    const bool aliases = !op.inputs.empty() && (op.view || in_place);
    for (const std::size_t output : op.outputs) {
      Value& value = values_[output];
      if (aliases) value = values_[op.inputs.front()];
      if (node == none) continue;
      if (aliases && in_place) writers_[value.base].push_back(node);
      value.node = node;
      value.writes_seen = writers_[value.base].size();
    }
  }

  /// A write through a view, as in `out[:, :3] = x`, reaches later readers of the whole.
  void read(std::size_t tensor, std::size_t reader) {
    constexpr std::size_t most_writers = 16;
    const Value& value = values_[tensor];
    const std::vector<std::size_t>& writers = writers_[value.base];
    connect(value.node, reader, tensor);
    const std::size_t first =
        std::max(value.writes_seen, writers.size() - std::min(writers.size(), most_writers));
    for (std::size_t at = first; at < writers.size(); ++at) connect(writers[at], reader, tensor);
  }

  void connect(std::size_t from, std::size_t to, std::size_t tensor) {
    if (from == none || to == none || from == to) return;
    const Shape& shape = flow_.tensors[tensor].shape;
    if (known_.emplace(from, to, shape).second) graph.edges.push_back({from, to, shape});
  }

  const Profile& profile_;
  const Dataflow& flow_;
  std::vector<Value> values_;
  std::vector<std::vector<std::size_t>> writers_;  ///< For each base, the nodes that changed it.
  std::vector<std::size_t> block_nodes_;           ///< For each row, its latest node.
  std::set<std::tuple<std::size_t, std::size_t, Shape>> known_;
  const Operation* last_ = nullptr;
};

}  // namespace detail::analysis

inline Graph dataflow_graph(const Profile& profile) {
  return detail::analysis::GraphBuilder(profile).graph;
}

}  // namespace layerprof
