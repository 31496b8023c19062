#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/step.hpp>
#include <layerprof/observe/layer_tree.hpp>
#include <layerprof/observe/tensors.hpp>

namespace layerprof::detail::observe {

inline bool has_plain_storage(const at::Tensor& tensor) {
  return tensor.has_storage() && tensor.layout() == at::kStrided;
}

/// Whether a tensor is a weight, and not merely a view of one.
inline bool is_weight_itself(const trace::Tensor& tensor) {
  return tensor.weight != none && tensor.producer == none;
}

/// A model's layer tree, with lookups from its live modules and tensors to their indices there.
class ModelMap {
 public:
  LayerTree tree;
  std::unordered_map<const void*, Index> modules;  ///< By the address of the module's object.
  std::vector<at::Tensor> weights;                 ///< Of `tree.weights`; undefined if packed.
  /// Other tensors on the memory of a weight: see find_weight.
  std::vector<std::pair<Index, at::Tensor>> aliases;
  /// The weights inside each object that holds them packed for a quantized or oneDNN kernel.
  std::unordered_map<const void*, std::vector<Index>> packed;

  /// Reads the frames of a runtime that has a stack of its own. It is given the operator's name.
  std::function<StackEvidence(const LayerTree&, const std::string&)> read_frames;
  bool mixed = false;  ///< Only some of its modules run on that stack.
  /// Tensors that were assigned to a layer's members, in place of these registered weights.
  std::unordered_map<const void*, Index> stand_ins;

  /// Adds a whole model as the root's last child. Throws UsageError if it is there already.
  void add_model(const std::string& name, const ModelMap& model) {
    const Index first = tree.add_copy(name, model.tree);
    for (const auto& [address, module] : model.modules) {
      if (modules.emplace(address, first + module).second) continue;
      throw UsageError("'{}' and '{}' are one module. Name only one of the models that hold it.",
                       tree.modules[modules[address]].path, tree.modules[first + module].path);
    }
    std::vector<Index> places;
    for (Index index = 0; index < model.weights.size(); ++index) {
      const at::Tensor& tensor = model.weights[index];
      Index& place = places.emplace_back(tensor.defined() ? find_weight(tensor) : none);
      if (place == none) {
        place = tree.weights.size();
        tree.weights.emplace_back(model.tree.weights[index]).module += first;
        weights.emplace_back();
      }
      if (tensor.defined()) attach(place, tensor);
      for (const Index owner : model.tree.owners[index]) tree.add_owner(place, first + owner);
    }
    const auto place_of = [&](Index weight) { return places[weight]; };
    for (const auto& [weight, alias] : model.aliases) attach(places[weight], alias);
    for (const auto& [object, inside] : model.packed) packed[object] = mapped(inside, place_of);
    for (const auto& [tensor, weight] : model.stand_ins) stand_ins[tensor] = places[weight];
    for (const trace::Doubt& doubt : model.tree.doubts)
      tree.doubts.push_back({doubt.caveat, {}, mapped(doubt.weights, place_of)});
    if (model.read_frames) read_frames = model.read_frames;
    mixed = true;
  }

  void add_weight(Index module, const std::string& name, const at::Tensor& tensor, bool parameter) {
    if (!tensor.defined()) return;
    Index index = find_weight(tensor);
    if (index == none) index = describe_weight(module, name, tensor, parameter);
    attach(index, tensor);
    tree.add_owner(index, module);
  }

  /// Ties a tensor to a weight of the tree. A second tensor for one weight becomes an alias.
  void attach(Index weight, const at::Tensor& tensor) {
    weights.resize(tree.weights.size());
    if (!weights[weight].defined()) weights[weight] = tensor;
    if (is_dense(tensor)) by_data_.emplace(tensor.const_data_ptr(), weight);
    const bool is_new = by_identity_.emplace(tensor.unsafeGetTensorImpl(), weight).second;
    if (is_new && !weights[weight].is_same(tensor)) aliases.emplace_back(weight, tensor);
  }

  /// Adds the weights inside a packed object. `unpacked` are copies of them, and are not kept.
  void add_packed(Index module, const std::string& name, const void* object,
                  const Tensors& unpacked) {
    const auto [entry, is_new] = packed.try_emplace(object);
    if (is_new) {
      for (const at::Tensor& tensor : unpacked) {
        std::string role = tensor.dim() > 1 ? ".weight" : ".bias";
        if (unpacked.size() > 2) role += std::to_string(entry->second.size() % 2);  // A cell's two.
        entry->second.push_back(describe_weight(module, name + role, tensor, true));
        tree.weights.back().trainable = false;
        weights.emplace_back();
      }
    }
    for (const Index index : entry->second) tree.add_owner(index, module);
  }

  /// The weight that a tensor is. Loading a file turns tied weights into separate tensors on the
  /// same memory, so identity alone would count them twice.
  [[nodiscard]] Index find_weight(const at::Tensor& tensor) const {
    const auto known = by_identity_.find(tensor.unsafeGetTensorImpl());
    if (known != by_identity_.end()) return known->second;
    const auto stand_in = stand_ins.find(tensor.unsafeGetTensorImpl());
    if (stand_in != stand_ins.end()) return stand_in->second;
    if (!is_dense(tensor)) return none;
    const auto found = by_data_.find(tensor.const_data_ptr());
    const bool same = found != by_data_.end() && weights[found->second].numel() == tensor.numel();
    return same ? found->second : none;
  }

  /// The first weight in an argument of an operator.
  [[nodiscard]] Index first_weight_in(const c10::IValue& value) const {
    if (value.isTensor()) return value.toTensor().defined() ? find_weight(value.toTensor()) : none;
    if (value.isObject()) {
      const auto found = packed.find(&value.toObjectRef());
      return found == packed.end() || found->second.empty() ? none : found->second.front();
    }
    if (!value.isList()) return none;
    for (const c10::IValue& item : value.toListRef()) {
      if (const Index weight = first_weight_in(item); weight != none) return weight;
    }
    return none;
  }

 private:
  static bool is_dense(const at::Tensor& tensor) {
    return has_plain_storage(tensor) && !tensor.is_nested() && !tensor.is_meta() &&
           tensor.numel() > 0 && tensor.storage().data() != nullptr;
  }

  Index describe_weight(Index module, const std::string& name, const at::Tensor& tensor,
                        bool parameter) {
    tree.weights.push_back({.name = name,
                            .module = module,
                            .shape = tensor.sizes().vec(),
                            .dtype = dtype_name(tensor.scalar_type()),
                            .bytes = stored_bytes(tensor),
                            .parameter = parameter,
                            .trainable = parameter && tensor.requires_grad()});
    return tree.weights.size() - 1;
  }

  std::unordered_map<const void*, Index> by_identity_;
  std::unordered_map<const void*, Index> by_data_;
};

}  // namespace layerprof::detail::observe
