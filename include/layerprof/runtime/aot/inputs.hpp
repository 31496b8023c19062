// Which tensors an AOTInductor package takes, and in what order.
#pragma once

#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/observe/tensors.hpp>
#include <layerprof/support/limits.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::aot {

class AotInputs {
 public:
  /// The call spec is the tree of the arguments by position and by keyword. It has a leaf for a
  /// constant argument too, which `tensor_count` leaves out.
  AotInputs(std::optional<std::size_t> tensor_count, const std::string& call_spec) {
    check_nesting(call_spec);
    const nlohmann::json spec = nlohmann::json::parse(call_spec);
    for (const nlohmann::json& half : spec.at(1).at("children_spec")) add_leaves(half, "");
    count_ = tensor_count.value_or(leaves_.size());
  }

  /// The tensors in the order that the package takes them. Throws InputError for a wrong number of
  /// them, which the compiled code would not check.
  [[nodiscard]] Tensors in_order(const std::vector<Keyword>& arguments) const {
    std::map<std::size_t, Tensors> by_leaf;
    Tensors unplaced;
    for (const Keyword& argument : arguments) {
      const std::size_t leaf = leaf_of(argument.name, by_leaf);
      gather(argument, leaf < leaves_.size() ? by_leaf[leaf] : unplaced);
    }
    Tensors inputs;
    auto next = unplaced.begin();
    for (std::size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
      if (const auto named = by_leaf.find(leaf); named != by_leaf.end()) {
        gather(named->second, inputs);
      } else if (next != unplaced.end()) {
        inputs.push_back(*next++);
      }
    }
    inputs.insert(inputs.end(), next, unplaced.end());
    if (inputs.size() == count_) return inputs;
    throw InputError(
        "it takes {}, not {}.{}", format_plural(static_cast<std::int64_t>(count_), "input"),
        inputs.size(),
        inputs.empty()
            ? " Describe each with --input, or give the export that it came from with --source."
            : "");
  }

 private:
  /// A leaf is named "mask" or "data.pos"; of an argument by position, "1" or "1.pos".
  void add_leaves(const nlohmann::json& node, const std::string& path) {
    if (node.at("type").is_null()) leaves_.push_back(path);
    const nlohmann::json& context = node.at("context");
    const auto keys = nlohmann::json::parse(context.is_string() ? context.get<std::string>() : "",
                                            nullptr, false);
    const nlohmann::json& children = node.at("children_spec");
    for (std::size_t at = 0; at < children.size(); ++at) {
      const bool named = keys.is_array() && at < keys.size() && keys[at].is_string();
      add_leaves(children[at], (path.empty() ? "" : path + ".") +
                                   (named ? keys[at].get<std::string>() : std::to_string(at)));
    }
  }

  /// A package has no names for its positional arguments, so their members are matched by key
  /// alone: "data.pos" finds "1.pos".
  [[nodiscard]] std::size_t leaf_of(const std::string& name,
                                    const std::map<std::size_t, Tensors>& taken) const {
    const auto exact = std::find(leaves_.begin(), leaves_.end(), name);
    if (exact != leaves_.end() || !contains(name, ".")) return exact - leaves_.begin();
    const auto key_of = [](const std::string& path) { return path.substr(path.find('.') + 1); };
    std::size_t leaf = 0;
    while (leaf < leaves_.size() && (taken.contains(leaf) || !contains(leaves_[leaf], ".") ||
                                     key_of(leaves_[leaf]) != key_of(name)))
      ++leaf;
    return leaf;
  }

  std::vector<std::string> leaves_;
  std::size_t count_ = 0;
};

}  // namespace layerprof::detail::aot
