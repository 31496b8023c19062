#pragma once

// From the nodes that ONNX Runtime runs back to those of the file.
//
// Fused nodes lose their names, but mostly keep the name of the tensor that they end in, or are
// named after it. From that tensor the source graph is walked back to what earlier nodes have
// claimed, and the time goes to the node there that is most like the one that ran.

#include <algorithm>
#include <cstddef>
#include <string>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/runtime/onnx/run/marked_model.hpp>

namespace layerprof::detail::onnx_file {

class FusionMap {
 public:
  /// `source` went through mark_nodes.
  FusionMap(const GraphProto& source, const SourceTrace& traced)
      : trace_(traced.trace), counts_(cost::count_ops(trace_)), hosts_(trace_.ops.size(), none) {
    for (const NodeProto* node : all_nodes(source)) {
      const Index op = marked_in(node->name(), hosts_.size());
      if (op == none) continue;
      // Nothing is fused into an If or a loop, nor across one.
      if (is_control(*node)) {
        hosts_[op] = op;
        if (const auto branches = branches_of(*node)) add_results(*node, *branches);
        continue;
      }
      for (const std::string& output : node->output()) makers_[output] = op;
    }
    // A loop's node is in the trace once for each distinct round. Only its first operator is
    // matched; the later ones keep their own time.
    std::unordered_set<std::size_t> listed;
    for (Index op = 0; op < hosts_.size(); ++op) {
      if (!listed.insert(traced.nodes[op]).second) hosts_[op] = op;
    }
    makers_.erase("");
  }

  void match(const GraphProto& optimized) {
    std::unordered_map<std::string, Index> anchors;
    std::vector<std::pair<const NodeProto*, Index>> layouts;
    for (const NodeProto* node : all_nodes(optimized)) {
      Index anchor = anchor_of(*node);
      if (anchor == none && !contains(node->name(), untraced_mark))
        anchor = mapped_or(anchors, input_of(*node, 0), none);
      if (anchor == none) continue;
      for (const std::string& output : node->output()) anchors[output] = anchor;
      if (is_one_of(node->op_type(), "ReorderInput ReorderOutput")) {
        layouts.emplace_back(node, anchor);
      } else {
        receivers_.emplace(node->name(), claim(anchor, node->op_type()));
      }
    }
    // A change of layout goes to the node that needs it, or that made it necessary.
    for (const auto& [node, anchor] : layouts) receivers_.emplace(node->name(), host_of(anchor));
  }

  /// The operator that gets the time of a node that ran, or none if the trace lacks it. ONNX
  /// Runtime may give nodes in different subgraphs one name; the nearest to `last`, the previous
  /// node's operator, is then taken.
  [[nodiscard]] Index receiver(const std::string& node, Index last) const {
    const auto [begin, end] = receivers_.equal_range(node);
    const auto nearest = std::ranges::min_element(begin, end, {}, [&](const auto& each) {
      return std::max(each.second, last) - std::min(each.second, last);
    });
    if (nearest != end) return nearest->second;
    const Index marked = marked_in(node, hosts_.size());
    return marked != none || contains(node, untraced_mark) ? marked : last;
  }

  /// The operator whose time includes that of `op`. An operator that matched no node was fused into
  /// its producer, or is not run at all.
  [[nodiscard]] Index host_of(Index op) const {
    for (Index at = op; at != none; at = analysis::latest_producer(trace_, at)) {
      if (hosts_[at] != none) return hosts_[at];
    }
    return op;
  }

 private:
  /// ONNX Runtime replaces an If whose condition is constant by the nodes of its branch. The last
  /// of these then make the If's outputs.
  void add_results(const NodeProto& node, const Branches& branches) {
    for (const GraphProto* branch : {branches.then, branches.otherwise}) {
      for (int at = 0; at < node.output_size(); ++at) {
        const Index maker = maker_of(branch->output(at).name());
        if (maker != none) makers_[node.output(at)] = maker;
      }
    }
  }

  /// The operator that makes a tensor. An inlined branch's "h" is called "_if_else_branch_h".
  [[nodiscard]] Index maker_of(const std::string& tensor) const {
    for (std::size_t start = 0; start < tensor.size(); ++start) {
      const auto found = makers_.find(tensor.substr(start));
      if (found != makers_.end()) return found->second;
      start = tensor.starts_with("_if_") ? tensor.find('_', start) : std::string::npos;
      if (start == std::string::npos) break;
    }
    return none;
  }

  [[nodiscard]] Index anchor_of(const NodeProto& node) const {
    // A node that ShortLoops added may take over the name of a loop's output, and must not be
    // matched with that loop.
    if (contains(node.name(), std::string(untraced_mark) + "+")) return none;
    if (is_control(node)) return marked_in(node.name(), hosts_.size());
    for (const std::string& output : node.output()) {
      if (const Index maker = maker_of(output); maker != none) return maker;
    }
    const std::size_t suffix = node.name().rfind("_nchwc");
    for (std::size_t end = suffix; end != std::string::npos && end > 0;
         end = node.name().rfind('_', end - 1)) {
      if (const Index maker = maker_of(node.name().substr(0, end)); maker != none) return maker;
    }
    return marked_in(node.name(), hosts_.size());
  }

  Index claim(Index anchor, const std::string& type) {
    std::vector<Index> covered;
    for (std::vector<Index> open{anchor}; !open.empty();) {
      const Index op = open.back();
      open.pop_back();
      if (op == none || hosts_[op] != none) continue;
      hosts_[op] = op;
      covered.push_back(op);
      for (const Index input : trace::inputs_of(trace_.ops[op]))
        open.push_back(trace_.tensors[input].producer);
    }
    if (covered.empty()) return hosts_[anchor];
    const auto likeness = [&](Index op) {
      return std::tuple(counts_.ops[op].macs, contains(type, trace::base_name(trace_.ops[op].name)),
                        counts_.ops[op].flops, op);
    };
    const Index best = std::ranges::max(covered, {}, likeness);
    // Fusion adds operators only after a convolution. Unclaimed ones before it belong to an earlier
    // node.
    const bool starts = counts_.ops[best].macs > 0 && contains(type, "Conv");
    for (const Index op : covered) hosts_[op] = starts && op < best ? none : best;
    std::sort(covered.begin(), covered.end());
    for (const Index op : covered) hosts_[op] = host_of(op);
    return best;
  }

  const trace::Trace& trace_;
  cost::Counts counts_;
  std::vector<Index> hosts_;
  std::unordered_map<std::string, Index> makers_;
  std::unordered_multimap<std::string, Index> receivers_;
};

}  // namespace layerprof::detail::onnx_file
