#pragma once

// Times the operators that this thread runs. It takes clock readings and little else.

#include <ATen/ATen.h>
#include <ATen/record_function.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/api/region.hpp>
#include <layerprof/measure/range_times.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/observer.hpp>
#include <layerprof/observe/threads/thread_timer.hpp>
#include <layerprof/observe/timeline.hpp>
#include <layerprof/observe/timing_key.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::observe {

struct OpTimerOptions {
  bool nested = false;                   ///< Else only the operators that the model itself calls.
  const ModelMap* weights_of = nullptr;  ///< Notes which weight of this model each one reads.
  const ModelMap* ranges_of = nullptr;   ///< Times regions too, and this model's LayerScopes.
  const ModelMap* threads_of = nullptr;  ///< Times other threads too, which may be this model's.
  bool by_key = false;  ///< In place of RecordFunction, for a pass that `suits_timing_key`.
};

class OpTimer final : private RangeWatcher, private KeyWatch::Listener {  // NOLINT(*-inheritance)
 public:
  OpTimer(c10::Device device, const OpTimerOptions& options)
      : timeline_(device), options_(options) {}
  OpTimer(const OpTimer&) = delete;
  OpTimer& operator=(const OpTimer&) = delete;
  ~OpTimer() override { detach(); }

  /// A timer that starts within another takes the operators from it.
  void start() {
    detach();
    ops_.clear();
    ranges_.ranges.clear();
    ranges_.marks.clear();
    running_ = none;
    in_op_ = false;
    if (options_.ranges_of != nullptr) start_watching();
    outer_ = std::exchange(active(), this);
    if (outer_ != nullptr && outer_->handle_ != 0) at::disableCallback(outer_->handle_);
    key_watch_.emplace(options_.by_key ? static_cast<KeyWatch::Listener*>(this) : nullptr);
    if (!options_.by_key) add_callback();
    if (options_.threads_of != nullptr) threads_.emplace(*options_.threads_of, options_.nested);
    one_thread_.emplace();
    timeline_.restart();
  }

  /// Returns the start and end of each timed operator as they came, then the moment of this call.
  std::vector<double> stop() {
    stop_watching();
    const std::vector<double> all = timeline_.stop();
    if (threads_) thread_ops_ = threads_->stop();
    detach();
    std::vector<double> stamps;
    stamps.reserve(all.size());
    auto mark = ranges_.marks.begin();
    for (const double ms : all) {
      if (mark != ranges_.marks.end() && 2 * mark->next_op == stamps.size()) {
        mark++->ms = ms;
      } else {
        stamps.push_back(ms);
      }
    }
    return stamps;
  }

  /// Goes through RecordFunction from the next start on. It is false if the timer did so already.
  bool give_up_key() { return std::exchange(options_.by_key, false); }

  [[nodiscard]] const measure::TimedRanges& ranges() const { return ranges_; }

  [[nodiscard]] const std::vector<measure::TimedOp>& ops() const { return ops_; }

  [[nodiscard]] const std::vector<measure::ThreadOp>& thread_ops() const { return thread_ops_; }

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

  bool range_opened(std::string_view name, const void* module) override {
    Index index = none;
    if (module != nullptr) {
      const auto known = options_.ranges_of->modules.find(module);
      if (known == options_.ranges_of->modules.end()) return false;
      index = known->second;
    }
    if (in_op_ || in_backward()) return false;
    ranges_.ranges.push_back({std::string(name), index, running_, ops_.size()});
    run_range(ranges_.ranges.size() - 1);
    return true;
  }

  void range_closed() override {
    ranges_.ranges[running_].end_op = ops_.size();
    run_range(ranges_.ranges[running_].parent);
  }

  void run_range(Index range) {
    running_ = range;
    ranges_.marks.push_back({ops_.size(), range});
    timeline_.stamp();
  }

  void add_instant(const c10::FunctionSchema& schema) {
    ops_.push_back({.name = schema.name(), .backward = true});
    timeline_.stamp();
    timeline_.stamp();
  }

  void add_callback() {
    was_enabled_ = at::isRecordFunctionEnabled();
    if (!was_enabled_) at::enableRecordFunction(true);
    handle_ = at::addThreadLocalCallback(at::RecordFunctionCallback(on_start, on_end)
                                             .needsInputs(options_.weights_of != nullptr)
                                             .scopes({at::RecordScope::FUNCTION}));
  }

  void detach() {
    threads_.reset();
    one_thread_.reset();
    if (!key_watch_) return;
    key_watch_.reset();
    if (handle_ != 0) at::removeCallback(std::exchange(handle_, 0));
    if (!std::exchange(was_enabled_, true)) at::enableRecordFunction(false);
    active() = outer_;
    if (outer_ != nullptr && outer_->handle_ != 0) at::reenableCallback(outer_->handle_);
  }

  void op_started(const c10::FunctionSchema& schema) override {
    ops_.push_back({.name = schema.name()});
    in_op_ = true;
    timeline_.stamp();
  }

  void op_ended() override {
    timeline_.stamp();
    in_op_ = false;
  }

  static std::unique_ptr<at::ObserverContext> on_start(const at::RecordFunction& call) {
    OpTimer* timer = active();
    const c10::FunctionSchema* schema = schema_of(call);
    if (timer == nullptr) return nullptr;
    if (schema == nullptr) {
      if (const c10::FunctionSchema* code = stand_in_for_node(call)) timer->add_instant(*code);
      return nullptr;
    }
    // Switching this one callback off and on costs less than hearing of the nested operators would,
    // and far less than enableRecordFunction(false), which rebuilds every scope's list.
    if (!timer->options_.nested) at::disableCallback(timer->handle_);
    timer->ops_.push_back({.name = schema->name()});
    if (const ModelMap* model = timer->options_.weights_of) {
      timer->ops_.back().backward = in_backward();
      Index& weight = timer->ops_.back().weight;
      for (const c10::IValue& input : top_of(inputs_of(call), schema->arguments().size())) {
        if (weight == none) weight = model->first_weight_in(input);
      }
    }
    timer->in_op_ = true;
    timer->timeline_.stamp();
    return nullptr;
  }

  static void on_end(const at::RecordFunction& call, at::ObserverContext* /*context*/) {
    OpTimer* timer = active();
    if (timer == nullptr || schema_of(call) == nullptr) return;
    timer->op_ended();
    if (!timer->options_.nested) at::reenableCallback(timer->handle_);
  }

  Timeline timeline_;
  OpTimerOptions options_;
  std::vector<measure::TimedOp> ops_;
  measure::TimedRanges ranges_;
  std::optional<ThreadTimer> threads_;
  std::optional<BackwardOnThisThread> one_thread_;
  std::vector<measure::ThreadOp> thread_ops_;
  Index running_ = none;  ///< The innermost range.
  bool in_op_ = false;

  std::optional<KeyWatch> key_watch_;  ///< Set from start to stop, also without `by_key`.
  at::CallbackHandle handle_ = 0;
  OpTimer* outer_ = nullptr;
  bool was_enabled_ = true;
};

}  // namespace layerprof::detail::observe
