#pragma once

// A cheaper way than RecordFunction to hear of the operators that a model calls itself.
//
// While a spare dispatch key is on for this thread, LibTorch hands each operator to our fallback,
// with its arguments boxed. The fallback turns the key off for the call, which hides the nested
// operators at the cost of one bit. RecordFunction needs its callback lists rebuilt twice for that.

#include <ATen/core/dispatch/Dispatcher.h>
#include <c10/core/impl/LocalDispatchKeySet.h>

#include <algorithm>
#include <optional>
#include <utility>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::observe {

/// LibTorch keeps this key for its own tests. It comes before autocast and autograd.
inline constexpr c10::DispatchKey timing_key = c10::DispatchKey::TESTING_ONLY_GenericWrapper;

/// Tells a listener of this thread's top-level operators, for as long as it lives.
class KeyWatch {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    virtual void op_started(const c10::FunctionSchema& schema) = 0;
    virtual void op_ended() = 0;
  };

  /// A null listener takes the operators from an outer one, and hears nothing.
  explicit KeyWatch(Listener* listener) : outer_(std::exchange(current(), listener)) {
    if (listener != nullptr) key_.emplace(timing_key);
  }
  KeyWatch(const KeyWatch&) = delete;
  KeyWatch& operator=(const KeyWatch&) = delete;
  ~KeyWatch() { current() = outer_; }

  /// Registers the fallback once. It is false if other code has taken the key.
  LAYERPROF_VISIBLE static bool is_available() {
    static const auto registration = []() -> std::optional<c10::RegistrationHandleRAII> {
      c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
      if (dispatcher.hasBackendFallbackForDispatchKey(timing_key)) return std::nullopt;
      return dispatcher.registerFallback(
          timing_key, c10::KernelFunction::makeFromBoxedFunction<&fallback>(), "layerprof");
    }();
    return registration.has_value();
  }

 private:
  LAYERPROF_VISIBLE static Listener*& current() {
    thread_local Listener* listener = nullptr;
    return listener;
  }

  static void fallback(const c10::OperatorHandle& op, c10::DispatchKeySet keys,
                       torch::jit::Stack* stack) {
    constexpr c10::DispatchKeySet later(c10::DispatchKeySet::FULL_AFTER, timing_key);
    const c10::impl::ExcludeDispatchKeyGuard hide_nested(timing_key);
    // at::launch copies the key to a thread that has no listener.
    Listener* listener = current();
    if (listener != nullptr) listener->op_started(op.schema());
    try {
      op.redispatchBoxed(keys & later, stack);
    } catch (...) {
      if (listener != nullptr) listener->op_ended();
      throw;
    }
    if (listener != nullptr) listener->op_ended();
  }

  Listener* outer_;
  std::optional<c10::impl::IncludeDispatchKeyGuard> key_;
};

/// A list or a text is copied to the heap to be boxed. That costs more than RecordFunction does,
/// and differs among operators, so a calibration could not take it off.
inline bool is_cheap_to_box(const c10::Argument& argument) {
  const auto optional = argument.type()->cast<c10::OptionalType>();
  const c10::TypeKind kind = (optional ? optional->getElementType() : argument.type())->kind();
  return kind != c10::TypeKind::ListType && kind != c10::TypeKind::StringType;
}

/// Whether the timing key sees all of this pass, and at less cost than RecordFunction.
inline bool suits_timing_key(const trace::Trace& trace) {
  if (trace::has_threads(trace) || trace::has_backward(trace)) return false;
  for (const Index index : trace::top_level_ops(trace)) {
    const trace::Op& op = trace.ops[index];
    const auto found = c10::Dispatcher::singleton().findSchema({op.name, op.overload});
    if (!found || !op.name.starts_with("aten::") ||
        !std::ranges::all_of(found->schema().arguments(), is_cheap_to_box) ||
        !std::ranges::all_of(found->schema().returns(), is_cheap_to_box))
      return false;
  }
  return KeyWatch::is_available();
}

}  // namespace layerprof::detail::observe
