#pragma once

// What stands in for a standard layer's frame, in a build that cannot read the stack.
//
// A Linear runs `t`, `matmul` and `add_`, and each reads a weight. So its weights show where its
// call starts and ends. An LSTM begins with `zeros`, which could as well be its caller's.

#include <algorithm>
#include <string>
#include <vector>

#include <layerprof/observe/attribution/call_stack.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

/// Whether an operator reads a weight that the call has read, as the layer's next call would.
inline bool reads_weight_again(const trace::Trace& trace, const trace::Call& call, Index op) {
  const std::vector<Index> reads = trace::inputs_of(trace.ops[op]);
  for (Index earlier = call.first_op; earlier < op; earlier = trace.ops[earlier].end) {
    for (const Index read : trace::inputs_of(trace.ops[earlier])) {
      if (trace.tensors[read].weight != none && std::ranges::count(reads, read) > 0) return true;
    }
  }
  return false;
}

/// Whether the innermost call's layer runs this operator, and none that its weights do not show.
inline bool is_shown_by_weights(const CallStack& calls, const Step& step) {
  const trace::Trace& trace = calls.trace();
  const Index module = calls.top().module;
  const std::string& type = calls.tree().modules[module].type;
  const std::string name = trace::base_name(trace.ops[step.op].name);
  if (std::ranges::count(step.owners, module) != std::ssize(step.owners)) return false;
  if (type == "Linear") {
    const bool is_first = calls.record(calls.top()).first_op == step.op;
    return is_one_of(name, is_first ? "t linear" : "addmm matmul add");
  }
  if (type.starts_with("Conv")) {
    // A padding_mode has the layer pad its input first.
    const Index maker = trace.tensors[trace::inputs_of(trace.ops[step.op]).front()].producer;
    return name.starts_with("conv") && (maker == none || !contains(trace.ops[maker].name, "pad"));
  }
  if (type.starts_with("BatchNorm")) return is_one_of(name, "add batch_norm");
  return (type == "Embedding" && name == "embedding") ||
         (is_one_of(type, "LayerNorm GroupNorm") && name.ends_with("_norm"));
}

}  // namespace layerprof::detail::observe
