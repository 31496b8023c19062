#pragma once

// The longest context and the largest batch that fit in some memory.

#include <algorithm>
#include <cstdint>
#include <map>
#include <vector>

#include <layerprof/analysis/batch_fit.hpp>
#include <layerprof/analysis/pass_size.hpp>
#include <layerprof/result/generation.hpp>

namespace layerprof::detail::analysis {

/// What a pass needs at each operator, where `size` is what will be varied. A cache that the model
/// replaces itself, one layer at a time, is not there twice.
inline BatchMemory memory_of(const trace::Trace& trace, std::int64_t size) {
  std::int64_t held = weight_bytes(trace);
  for (const Index input : trace.calls.front().inputs) held += trace.tensors[input].bytes;
  std::map<Index, Index> released;
  for (const trace::Tensor& tensor : trace.tensors) {
    if (tensor.storage == none || trace.storages[tensor.storage].state_of == none) continue;
    released[tensor.storage] = std::max(released[tensor.storage], tensor.released_before);
  }
  std::vector<std::int64_t> gone(trace.ops.size() + 1);
  for (const auto& [storage, before] : released) {
    held += trace.storages[storage].bytes;
    gone[std::min(before, trace.ops.size())] += trace.storages[storage].bytes;
  }
  const std::vector<std::int64_t> live = live_bytes(trace);
  BatchMemory memory{.batch_size = size, .needed_bytes = held};
  for (Index op = 0; op < trace.ops.size(); ++op) {
    held -= gone[op];
    if (trace.ops[op].parent != none) continue;
    memory.needed_bytes =
        std::max(memory.needed_bytes, memory.by_operator.emplace_back(held + live[op]));
  }
  return memory;
}

/// The largest size up to `most` that fits, or 0, from the needs at two sizes.
inline std::int64_t largest_within(BatchMemory smaller, BatchMemory larger,
                                   std::int64_t limit_bytes, std::int64_t most) {
  if (smaller.batch_size > larger.batch_size) std::swap(smaller, larger);
  return predict_largest(smaller, larger, limit_bytes, 0, most + 1);
}

/// With only the weights and the cache in memory. `fixed_bytes` is what one sequence's cache takes
/// whatever its length.
inline void add_ideal_fit(GenerationFit& fit, const Generation& generation,
                          std::int64_t fixed_bytes) {
  const std::int64_t room = std::max<std::int64_t>(fit.limit_bytes - generation.weight_bytes, 0);
  const std::int64_t per_token = generation.cache_bytes_per_token;
  const std::int64_t sequence = fixed_bytes + per_token * (generation.prompt + generation.tokens);
  fit.ideal_batch = room / std::max<std::int64_t>(sequence, 1);
  if (per_token > 0)
    fit.ideal_context =
        std::max<std::int64_t>(room / generation.batch - fixed_bytes, 0) / per_token;
}

}  // namespace layerprof::detail::analysis
