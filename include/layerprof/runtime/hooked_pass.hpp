#pragma once

// Calls hooks while a pass runs.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/api/hooks.hpp>
#include <layerprof/observe/attribution/attributor.hpp>
#include <layerprof/runtime/backward_hooks.hpp>
#include <layerprof/runtime/probes/probe.hpp>
#include <layerprof/runtime/replace_outputs.hpp>

namespace layerprof::detail::runtime {

class HookedPass {
 public:
  HookedPass(Instrumentation& instrumentation, const observe::ModelMap& model, HookList hooks,
             const Tensors& inputs, std::uintptr_t stack_mark)
      : tree_(model.tree),
        hooks_(std::move(hooks)),
        recorder_(
            model, {.hold_outputs = true}, [this](const observe::Step& step) { take(step); },
            stack_mark),
        attributor_(tree_, recorder_.trace(), recorder_.indices_of(inputs),
                    [this](const observe::OpenCall& call) { on_close(call); }) {
    if (!backward_hooks_on(none).empty()) {
      if (c10::InferenceMode::is_enabled()) {
        throw UsageError(
            "a backward hook is attached, but what runs in InferenceMode can have no gradient. "
            "Run the model outside of that mode, or remove the hook.");
      }
      backward_.emplace(recorder_);
    }
    instrumentation.instrument(&recorder_, undo_);
    recorder_.observer().aside([&] { announce(); });
    recorder_.observer().rethrow_failure();
  }

  /// Calls the hooks of the layers that have returned since the last operator, and throws what any
  /// hook threw. The model must not be running.
  void flush() {
    recorder_.finish();
    recorder_.observer().aside([&] { attributor_.close_returned(); });
    recorder_.observer().rethrow_failure();
  }

  /// The same, and then the model's own hooks.
  void finish(const Tensors& outputs) {
    recorder_.finish();
    recorder_.observer().aside([&] { attributor_.finish(recorder_.indices_of(outputs)); });
    recorder_.observer().rethrow_failure();
  }

 private:
  void take(const observe::Step& step) {
    unwinding_ = recorder_.failure().steps != none;
    attributor_.take(step);
    unwinding_ = false;
    announce();
    if (backward_ && step.kind == observe::Step::Kind::op) backward_->note_inputs(step.op);
  }

  /// With `none`, those on any module.
  [[nodiscard]] HookList backward_hooks_on(Index module) const {
    HookList found = hooks_;
    std::erase_if(found, [&](const auto& weak) {
      const auto attached = weak.lock();
      return !attached || !attached->backward || (module != none && !attached->modules[module]);
    });
    return found;
  }

  [[nodiscard]] bool is_hooked(Index module) const {
    return std::any_of(hooks_.begin(), hooks_.end(), [&](const auto& weak) {
      const auto attached = weak.lock();
      return attached && attached->modules[module];
    });
  }

  /// Among layers of one class, which is running is a guess until it has read its own weights.
  [[nodiscard]] bool is_identified(const observe::OpenCall& open) const {
    return open.exact || open.confirmed || !tree_.facts[open.module].holds_weights;
  }

  /// Calls the pre-forward hooks of the running layers whose inputs are now known.
  void announce() {
    const observe::CallStack& calls = attributor_.calls();
    std::vector<Index> needed = attributor_.loose_tensors();
    for (std::size_t level = 0; level < calls.depth(); ++level) {
      const observe::OpenCall& open = calls.at(level);
      if (is_identified(open) && !is_hooked(open.module)) continue;
      const std::vector<Index>& inputs = calls.record(open).inputs;
      needed.insert(needed.end(), inputs.begin(), inputs.end());
      if (is_identified(open) && !inputs.empty() && announced_.insert(open.call).second)
        call_hooks(open, false);
    }
    recorder_.registry().hold_also(needed);
  }

  void on_close(const observe::OpenCall& open) {
    const bool announced = announced_.erase(open.call) > 0;
    const bool has_run = is_identified(open) || (!open.inlined() && !open.saw_stranger);
    if (unwinding_ || !is_hooked(open.module) || !has_run) return;
    if (!announced) call_hooks(open, false);
    call_hooks(open, true);
  }

