#pragma once

// Measures a model's latency and its operators' times, in passes that take turns.

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/analysis/plain_code.hpp>
#include <layerprof/analysis/state.hpp>
#include <layerprof/measure/settling.hpp>
#include <layerprof/observe/op_timer.hpp>
#include <layerprof/observe/shape_watcher.hpp>
#include <layerprof/observe/user_scopes.hpp>
#include <layerprof/runtime/probes/latency_meter.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::runtime {

class LayerTiming {
 public:
  /// `trace` is recorded anew if the model's first pass was unlike its later ones. With
  /// `operators`, a third kind of pass times the nested operators too.
  LayerTiming(ModelRunner& runner, Instrumentation& instrumentation, trace::Trace& trace,
              bool operators)
      : runner_(runner),
        instrumentation_(instrumentation),
        trace_(trace),
        operators_(operators),
        leaf_timer_(runner.device()) {
    read_trace();
  }

  analysis::Measurement measure(const measure::SamplingPlan& plan) {
    // `steps` counts the observed passes. The latency is a single figure, so a quarter as many bare
    // passes are enough.
    const int steps = plan.steps.value_or(0);
    const measure::Turns turns{
        .steps_of_first = std::min(steps, std::max(5, (steps + 3) / 4)), .settled = [this] {
          return measure::are_settled(measure::row_shares(trace_, result_.passes));
        }};
    LatencyMeter meter(runner_, plan);
    std::vector<measure::Subject> observed{layer_pass()};
    if (operators_) observed.push_back(operator_pass(true));
    const std::vector<Timing> timings = meter.sample(std::move(observed), turns, result_);
    if (!runner_.device().is_cpu()) take_off_events(timings);
    if (recorded_again_) {
      result_.warnings.emplace_back(
          "the model's first pass was unlike its later ones, so all figures are those of a later "
          "one.");
    }
    if (unmatched_ > 0) {
      Caveat caveat{.kind = CaveatKind::varying_passes,
                    .figures = work_figures(),
                    .message = fmt::format(
                        "the model ran other operators than those listed in {}, which the layers' "
                        "times leave out.",
                        format_plural(unmatched_, "observed pass", "observed passes"))};
      caveat.figures.emplace_back("speed_ms");
      trace_.doubts.push_back({std::move(caveat)});
    }
    if (trace::has_threads(trace_)) describe_threads();
    if (unmatched_ == 0 && analysis::keeps_state(trace_)) doubt_shapes();
    analysis::add_plain_code(trace_, result_, range_passes_);
    return std::move(result_);
  }

  /// A pass that gives the layers' times, in the cheapest way that the model allows.
  measure::Subject layer_pass() {
    const double observer_ms = runner_.device().is_cpu() ? observe::LeafTimer::calibrate_ms() : 0;
    return [this, observer_ms, by_operators = operator_pass(false)] {
      const std::optional<double> ms = leaves_.empty() ? std::nullopt : time_leaves(observer_ms);
      return ms ? *ms : by_operators();
    };
  }

 private:
  /// A call of a leaf layer. Its whole time goes to the operator in it that does the most work,
  /// whose position among the pass's top-level operators is `place`.
  struct LeafCall {
    Index module;
    std::size_t place;
    double max_pause_ms;
  };

  /// On a GPU each operator is timed with events, whose own cost is taken off its time. An event
  /// costs its calibrated time only when the GPU is idle, and less when it is busy. So what is
  /// taken off is at most the time by which observed passes were slower than bare ones.
  void take_off_events(const std::vector<Timing>& timings) {
    const auto cost_of = [&](const Timing& observed, bool nested, std::size_t timed) {
      const double each = observe::OpTimer(runner_.device(), {.nested = nested}).calibrate_ms();
      return std::clamp(observed.p50_ms - timings.front().p50_ms, 0.0,
                        each * static_cast<double>(timed));
    };
    result_.observer_ms = cost_of(timings[1], false, max_pauses_.size());
    for (measure::PassTimes& pass : result_.passes) measure::take_off(result_.observer_ms, pass);
    if (!operators_) return;
    const double nested_ms = cost_of(timings[2], true, trace_.ops.size());
    for (measure::PassTimes& pass : result_.self_times) measure::take_off(nested_ms, pass);
  }

