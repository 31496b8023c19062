#pragma once

#include <cstdint>
#include <vector>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/api/training_costs.hpp>

namespace layerprof {

inline RunCost cost_of_run(const Profile& profile, std::int64_t samples,
                           const std::vector<Estimate>& estimates, int batch_dim) {
  if (samples < 1) throw UsageError("a run needs at least 1 sample, not {}.", samples);
  if (!profile.has(Metric::speed) && !profile.has(Metric::compute))
    throw UsageError("the cost of a run needs speed or compute among the metrics.");
  const Shape first = profile.input_shapes.empty() ? Shape{1} : profile.input_shapes.front();
  const auto dim = static_cast<std::size_t>(batch_dim);
  if (dim >= first.size() || first[dim] < 1) {
    throw UsageError("the first input, {}, has no batch in dimension {}.", format_shape(first),
                     batch_dim);
  }
  RunCost cost{samples, first[dim], (samples - 1) / first[dim] + 1};
  const auto passes = static_cast<double>(cost.passes);
  if (profile.has(Metric::compute)) cost.flops = passes * static_cast<double>(profile.totals.flops);
  if (profile.has(Metric::speed)) cost.seconds = passes * profile.latency.p50_ms / 1000;
  for (const Estimate& estimate : estimates) {
    detail::analysis::check_rows(profile, estimate);
    cost.targets.push_back({estimate.target + " in " + estimate.precision,
                            passes * estimate.latency_ms / 1000, !estimate.calibrated});
  }
  for (const char* figure : {"flops", "latency_ms", estimates.empty() ? "" : "estimated_ms"})
    detail::merge_caveats(cost.caveats, detail::caveats_on(profile.caveats, figure));
  return cost;
}

}  // namespace layerprof
