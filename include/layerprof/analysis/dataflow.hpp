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

class DataflowBuilder {
 public:
  /// The operations get their counts. Their times and memory are the caller's to add.
  static Dataflow build(const trace::Trace& trace, const Rows& rows, const cost::Counts& counts) {
    DataflowBuilder builder(trace);
    Dataflow& flow = builder.flow_;
    flow.inputs = builder.places_of(trace.calls.front().inputs);
    for (const Index op : trace::top_level_ops(trace)) builder.add(op, rows, counts);
    flow.outputs = builder.places_of(trace.calls.front().outputs);
    for (const std::size_t output : flow.outputs) flow.tensors[output].kept = true;
    return std::move(flow);
  }

 private:
  explicit DataflowBuilder(const trace::Trace& trace)
      : trace_(trace), place_of_(trace.tensors.size(), none) {}

  std::vector<std::size_t> places_of(const std::vector<Index>& tensors) {
    std::vector<std::size_t> places;
    places.reserve(tensors.size());
    for (const Index index : tensors) {
      if (place_of_[index] == none) {
        const trace::Tensor& tensor = trace_.tensors[index];
        place_of_[index] = flow_.tensors.size();
        const bool kept = tensor.producer != none && tensor.released_before == none;
        flow_.tensors.push_back({tensor.shape, tensor.strides, tensor.dtype, tensor.bytes,
                                 tensor.weight != none, kept});
      }
      places.push_back(place_of_[index]);
    }
    return places;
  }

  void add(Index index, const Rows& rows, const cost::Counts& counts) {
    const trace::Op& op = trace_.ops[index];
    const trace::Call& call = trace_.calls[op.call];
    const bool in_leaf = trace::is_leaf(trace_.modules, call.module);
    if (!flow_.operations.empty() && (!in_leaf || op.call != last_call_)) ++calls_;
    last_call_ = op.call;
    Operation operation{.name = op.name,
                        .layer = rows.of_op(index),
                        .call = calls_,
                        .part = rows.of_op(index),
                        .inputs = places_of(trace::inputs_of(op)),
                        .outputs = places_of(op.outputs),
                        .view = cost::is_view(trace_, op),
                        .macs = counts.ops[index].macs,
                        .flops = counts.ops[index].flops,
                        .bytes = counts.ops[index].bytes,
                        .repeats = op.repeats};
    if (!in_leaf || op.end >= call.end_op) {
      for (const Index output : in_leaf ? call.outputs : op.outputs)
        operation.output_bytes += trace::full_bytes(trace_.tensors[output]) * op.repeats;
    }
    for (const trace::Argument& each : op.arguments) {
      if (operation.view || (each.integers.empty() && each.reals.empty() && each.text.empty()))
        continue;
      Attribute& attribute = operation.attributes.emplace_back();
      attribute = {each.name, each.integers, each.reals, each.text};
      // JSON has no infinity, which is what masks are filled with.
      std::erase_if(attribute.reals, [](double real) { return !std::isfinite(real); });
    }
    flow_.operations.push_back(std::move(operation));
  }

  const trace::Trace& trace_;
  Dataflow flow_;
  std::vector<std::size_t> place_of_;
  std::size_t calls_ = 0;
  Index last_call_ = none;
};

}  // namespace layerprof::detail::analysis
