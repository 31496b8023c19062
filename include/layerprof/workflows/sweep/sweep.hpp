#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <layerprof/api/sweep.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/workflows/sweep/sweeper.hpp>

namespace layerprof::detail::workflows {

inline Sweep sweep_sizes(Workload workload, const SweepOptions& options, SweepKind kind,
                         const std::vector<std::int64_t>& batch_sizes,
                         const std::vector<int>& threads) {
  return Sweeper(std::move(workload), options).batches_and_threads(kind, batch_sizes, threads);
}

inline Sweep sweep_shapes(Workload workload, const SweepOptions& options,
                          const std::vector<std::vector<Shape>>& points) {
  return Sweeper(std::move(workload), options).shapes(points);
}

}  // namespace layerprof::detail::workflows
