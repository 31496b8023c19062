#pragma once

#include <algorithm>

#include <layerprof/cost/registry.hpp>
#include <layerprof/result/trace.hpp>

namespace layerprof::detail::cost {

inline bool reads_storage(const trace::Trace& trace, const trace::Op& op, Index storage) {
  for (const trace::Argument& argument : op.arguments) {
    for (const Index input : argument.tensors) {
      if (trace.tensors[input].storage == storage) return true;
    }
  }
  return false;
}

inline bool may_be_view(const Builtin* entry) {
  return entry != nullptr && (entry->kind == OpKind::view || entry->kind == OpKind::maybe_view);
}

/// A `reshape` that has to copy calls `clone`, which gives it away where storages are not known.
inline bool calls_only_views(const trace::Trace& trace, const trace::Op& op) {
  if (op.end == 0 || op.end > trace.ops.size()) return true;
  // The last operator that `op` called is just before `op.end`, and `op` is before the first.
  Index index = op.end - 1;
  while (index > 0 && &trace.ops[index] != &op) {
    if (!may_be_view(find_builtin(trace.ops[index--].name))) return false;
  }
  return true;
}

/// Whether this call only presents existing memory in another way. That depends on the call:
/// `reshape`, `contiguous` and `to` copy when they have to. `op` is one of `trace.ops`.
inline bool is_view(const trace::Trace& trace, const trace::Op& op) {
  if (op.outputs.empty()) return false;
  const Builtin* entry = find_builtin(op.name);
  // This includes `squeeze_` and its like, which change their argument but none of its elements.
  if (entry != nullptr && entry->kind == OpKind::view) return true;
  if (std::ranges::any_of(op.arguments, &trace::Argument::written)) return false;
  for (const Index output : op.outputs) {
    const Index storage = trace.tensors[output].storage;
    if (storage == none) return may_be_view(entry) && calls_only_views(trace, op);
    if (!reads_storage(trace, op, storage)) return false;
  }
  return true;
}

}  // namespace layerprof::detail::cost
