#pragma once

#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/ir/ir.h>

#include <algorithm>
#include <cstddef>
#include <unordered_map>

namespace layerprof::detail::torchscript {

/// Counts the nodes that a function has once all its calls are inlined.
class InlinedSize {
 public:
  std::size_t of(torch::jit::Function& function) {
    if (const auto known = sizes_.find(&function); known != sizes_.end()) return known->second;
    const auto* source = torch::jit::tryToGraphFunction(function);
    const std::size_t size = source == nullptr ? 1 : of(*source->graph()->block());
    return sizes_[&function] = size;
  }

 private:
  std::size_t of(const torch::jit::Block& block) {
    std::size_t size = 0;
    for (const torch::jit::Node* node : block.nodes()) {
      torch::jit::Function* called = callee_of(*node);
      size += called == nullptr ? 1 : of(*called);
      for (const torch::jit::Block* inner : node->blocks()) size += of(*inner);
    }
    return std::min<std::size_t>(size, 1U << 20U);
  }

  static torch::jit::Function* callee_of(const torch::jit::Node& node) {
    if (node.kind() == c10::prim::CallFunction)
      return node.input(0)->type()->expectRef<c10::FunctionType>().function();
    if (node.kind() != c10::prim::CallMethod) return nullptr;
    const auto type = node.input(0)->type()->cast<c10::ClassType>();
    return type ? type->findMethod(node.s(c10::attr::name)) : nullptr;
  }

  std::unordered_map<const void*, std::size_t> sizes_;
};

}  // namespace layerprof::detail::torchscript
