#pragma once

// Puts the nodes of a model's own functions in the place of their calls.
//
// ONNX's inliner drops the attributes' defaults, forgets which call a node came from, and copies a
// function's weights for each call. Here a call "block1" of a function with the node "fc" becomes
// "block1.fc", and the function's weights are stored once.

#include <fmt/format.h>
#include <onnx/defs/schema.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/runtime/onnx/read/names.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::onnx_file {

class FunctionInliner {
 public:
  /// A function whose operators need converting to the model's opset is left for ONNX's inliner.
  /// `names` must have been applied to the model. Throws InputError.
  static void apply(ModelProto& model, UniqueNames& names) {
    FunctionInliner inliner(model, names);
    inliner.expand(*model.mutable_graph(), 0);
    GraphProto& graph = inliner.weights_;
    for (NodeProto& node : *model.mutable_graph()->mutable_node()) graph.add_node()->Swap(&node);
    model.mutable_graph()->mutable_node()->Swap(graph.mutable_node());
    if (std::ssize(inliner.functions_) == model.functions_size()) model.clear_functions();
  }

 private:
  using FunctionProto = ONNX_NAMESPACE::FunctionProto;

  struct Function {
    const FunctionProto* proto = nullptr;
    GraphProto body{};
  };

  FunctionInliner(ModelProto& model, UniqueNames& names) : names_(names) {
    for (const NodeProto* node : all_nodes(model.graph())) node_names_.take(node->name());
    for (FunctionProto& function : *model.mutable_functions()) {
      GraphProto body;
      *body.mutable_node() = function.node();
      if (!share_opsets(model, function, body)) continue;
      for (AttributeProto& attribute : *function.mutable_attribute_proto()) tag(attribute);
      for (GraphProto* graph : all_graphs(body)) tag_weights(*graph);
      functions_[{function.domain(), function.name(), function.overload()}] = {&function,
                                                                               std::move(body)};
    }
  }

  /// Imports the function's domains into the model. Returns false if one of its operators has
  /// another definition in the model's opset.
  static bool share_opsets(ModelProto& model, const FunctionProto& function,
                           const GraphProto& body) {
    for (const auto& own : function.opset_import()) {
      const auto found = std::ranges::find_if(
          model.opset_import(), [&](const auto& each) { return each.domain() == own.domain(); });
      if (found == model.opset_import().end()) {
        *model.add_opset_import() = own;
        continue;
      }
      for (const NodeProto* node : all_nodes(body)) {
        const auto schema = [&](std::int64_t version) {
          return ONNX_NAMESPACE::OpSchemaRegistry::Schema(node->op_type(),
                                                          static_cast<int>(version), own.domain());
        };
        if (node->domain() == own.domain() && schema(own.version()) != schema(found->version()))
          return false;
      }
    }
    return true;
  }

  /// Gives a weight a unique doc string, by which `share_weight` later recognizes its copies.
  void tag(AttributeProto& attribute) {
    const bool weight =
        attribute.floats_size() > 0 ||
        (attribute.t().dims_size() > 0 && attribute.t().data_type() != TensorProto::INT64);
    if (!weight || shared_.contains(attribute.doc_string())) return;
    attribute.set_doc_string(fmt::format("{} weight {}", own_domain, shared_.size()));
    shared_.try_emplace(attribute.doc_string());
  }

  void tag_weights(GraphProto& graph) {
    for (const TensorProto& tensor : graph.initializer())
      add_node(graph, "Constant", {}, tensor.name(), {{"value", tensor}});
    auto& nodes = *graph.mutable_node();
    std::rotate(nodes.pointer_begin(), nodes.pointer_end() - graph.initializer_size(),
                nodes.pointer_end());
    graph.clear_initializer();
    for (NodeProto& node : nodes) {
      for (AttributeProto& attribute : *node.mutable_attribute()) tag(attribute);
    }
  }

