#pragma once

// The memory that a pass needs at any batch size, from what it needed at two.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <layerprof/analysis/memory.hpp>

namespace layerprof::detail::analysis {

struct BatchMemory {
  std::int64_t batch_size = 0;
  std::int64_t needed_bytes = 0;
  std::vector<std::int64_t> by_operator{};  ///< All that is needed while each runs.
};

inline BatchMemory batch_memory_of(const Profile& profile, std::int64_t batch_size) {
  const Fit fit = fit_in(profile, 0);
  return {batch_size, fit.needed_bytes,
          mapped(profile.memory.timeline, [&](const MemorySample& sample) {
            return fit.needed_bytes - fit.peak_bytes +
                   std::max(sample.live_bytes, sample.allocator_bytes);
          })};
}

/// The need at each operator grows in a line of its own, so the peak may move: from the end of the
/// backward pass, where the gradients are, to its start, where the activations are.
inline double predict_need(const BatchMemory& smaller, const BatchMemory& larger,
                           std::int64_t batch_size) {
  const double along = static_cast<double>(batch_size - larger.batch_size) /
                       static_cast<double>(larger.batch_size - smaller.batch_size);
  const auto line = [&](std::int64_t from, std::int64_t to) {
    return static_cast<double>(to) +
           along * static_cast<double>(std::max<std::int64_t>(to - from, 0));
  };
  if (smaller.by_operator.size() != larger.by_operator.size() || larger.by_operator.empty())
    return line(smaller.needed_bytes, larger.needed_bytes);
  double most = 0;
  for (std::size_t op = 0; op < larger.by_operator.size(); ++op)
    most = std::max(most, line(smaller.by_operator[op], larger.by_operator[op]));
  return most;
}

/// The largest size from `fits` up to below `too_large` whose predicted need is within the limit.
inline std::int64_t predict_largest(const BatchMemory& smaller, const BatchMemory& larger,
                                    std::int64_t limit_bytes, std::int64_t fits,
                                    std::int64_t too_large) {
  while (too_large - fits > 1) {
    const std::int64_t middle = fits + (too_large - fits) / 2;
    (predict_need(smaller, larger, middle) <= static_cast<double>(limit_bytes) ? fits : too_large) =
        middle;
  }
  return fits;
}

}  // namespace layerprof::detail::analysis
