#pragma once

// Room for TorchScript's compiler, which recurses once for each operator in a chain.

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>

#include <layerprof/support/platform/features.hpp>

#ifdef LAYERPROF_HAS_GLIBC
#include <ucontext.h>
#endif

namespace layerprof::detail::inline support {

/// Runs work on a stack of its own, but on the calling thread, whose modes and observers it needs.
class DeepStack {
 public:
  /// For a graph of so many nodes. A small one gets no stack, and runs as any call does. So does
  /// every graph without glibc.
  explicit DeepStack(std::size_t nodes)
      : bytes_(nodes < 2000 ? 0 : (std::size_t{8} << 20U) + 2048 * nodes) {}

  void run(const std::function<void()>& work) const {
#ifdef LAYERPROF_HAS_GLIBC
    if (bytes_ > 0) {
      switch_stacks(work);
      return;
    }
#endif
    work();
  }

 private:
#ifdef LAYERPROF_HAS_GLIBC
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

  [[maybe_unused]] std::size_t bytes_;
};

}  // namespace layerprof::detail::inline support
