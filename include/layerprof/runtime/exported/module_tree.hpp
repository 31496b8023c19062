#pragma once

// An exported graph knows its modules only by their paths. This puts them back into a tree.

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/capture/tensors.hpp>
#include <layerprof/core/error.hpp>
#include <layerprof/runtime/exported/graph.hpp>

namespace layerprof::detail::exported {

class ModuleTreeBuilder {
 public:
  /// Notes a module and its ancestors. "fc@1" is the second call of "fc".
  std::size_t note(std::string path) {
    constexpr std::ptrdiff_t deepest = 200;
    if (std::count(path.begin(), path.end(), '.') > deepest) {
      throw InputError("its modules are nested more than 200 deep.");
    }
    if (const std::size_t at = path.rfind('@');
        at != std::string::npos &&
        path.find_first_not_of("0123456789", at + 1) == std::string::npos) {
      path.resize(at);
    }
    if (const auto known = by_path_.find(path); known != by_path_.end()) return known->second;
    const auto [parent_path, name] = split_last(path);
    const std::size_t parent = note(parent_path);
    entries_[parent].children.push_back(entries_.size());
    entries_.push_back({.name = name});
    return by_path_[path] = entries_.size() - 1;
  }

  /// Reads a node's "key,path,class;key,path,class", and notes the classes.
  std::vector<ModuleCall> read_calls(const std::string& stack) {
    std::vector<ModuleCall> calls;
    if (stack.empty()) return calls;
    for (const std::string& item : split_outside_brackets(stack, ';')) {
      const std::vector<std::string> fields = split_outside_brackets(item, ',');
      // The exporter gives the nodes that it adds itself a module of this name.
      if (fields.size() != 3 || fields[1].starts_with("_empty_nn_module_stack")) continue;
      entries_[note(fields[1])].class_name = fields[2];
      if (!fields[1].empty()) calls.push_back({.key = fields[0], .path = fields[1]});
    }
    return calls;
  }

  /// Makes `graph.tree`, and points the graph's calls and stored tensors into it.
  void build(Graph& graph) {
    for (const StoredTensor& stored : graph.stored) note(split_last(stored.path).first);
    add(0, none, graph.tree);
    for (Node& node : graph.nodes) {
      for (ModuleCall& call : node.calls) call.module = entries_[note(call.path)].module;
    }
    std::unordered_map<std::string, Index> by_place;
    for (StoredTensor& stored : graph.stored) {
      const auto [owner_path, name] = split_last(stored.path);
      const Index owner = entries_[note(owner_path)].module;
      const TensorMeta& meta = stored.meta;
      const std::string place = stored.record + "@" + std::to_string(meta.offset) + "+" +
                                std::to_string(numel(meta.shape));
      const auto [entry, is_new] = by_place.try_emplace(place, graph.tree.weights.size());
      stored.weight = entry->second;
      if (is_new) {
        graph.tree.weights.push_back(
            {.name = name,
             .module = owner,
             .shape = meta.shape,
             .dtype = dtype_name(meta.dtype),
             .bytes = numel(meta.shape) * static_cast<std::int64_t>(c10::elementSize(meta.dtype)),
             .parameter = stored.parameter,
             .trainable = stored.parameter && meta.requires_grad});
      }
      graph.tree.add_owner(stored.weight, owner);
    }
  }

 private:
  struct Entry {
    std::string name{};
    std::string class_name = "Module";  ///< The file gives none for a module that runs nothing.
    std::vector<std::size_t> children{};
    Index module = none;
  };

  static std::pair<std::string, std::string> split_last(const std::string& path) {
    const std::size_t dot = path.rfind('.');
    if (dot == std::string::npos) return {"", path};
    return {path.substr(0, dot), path.substr(dot + 1)};
  }

  void add(std::size_t index, Index parent, LayerTree& tree) {
    Entry& entry = entries_[index];
    entry.module = tree.add(parent, entry.name, split_last(entry.class_name).second,
                            entry.class_name.starts_with("torch.nn."));
    for (const std::size_t child : entry.children) add(child, entry.module, tree);
    tree.finish(entry.module);
  }

  std::vector<Entry> entries_{Entry{}};
  std::unordered_map<std::string, std::size_t> by_path_{{"", 0}};
};

}  // namespace layerprof::detail::exported
