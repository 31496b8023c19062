#pragma once

// What is known of a model's modules before it runs, as plain data.

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::observe {

enum class LayerKind : std::uint8_t {
  ordinary,
  sequential,  ///< Runs its children and nothing else.
  collection,  ///< A ModuleList or ModuleDict: never called itself.
};

/// An option of a layer that shows as the operator argument of the same name, which tells
/// instances of one type apart.
struct LayerSetting {
  std::string argument;
  std::vector<double> values;

  bool operator==(const LayerSetting&) const = default;
};

struct LayerFacts {
  LayerKind kind = LayerKind::ordinary;
  Index end = 0;                 ///< Its descendants are the modules after it, up to here.
  std::vector<Index> classes{};  ///< Its C++ class and that one's bases.
  bool always_framed = false;    ///< Its forward is compiled into LibTorch, so is never inlined.
  bool in_sequence = false;      ///< A C++ Sequential, or a class derived from one, runs it.
  bool owns_weights = false;
  bool holds_weights = false;  ///< It or a descendant owns some.
  std::vector<LayerSetting> settings{};
  std::size_t depth = 0;
  bool shared = false;  ///< More than its parent has a pointer to it, and so may call it.
};

/// Modules are numbered depth first, in the order of their registration.
struct LayerTree {
  std::vector<trace::Module> modules;
  std::vector<LayerFacts> facts;
  std::vector<trace::Weight> weights;
  std::vector<std::vector<Index>> owners;  ///< Of each weight.
  std::unordered_map<std::string, Index> class_ids;
  std::vector<trace::Doubt> doubts;  ///< Of the weights.
  /// The weights are listed as the operators use them: packed ones unpacked, scales as buffers.
  bool weights_as_used = false;

  /// Adds a module. Add its descendants next, then call `finish` on it.
  Index add(Index parent, const std::string& name, std::string type, bool standard) {
    const Index index = modules.size();
    std::string path = name;
    if (parent != none) {
      if (parent != 0) path = modules[parent].path + "." + name;
      modules[parent].children.push_back(index);
    }
    modules.push_back(
        {.path = std::move(path), .type = std::move(type), .parent = parent, .standard = standard});
    facts.push_back({.depth = parent == none ? 0 : facts[parent].depth + 1});
    check_module_depth(facts.back().depth);
    const std::string& added = modules.back().type;
    if (standard && added == "Sequential") facts.back().kind = LayerKind::sequential;
    if (standard && (added == "ModuleList" || added == "ModuleDict"))
      facts.back().kind = LayerKind::collection;
    return index;
  }

  /// Adds the modules of another tree, without their weights, under the root. Returns the first.
  Index add_copy(const std::string& name, const LayerTree& other) {
    const Index first = modules.size();
    std::vector<std::string> class_names(other.class_ids.size());
    for (const auto& [class_name, id] : other.class_ids) class_names[id] = class_name;
    for (Index from = 0; from < other.modules.size(); ++from) {
      const trace::Module& module = other.modules[from];
      const Index to =
          add(from == 0 ? 0 : first + module.parent, name, module.type, module.standard);
      modules[to].path = from == 0 ? name : name + "." + module.path;
      facts[to] = other.facts[from];
      facts[to].end += first;
      ++facts[to].depth;
      for (const Index id : std::exchange(facts[to].classes, {})) add_class(to, class_names[id]);
    }
    return first;
  }

  void finish(Index module) { facts[module].end = modules.size(); }

  void add_class(Index module, const std::string& name) {
    facts[module].classes.push_back(class_ids.try_emplace(name, class_ids.size()).first->second);
  }

  void add_owner(Index weight, Index module) {
    owners.resize(weights.size());
    owners[weight].push_back(module);
    facts[module].owns_weights = true;
    for (Index at = module; at != none; at = modules[at].parent) facts[at].holds_weights = true;
  }

  [[nodiscard]] bool is_leaf(Index module) const { return trace::is_leaf(modules, module); }

  [[nodiscard]] bool is_weighted_leaf(Index module) const {
    return facts[module].owns_weights && is_leaf(module);
  }

  /// A module's children, with the members of its lists in place of those.
  [[nodiscard]] std::vector<Index> members_of(Index module) const {
    std::vector<Index> members;
    for (Index at = module + 1; at < facts[module].end;) {
      const bool is_list = facts[at].kind == LayerKind::collection;
      if (!is_list) members.push_back(at);
      at = is_list ? at + 1 : facts[at].end;
    }
    return members;
  }

  /// Whether `inner` is `outer` or one of its descendants.
  [[nodiscard]] bool contains(Index outer, Index inner) const {
    return inner >= outer && inner < facts[outer].end;
  }

  [[nodiscard]] bool is_a(Index module, Index class_id) const {
    return std::ranges::count(facts[module].classes, class_id) > 0;
  }
};

/// Whether modules of this type only keep weights for their parent, and so are no layers.
inline bool only_stores_weights(const std::string& type) {
  return type == "ParameterList" || type == "ParameterDict" || type == "PackedParameter" ||
         type.ends_with("PackedParams");
}

}  // namespace layerprof::detail::observe