  void share_weight(NodeProto& node) {
    if (!is_op(node, "Constant") || node.attribute_size() != 1 || node.output_size() != 1) return;
    const auto found = shared_.find(node.attribute(0).doc_string());
    if (found == shared_.end()) return;
    if (found->second.empty()) {
      found->second = names_.take(node.output(0));
      *add_node(weights_, "Constant", {}, found->second).add_attribute() = node.attribute(0);
    }
    node.set_op_type("Identity");
    node.clear_attribute();
    node.add_input(found->second);
  }

  void fill_attributes(NodeProto& node, const NodeProto& call, const FunctionProto& function) {
    NodeProto filled;
    for (AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.ref_attr_name().empty()) {
        filled.add_attribute()->Swap(&attribute);
        continue;
      }
      const AttributeProto* given = attribute_of(call, attribute.ref_attr_name());
      for (const AttributeProto& preset : function.attribute_proto()) {
        if (given == nullptr && preset.name() == attribute.ref_attr_name()) given = &preset;
      }
      if (given == nullptr) continue;
      AttributeProto& copy = *filled.add_attribute() = *given;
      copy.set_name(attribute.name());
      if (copy.has_g()) names_.apply(*copy.mutable_g(), {});
    }
    node.mutable_attribute()->Swap(filled.mutable_attribute());
  }

  /// Prefixes the names of a function's nodes with the name of the call.
  void name_after(const NodeProto& call, GraphProto& body) {
    const std::string outer = name_in_file(label_of(call));
    for (NodeProto& node : *body.mutable_node()) {
      const std::string& own = label_of(node);
      node.set_name(node_names_.take(join({outer, own}, contains(outer + own, "/") ? "/" : ".")));
      if (node.metadata_props().empty()) *node.mutable_metadata_props() = call.metadata_props();
    }
  }

  GraphProto instance_of(const Function& function, NodeProto& call) {
    const FunctionProto& proto = *function.proto;
    for (AttributeProto& attribute : *call.mutable_attribute()) tag(attribute);
    GraphProto body = function.body;
    name_after(call, body);
    UniqueNames::Scope scope;
    for (int at = 0; at < proto.input_size(); ++at)
      scope.names[proto.input(at)] = input_of(call, at);
    std::vector<std::pair<std::string, std::string>> copies;
    for (int at = 0; at < std::min(proto.output_size(), call.output_size()); ++at) {
      if (call.output(at).empty()) continue;
      const auto [entry, is_new] = scope.names.try_emplace(proto.output(at), call.output(at));
      if (!is_new) copies.emplace_back(entry->second, call.output(at));
    }
    names_.apply(body, std::move(scope));
    for (const auto& [from, to] : copies) add_node(body, "Identity", {from}, to);
    const std::vector<NodeProto*> nodes = all_nodes(body);
    check_operator_count(made_ += nodes.size());
    for (NodeProto* node : nodes) fill_attributes(*node, call, proto);
    return body;
  }

  void expand(GraphProto& graph, std::size_t depth) {
    check_graph_nesting(depth);
    GraphProto expanded;
    for (NodeProto& node : *graph.mutable_node()) {
      const auto found = functions_.find({node.domain(), node.op_type(), node.overload()});
      if (found == functions_.end()) {
        share_weight(node);
        for (GraphProto* body : bodies_of(node)) expand(*body, depth + 1);
        expanded.add_node()->Swap(&node);
        continue;
      }
      GraphProto body = instance_of(found->second, node);
      expand(body, depth + 1);
      for (NodeProto& inner : *body.mutable_node()) expanded.add_node()->Swap(&inner);
    }
    graph.mutable_node()->Swap(expanded.mutable_node());
  }

  UniqueNames& names_;
  UniqueNames node_names_;
  std::map<std::tuple<std::string, std::string, std::string>, Function> functions_;
  std::unordered_map<std::string, std::string> shared_;  ///< From a tag to the one stored copy.
  GraphProto weights_;
  std::size_t made_ = 0;
};

}  // namespace layerprof::detail::onnx_file
