#pragma once

// Another thread's stack does not show which call handed it its work. The dataflow does, mostly:
// that call was running when the work's inputs were made, and when its results were read.

#include <algorithm>
#include <vector>

#include <layerprof/result/trace.hpp>

namespace layerprof::detail::observe {

/// For each operator, the last of the calling thread's that it depends on, and the first that
/// depends on it; or none.
struct Handovers {
  std::vector<Index> after;
  std::vector<Index> before;

  explicit Handovers(const trace::Trace& trace)
      : after(trace.ops.size(), none), before(trace.ops.size(), none) {
    const std::vector<Index> ops = trace::top_level_ops(trace);
    const auto for_each_producer = [&](Index op, const auto& visit) {
      for (const Index input : trace::inputs_of(trace.ops[op])) {
        if (trace.tensors[input].producer != none) visit(trace.tensors[input].producer);
      }
    };
    for (const Index op : ops) {
      for_each_producer(op, [&](Index from) {
        if (after[from] != none && (after[op] == none || after[from] > after[op]))
          after[op] = after[from];
      });
      if (trace.ops[op].thread == 0) after[op] = op;
    }
    for (auto op = ops.rbegin(); op != ops.rend(); ++op) {
      if (trace.ops[*op].thread == 0) before[*op] = *op;
      for_each_producer(*op,
                        [&](Index from) { before[from] = std::min(before[from], before[*op]); });
    }
  }
};

/// A scope that only waits for its layer to run on another thread is no call of its own.
inline void discount_waiting_scopes(trace::Trace& trace) {
  std::vector<bool> runs_elsewhere(trace.modules.size());
  std::vector<bool> has_ops(trace.calls.size());
  for (const trace::Op& op : trace.ops) {
    has_ops[op.call] = true;
    if (op.thread != 0 && op.call != 0) runs_elsewhere[trace.calls[op.call].module] = true;
  }
  for (const trace::Range& range : trace.ranges) {
    if (!range.is_region() && runs_elsewhere[range.module] && !has_ops[range.call])
      trace.calls[range.call].repeats = 0;
  }
}

/// Gives a call to the operators of other threads that have none yet.
inline void find_hosts(trace::Trace& trace) {
  std::vector<std::size_t> calls_of(trace.modules.size());
  for (const trace::Call& call : trace.calls) ++calls_of[call.module];
  const Handovers handovers(trace);
  const bool has_custom_layers =
      std::any_of(trace.modules.begin() + 1, trace.modules.end(),
                  [](const trace::Module& module) { return !module.standard && !module.region; });
  for (const Index index : trace::top_level_ops(trace)) {
    trace::Op& op = trace.ops[index];
    if (op.thread == 0) continue;
    const Index before = handovers.before[index];
    Index host = before == none ? 0 : trace.ops[before].call;
    const Index module = trace.calls[op.call].module;
    if (op.call == 0) {
      const Index after = handovers.after[index];
      while (host != 0 && (after == none || trace.calls[host].first_op > after ||
                           trace.modules[trace.calls[host].module].standard))
        host = trace.calls[host].parent;
      for (Index each = index; each < op.end; ++each) trace.ops[each].call = host;
      op.inferred |= has_custom_layers;
    } else if (!trace.modules[module].standard && trace::is_leaf(trace.modules, module)) {
      // A layer that shares out its own work looks like a call on each thread.
      trace.calls[op.call].inferred |= calls_of[module] > 1 && !trace.calls[op.call].exact;
    }
  }
}

}  // namespace layerprof::detail::observe
