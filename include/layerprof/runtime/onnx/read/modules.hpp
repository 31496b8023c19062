#pragma once

// A module tree from the names that exporters give their nodes.

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/runtime/onnx/read/file.hpp>

namespace layerprof::detail::onnx_file {

/// The module of a node: its dotted path, and a key that tells its calls apart, or "".
struct Scope {
  std::string path{};
  std::string call{};
};

/// For each path that nodes are named under, the first stored tensor that is read there, or "".
using Folders = std::map<std::string, std::string>;

/// torch.onnx names a node "/layer1/layer1.0/relu_1/Relu", where `_1` marks a second call, or with
/// its newer exporter lists the modules in a property. Any other name is a layer's own, below
/// `within`: "check.then_branch." in a branch of the node "check".
inline Scope scope_of(const NodeProto& node, const Folders& folders, const std::string& within) {
  for (const auto& property : node.metadata_props()) {
    const std::vector<std::string> quoted = split(property.value(), "'");
    if (property.key() == "pkg.torch.onnx.name_scopes" && quoted.size() >= 5)
      return {quoted[quoted.size() - 4]};
  }
  if (label_of(node).empty()) return {within + node.op_type()};
  if (!contains(node.name(), "/")) return {within + name_in_file(label_of(node))};
  const std::string folder = node.name().substr(0, node.name().rfind('/'));
  std::vector<std::string> parts;
  std::string prefix;
  for (std::string part : split(folder, "/")) {
    const std::size_t mark = part.rfind('_');
    const std::string before = prefix;
    prefix += part + "/";
    const auto first = folders.find(before + part.substr(0, mark) + "/");
    const auto own = folders.find(prefix);
    if (folder.starts_with('/') && mark != std::string::npos &&
        parse_number<int>(part.substr(mark + 1)) && first != folders.end() &&
        (own == folders.end() || own->second == first->second)) {
      part.resize(mark);
      prefix = before + part + "/";
    }
    if (!parts.empty() && part.starts_with(parts.back() + ".")) parts.pop_back();
    if (!part.empty()) parts.push_back(part);
  }
  return {join(parts, "."), folder};
}

using Scopes = std::unordered_map<const NodeProto*, Scope>;

inline void add_scopes(const GraphProto& graph, const Folders& folders, const std::string& within,
                       Scopes& scopes) {
  for (const NodeProto& node : graph.node()) {
    const Scope& scope = scopes[&node] = scope_of(node, folders, within);
    const std::string path = scope.path.empty() ? "" : scope.path + ".";
    for (const AttributeProto& attribute : node.attribute()) {
      const std::string inner = path + attribute.name() + ".";
      if (attribute.has_g()) add_scopes(attribute.g(), folders, inner, scopes);
      for (const GraphProto& body : attribute.graphs()) add_scopes(body, folders, inner, scopes);
    }
  }
}

/// For the nodes at any depth.
inline Scopes scopes_of(const GraphProto& root) {
  NameSet stored;
  for (const GraphProto* graph : all_graphs(root)) {
    for (const TensorProto& tensor : graph->initializer()) {
      if (tensor.dims_size() > 1) stored.insert(tensor.name());
    }
  }
  Folders folders;
  for (const NodeProto* node : all_nodes(root)) {
    const std::string& name = node->name();
    const auto weight = std::ranges::find_if(
        node->input(), [&](const std::string& input) { return stored.contains(input); });
    for (std::size_t at = name.find('/'); at != std::string::npos; at = name.find('/', at + 1)) {
      std::string& first = folders[name.substr(0, at + 1)];
      if (first.empty() && weight != node->input().end()) first = *weight;
    }
  }
  Scopes scopes;
  add_scopes(root, folders, "", scopes);
  return scopes;
}

}  // namespace layerprof::detail::onnx_file
