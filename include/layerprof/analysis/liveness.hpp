#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <layerprof/core/trace.hpp>

namespace layerprof::detail {

/// For each operator, the bytes of the pass's own tensors that are alive as it ends.
inline std::vector<std::int64_t> live_bytes(const trace::Trace& trace) {
  std::vector<std::int64_t> live(trace.ops.size() + 1);
  for (const trace::Storage& storage : trace.storages) {
    if (storage.producer == trace::none) continue;
    live[storage.producer] += storage.bytes;
    live[std::min(storage.freed_before, trace.ops.size())] -= storage.bytes;
  }
  live.pop_back();
  for (std::size_t op = 1; op < live.size(); ++op) live[op] += live[op - 1];
  return live;
}

}  // namespace layerprof::detail
