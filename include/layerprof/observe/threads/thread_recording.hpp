#pragma once

// Records the threads that run beside a pass, each into a trace of its own.

#include <ATen/record_function.h>
#include <c10/util/FunctionRef.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/observe/recording.hpp>
#include <layerprof/observe/threads/join_traces.hpp>
#include <layerprof/observe/threads/thread_timer.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::observe {

inline ThreadTrace with_addresses(trace::Trace trace, Recorder& recorder) {
  return {std::move(trace), recorder.registry().tensor_addresses(),
          recorder.registry().storage_addresses()};
}

class ThreadRecording final : public OpListener {
 public:
  ThreadRecording(const ModelMap& model, const RecorderOptions& options)
      : recording_(model, options, {}, std::numeric_limits<std::uintptr_t>::max()) {}

  /// Runs `action` on the recorder. The operators that this runs go unheard.
  template <class Action>
  void with_recorder(const Action& action) {
    if (is_full()) return;
    const at::RecordFunctionGuard unheard(false);
    action(recording_.recorder());
  }

  void op_started(const c10::FunctionSchema& schema,
                  c10::ArrayRef<const c10::IValue> inputs) override {
    with_recorder([&](Recorder& recorder) {
      recorder.observer().aside([&] {
        const bool top_level = recorder.is_between_ops();
        recorder.op_started(schema, inputs);
        if (!top_level) return;
        recorder.trace().ops.back().signature = signature_of(schema, inputs, recorder.model());
        ++ops_;
      });
    });
  }

  void op_ended(const c10::FunctionSchema& schema,
                c10::ArrayRef<const c10::IValue> outputs) override {
    with_recorder([&](Recorder& recorder) {
      recorder.observer().aside([&] { recorder.op_ended(schema, outputs); });
    });
  }

  [[nodiscard]] bool is_full() const { return ops_ > most_; }

  /// Nothing, if the thread did what cannot be recorded. That is no reason to fail a profile, since
  /// it may be a stranger's.
  std::optional<ThreadTrace> finish() {
    recording_.recorder().end_running_ops();
    try {
      return with_addresses(recording_.finish({}), recording_.recorder());
    } catch (const std::exception&) {
      return std::nullopt;
    }
  }

 private:
  Recording recording_;
  std::size_t ops_ = 0;
  std::size_t most_ = operators_allowed();
};

/// A module's call, as told to the passes on other threads that this thread may be working for.
class ThreadCalls {
 public:
  /// `enter_in` tells one recorder, and returns the call's number there, or 0.
  static std::shared_ptr<ThreadCalls> enter(c10::function_ref<std::size_t(Recorder&)> enter_in) {
    std::shared_ptr<ThreadCalls> calls;
    for (const std::shared_ptr<Lane>& lane : OtherThreads::lanes_here()) {
      with_recorder(*lane, [&](Recorder& recorder) {
        const std::size_t call = enter_in(recorder);
        if (call == 0) return;
        if (!calls) calls = std::make_shared<ThreadCalls>();
        calls->calls_.emplace_back(lane, call);
      });
    }
    return calls;
  }

  /// Does nothing the second time.
  void exit(const Tensors& outputs) {
    for (const auto& call : std::exchange(calls_, {}))
      with_recorder(*call.first, [&](Recorder& recorder) { recorder.exit(outputs, call.second); });
  }

 private:
  template <class Action>
  static void with_recorder(Lane& lane, const Action& action) {
    lane.tell([&](OpListener& listener) {
      if (auto* recording = dynamic_cast<ThreadRecording*>(&listener))
        recording->with_recorder(action);
    });
  }

  std::vector<std::pair<std::shared_ptr<Lane>, std::size_t>> calls_;
};

/// Records all other threads while it lives.
class ThreadRecordings {
 public:
  ThreadRecordings(const ModelMap& model, const RecorderOptions& options)
      : model_(model),
        keep_(options.before_write),
        threads_([this, nested_ops = options.nested_ops] {
          return std::make_unique<ThreadRecording>(
              model_, RecorderOptions{.before_write =
                                          [this](const at::Tensor& tensor) {
                                            if (is_weight(tensor)) keep(tensor);
                                          },
                                      .nested_ops = nested_ops,
                                      .on_other_thread = true});
        }) {}

  /// RecorderOptions::before_write, for any thread.
  void keep(const at::Tensor& tensor) {
    const std::scoped_lock lock(keep_mutex_);
    if (keep_) keep_(tensor);
  }

  /// Call it as soon as the pass has returned.
  void stop() { listeners_ = threads_.close(); }

  /// Adds the work of the model's threads to the trace that `own` recorded.
  trace::Trace join(trace::Trace trace, Recorder& own) {
    if (listeners_.empty()) return trace;
    bool lost = threads_.missed_any();
    std::vector<ThreadTrace> threads;
    threads.push_back(with_addresses(std::move(trace), own));
    for (const std::unique_ptr<OpListener>& listener : listeners_) {
      auto& recording = dynamic_cast<ThreadRecording&>(*listener);
      std::optional<ThreadTrace> thread = recording.finish();
      lost |= !thread || recording.is_full();
      if (thread) threads.push_back(std::move(*thread));
    }
    return join_traces(std::move(threads), lost);
  }

 private:
  /// Any other tensor may be a stranger's, which must never be set back.
  [[nodiscard]] bool is_weight(const at::Tensor& tensor) const {
    return tensor.has_storage() && std::ranges::any_of(model_.weights, [&](const at::Tensor& own) {
             return own.defined() && own.has_storage() && own.is_alias_of(tensor);
           });
  }

  const ModelMap& model_;
  std::function<void(const at::Tensor&)> keep_;
  std::mutex keep_mutex_;
  OtherThreads::Listeners listeners_;
  OtherThreads threads_;
};

}  // namespace layerprof::detail::observe
