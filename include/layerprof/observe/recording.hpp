#pragma once

#include <algorithm>
#include <cstdint>
#include <exception>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/attributor.hpp>
#include <layerprof/observe/attribution/doubts.hpp>
#include <layerprof/observe/blame.hpp>
#include <layerprof/observe/failure.hpp>
#include <layerprof/observe/range_recorder.hpp>

namespace layerprof::detail::observe {

/// Records what this thread runs while it lives, and finds the layers afterwards.
class Recording {
 public:
  Recording(const ModelMap& model, const RecorderOptions& options, const Tensors& inputs,
            std::uintptr_t stack_mark)
      : recorder_(
            model, options, [this](Step step) { steps_.push_back(std::move(step)); }, stack_mark),
        attributor_(model.tree, recorder_.trace(), recorder_.indices_of(inputs)) {
    recorder_.trace().modules = model.tree.modules;
    recorder_.trace().weights = model.tree.weights;
    recorder_.trace().doubts = model.tree.doubts;
    if (!options.on_other_thread) ranges_.emplace(recorder_);
  }

  [[nodiscard]] Recorder& recorder() { return recorder_; }

  /// Ends a pass that returned these tensors.
  trace::Trace finish(const Tensors& outputs) {
    recorder_.finish();
    recorder_.observer().rethrow_failure();
    attributor_.take_all(steps_);
    attributor_.finish(recorder_.indices_of(outputs));
    const auto needed_evidence = [](const Step& step) {
      return step.kind != Step::Kind::exit && !step.settled;
    };
    if (std::ranges::any_of(steps_, needed_evidence)) DoubtMarker::mark(attributor_.calls());
    doubt_stripped();
    if (ranges_) ranges_->finish();
    return std::move(recorder_.trace());
  }

  /// Ends a pass that threw.
  ForwardError failure(const std::exception& error) {
    recorder_.observer().rethrow_failure();
    steps_.resize(std::min(steps_.size(), recorder_.failure().steps));
    attributor_.take_all(steps_);
    return blame(attributor_.calls(), recorder_.failure().op, cause_of(error), error.what());
  }

 private:
  /// Without symbols, no custom layer has a frame.
  void doubt_stripped() {
    const LayerTree& tree = recorder_.model().tree;
    bool needs_frames = false;
    for (Index module = 1; module < tree.modules.size(); ++module) {
      needs_frames |= !tree.modules[module].standard && !tree.facts[module].in_sequence &&
                      !tree.facts[module].always_framed;
    }
    trace::Trace& trace = recorder_.trace();
    if (!needs_frames ||
        std::ranges::none_of(steps_, [](const Step& step) { return step.stack.stripped; }) ||
        (std::ranges::none_of(trace.ops, &trace::Op::inferred) &&
         std::ranges::none_of(trace.modules, &trace::Module::inferred)))
      return;
    trace.doubts.push_back(
        {{.kind = CaveatKind::stripped_program,
          .message = can_read_stack
                         ? "the program is stripped of its symbols, so where custom layers start "
                           "and end is a guess. No total depends on it. Profile a build that is "
                           "not stripped."
                         : "this build cannot read the stack, so where layers start and end is a "
                           "guess. No total depends on it. Give each layer a LayerScope."}});
  }

  std::vector<Step> steps_;
  Recorder recorder_;
  Attributor attributor_;
  std::optional<RangeRecorder> ranges_;
};

}  // namespace layerprof::detail::observe