  void describe_threads() {
    if (!runner_.device().is_cpu()) {
      trace_.doubts.push_back(
          {{.kind = CaveatKind::other_threads,
            .figures = {"speed_ms"},
            .message = "operators on the model's own threads are timed by the host's clock, which "
                       "does not show how long the device took."}});
    }
    const double overlap_ms = overlaps_ms_.empty() ? 0 : measure::median(overlaps_ms_);
    if (overlap_ms == 0) return;
    result_.warnings.push_back(fmt::format(
        "the model's threads run at the same time: {} of the layers' times overlap, so they may "
        "add up to more than the latency.{}",
        format_time(overlap_ms),
        trace_.ranges.empty() ? "" : " A region or a scope that waits for a thread has the wait."));
  }

  /// Runs one more pass, to see whether the shapes are still those that were counted.
  void doubt_shapes() {
    const BoundPass pass = runner_.bind();
    Undo undo;
    instrumentation_.instrument(nullptr, undo);
    observe::ShapeWatcher watcher(trace_);  // NOLINT(misc-const-correctness): the pass changes it.
    ModelRunner::run(pass);
    if (watcher.changed_op == none) return;
    const trace::Op& op = trace_.ops[watcher.changed_op];
    Caveat caveat{.kind = CaveatKind::changing_shapes,
                  .figures = work_figures(),
                  .message = fmt::format(
                      "shapes change from pass to pass: '{}' made {} when it was counted, and {} "
                      "after the timed passes. Reset the model's state in before_pass.",
                      trace::row_name(trace_.modules, trace_.calls[op.call].module, op),
                      format_shape(watcher.was), format_shape(watcher.is))};
    caveat.figures.insert(caveat.figures.end(), {"speed_ms", "state_bytes"});
    trace_.doubts.push_back({std::move(caveat)});
  }

  void read_trace() {
    max_pauses_ = measure::max_pauses_ms(trace_);
    leaves_.clear();
    const std::vector<Index> ops = trace::top_level_ops(trace_);
    const observe::LayerTree& tree = runner_.model().tree;
    const cost::Counts counts = cost::count_ops(trace_);
    const auto work = [&](Index op) {
      return std::pair(counts.ops[op].flops, counts.ops[op].bytes);
    };
    std::size_t place = 0;
    for (const trace::Call& call : trace_.calls) {
      if (trace_.modules[call.module].region || !tree.is_leaf(call.module) ||
          !tree.facts[call.module].in_sequence)
        continue;
      const std::size_t first = place;
      while (place < ops.size() && ops[place] >= call.first_op && ops[place] < call.end_op) ++place;
      std::size_t busiest = first;
      for (std::size_t at = first; at < place; ++at) {
        if (work(ops[at]) > work(ops[busiest])) busiest = at;
      }
      leaves_.push_back({call.module, busiest, place > first ? max_pauses_[place - 1] : 0});
    }
    if (place < ops.size() || ops.empty() || !trace_.ranges.empty() || trace::has_threads(trace_))
      leaves_.clear();
  }

