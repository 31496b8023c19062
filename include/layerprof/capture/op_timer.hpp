#pragma once

// Times the operators that a model calls. It takes clock readings and nothing else.

#include <ATen/ATen.h>
#include <ATen/record_function.h>

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include <layerprof/capture/private_access.hpp>
#include <layerprof/capture/timeline.hpp>
#include <layerprof/capture/undo.hpp>
#include <layerprof/measure/statistics.hpp>

namespace layerprof::detail {

class OpTimer {
 public:
  /// Unless `nested`, it times only the operators that the model itself calls.
  OpTimer(c10::Device device, bool nested) : timeline_(device), nested_(nested) {}

  /// Runs a pass, and returns the start and end of each timed operator, then the pass's end.
  std::vector<double> time(const std::function<void()>& pass) {
    Undo undo;
    const at::RecordFunctionGuard enabled(true);
    const at::CallbackHandle handle = at::addThreadLocalCallback(
        at::RecordFunctionCallback(on_start, on_end).scopes({at::RecordScope::FUNCTION}));
    undo.add([handle, outer = std::exchange(active(), this)] {
      active() = outer;
      at::removeCallback(handle);
    });
    ops_.clear();
    depth_ = 0;
    seen_ = 0;
    timeline_.restart();
    pass();
    timeline_.stamp();
    return timeline_.read();
  }

  /// The timed operators of the last pass.
  [[nodiscard]] const std::vector<const c10::FunctionSchema*>& ops() const { return ops_; }

  /// What observing adds to each operator on the host, measured on operators that do next to
  /// nothing.
  [[nodiscard]] double calibrate_ms() const {
    const at::Tensor matrix = at::empty({2, 2});
    const std::function<void()> probe = [&] {
      for (int i = 0; i < 32; ++i) static_cast<void>(matrix.t());
    };
    OpTimer timer(at::kCPU, nested_);
    Timeline bare(at::kCPU);
    std::vector<double> costs;
    for (int round = 0; round < 31; ++round) {
      const double observed_ms = timer.time(probe).back();
      bare.restart();
      probe();
      bare.stamp();
      costs.push_back((observed_ms - bare.read().back()) / static_cast<double>(timer.seen_));
    }
    return std::max(median(costs), 0.0);
  }

 private:
  static OpTimer*& active() {
    thread_local OpTimer* timer = nullptr;
    return timer;
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
    OpTimer* timer = active();
    const c10::FunctionSchema* schema = schema_of(call);
    if (timer == nullptr || schema == nullptr) return nullptr;
    ++timer->seen_;
    if (timer->depth_++ == 0 || timer->nested_) {
      timer->ops_.push_back(schema);
      timer->timeline_.stamp();
    }
    return nullptr;
  }

  static void on_end(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    OpTimer* timer = active();
    if (timer != nullptr && schema_of(call) != nullptr &&
        (--timer->depth_ == 0 || timer->nested_)) {
      timer->timeline_.stamp();
    }
  }

  Timeline timeline_;
  bool nested_;
  std::vector<const c10::FunctionSchema*> ops_;
  std::size_t depth_ = 0;
  std::size_t seen_ = 0;
};

}  // namespace layerprof::detail
