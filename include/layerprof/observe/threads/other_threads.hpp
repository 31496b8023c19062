#pragma once

// Hears the operators of all threads but the calling one. Which of them are the model's is not
// known yet, so nothing here may block another thread for long, or change what it does.

#include <ATen/Parallel.h>
#include <ATen/record_function.h>

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/observer.hpp>

namespace layerprof::detail::observe {

/// LibTorch's pool runs parts of operators, which are no operators of their own. But it also runs
/// a model's own at::parallel_for, and nothing says for whom one of its threads is working.
struct PoolUse {
  std::atomic<int> spreading = 0;     ///< The threads within an operator that may use the pool.
  std::atomic<bool> dropped = false;  ///< Some of its work was taken for part of an operator.
  std::atomic<bool> by_model = false;
};

/// One thread's listener, which must not throw. The thread may hold its lane after the pass has
/// ended; the listener is gone by then.
struct Lane {
  std::mutex mutex;
  std::unique_ptr<OpListener> listener;
  int depth = 0;  ///< Of operators. Only its own thread touches this.
  bool is_caller = false;
  std::shared_ptr<PoolUse> pool;

  /// For an operator in a parallel region: whether it is taken for a part of another thread's.
  [[nodiscard]] bool drops_pooled_op() const {
    if (depth > 0) return false;
    const bool drops = !is_caller && pool->spreading > 0;
    (drops ? pool->dropped : pool->by_model) = true;
    return drops;
  }

  template <class Action>
  void tell(const Action& action) {
    const std::scoped_lock lock(mutex);
    if (listener) action(*listener);
  }
};

class OtherThreads {
 public:
  using Listeners = std::vector<std::unique_ptr<OpListener>>;

  /// `make` is called on each thread that turns up.
  explicit OtherThreads(std::function<std::unique_ptr<OpListener>()> make)
      : make_(std::move(make)) {
    Watchers& all = watchers();
    const std::scoped_lock lock(all.mutex);
    if (all.list.empty()) {
      all.handle = at::addGlobalCallback(at::RecordFunctionCallback(on_start, on_end)
                                             .needsInputs(true)
                                             .needsOutputs(true)
                                             .scopes({at::RecordScope::FUNCTION}));
    }
    all.list.push_back(this);
    all.any = true;
  }
  OtherThreads(const OtherThreads&) = delete;
  OtherThreads& operator=(const OtherThreads&) = delete;
  ~OtherThreads() { close(); }

  /// Stops listening. No other thread touches the listeners after this.
  Listeners close() {
    if (Watchers& all = watchers(); !std::exchange(closed_, true)) {
      const std::scoped_lock lock(all.mutex);
      std::erase(all.list, this);
      all.any = !all.list.empty();
      if (!all.any) at::removeCallback(all.handle);
    }
    Listeners listeners;
    for (const auto& [thread, lane] : lanes_) {
      const std::scoped_lock lock(lane->mutex);
      if (lane->listener) listeners.push_back(std::move(lane->listener));
    }
    return listeners;
  }

  /// Whether some of the model's own at::parallel_for may have gone unheard.
  [[nodiscard]] bool missed_any() const { return pool_->dropped && pool_->by_model; }

  /// The calling thread's lane in each watch that is open. In its own, it has no listener.
  static std::vector<std::shared_ptr<Lane>> lanes_here() {
    Watchers& all = watchers();
    if (!all.any.load(std::memory_order_relaxed)) return {};
    const std::scoped_lock lock(all.mutex);
    return mapped(all.list, [](OtherThreads* watch) { return watch->lane_here(); });
  }

 private:
  struct Watchers {
    std::mutex mutex;
    std::vector<OtherThreads*> list;
    std::atomic<bool> any = false;
    at::CallbackHandle handle = 0;
  };

  /// The lanes that heard an operator start.
  struct Heard final : at::ObserverContext {
    std::vector<std::shared_ptr<Lane>> lanes;
    bool in_pool = at::in_parallel_region();
  };

  /// It is never destroyed, since another thread may run an operator while the program ends.
  LAYERPROF_VISIBLE static Watchers& watchers() {
    static auto* const all = new Watchers;
    return *all;
  }

  std::shared_ptr<Lane> lane_here() {
    std::shared_ptr<Lane>& lane = lanes_[std::this_thread::get_id()];
    if (lane) return lane;
    lane = std::make_shared<Lane>();
    lane->pool = pool_;
    lane->is_caller = std::this_thread::get_id() == thread_;
    if (!lane->is_caller) lane->listener = make_();
    return lane;
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
    const c10::FunctionSchema* schema = schema_of(call);
    if (schema == nullptr) return nullptr;
    auto heard = std::make_unique<Heard>();
    heard->lanes = lanes_here();
    if (heard->in_pool) std::erase_if(heard->lanes, std::mem_fn(&Lane::drops_pooled_op));
    for (const std::shared_ptr<Lane>& lane : heard->lanes) {
      if (lane->depth++ == 0 && !heard->in_pool) ++lane->pool->spreading;
      lane->tell([&](OpListener& listener) {
        listener.op_started(*schema, top_of(inputs_of(call), schema->arguments().size()));
      });
    }
    return heard;
  }

  static void on_end(const at::RecordFunction& call, at::ObserverContext* context) {
    const auto* heard = dynamic_cast<const Heard*>(context);
    if (heard == nullptr) return;
    const c10::FunctionSchema& schema = *schema_of(call);
    const c10::ArrayRef<const c10::IValue> stack(call.outputs().data(), call.outputs().size());
    for (const std::shared_ptr<Lane>& lane : heard->lanes) {
      lane->tell([&](OpListener& listener) {
        listener.op_ended(schema, top_of(stack, schema.returns().size()));
      });
      if (--lane->depth == 0 && !heard->in_pool) --lane->pool->spreading;
    }
  }

  std::function<std::unique_ptr<OpListener>()> make_;
  std::thread::id thread_ = std::this_thread::get_id();
  std::unordered_map<std::thread::id, std::shared_ptr<Lane>> lanes_;
  std::shared_ptr<PoolUse> pool_ = std::make_shared<PoolUse>();
  bool closed_ = false;
};

}  // namespace layerprof::detail::observe
