#pragma once

// Parses an .onnx file, and checks it, so that later code can trust its names and sizes.

#include <google/protobuf/io/coded_stream.h>
#include <onnx/inliner/inliner.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>
#include <unordered_set>
#include <vector>

#include <layerprof/runtime/onnx/read/divisors.hpp>
#include <layerprof/runtime/onnx/read/functions.hpp>
#include <layerprof/runtime/onnx/read/node_checks.hpp>
#include <layerprof/runtime/onnx/read/stored_data.hpp>
#include <layerprof/support/read_file.hpp>

namespace layerprof::detail::onnx_file {

using NameSet = std::unordered_set<std::string>;

inline NameSet names_given_to(const GraphProto& graph) {
  NameSet names{""};
  for (const auto& input : graph.input()) names.insert(input.name());
  for (const auto& tensor : graph.initializer()) names.insert(tensor.name());
  for (const auto& tensor : graph.sparse_initializer()) names.insert(tensor.values().name());
  return names;
}

/// Puts each node after those that it reads. The format asks for that, and some tools neglect it.
/// Returns what a body reads from outside.
inline NameSet sort_nodes(GraphProto& graph, std::size_t depth = 0) {
  check_graph_nesting(depth);
  auto& nodes = *graph.mutable_node();
  NameSet known = names_given_to(graph);
  NameSet made = known;
  std::vector<std::vector<std::string>> reads;  // By each node, or by its bodies.
  for (NodeProto& node : nodes) {
    reads.emplace_back(node.input().begin(), node.input().end());
    for (GraphProto* body : bodies_of(node)) {
      for (const std::string& name : sort_nodes(*body, depth + 1)) reads.back().push_back(name);
    }
    for (const std::string& output : node.output()) {
      if (!output.empty() && !made.insert(output).second)
        throw InputError("the tensor '{}' is made twice.", output);
    }
  }
  NameSet outer;
  const auto is_there = [&](const std::string& name) {
    if (depth == 0 || made.contains(name)) return known.contains(name);
    outer.insert(name);
    return true;
  };
  const auto missing = [&](int at) {
    return std::find_if_not(reads[at].begin(), reads[at].end(), is_there);
  };
  for (int at = 0; at < nodes.size(); ++at) {
    int ready = at;
    while (ready < nodes.size() && missing(ready) != reads[ready].end()) ++ready;
    if (ready == nodes.size())
      throw InputError("the node '{}' reads '{}', which nothing makes.", label_of(nodes[at]),
                       *missing(at));
    std::rotate(nodes.pointer_begin() + at, nodes.pointer_begin() + ready,
                nodes.pointer_begin() + ready + 1);
    std::rotate(reads.begin() + at, reads.begin() + ready, reads.begin() + ready + 1);
    known.insert(nodes[at].output().begin(), nodes[at].output().end());
  }
  for (const auto& output : graph.output()) {
    if (!is_there(output.name())) throw InputError("nothing makes the output '{}'.", output.name());
  }
  return outer;
}

/// The provider that compiled parts of the model, or "".
inline std::string compiled_for(const ModelProto& model) {
  for (const NodeProto& node : model.graph().node()) {
    const AttributeProto* source = attribute_of(node, "source");
    if (node.op_type() == "EPContext" && source != nullptr) return source->s();
  }
  return "";
}

/// Leaves no call of a function, and no name that two tensors have.
inline void inline_functions(ModelProto& model) {
  UniqueNames names;
  names.apply(*model.mutable_graph(), {});
  if (!model.functions().empty()) FunctionInliner::apply(model, names);
  if (model.functions().empty()) return;
  check_nodes(model);  // To convert a function of another opset, ONNX infers the shapes.
  try {
    ONNX_NAMESPACE::inliner::InlineLocalFunctions(model, true);
  } catch (const std::exception& error) {
    throw InputError("its functions cannot be inlined: {}", error.what());
  }
  UniqueNames().apply(*model.mutable_graph(), {});
}

/// The default axis of a DFT changed with opset 20, and formulas do not know the opset.
inline void state_old_defaults(ModelProto& model) {
  if (!has_opset_before(model, 20)) return;
  for (NodeProto* node : all_nodes(*model.mutable_graph())) {
    if (is_op(*node, "DFT") && attribute_of(*node, "axis") == nullptr)
      *node->add_attribute() = ONNX_NAMESPACE::MakeAttribute("axis", std::int64_t{1});
  }
}

/// `real_folder` is where the file is, if the one in `folder` is a link. Throws InputError.
inline ModelProto parse_model(const std::string& bytes, const std::filesystem::path& folder,
                              const std::filesystem::path& real_folder = {}) {
  refuse_lfs_pointer(bytes);
  ModelProto model;
  google::protobuf::io::CodedInputStream stream(reinterpret_cast<const std::uint8_t*>(bytes.data()),
                                                static_cast<int>(bytes.size()));
  // Above layerprof's own limit on nesting, whose error is the clearer one.
  stream.SetRecursionLimit(1000);
  if (!model.ParseFromCodedStream(&stream) || !stream.ConsumedEntireMessage() ||
      !model.has_graph() || model.opset_import().empty() || model.graph().output().empty()) {
    throw InputError(
        "it is not an ONNX model, or is truncated or damaged. Copy or export it again.");
  }
  inline_functions(model);
  GraphProto& graph = *model.mutable_graph();
  check_operator_count(all_nodes(graph).size());
  store_constants_as_tensors(graph);
  for (const TensorProto* tensor : stored_tensors(graph)) check_data(*tensor, folder, real_folder);
  sort_nodes(graph);
  check_divisors(graph);
  check_nodes(model);
  state_old_defaults(model);
  return model;
}

}  // namespace layerprof::detail::onnx_file
