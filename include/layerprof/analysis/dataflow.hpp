#pragma once

// From a trace to the Dataflow that a Profile keeps.

#include <cmath>
#include <cstddef>
#include <utility>
#include <vector>

#include <layerprof/analysis/rows.hpp>
#include <layerprof/cost/count.hpp>
#include <layerprof/result/dataflow.hpp>
#include <layerprof/result/trace.hpp>

namespace layerprof::detail::analysis {

inline std::vector<Attribute> attributes_of(const trace::Op& op) {
  std::vector<Attribute> attributes;
  for (const trace::Argument& each : op.arguments) {
    if (each.integers.empty() && each.reals.empty() && each.text.empty()) continue;
    attributes.push_back({each.name, each.integers, each.reals, each.text});
    // JSON has no infinity, which is what masks are filled with.
    std::erase_if(attributes.back().reals, [](double real) { return !std::isfinite(real); });
  }
  return attributes;
}

/// The operations get their counts. Their times and memory are the caller's to add.
inline Dataflow build_dataflow(const trace::Trace& trace, const Rows& rows,
                               const cost::Counts& counts) {
  Dataflow flow;
  std::vector<std::size_t> places(trace.tensors.size(), none);
  const auto place_of = [&](Index index) {
    if (places[index] != none) return places[index];
    const trace::Tensor& tensor = trace.tensors[index];
    const bool kept = tensor.producer != none && tensor.released_before == none;
    flow.tensors.push_back(
        {tensor.shape, tensor.strides, tensor.dtype, tensor.bytes, tensor.weight != none, kept});
    return places[index] = flow.tensors.size() - 1;
  };
  flow.inputs = mapped(trace.calls.front().inputs, place_of);
  std::size_t calls = 0;
  Index last_call = none;
  for (const Index index : trace::top_level_ops(trace)) {
    const trace::Op& op = trace.ops[index];
    const trace::Call& call = trace.calls[op.call];
    const bool in_leaf = trace::is_leaf(trace.modules, call.module);
    if (!in_leaf || op.call != last_call) ++calls;
    last_call = op.call;
    Operation operation{.name = op.name,
                        .layer = rows.of_op(index),
                        .call = calls - 1,
                        .part = rows.of_op(index),
                        .inputs = mapped(trace::inputs_of(op), place_of),
                        .outputs = mapped(op.outputs, place_of),
                        .view = cost::is_view(trace, op),
                        .macs = counts.ops[index].macs,
                        .flops = counts.ops[index].flops,
                        .bytes = counts.ops[index].bytes,
                        .repeats = op.repeats};
    if (!operation.view) operation.attributes = attributes_of(op);
    if (!in_leaf || op.end >= call.end_op) {
      for (const Index output : in_leaf ? call.outputs : op.outputs)
        operation.output_bytes += trace::full_bytes(trace.tensors[output]) * op.repeats;
    }
    flow.operations.push_back(std::move(operation));
  }
  flow.outputs = mapped(trace.calls.front().outputs, place_of);
  for (const std::size_t output : flow.outputs) flow.tensors[output].kept = true;
  return flow;
}

}  // namespace layerprof::detail::analysis