  void call_hooks(const observe::OpenCall& open, bool after) {
    recorder_.registry().note_what_is_kept([&] {
      const trace::Call& record = recorder_.trace().calls[open.call];
      const trace::Module& module = tree_.modules[open.module];
      LayerCall call{.name = module.path,
                     .type = module.type,
                     .inputs = tensors(record.inputs),
                     .inferred = attributor_.calls().is_unsure(open) || open.unsure_outputs ||
                                 (open.inlined() && !module.standard)};
      if (after)
        call.outputs = returning(open) != nullptr ? *returning(open) : tensors(record.outputs);
      for (const auto& weak : hooks_) {
        const auto attached = weak.lock();
        if (!attached || attached->backward || attached->after != after ||
            !attached->modules[open.module])
          continue;
        ++attached->calls;
        attached->hook ? attached->hook(call) : replace(open, call, attached->replacing);
      }
      if (HookList hooks = backward_hooks_on(open.module); after && !hooks.empty())
        backward_->attach(record, call, std::move(hooks));
    });
  }

  /// The tensors that a call's boundary is about to hand to its caller, or null.
  [[nodiscard]] Tensors* returning(const observe::OpenCall& open) const {
    return open.outputs_given ? recorder_.returning() : nullptr;
  }

  void replace(const observe::OpenCall& open, LayerCall& call, const ReplacingHook& hook) {
    LayerCall shown = call;
    if (returning(open) == nullptr) shown.outputs = mapped(call.outputs, twin_of);
    const Tensors replacements = hook(shown);
    if (replacements.empty()) return;
    if (replacements.size() != call.outputs.size()) {
      throw UsageError("a hook gave {} in place of the {} of '{}'.",
                       format_plural(std::ssize(replacements), "tensor"),
                       format_plural(std::ssize(call.outputs), "output"), call.name);
    }
    const trace::Call& record = recorder_.trace().calls[open.call];
    for (std::size_t at = 0; at < replacements.size(); ++at) {
      if (replacements[at].is_same(shown.outputs[at])) continue;
      if (Tensors* outputs = returning(open)) {
        recorder_.registry().rebind(record.outputs[at], replacements[at], record.first_op);
        (*outputs)[at] = call.outputs[at] = replacements[at];
      } else {
        refuse_passed_on(record, call, call.outputs[at]);
        check_replacement(call.name, call.outputs[at], replacements[at], !open.outputs_given);
        if (call.outputs[at].has_storage()) replaced_.push_back(call.outputs[at].storage());
        become(call.outputs[at], replacements[at]);
      }
    }
  }

  /// Replacing a tensor that a layer only passed on would change it for its other readers too.
  void refuse_passed_on(const trace::Call& record, const LayerCall& call,
                        const at::Tensor& output) {
    const trace::Trace& trace = recorder_.trace();
    const Index maker = trace.tensors[recorder_.registry().find(output)].producer;
    const bool made = maker != none && maker >= record.first_op;
    const bool is_input = std::ranges::any_of(
        call.inputs, [&](const at::Tensor& input) { return input.is_same(output); });
    if (made && (!is_input || !trace::written_by(trace.ops[maker]).empty())) return;
    throw UsageError(
        "a hook cannot replace the output of '{}', which is the very tensor that it was given. "
        "That takes a child of a Sequential, or a LayerScope with scope.result(...).",
        call.name);
  }

  Tensors tensors(const std::vector<Index>& indices) {
    Tensors found;
    for (const Index index : indices) gather(recorder_.registry().get(index), found);
    return found;
  }

  const observe::LayerTree& tree_;
  HookList hooks_;
  observe::Recorder recorder_;
  observe::Attributor attributor_;
  std::optional<BackwardHooks> backward_;
  std::unordered_set<Index> announced_;
  std::vector<c10::Storage> replaced_;  ///< The model may have taken pointers into them.
  bool unwinding_ = false;
  Undo undo_;
};

}  // namespace layerprof::detail::runtime
