// Ends a pass that would never end by itself.
#pragma once

#include <c10/core/impl/LocalDispatchKeySet.h>

#include <cstddef>
#include <optional>
#include <utility>

#include <layerprof/observe/observer.hpp>
#include <layerprof/support/limits.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::observe {

/// Counts the operators that this thread's model calls. LibTorch swallows what an observer throws.
/// So past the limit, operators are sent to a dispatch key without kernels, and the next one fails.
class OperatorLimit final : public OpListener {
 public:
  OperatorLimit() : outer_(std::exchange(current(), this)) {}
  ~OperatorLimit() override { current() = outer_; }

  /// For an interpreter's loops, which may go round without calling any operator.
  static void count_round() {
    OperatorLimit* limit = current();
    if (limit != nullptr && ++limit->rounds_ > limit->most_) refuse_endless_pass();
  }

  /// Call it when the pass has failed: the model may have turned the error into any other.
  void refuse_if_reached() {
    no_kernels_.reset();
    if (ops_ > most_ || rounds_ > most_) refuse_endless_pass();
  }

  void op_started(const c10::FunctionSchema& /*schema*/,
                  c10::ArrayRef<const c10::IValue> /*inputs*/) override {
    if (depth_++ == 0 && ops_ > most_) stop_operators();
  }

  void op_ended(const c10::FunctionSchema& /*schema*/,
                c10::ArrayRef<const c10::IValue> /*outputs*/) override {
    if (--depth_ == 0 && ++ops_ > most_) stop_operators();
  }

 private:
  /// Called for every operator past the limit, since the end of an InferenceMode resets the keys.
  void stop_operators() {
    no_kernels_.reset();
    no_kernels_.emplace(c10::DispatchKey::TESTING_ONLY_GenericMode);
  }

  LAYERPROF_VISIBLE static OperatorLimit*& current() {
    thread_local OperatorLimit* limit = nullptr;
    return limit;
  }

  std::size_t most_ = operators_allowed();
  OperatorLimit* outer_;
  std::size_t ops_ = 0;
  std::size_t rounds_ = 0;
  int depth_ = 0;
  std::optional<c10::impl::IncludeDispatchKeyGuard> no_kernels_;
  Observer observer_{*this};
};

}  // namespace layerprof::detail::observe
