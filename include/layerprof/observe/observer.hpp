#pragma once

// The link to LibTorch's RecordFunction, for those who need operators with their values.

#include <ATen/record_function.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <optional>

#include <layerprof/observe/autograd.hpp>
#include <layerprof/observe/private_access.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::observe {

/// The last `count` values. A boxed call reports its whole stack, which ends in the operator's own.
inline c10::ArrayRef<const c10::IValue> top_of(c10::ArrayRef<const c10::IValue> stack,
                                               std::size_t count) {
  return stack.slice(stack.size() - std::min(count, stack.size()));
}

/// Is given each operator with its arguments and results, in the order of its schema.
class OpListener {
 public:
  virtual ~OpListener() = default;
  virtual void op_started(const c10::FunctionSchema& schema,
                          c10::ArrayRef<const c10::IValue> inputs) = 0;
  /// Also called while an operator's exception is under way.
  virtual void op_ended(const c10::FunctionSchema& schema,
                        c10::ArrayRef<const c10::IValue> outputs) = 0;
};

/// Tells a listener of the operators that this thread runs, for as long as it lives. Observers
/// nest.
class Observer {
 public:
  /// One that is not `attached` hears nothing by itself, and takes any thread for its own.
  explicit Observer(OpListener& listener, bool attached = true)
      : listener_(listener), outer_(innermost()) {
    if (!attached) return;
    enabled_.emplace(true);
    if (outer_ == nullptr) {
      one_thread_ = std::make_unique<BackwardOnThisThread>();
      handle_ = at::addThreadLocalCallback(at::RecordFunctionCallback(on_start, on_end)
                                               .needsInputs(true)
                                               .needsOutputs(true)
                                               .scopes({at::RecordScope::FUNCTION}));
    }
    innermost() = this;
  }
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  ~Observer() {
    if (!enabled_) return;
    // One HookScope may end before another that began later.
    Observer* inner = nullptr;
    for (Observer* at = innermost(); at != nullptr && at != this; at = at->outer_) inner = at;
    if (inner != nullptr) {
      inner->outer_ = outer_;
      inner->handle_ = handle_;
      inner->one_thread_ = std::move(one_thread_);
      return;
    }
    innermost() = outer_;
    if (outer_ == nullptr) at::removeCallback(handle_);
  }

  /// Runs the listener's own code: its operators go unobserved, and its first exception is kept,
  /// since LibTorch would print and swallow it.
  template <class Action>
  void aside(const Action& action) {
    if (busy_ || failure_) return;
    busy_ = true;
    try {
      action();
    } catch (...) {
      failure_ = std::current_exception();
    }
    busy_ = false;
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

  /// Whether the calling thread is the one observed.
  [[nodiscard]] bool is_on_this_thread() const {
    const Observer* observer = innermost();
    while (observer != nullptr && observer != this) observer = observer->outer_;
    return observer != nullptr || !enabled_;
  }

  template <class Visit>
  static void for_each_listener(const Visit& visit) {
    for (Observer* observer = innermost(); observer != nullptr; observer = observer->outer_)
      visit(observer->listener_);
  }

 private:
  LAYERPROF_VISIBLE static Observer*& innermost() {
    thread_local Observer* observer = nullptr;
    return observer;
  }

  /// Stops at a busy observer: the operators that its listener runs are hidden from outer ones too.
  template <class Tell>
  static void tell_all(const Tell& tell) {
    for (Observer* at = innermost(); at != nullptr && !at->busy_; at = at->outer_)
      at->aside([&] { tell(at->listener_); });
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
    if (const c10::FunctionSchema* schema = schema_of(call)) {
      const auto inputs = top_of(inputs_of(call), schema->arguments().size());
      tell_all([&](OpListener& listener) { listener.op_started(*schema, inputs); });
    } else if (const c10::FunctionSchema* code = stand_in_for_node(call)) {
      tell_all([&](OpListener& listener) {
        listener.op_started(*code, {});
        listener.op_ended(*code, {});
      });
    }
    return nullptr;
  }

  static void on_end(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    const c10::FunctionSchema* schema = schema_of(call);
    if (schema == nullptr) return;
    const c10::ArrayRef<const c10::IValue> stack(call.outputs().data(), call.outputs().size());
    const auto outputs = top_of(stack, schema->returns().size());
    tell_all([&](OpListener& listener) { listener.op_ended(*schema, outputs); });
  }

  OpListener& listener_;
  Observer* outer_;
  at::CallbackHandle handle_ = 0;  ///< The outermost has this and the next.
  std::unique_ptr<BackwardOnThisThread> one_thread_;
  std::optional<at::RecordFunctionGuard> enabled_;  ///< Empty unless it is attached.
  bool busy_ = false;
  std::exception_ptr failure_;
};

}  // namespace layerprof::detail::observe
