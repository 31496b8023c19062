#pragma once

// The copy of a model that ONNX Runtime's profiler sees. Its nodes are named by their operators'
// places in the trace, and its long loops are cut short.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/runtime/onnx/read/tracer.hpp>

namespace layerprof::detail::onnx_file {

/// The index in a mark such as "<12>", if it is under `count`. Fusion may put other text around the
/// mark.
inline Index marked_in(const std::string& name, std::size_t count) {
  const std::size_t open = name.find('<');
  if (open == std::string::npos) return none;
  const auto op = parse_number<Index>(name.substr(open + 1, name.find('>', open) - open - 1));
  return op && *op < count ? *op : none;
}

/// Starts the name of each node that is not in the trace: one that did not run, or that we added.
inline constexpr const char* untraced_mark = "(untraced)";

/// Names each node after the index of its operator, as "<12>". A node in a loop may be several
/// operators, and is named after the first.
inline void mark_nodes(GraphProto& graph, const SourceTrace& traced) {
  const std::vector<NodeProto*> nodes = all_nodes(graph);
  for (std::size_t at = 0; at < nodes.size(); ++at)
    nodes[at]->set_name(fmt::format("{}{}", untraced_mark, at));
  for (Index op = traced.nodes.size(); op-- > 0;) {
    NodeProto& node = *nodes[traced.nodes[op]];
    node.set_name(fmt::format("<{}>", op));
    if (is_control(node)) continue;
    for (GraphProto* body : bodies_of(node)) {
      int count = 0;
      for (NodeProto* inner : all_nodes(*body)) inner->set_name(fmt::format("<{}>{}", op, ++count));
    }
  }
}

/// Percent-encodes a tensor's name. ONNX Runtime names fused nodes after tensors, and its profiler
/// writes those names into JSON without escaping them.
inline std::string plain_name(const std::string& name) {
  std::string plain;
  for (const char c : name) {
    const auto code = static_cast<unsigned char>(c);
    const bool safe = code >= ' ' && code <= '~' && !contains("\"\\<(%", {&c, 1});
    plain += safe ? std::string(1, c) : fmt::format("%{:02x}", code);
  }
  return plain;
}

/// Cuts long loops short, since ONNX Runtime's profiler keeps a kilobyte for each node in each
/// round.
class ShortLoops {
 public:
  static constexpr double most_events = 10'000;

  ShortLoops(GraphProto& root, const SourceTrace& traced) : root_(root) {
    const std::vector<NodeProto*> nodes = all_nodes(root);
    for (const auto& [place, rounds] : traced.rounds) {
      lengths_[nodes[place]] = rounds;
      longest_ = std::max(longest_, rounds);
    }
    const double allowed = most_events + static_cast<double>(nodes.size());
    for (limit_ = longest_; limit_ > 1 && events_in(root) > allowed;) limit_ /= 2;
  }

  [[nodiscard]] double events() const { return events_in(root_); }

  /// Shortens the loops. A loop's stacked outputs are padded to their true length, so that later
  /// nodes get the shapes that they really have. Returns the most rounds that a loop now goes, or 0
  /// if none was too long.
  std::int64_t apply() {
    if (limit_ == longest_) return 0;
    for (GraphProto* graph : all_graphs(root_)) {
      const int count = graph->node_size();
      for (int at = 0; at < count; ++at) {
        NodeProto& node = *graph->mutable_node(at);
        if (mapped_or(lengths_, &node, 0) > limit_) shorten(*graph, node);
      }
      for (int at = count; at < graph->node_size(); ++at)
        graph->mutable_node(at)->set_name(fresh());
    }
    sort_nodes(root_);
    return limit_;
  }

 private:
  [[nodiscard]] double events_in(const GraphProto& graph) const {
    double events = graph.node_size();
    for (const NodeProto& node : graph.node()) {
      const std::int64_t rounds = std::min(mapped_or(lengths_, &node, 1), limit_);
      for (const GraphProto* body : bodies_of(node))
        events += static_cast<double>(rounds) * events_in(*body);
    }
    return events;
  }

  std::string fresh() { return fmt::format("{}+{}", untraced_mark, ++count_); }

  /// Adds nodes that make `to` the first slice of `from` along `axis`, repeated `times` times.
  void repeat(GraphProto& graph, const std::string& from, const std::string& to, std::int64_t axis,
              std::int64_t times) {
    const std::string zeros = fresh();
    add_integers(graph, zeros, 0, times);
    add_node(graph, "Gather", {from, zeros}, to, {{"axis", axis}});
  }

  void limit_trips(GraphProto& graph, NodeProto& loop) {
    const std::string limit = fresh();
    add_integers(graph, limit, limit_);
    const std::string own = std::exchange(*loop.mutable_input(0), limit);
    if (own.empty()) return;
    const std::string fewer = fresh();
    loop.set_input(0, fresh());
    add_node(graph, "Less", {own, limit}, fewer);
    add_node(graph, "Where", {fewer, own, limit}, loop.input(0));
  }

  void shorten(GraphProto& graph, NodeProto& node) {
    const Cycle cycle = *cycle_of(node);
    if (!cycle.scan) limit_trips(graph, node);
    for (int at = cycle.carried; at < cycle.inputs(); ++at) {
      const std::string whole = std::exchange(*node.mutable_input(at), fresh());
      repeat(graph, whole, node.input(at), cycle.axis("scan_input_axes", at), limit_);
    }
    for (int at = cycle.carried; at < node.output_size(); ++at) {
      if (node.output(at).empty()) continue;
      const std::string whole = std::exchange(*node.mutable_output(at), fresh());
      repeat(graph, node.output(at), whole, cycle.axis("scan_output_axes", at), lengths_.at(&node));
    }
  }

  GraphProto& root_;
  std::unordered_map<const NodeProto*, std::int64_t> lengths_;
  std::int64_t longest_ = 1;
  std::int64_t limit_ = 0;
  int count_ = 0;
};

}  // namespace layerprof::detail::onnx_file
