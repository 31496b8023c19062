#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_set>
#include <vector>

#include <layerprof/analysis/ranking.hpp>
#include <layerprof/analysis/rows.hpp>
#include <layerprof/api/analysis.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof {

inline Fit fit_in(const Profile& profile, std::int64_t limit_bytes) {
  detail::analysis::require_metric(profile, Metric::memory);
  detail::analysis::refuse_compiled(profile, "nothing to tell its memory from");
  const MemoryUse& memory = profile.memory;
  Fit fit{.limit_bytes = limit_bytes,
          .weight_bytes = profile.totals.weight_bytes,
          .input_bytes = memory.input_bytes,
          .peak_bytes = std::max(memory.activations.bytes, memory.allocator.bytes),
          .state_bytes = profile.totals.state_bytes};
  fit.needed_bytes = fit.weight_bytes + fit.input_bytes + fit.peak_bytes + fit.state_bytes;
  fit.fits = fit.needed_bytes <= limit_bytes;
  fit.caveats = detail::caveats_on(profile.caveats, "needed_bytes");
  fit.certainty = certainty_of(fit.caveats, "needed_bytes");
  fit.rests_on_caveat = detail::could_turn(fit.certainty, fit.fits);
  return fit;
}

inline Fit fit_in_strictly(const Profile& profile, std::int64_t limit_bytes) {
  Fit fit = fit_in(profile, limit_bytes);
  fit.fits &= !fit.rests_on_caveat;
  return fit;
}

namespace detail::analysis {

/// For each operator, the bytes of the pass's own tensors that are alive as it ends.
inline std::vector<std::int64_t> live_bytes(const trace::Trace& trace) {
  std::vector<std::int64_t> live(trace.ops.size() + 1);
  for (const trace::Storage& storage : trace.storages) {
    if (storage.producer == none) continue;
    live[storage.producer] += storage.bytes;
    live[std::min(storage.freed_before, trace.ops.size())] -= storage.bytes;
  }
  for (std::size_t op = 1; op < live.size(); ++op) live[op] += live[op - 1];
  return live;
}

inline MemoryPeak peak_at(const trace::Trace& trace, const Rows& rows,
                          const std::vector<Layer>& layers, Index op, std::int64_t bytes) {
  MemoryPeak peak{.bytes = bytes, .layer = layers[rows.of_op(op)].name, .workspace_bytes = bytes};
  std::unordered_set<Index> listed;
  for (const trace::Tensor& tensor : trace.tensors) {
    if (tensor.storage == none) continue;
    const trace::Storage& storage = trace.storages[tensor.storage];
    const bool alive = storage.producer <= op && storage.freed_before > op && storage.bytes > 0;
    if (!alive || !listed.insert(tensor.storage).second) continue;
    peak.tensors.push_back(
        {layers[rows.of_op(storage.producer)].name, tensor.shape, tensor.dtype, storage.bytes});
    peak.workspace_bytes = std::max<std::int64_t>(peak.workspace_bytes - storage.bytes, 0);
  }
  detail::sort_by(peak.tensors, std::greater(), &LiveTensor::bytes);
  return peak;
}

inline MemoryUse memory_use(const trace::Trace& trace, const Rows& rows,
                            const std::vector<Layer>& layers) {
  MemoryUse memory;
  const std::vector<Index>& inputs = trace.calls.front().inputs;
  for (const Index input : std::unordered_set(inputs.begin(), inputs.end()))
    memory.input_bytes += trace.tensors[input].bytes;
  if (trace.ops.empty()) return memory;

  const std::vector<std::int64_t> live = live_bytes(trace);
  // The allocator is not read around plain code, which holds just the live tensors.
  const auto held = [&](Index op) {
    const bool is_code = trace.allocator_measured && trace.ops[op].name == "layerprof::code";
    return is_code ? live[op] : trace.ops[op].allocator_peak_bytes;
  };
  Index most_live = 0;
  Index most_held = 0;
  for (const Index op : trace::top_level_ops(trace)) {
    memory.timeline.push_back({rows.of_op(op), live[op], held(op)});
    if (live[op] > live[most_live]) most_live = op;
    if (held(op) > held(most_held)) most_held = op;
  }
  memory.activations = peak_at(trace, rows, layers, most_live, live[most_live]);
  memory.allocator = peak_at(trace, rows, layers, most_held, held(most_held));
  return memory;
}

}  // namespace detail::analysis
}  // namespace layerprof