  /// Runs a pass that is timed only where leaves start and end, and returns its milliseconds. If
  /// other leaves ran than in the trace, it returns nothing, and operators are timed from then on.
  std::optional<double> time_leaves(double observer_ms) {
    const BoundPass pass = runner_.bind();
    Undo undo;
    instrumentation_.time_leaves(runner_.model(), leaf_timer_, undo);
    leaf_timer_.start();
    ModelRunner::run(pass);
    const std::vector<double> stamps = leaf_timer_.stop();
    const std::vector<Index>& ran = leaf_timer_.leaves();
    if (stamps.size() != 2 * ran.size() + 1 ||
        !std::ranges::equal(ran, leaves_, {}, {}, &LeafCall::module)) {
      leaves_.clear();
      return std::nullopt;
    }
    const auto max_pauses = mapped(leaves_, &LeafCall::max_pause_ms);
    const measure::PassTimes by_leaf = measure::op_times(max_pauses, stamps, observer_ms);
    measure::PassTimes& by_op = result_.passes.emplace_back(max_pauses_.size());
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      // A leaf that runs no operator has only the cost of its call, which its neighbour gets.
      by_op[std::min(leaves_[i].place, by_op.size() - 1)] += by_leaf[i];
    }
    result_.observer_ms = observer_ms * static_cast<double>(leaves_.size());
    return stamps.back();
  }

  measure::Subject operator_pass(bool nested) {
    const auto timer = std::make_shared<observe::OpTimer>(
        runner_.device(),
        observe::OpTimerOptions{
            .nested = nested,
            .ranges_of = nested ? nullptr : &runner_.model(),
            .threads_of = trace::has_threads(trace_) ? &runner_.model() : nullptr,
            .by_key = !nested && runner_.device().is_cpu() && observe::suits_timing_key(trace_)});
    const double cost_ms = runner_.device().is_cpu() ? timer->calibrate_ms() : 0;
    return [this, timer, nested, observer_ms = cost_ms, first = true]() mutable {
      std::vector<double> stamps = run_under(*timer);
      // A model that sets its own dispatch keys hides operators from the timing key.
      if (first && !in_trace_order(*timer, stamps, nested) && timer->give_up_key()) {
        observer_ms = timer->calibrate_ms();
        stamps = run_under(*timer);
      }
      if (std::exchange(first, false) && !in_trace_order(*timer, stamps, nested)) {
        result_ = {};
        range_passes_.clear();
        overlaps_ms_.clear();
        recorded_again_ = true;
        trace_ = runner_.record({.allocator = trace_.allocator_measured, .nested = operators_});
        read_trace();
      }
      const std::optional<std::vector<double>> all = in_trace_order(*timer, stamps, nested);
      if (!all) {
        ++unmatched_;
      } else if (nested) {
        result_.self_times.push_back(measure::self_times(trace_, *all, observer_ms));
      } else {
        add_pass(*timer, stamps, *all, observer_ms);
      }
      return stamps.back();
    };
  }

  /// `own_ms` are the stamps of the calling thread, and `all_ms` those of all threads.
  void add_pass(const observe::OpTimer& timer, const std::vector<double>& own_ms,
                const std::vector<double>& all_ms, double observer_ms) {
    std::vector<double> pauses = measure::on_own_thread(trace_, max_pauses_);
    std::vector<double> busy_ms;
    range_passes_.push_back(
        measure::range_times(timer.ranges(), own_ms, observer_ms, pauses, &busy_ms));
    result_.passes.push_back(
        measure::join_times(trace_, measure::op_times(pauses, own_ms, observer_ms), all_ms));
    result_.observer_ms = observer_ms * static_cast<double>(pauses.size());
    if (pauses.size() == max_pauses_.size()) return;
    result_.starts.push_back(measure::start_times(all_ms));
    busy_ms.insert(busy_ms.end(), all_ms.begin(), all_ms.end());
    overlaps_ms_.push_back(measure::overlap_ms(busy_ms));
  }

  std::vector<double> run_under(observe::OpTimer& timer) {
    const BoundPass pass = runner_.bind();
    Undo undo;
    instrumentation_.instrument(nullptr, undo);
    const observe::UserScopes scopes(runner_.settings().user_scopes);
    timer.start();
    ModelRunner::run(pass);
    return timer.stop();
  }

  /// The stamps of all threads, if the pass ran the operators of the trace.
  [[nodiscard]] std::optional<std::vector<double>> in_trace_order(const observe::OpTimer& timer,
                                                                  const std::vector<double>& own_ms,
                                                                  bool nested) const {
    if (!matches_trace(timer, nested)) return std::nullopt;
    return measure::join_stamps(trace_, own_ms, timer.thread_ops(), nested);
  }

  [[nodiscard]] bool matches_trace(const observe::OpTimer& timer, bool nested) const {
    const auto next_own = [&](Index op) {
      while (op < trace_.ops.size() && trace_.ops[op].thread != 0) ++op;
      return op;
    };
    Index op = next_own(0);
    for (const measure::TimedOp& timed : timer.ops()) {
      if (op == trace_.ops.size() || trace_.ops[op].name != timed.name) return false;
      op = next_own(nested ? op + 1 : trace_.ops[op].end);
    }
    const auto alike = [](const trace::Range& a, const trace::Range& b) {
      return a.name == b.name && a.module == b.module && a.parent == b.parent;
    };
    return op == trace_.ops.size() &&
           (nested || std::ranges::equal(timer.ranges().ranges, trace_.ranges, alike));
  }

  ModelRunner& runner_;
  Instrumentation& instrumentation_;
  trace::Trace& trace_;
  bool operators_;
  std::vector<double> max_pauses_;
  std::vector<LeafCall> leaves_;  ///< Empty unless they hold every operator.
  observe::LeafTimer leaf_timer_;
  std::vector<measure::RangeTimes> range_passes_;
  std::vector<double> overlaps_ms_;
  bool recorded_again_ = false;
  std::int64_t unmatched_ = 0;
  analysis::Measurement result_;
};

}  // namespace layerprof::detail::runtime
