#pragma once

// Times the operators that this thread runs. It takes clock readings and little else.

#include <ATen/ATen.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <layerprof/measure/op_times.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/observer.hpp>
#include <layerprof/observe/timeline.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::observe {

struct OpTimerOptions {
  bool nested = false;                   ///< Else only the operators that the model itself calls.
  const ModelMap* weights_of = nullptr;  ///< Notes which weight of this model each one reads.
};

class OpTimer {
 public:
  OpTimer(c10::Device device, const OpTimerOptions& options)
      : timeline_(device), options_(options) {}
  OpTimer(const OpTimer&) = delete;
  OpTimer& operator=(const OpTimer&) = delete;
  ~OpTimer() { detach(); }

  /// A timer that starts within another takes the operators from it.
  void start() {
    detach();
    ops_.clear();
    outer_ = std::exchange(active(), this);
    if (outer_ != nullptr) at::disableCallback(outer_->handle_);
    was_enabled_ = at::isRecordFunctionEnabled();
    if (!was_enabled_) at::enableRecordFunction(true);
    handle_ = at::addThreadLocalCallback(at::RecordFunctionCallback(on_start, on_end)
                                             .needsInputs(options_.weights_of != nullptr)
                                             .scopes({at::RecordScope::FUNCTION}));
    timeline_.restart();
  }

  /// Returns the start and end of each timed operator as they came, then the moment of this call.
  std::vector<double> stop() {
    std::vector<double> stamps = timeline_.stop();
    detach();
    return stamps;
  }

  [[nodiscard]] const std::vector<measure::TimedOp>& ops() const { return ops_; }

  /// What observing adds to each timed operator, measured on some that do next to nothing.
  [[nodiscard]] double calibrate_ms() const {
    const at::Tensor matrix = at::zeros({2, 2}, timeline_.device());
    const auto probe = [&] {
      for (int i = 0; i < 16; ++i) static_cast<void>(matrix.t().add(matrix).mm(matrix).relu());
    };
    OpTimer timer(timeline_.device(), options_);
    Timeline bare(timeline_.device());
    std::vector<double> costs;
    for (int round = 0; round < 41; ++round) {
      timer.start();
      probe();
      const double observed_ms = timer.stop().back();
      bare.restart();
      probe();
      costs.push_back((observed_ms - bare.stop().back()) / static_cast<double>(timer.ops_.size()));
    }
    return std::max(measure::median(costs), 0.0);
  }

 private:
  LAYERPROF_VISIBLE static OpTimer*& active() {
    thread_local OpTimer* timer = nullptr;
    return timer;
  }

  void detach() {
    if (handle_ == 0) return;
    at::removeCallback(std::exchange(handle_, 0));
    if (!was_enabled_) at::enableRecordFunction(false);
    active() = outer_;
    if (outer_ != nullptr) at::reenableCallback(outer_->handle_);
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
    OpTimer* timer = active();
    const c10::FunctionSchema* schema = schema_of(call);
    if (timer == nullptr || schema == nullptr) return nullptr;
    // Switching this one callback off and on costs less than hearing of the nested operators would,
    // and far less than enableRecordFunction(false), which rebuilds every scope's list.
    if (!timer->options_.nested) at::disableCallback(timer->handle_);
    timer->ops_.push_back({.name = schema->name()});
    if (const ModelMap* model = timer->options_.weights_of) {
      Index& weight = timer->ops_.back().weight;
      for (const c10::IValue& input : top_of(inputs_of(call), schema->arguments().size())) {
        if (weight == none) weight = model->first_weight_in(input);
      }
    }
    timer->timeline_.stamp();
    return nullptr;
  }

  static void on_end(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    OpTimer* timer = active();
    if (timer == nullptr || schema_of(call) == nullptr) return;
    timer->timeline_.stamp();
    if (!timer->options_.nested) at::reenableCallback(timer->handle_);
  }

  Timeline timeline_;
  OpTimerOptions options_;
  std::vector<measure::TimedOp> ops_;

  at::CallbackHandle handle_ = 0;
  OpTimer* outer_ = nullptr;
  bool was_enabled_ = true;
};

}  // namespace layerprof::detail::observe
