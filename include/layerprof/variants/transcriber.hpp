#pragma once

// Writes down the operators of one pass, with their arguments.

#include <ATen/autocast_mode.h>

#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/observe/observer.hpp>
#include <layerprof/variants/program_data.hpp>

namespace layerprof::detail::variants {

class Transcriber final : public observe::OpListener {
 public:
  std::vector<std::size_t> autocast;  ///< The places of the nodes whose tensors autocast converted.

  /// With `copies`, the program gets weights of its own.
  Transcriber(ProgramData& program, const observe::ModelMap& model, const Tensors& inputs,
              bool copies)
      : program_(program),
        model_(model),
        copies_(copies),
        weight_slots_(model.weights.size(), none) {
    for (const at::Tensor& input : inputs) program.graph.inputs.push_back(track(input));
  }

  void op_started(const c10::FunctionSchema& schema,
                  c10::ArrayRef<const c10::IValue> inputs) override {
    if (depth_++ > 0) return;
    Node node{.op = c10::Dispatcher::singleton().findSchemaOrThrow(schema.name().c_str(),
                                                                   schema.overload_name().c_str())};
    const bool only_shapes = is_view(node) && name_of(node) != "to";
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      const bool written = observe::is_written(schema.arguments()[at]);
      node.arguments.push_back(read(inputs[at], written || only_shapes));
    }
    if (is_autocast(*node.op)) autocast.push_back(program_.graph.nodes.size());
    program_.graph.nodes.push_back(std::move(node));
  }

  void op_ended(const c10::FunctionSchema& /*schema*/,
                c10::ArrayRef<const c10::IValue> outputs) override {
    if (depth_ == 0) return;
    if (--depth_ > 0) return;
    Node& node = program_.graph.nodes.back();
    for (const c10::IValue& output : outputs) node.results.push_back(write(output));
    if (name_of(node) == "empty" && !node.results.empty()) blank_.insert(node.results[0].slot);
  }

  void finish(const Tensors& outputs) {
    for (const at::Tensor& output : outputs) program_.graph.outputs.push_back(read(output, false));
    for (Index weight = 0; copies_ && weight < weight_slots_.size(); ++weight) {
      if (weight_slots_[weight] != none || !model_.weights[weight].defined()) continue;
      program_.constants[slot_of_weight(weight)].idle = true;
    }
  }

 private:
  /// The weak reference keeps the address from being used again.
  struct Known {
    Index slot;
    c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl> reference;
  };

  static bool is_autocast(const c10::OperatorHandle& op) {
    return (at::autocast::is_autocast_enabled(at::kCPU) &&
            op.hasKernelForDispatchKey(c10::DispatchKey::AutocastCPU)) ||
           (at::autocast::is_autocast_enabled(at::kCUDA) &&
            op.hasKernelForDispatchKey(c10::DispatchKey::AutocastCUDA));
  }

  Index track(const at::Tensor& tensor) {
    const Index slot = program_.add_slot();
    program_.graph.slots[slot].tensor = {.dtype = tensor.scalar_type(),
                                         .shape = observe::describe_tensor(tensor).shape};
    known_.insert_or_assign(tensor.unsafeGetTensorImpl(),
                            Known{slot, decltype(Known::reference)(tensor.getIntrusivePtr())});
    return slot;
  }

  Index slot_of_weight(Index weight) {
    if (weight_slots_[weight] != none) return weight_slots_[weight];
    const trace::Weight& facts = model_.tree.weights[weight];
    const at::Tensor& tensor = model_.weights[weight];
    const Index slot = weight_slots_[weight] = track(tensor);
    program_.constants[slot] = {copies_ ? tensor.detach().clone() : tensor, facts.module,
                                facts.name, facts.parameter};
    return slot;
  }

  /// `torch::tensor` and its like fill an empty tensor by pointer. So one whose elements are read
  /// before any operator has touched it is a constant.
  Index slot_of(const at::Tensor& tensor, bool unread) {
    const auto found = known_.find(tensor.unsafeGetTensorImpl());
    if (found != known_.end() && (blank_.erase(found->second.slot) == 0 || unread))
      return found->second.slot;
    const Index weight = model_.find_weight(tensor);
    if (weight != none && model_.weights[weight].sizes() == tensor.sizes() &&
        model_.weights[weight].strides() == tensor.strides()) {
      return slot_of_weight(weight);
    }
    const Index slot = track(tensor);
    program_.constants[slot] = {tensor.detach().clone()};
    return slot;
  }

  Operand read(const c10::IValue& value, bool unread) {
    if (value.isObject())
      throw Error(
          "it has weights that are packed for a quantized or oneDNN kernel. Start from the float "
          "model.");
    if (value.isTensor()) {
      const at::Tensor& tensor = value.toTensor();
      if (!tensor.defined()) return {};
      if (tensor.unsafeGetTensorImpl()->is_wrapped_number()) return {.constant = tensor.item()};
      return {.slot = slot_of(tensor, unread)};
    }
    if (!value.isList()) return {.constant = value};
    Operand list{.is_list = true};
    for (const c10::IValue& item : value.toListRef()) list.items.push_back(read(item, unread));
    return list;
  }

  Operand write(const c10::IValue& value) {
    if (value.isTensor() && value.toTensor().defined()) return {.slot = track(value.toTensor())};
    if (!value.isTensorList()) return {};
    Operand list{.is_list = true};
    for (const c10::IValue& item : value.toListRef()) list.items.push_back(write(item));
    return list;
  }

  ProgramData& program_;
  const observe::ModelMap& model_;
  bool copies_;
  std::vector<Index> weight_slots_;
  std::unordered_map<const void*, Known> known_;
  std::unordered_set<Index> blank_;
  std::size_t depth_ = 0;
};

}  // namespace layerprof::detail::variants
