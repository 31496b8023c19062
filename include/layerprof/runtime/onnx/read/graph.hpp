#pragma once

// Helpers to query and walk a graph, and the bodies of its nodes: an If's branches, a loop's body.

#include <onnx/defs/attr_proto_util.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <layerprof/runtime/onnx/read/dtypes.hpp>
#include <layerprof/support/limits.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::onnx_file {

/// The domain of the nodes that layerprof adds to its own copies of a graph.
inline constexpr const char* own_domain = "layerprof";

/// What a map has for a key, or `otherwise`.
template <class Map>
auto mapped_or(const Map& map, const typename Map::key_type& key,
               const typename Map::mapped_type& otherwise) {
  const auto found = map.find(key);
  return found == map.end() ? otherwise : found->second;
}

inline void check_graph_nesting(std::size_t depth) {
  if (depth <= most_graph_nesting) return;
  throw InputError(
      "its branches, loops and functions are nested more than {} deep, or a function calls itself.",
      most_graph_nesting);
}

inline bool is_standard(const NodeProto& node) {
  return node.domain().empty() || is_one_of(node.domain(), "ai.onnx com.microsoft");
}

/// Whether it is one of these operators of ONNX or ONNX Runtime.
inline bool is_op(const NodeProto& node, std::string_view types) {
  return is_standard(node) && is_one_of(node.op_type(), types);
}

/// What to call a node in a message.
inline const std::string& label_of(const NodeProto& node) {
  return node.name().empty() && !node.output().empty() ? node.output(0) : node.name();
}

inline const AttributeProto* attribute_of(const NodeProto& node, std::string_view name) {
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

inline std::int64_t integer_of(const NodeProto& node, std::string_view name,
                               std::int64_t otherwise = 0) {
  const AttributeProto* attribute = attribute_of(node, name);
  return attribute == nullptr ? otherwise : attribute->i();
}

/// The name of an input, or "" if it is left out.
inline const std::string& input_of(const NodeProto& node, int place) {
  static const std::string blank;
  return place < node.input_size() ? node.input(place) : blank;
}

inline std::vector<const GraphProto*> bodies_of(const NodeProto& node) {
  std::vector<const GraphProto*> bodies;
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) bodies.push_back(&attribute.g());
    for (const GraphProto& graph : attribute.graphs()) bodies.push_back(&graph);
  }
  return bodies;
}

inline std::vector<GraphProto*> bodies_of(NodeProto& node) {
  std::vector<GraphProto*> bodies;
  for (AttributeProto& attribute : *node.mutable_attribute()) {
    if (attribute.has_g()) bodies.push_back(attribute.mutable_g());
    for (GraphProto& graph : *attribute.mutable_graphs()) bodies.push_back(&graph);
  }
  return bodies;
}

inline const auto& nodes_in(const GraphProto& graph) { return graph.node(); }
inline auto& nodes_in(GraphProto& graph) { return *graph.mutable_node(); }

template <class Graph>
using NodesOf =
    std::vector<std::conditional_t<std::is_const_v<Graph>, const NodeProto*, NodeProto*>>;

/// The nodes at any depth, each after those of its bodies. A copy of the graph gives the same
/// order. With `enters`, only the bodies of the nodes that it accepts are walked.
template <class Graph>
NodesOf<Graph> all_nodes(Graph& graph, bool (*enters)(const NodeProto&) = nullptr) {
  NodesOf<Graph> nodes;
  for (auto& node : nodes_in(graph)) {
    for (Graph* body : bodies_of(node)) {
      if (enters != nullptr && !enters(node)) break;
      const auto inner = all_nodes(*body, enters);
      nodes.insert(nodes.end(), inner.begin(), inner.end());
    }
    nodes.push_back(&node);
  }
  return nodes;
}

/// The graph itself, and then the bodies at any depth.
template <class Graph>
std::vector<Graph*> all_graphs(Graph& graph) {
  std::vector<Graph*> graphs{&graph};
  for (auto* node : all_nodes(graph)) {
    for (Graph* body : bodies_of(*node)) graphs.push_back(body);
  }
  return graphs;
}

/// An attribute for a new node, so that a list of them reads `{{"axis", 1}, {"mode", "edge"}}`.
struct Setting {
  AttributeProto attribute;

  template <class Value>
  Setting(const char* name, Value value)
      : attribute(ONNX_NAMESPACE::MakeAttribute(name, std::move(value))) {}
  Setting(const char* name, double value) : Setting(name, static_cast<float>(value)) {}
};

using Settings = std::vector<Setting>;

