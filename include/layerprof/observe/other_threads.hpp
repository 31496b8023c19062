#pragma once

// Notices the operators that a model runs on threads of its own, which are not recorded.

#include <ATen/Parallel.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/observer.hpp>

namespace layerprof::detail::observe {

/// While it lives, it sees the operators of all threads. One that reads a weight or an input of the
/// model is the model's; any other may be a stranger's.
class OtherThreads {
 public:
  OtherThreads(const ModelMap& model, const Tensors& inputs) : model_(model), inputs_(inputs) {
    Watchers& all = watchers();
    const std::scoped_lock lock(all.mutex);
    if (all.list.empty()) {
      all.handle =
          at::addGlobalCallback(at::RecordFunctionCallback(on_start).needsInputs(true).scopes(
              {at::RecordScope::FUNCTION}));
    }
    all.list.push_back(this);
  }
  OtherThreads(const OtherThreads&) = delete;
  OtherThreads& operator=(const OtherThreads&) = delete;

  ~OtherThreads() {
    Watchers& all = watchers();
    const std::scoped_lock lock(all.mutex);
    std::erase(all.list, this);
    if (all.list.empty()) at::removeCallback(all.handle);
  }

  /// Adds a caveat if the model ran anything on another thread.
  void doubt(trace::Trace& trace) const {
    const std::scoped_lock lock(watchers().mutex);
    if (!seen_) return;
    Caveat caveat{CaveatKind::other_threads, Certainty::at_least, work_figures()};
    caveat.figures.emplace_back("speed_ms");
    caveat.message =
        "the model runs operators on threads of its own, which are neither counted nor timed by "
        "layer. To count them, run them on the calling thread, as std::launch::deferred does.";
    trace.doubts.push_back({std::move(caveat)});
  }

 private:
  struct Watchers {
    std::mutex mutex;
    std::vector<OtherThreads*> list;
    at::CallbackHandle handle = 0;
  };

  LAYERPROF_VISIBLE static Watchers& watchers() {
    static Watchers all;
    return all;
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
    // LibTorch's own pool runs the parts of an operator that is recorded already.
    const c10::FunctionSchema* schema = schema_of(call);
    if (schema == nullptr || at::in_parallel_region()) return nullptr;
    Watchers& all = watchers();
    const std::scoped_lock lock(all.mutex);
    for (OtherThreads* watcher : all.list) {
      if (watcher->seen_ || watcher->thread_ == std::this_thread::get_id()) continue;
      for (const c10::IValue& argument : top_of(inputs_of(call), schema->arguments().size()))
        watcher->seen_ |= watcher->is_the_models(argument);
    }
    return nullptr;
  }

  [[nodiscard]] bool is_the_models(const c10::IValue& argument) const {
    const auto is_it = [&](const at::Tensor& input) { return input.is_same(argument.toTensor()); };
    return model_.first_weight_in(argument) != none ||
           (argument.isTensor() && std::ranges::any_of(inputs_, is_it));
  }

  const ModelMap& model_;
  const Tensors& inputs_;
  std::thread::id thread_ = std::this_thread::get_id();
  bool seen_ = false;
};

}  // namespace layerprof::detail::observe
