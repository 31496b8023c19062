#pragma once

#include <unordered_set>
#include <vector>

#include <layerprof/result/trace.hpp>

namespace layerprof::detail::observe {

/// What a call returned, where no boundary showed it. A function's locals die when it returns, so
/// its results are what it made that is still alive. The last operator's results count even if the
/// caller dropped them at once, as it often does an LSTM's state.
inline std::vector<Index> outputs_from_dataflow(const trace::Trace& trace,
                                                const trace::Call& call) {
  if (call.first_op == call.end_op) return call.inputs;

  std::vector<Index> survivors;
  std::unordered_set<Index> read;
  for (Index op = call.first_op; op < call.end_op; op = trace.ops[op].end) {
    for (const Index input : trace::inputs_of(trace.ops[op])) read.insert(input);
    const bool last = trace.ops[op].end >= call.end_op;
    for (const Index output : trace.ops[op].outputs) {
      const trace::Tensor& tensor = trace.tensors[output];
      if (last || (tensor.released_before > call.end_op && tensor.weight == none)) {
        survivors.push_back(output);
      }
    }
  }

  // A view keeps its base alive, which does not make the base a result.
  std::unordered_set<Index> returned_storages;
  for (const Index tensor : survivors) {
    if (!read.contains(tensor)) returned_storages.insert(trace.tensors[tensor].storage);
  }
  std::erase_if(survivors, [&](Index tensor) {
    return read.contains(tensor) && returned_storages.contains(trace.tensors[tensor].storage);
  });
  return survivors;
}

}  // namespace layerprof::detail::observe