inline NodeProto& add_node(GraphProto& graph, const std::string& type,
                           const std::vector<std::string>& inputs, const std::string& output,
                           const Settings& settings = {}) {
  NodeProto& node = *graph.add_node();
  node.set_op_type(type);
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  node.add_output(output);
  for (const Setting& setting : settings) *node.add_attribute() = setting.attribute;
  return node;
}

/// Adds an int64 Constant: a scalar, or a vector that holds `value` `count` times.
inline void add_integers(GraphProto& graph, const std::string& name, std::int64_t value,
                         std::optional<std::int64_t> count = {}) {
  TensorProto tensor;
  tensor.set_data_type(TensorProto::INT64);
  if (count) tensor.add_dims(*count);
  for (std::int64_t at = 0; at < count.value_or(1); ++at) tensor.add_int64_data(value);
  add_node(graph, "Constant", {}, name, {{"value", tensor}});
}

inline void import_domain(ModelProto& model, const char* domain) {
  auto& imported = *model.add_opset_import();
  imported.set_domain(domain);
  imported.set_version(1);
}

/// Whether the model's opset of ONNX's own operators is older than `version`.
inline bool has_opset_before(const ModelProto& model, std::int64_t version) {
  return std::ranges::any_of(model.opset_import(), [&](const auto& opset) {
    return opset.domain().empty() && opset.version() < version;
  });
}

/// The branches of an If.
struct Branches {
  const GraphProto* then = nullptr;
  const GraphProto* otherwise = nullptr;
};

inline std::optional<Branches> branches_of(const NodeProto& node) {
  const AttributeProto* then = attribute_of(node, "then_branch");
  const AttributeProto* otherwise = attribute_of(node, "else_branch");
  if (!is_op(node, "If") || then == nullptr || otherwise == nullptr || node.input_size() != 1 ||
      !then->has_g() || then->g().output_size() != node.output_size() || !otherwise->has_g() ||
      otherwise->g().output_size() != node.output_size())
    return std::nullopt;
  return Branches{&then->g(), &otherwise->g()};
}

/// How a Loop or a Scan is wired to its body. Of the values that go in and of those that come out,
/// the first `carried` go from round to round. The other inputs are cut into a slice a round, and
/// the other results are stacked.
struct Cycle {
  const NodeProto* node = nullptr;
  const GraphProto* body = nullptr;
  bool scan = false;
  int carried = 0;

  /// The position of the first carried input. A Loop has its length and its condition before it.
  [[nodiscard]] int first() const { return scan ? 0 : 2; }
  [[nodiscard]] int inputs() const { return node->input_size() - first(); }
  /// A value's name outside the loop, as the body's input, and as the body's result.
  [[nodiscard]] const std::string& given(int at) const { return node->input(first() + at); }
  [[nodiscard]] const std::string& taken(int at) const { return body->input(first() + at).name(); }
  [[nodiscard]] const std::string& result(int at) const {
    return body->output(scan ? at : at + 1).name();
  }

  /// `list` is "scan_input_axes" or "scan_output_axes".
  [[nodiscard]] std::int64_t axis(std::string_view list, int at) const {
    const AttributeProto* axes = attribute_of(*node, list);
    return axes != nullptr && at - carried < axes->ints_size() ? axes->ints(at - carried) : 0;
  }
};

/// Empty for other nodes, and for the Scan of opset 8, which has an extra batch dimension.
inline std::optional<Cycle> cycle_of(const NodeProto& node) {
  const AttributeProto* body = attribute_of(node, "body");
  if (body == nullptr || !body->has_g() || !is_op(node, "Loop Scan")) return std::nullopt;
  Cycle cycle{&node, &body->g(), node.op_type() == "Scan"};
  const std::int64_t sliced = cycle.scan ? integer_of(node, "num_scan_inputs") : 0;
  const int results = body->g().output_size() - (cycle.scan ? 0 : 1);
  if (body->g().input_size() != node.input_size() || sliced > cycle.inputs() ||
      (cycle.scan && sliced < 1) || cycle.inputs() - sliced > results ||
      node.output_size() > results)
    return std::nullopt;
  cycle.carried = cycle.inputs() - static_cast<int>(sliced);
  return cycle;
}

/// Whether it is an If, a Loop or a Scan whose graphs can be followed.
inline bool is_control(const NodeProto& node) { return branches_of(node) || cycle_of(node); }

inline auto followed_nodes(const GraphProto& graph) { return all_nodes(graph, is_control); }

/// The tensor that a name stands for, behind the Identity nodes of one graph.
inline std::string behind_identities(const GraphProto& graph, std::string name) {
  for (auto node = graph.node().rbegin(); node != graph.node().rend(); ++node) {
    if (is_op(*node, "Identity") && node->output_size() == 1 && node->output(0) == name)
      name = input_of(*node, 0);
  }
  return name;
}

}  // namespace layerprof::detail::onnx_file
