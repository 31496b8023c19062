#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/shares.hpp>
#include <layerprof/api/analysis.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof {
namespace detail::analysis {

struct Branch {
  struct Member {
    std::size_t index;
    bool is_container;
  };
  Figures subtotal{};
  std::vector<Member> members{};
  bool listed = false;
};

inline void list_branch(const Profile& profile, const std::vector<Branch>& branches,
                        std::size_t index, std::size_t depth, std::vector<TreeNode>& nodes) {
  const auto label = [](const std::string& name, const std::string& parent) {
    if (name == parent) return std::string("(itself)");  // A region, among those within it.
    const std::string rest = name.starts_with(parent) ? name.substr(parent.size()) : name;
    return rest.starts_with('.') ? rest.substr(1) : rest;
  };
  const Container& container = profile.containers[index];
  TreeNode& node = nodes.emplace_back();
  node.add(branches[index].subtotal);
  set_shares(node, profile.totals);
  node.name = container.name;
  node.label =
      index == 0 ? profile.model : label(container.name, profile.containers[container.parent].name);
  node.type = container.type;
  node.depth = depth;
  node.is_container = true;
  node.index = index;
  for (const Branch::Member member : branches[index].members) {
    if (member.is_container) {
      list_branch(profile, branches, member.index, depth + 1, nodes);
      continue;
    }
    const Layer& layer = profile.layers[member.index];
    nodes.push_back({layer, layer.name, label(layer.name, container.name), layer.type, depth + 1,
                     false, layer.calls, layer.inferred, member.index});
  }
}

}  // namespace detail::analysis

inline std::vector<TreeNode> layer_tree(const Profile& profile) {
  std::vector<detail::analysis::Branch> branches(profile.containers.size());
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    std::size_t at = profile.layers[row].container;
    branches[at].members.push_back({.index = row, .is_container = false});
    for (;; at = profile.containers[at].parent) {
      branches[at].subtotal.add(profile.layers[row]);
      if (at == 0) break;
      if (std::exchange(branches[at].listed, true)) continue;
      branches[profile.containers[at].parent].members.push_back(
          {.index = at, .is_container = true});
    }
  }
  std::vector<TreeNode> nodes;
  if (!branches.empty()) detail::analysis::list_branch(profile, branches, 0, 0, nodes);
  return nodes;
}

}  // namespace layerprof
