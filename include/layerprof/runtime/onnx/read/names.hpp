#pragma once

// Two bodies may each have a tensor "w", and a body's input may hide an outer tensor. Here each
// tensor of a model gets a name of its own, so that all else can go by names.

#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include <layerprof/runtime/onnx/read/graph.hpp>

namespace layerprof::detail::onnx_file {

/// Calls `visit` with each mention of a tensor in one graph, and whether that is what makes it.
template <class Visit>
void for_each_name(GraphProto& graph, const Visit& visit) {
  for (ValueInfoProto& input : *graph.mutable_input()) visit(*input.mutable_name(), true);
  for (TensorProto& tensor : *graph.mutable_initializer()) visit(*tensor.mutable_name(), true);
  for (auto& sparse : *graph.mutable_sparse_initializer())
    visit(*sparse.mutable_values()->mutable_name(), true);
  for (NodeProto& node : *graph.mutable_node()) {
    for (std::string& input : *node.mutable_input()) visit(input, false);
    for (std::string& output : *node.mutable_output()) visit(output, true);
  }
  for (auto* values : {graph.mutable_output(), graph.mutable_value_info()}) {
    for (ValueInfoProto& value : *values) visit(*value.mutable_name(), false);
  }
}

/// "w" for "w@3": the name that the file has.
inline std::string name_in_file(const std::string& name) {
  const std::size_t mark = name.rfind('@');
  const bool numbered = mark != std::string::npos && parse_number<int>(name.substr(mark + 1));
  return numbered ? name.substr(0, mark) : name;
}

class UniqueNames {
 public:
  struct Scope {
    std::unordered_map<std::string, std::string> names{};
    const Scope* outer = nullptr;
  };

  /// The name itself if it is free, and else with a number.
  std::string take(const std::string& wanted) {
    std::string name = wanted;
    while (!used_.insert(name).second) name = name_in_file(wanted) + "@" + std::to_string(++count_);
    return name;
  }

  /// Renames the tensors that a graph and its bodies make. Those in `scope` take its names.
  void apply(GraphProto& graph, Scope scope) {
    for_each_name(graph, [&](const std::string& name, bool made) {
      if (made && !name.empty() && !scope.names.contains(name)) scope.names[name] = take(name);
    });
    for_each_name(graph, [&](std::string& name, bool /*made*/) {
      for (const Scope* at = &scope; at != nullptr; at = at->outer) {
        const auto found = at->names.find(name);
        if (found == at->names.end()) continue;
        name = found->second;
        break;
      }
    });
    for (NodeProto& node : *graph.mutable_node()) {
      for (GraphProto* body : bodies_of(node)) apply(*body, {.outer = &scope});
    }
  }

 private:
  std::unordered_set<std::string> used_;
  std::int64_t count_ = 0;
};

}  // namespace layerprof::detail::onnx_file
