// Room for TorchScript's compiler, which recurses once for each operator in a chain.
#pragma once

#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/ir/ir.h>

#include <algorithm>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <unordered_map>

#ifdef __GLIBC__
#include <ucontext.h>
#endif

namespace layerprof::detail {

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

/// Runs work on a stack of its own, but on the calling thread, whose modes and observers it needs.
class DeepStack {
 public:
  /// For a graph of so many nodes. A small one gets no stack, and runs as any call does.
  explicit DeepStack(std::size_t nodes)
      : bytes_(nodes < 2000 ? 0 : (std::size_t{8} << 20U) + 2048 * nodes) {}

  void run(const std::function<void()>& work) const {
#ifdef __GLIBC__
    if (bytes_ > 0) {
      switch_stacks(work);
      return;
    }
#endif
    work();
  }

 private:
#ifdef __GLIBC__
  void switch_stacks(const std::function<void()>& work) const {
    // Only the pages that get used take memory.
    const std::unique_ptr<void, void (*)(void*)> stack(::operator new(bytes_), ::operator delete);
    std::exception_ptr failure;
    const std::function<void()> caught = [&] {
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
    };
    thread_local const std::function<void()>* next = nullptr;
    next = &caught;
    ucontext_t caller{};
    ucontext_t deep{};
    getcontext(&deep);
    deep.uc_stack = {.ss_sp = stack.get(), .ss_flags = 0, .ss_size = bytes_};
    deep.uc_link = &caller;
    makecontext(&deep, [] { (*next)(); }, 0);
    swapcontext(&caller, &deep);
    next = nullptr;
    if (failure) std::rethrow_exception(failure);
  }
#endif

  std::size_t bytes_;
};

}  // namespace layerprof::detail
