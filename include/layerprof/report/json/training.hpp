#pragma once

// The keys of what is worked out about training. They are written, and not read back.

#include <layerprof/api/training_costs.hpp>
#include <layerprof/report/json/timing.hpp>

namespace layerprof::detail::report {

LAYERPROF_FIELDS(Recomputation, name, freed_bytes, cost_ms, cost_flops)
LAYERPROF_FIELDS(TargetTime, target, seconds, lower_bound)
LAYERPROF_FIELDS(RunCost, samples, batch_size, passes, flops, seconds, targets, caveats)
LAYERPROF_FIELDS(LargestBatch, batch_size, needed_bytes, limit_bytes, measured, caveats)

}  // namespace layerprof::detail::report
