#pragma once

// Calls hooks while a pass runs.

#include <algorithm>
#include <cstdint>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/api/hooks.hpp>
#include <layerprof/observe/attribution/attributor.hpp>
#include <layerprof/runtime/probes/probe.hpp>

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
    instrumentation.instrument(&recorder_, undo_);
    recorder_.observer().aside([&] { announce(); });
    recorder_.observer().rethrow_failure();
  }

  /// Calls the last hooks, and throws what any hook threw.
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
    std::vector<Index> needed;
    for (std::size_t level = 0; level < calls.depth(); ++level) {
      const observe::OpenCall& open = calls.at(level);
      if (!is_hooked(open.module)) continue;
      const std::vector<Index>& inputs = calls.record(open).inputs;
      needed.insert(needed.end(), inputs.begin(), inputs.end());
      if (is_identified(open) && !inputs.empty() && announced_.insert(open.call).second)
        call_hooks(open, false);
    }
    recorder_.registry().hold_only(needed);
  }

  void on_close(const observe::OpenCall& open) {
    const bool announced = announced_.erase(open.call) > 0;
    if (unwinding_ || !is_hooked(open.module) || !is_identified(open)) return;
    if (!announced) call_hooks(open, false);
    call_hooks(open, true);
  }

  void call_hooks(const observe::OpenCall& open, bool after) {
    const trace::Call& record = recorder_.trace().calls[open.call];
    const trace::Module& module = tree_.modules[open.module];
    const LayerCall call{.name = module.path,
                         .type = module.type,
                         .inputs = tensors(record.inputs),
                         .outputs = after ? tensors(record.outputs) : Tensors{},
                         .inferred = record.inferred || (open.inlined() && !module.standard)};
    for (const auto& weak : hooks_) {
      const auto attached = weak.lock();
      if (!attached || attached->after != after || !attached->modules[open.module]) continue;
      ++attached->calls;
      attached->hook(call);
    }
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
  std::unordered_set<Index> announced_;
  bool unwinding_ = false;
  Undo undo_;
};

}  // namespace layerprof::detail::runtime
