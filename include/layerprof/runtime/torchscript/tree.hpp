#pragma once

// The modules and weights of a TorchScript model.

#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/runtime/interpreter.h>

#include <algorithm>
#include <functional>
#include <string>

#include <layerprof/observe/attribution/step.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/support/hash.hpp>

namespace layerprof::detail::torchscript {

/// The modules that the interpreter is in, for passes that run the model's own code.
inline observe::StackEvidence read_script_frames(const observe::LayerTree& tree,
                                                 const std::string& op_name) {
  const std::hash<std::string> hash;
  observe::StackEvidence evidence{.available = true};
  std::uint64_t key = 1;
  for (const std::string& entry : torch::jit::currentModuleHierarchy()) {
    key = mix_hash(key, hash(entry));
    const auto found = tree.class_ids.find(entry.substr(0, entry.rfind("::")));
    if (found == tree.class_ids.end()) continue;
    evidence.frames.push_back({.class_id = found->second, .key = key, .is_forward = true});
  }
  evidence.site = mix_hash(key, hash(op_name));
  return evidence;
}

inline bool is_custom_class(const c10::IValue& value) {
  return value.isCustomClass() && !value.isModule();
}

inline bool may_be_learned(const at::Tensor& tensor) {
  return tensor.is_floating_point() || tensor.is_quantized();
}

/// The weights in an object that holds them packed, from the state that it would be saved with.
/// Matrices come before biases.
inline Tensors unpacked_weights(const c10::IValue& object) {
  torch::jit::Function* get_state = object.toObjectRef().type()->findMethod("__getstate__");
  if (get_state == nullptr) return {};
  const c10::IValue state = (*get_state)({object});
  Tensors tensors;
  // A recurrent cell holds packed matrices, and repeats their biases beside them.
  if (state.isTuple()) {
    for (const c10::IValue& part : state.toTupleRef().elements()) {
      if (!part.isList()) continue;
      for (const c10::IValue& item : part.toListRef()) {
        if (is_custom_class(item)) gather(unpacked_weights(item), tensors);
      }
    }
  }
  if (tensors.empty()) gather(state, tensors);
  std::erase_if(tensors, std::not_fn(may_be_learned));
  std::ranges::stable_partition(tensors, [](const at::Tensor& each) { return each.dim() > 1; });
  return tensors;
}

/// A quantized LSTM keeps its weights in a list of modules that only store them.
inline bool stores_weights(const c10::IValue& module) {
  const c10::ivalue::Object& object = module.toObjectRef();
  const std::string type = object.type()->name()->name();
  return observe::only_stores_weights(type) ||
         (type == "ModuleList" && std::ranges::any_of(object.slots(), [](const c10::IValue& slot) {
            return slot.isModule() && stores_weights(slot);
          }));
}

inline void add_module(observe::ModelMap& map, const c10::ivalue::Object& object, Index parent,
                       const std::string& name);

inline void add_members(observe::ModelMap& map, const c10::ivalue::Object& object, Index owner,
                        const std::string& prefix) {
  const c10::ClassTypePtr type = object.type();
  const bool only_weights = !prefix.empty();
  for (std::size_t slot = 0; slot < type->numAttributes(); ++slot) {
    const c10::IValue& value = object.getSlot(slot);
    const std::string name = prefix + type->getAttributeName(slot);
    if (value.isModule()) {
      only_weights || stores_weights(value)
          ? add_members(map, value.toObjectRef(), owner, name + ".")
          : add_module(map, value.toObjectRef(), owner, name);
    } else if (value.isTensor() && (type->is_parameter(slot) || type->is_buffer(slot))) {
      map.add_weight(owner, name, value.toTensor(), type->is_parameter(slot));
    } else if (is_custom_class(value)) {
      map.add_packed(owner, name, &value.toObjectRef(), unpacked_weights(value));
    }
  }
}

inline void add_module(observe::ModelMap& map, const c10::ivalue::Object& object, Index parent,
                       const std::string& name) {
  const c10::QualifiedName class_name = *object.type()->name();
  if (!map.modules.try_emplace(&object, map.tree.modules.size()).second) return;
  const bool standard = class_name.prefix().starts_with("__torch__.torch.nn.") ||
                        class_name.prefix().starts_with("__torch__.torch.ao.nn.");
  const bool frozen = parent == none && !object.type()->hasAttribute("training");
  const Index index = map.tree.add(parent, name, class_name.name(), standard && !frozen);
  // The interpreter's call stack names a module "fc(Linear)". That omits the ModuleLists above
  // it, so several modules may share a name, and attribution treats the name as a class.
  map.tree.add_class(index, name + "(" + class_name.name() + ")");
  map.tree.facts[index].always_framed = true;
  add_members(map, object, index, "");
  map.tree.finish(index);
}

inline bool is_running_statistic(const torch::jit::Value& constant) {
  return std::ranges::any_of(constant.uses(), [](const auto& use) {
    const c10::FunctionSchema* schema = use.user->maybeSchema();
    return schema != nullptr && use.offset < schema->arguments().size() &&
           schema->arguments()[use.offset].name().starts_with("running_");
  });
}

inline void add_constants(observe::ModelMap& map, const torch::jit::Block& block) {
  for (const torch::jit::Node* node : block.nodes()) {
    for (const torch::jit::Block* inner : node->blocks()) add_constants(map, *inner);
    if (!node->hasAttribute(c10::attr::value)) continue;
    const std::string name = "constant" + std::to_string(map.tree.weights.size());
    const auto kind = node->kindOf(c10::attr::value);
    Tensors tensors;
    if (kind == torch::jit::AttributeKind::t) {
      tensors.push_back(node->t(c10::attr::value));
    } else if (kind == torch::jit::AttributeKind::ival) {
      const c10::IValue& value = node->ival(c10::attr::value);
      is_custom_class(value)
          ? map.add_packed(0, name, &value.toObjectRef(), unpacked_weights(value))
          : gather(value, tensors);
    }
    for (const at::Tensor& tensor : tensors) {
      if (!tensor.defined() || tensor.dim() == 0) continue;
      map.add_weight(0, name, tensor,
                     may_be_learned(tensor) && !is_running_statistic(*node->output()));
    }
  }
}

inline observe::ModelMap describe_script(const torch::jit::Module& root) {
  observe::ModelMap map;
  map.read_frames = read_script_frames;
  add_module(map, *root._ivalue(), none, "");
  if (root.hasattr("training")) return map;
  // Freezing removes the training flag, and turns weights into constants of the graph.
  for (torch::jit::Function* method : root.type()->methods()) {
    if (const auto* function = torch::jit::tryToGraphFunction(*method))
      add_constants(map, *function->graph()->block());
  }
  return map;
}

}  // namespace layerprof::detail::torchscript
