#pragma once

// An exported graph knows its modules only by their paths. This puts them back into a tree.

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/graph/graph.hpp>
#include <layerprof/support/limits.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::exported {

class ModuleTreeBuilder {
 public:
  /// Notes a module and its ancestors. "fc@1" is the second call of "fc".
  std::size_t note(std::string path) {
    // A strict export names the modules within a branch from a root of its own.
    constexpr std::string_view root = "_export_root";
    if (path.starts_with(root)) path.erase(0, root.size() + 1);
    check_module_depth(std::count(path.begin(), path.end(), '.'));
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
  std::vector<graph::ModuleCall> read_calls(const std::string& stack) {
    std::vector<graph::ModuleCall> calls;
    for (const std::string& item : split_outside_brackets(stack, ';')) {
      const std::vector<std::string> fields = split_outside_brackets(item, ',');
      // The exporter gives the nodes that it adds itself a module of this name.
      if (fields.size() != 3 || fields[1].starts_with("_empty_nn_module_stack")) continue;
      const std::size_t entry = note(fields[1]);
      entries_[entry].class_name = fields[2];
      if (entry != 0) calls.push_back({.key = fields[0], .path = fields[1]});
    }
    return calls;
  }

  /// Makes `graph.tree`, and points the graph's calls and stored tensors into it.
  void build(graph::Graph& graph) {
    for (const graph::StoredTensor& stored : graph.stored) note(split_last(stored.path).first);
    add(0, none, graph.tree);
    std::unordered_map<Index, Index> owners;
    for (graph::StoredTensor& stored : graph.stored)
      owners[stored.slot] = stored.module = entries_[note(split_last(stored.path).first)].module;
    graph::for_each_node(graph.nodes, [&](graph::Node& node) {
      for (graph::ModuleCall& call : node.calls) call.module = entries_[note(call.path)].module;
    });
    graph::for_each_node(graph.nodes, [&](graph::Node& node) {
      for (graph::Block& block : node.blocks) find_modules(block, owners, graph.tree);
    });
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

  /// The file names no module for the nodes of a branch or a loop. A node that reads a module's
  /// weight is in a call of that module, and reading the weight again starts another call.
  static void find_modules(graph::Block& block, const std::unordered_map<Index, Index>& owners,
                           const observe::LayerTree& tree) {
    std::set<Index> read;
    std::size_t call = 0;
    for (graph::Node& node : block.nodes) {
      if (node.has_stack || node.control != graph::Control::none) continue;
      const Index outer = node.calls.empty() ? 0 : node.calls.back().module;
      Index owner = outer;
      bool again = false;
      for_each_slot(node.arguments, [&](Index slot) {
        const auto found = owners.find(slot);
        if (found == owners.end() || !tree.contains(outer, found->second)) return;
        if (owner == outer) owner = found->second;
        again |= !read.insert(slot).second;
      });
      call += again ? 1 : 0;
      const auto depth = std::ssize(node.calls);
      for (Index at = owner; at != outer; at = tree.modules[at].parent) {
        if (tree.facts[at].kind == observe::LayerKind::collection) continue;
        const std::string& path = tree.modules[at].path;
        node.calls.insert(node.calls.begin() + depth, {fmt::format("{}#{}", path, call), path, at});
      }
    }
  }

  void add(std::size_t index, Index parent, observe::LayerTree& tree) {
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
