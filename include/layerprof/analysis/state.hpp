#pragma once

// A model's state: the tensors from before a pass that it reads, and that are neither inputs nor
// registered weights. Caches are state, and so are weights kept as plain members.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/text.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::analysis {

/// Sets Storage::state_of in a recorded trace. A single number, such as a counter, is left out.
inline void find_state(trace::Trace& trace) {
  std::vector<bool> known(trace.storages.size());
  for (const trace::Tensor& tensor : trace.tensors) {
    if (tensor.storage != none && tensor.weight != none) known[tensor.storage] = true;
  }
  for (const Index input : trace.calls.front().inputs) known[trace.tensors[input].storage] = true;
  for (const Index op : trace::top_level_ops(trace)) {
    if (trace.ops[op].is_backward()) continue;
    for (const Index input : trace::inputs_of(trace.ops[op])) {
      const trace::Tensor& tensor = trace.tensors[input];
      if (tensor.storage == none || known[tensor.storage] || tensor.shape.empty()) continue;
      known[tensor.storage] = true;
      trace::Storage& storage = trace.storages[tensor.storage];
      if (storage.producer == none) storage.state_of = op;
    }
  }
}

/// Whether a pass could leave something behind that makes the next one differ.
inline bool keeps_state(const trace::Trace& trace) {
  const auto is_older = [&](Index tensor) {
    const Index storage = trace.tensors[tensor].storage;
    return storage != none && trace.storages[storage].producer == none;
  };
  return std::ranges::any_of(trace.storages,
                             [](const trace::Storage& each) { return each.state_of != none; }) ||
         std::ranges::any_of(trace.ops, [&](const trace::Op& op) {
           return std::ranges::any_of(trace::written_by(op), is_older);
         });
}

enum class StorageUse : std::uint8_t { other, weight, changed };

/// A storage is used as weights are if it is read in a product or as an argument such as "weight",
/// and is never changed or let go of.
inline std::vector<StorageUse> uses_of_storages(const trace::Trace& trace) {
  std::vector<StorageUse> uses(trace.storages.size());
  for (const Index index : trace::top_level_ops(trace)) {
    const trace::Op& op = trace.ops[index];
    const bool product = is_one_of(trace::base_name(op.name), "matmul mm addmm bmm einsum mv");
    for (const trace::Argument& argument : op.arguments) {
      for (const Index input : argument.tensors) {
        const trace::Tensor& tensor = trace.tensors[input];
        if (tensor.storage == none) continue;
        StorageUse& use = uses[tensor.storage];
        if (product || is_one_of(argument.name, "weight bias params w_ih w_hh"))
          use = std::max(use, StorageUse::weight);
        if (argument.written || (tensor.producer == none && tensor.released_before != none))
          use = StorageUse::changed;
      }
    }
  }
  return uses;
}

/// Adds a caveat if state is used as weights are.
inline void doubt_state(trace::Trace& trace) {
  const std::vector<StorageUse> uses = uses_of_storages(trace);
  trace::Doubt doubt{{CaveatKind::unregistered_weights, Certainty::at_least, weight_figures()}};
  std::int64_t bytes = 0;
  for (Index storage = 0; storage < uses.size(); ++storage) {
    if (uses[storage] != StorageUse::weight || trace.storages[storage].state_of == none) continue;
    bytes += trace.storages[storage].bytes;
    doubt.ops.push_back(trace.storages[storage].state_of);
  }
  if (bytes == 0) return;
  doubt.caveat.message = fmt::format(
      "{} of tensors are used as weights, but are not registered in the model, so they count as "
      "state. Register them, or name their model in layerprof::Models.",
      format_bytes(bytes));
  trace.doubts.push_back(std::move(doubt));
}

}  // namespace layerprof::detail::analysis
