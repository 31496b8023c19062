#pragma once

// The points of a sweep, estimated on a target in place of being measured.

#include <cstdint>
#include <exception>
#include <functional>
#include <vector>

#include <layerprof/api/sweep.hpp>
#include <layerprof/estimate/roofline/estimate.hpp>
#include <layerprof/measure/sweep_loop.hpp>
#include <layerprof/runtime/inputs/made_inputs.hpp>
#include <layerprof/runtime/resize_inputs.hpp>
#include <layerprof/workflows/profile.hpp>

namespace layerprof::detail::workflows {

/// The same model on outlines of these shapes.
inline Workload with_outlines(const Workload& workload, const std::vector<Shape>& shapes) {
  Tensors inputs = runtime::inputs_of(workload);
  double total = 0;
  for (std::size_t at = 0; at < inputs.size(); ++at)
    total += runtime::bytes_of(shapes[at], inputs[at].scalar_type());
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    const c10::ScalarType dtype = inputs[at].scalar_type();
    if (runtime::is_left_hollow(shapes[at], dtype, total)) {
      inputs[at] = runtime::hollow_tensor(shapes[at], dtype);
    } else if (inputs[at].sizes() != shapes[at]) {
      inputs[at] = observe::marked_outline(runtime::resized(inputs[at], shapes[at]).clone());
    }
  }
  Workload outlined = runtime::with_inputs(workload, inputs);
  outlined.name = workload.name;
  return outlined;
}

inline void estimate_point(SweepPoint& point, const Workload& workload, const Target& target,
                           const SweepOptions& options, Sweep& sweep) {
  const Profile profile =
      run_profile(workload, {.metrics = {Metric::memory, Metric::size, Metric::compute},
                             .eval = options.eval,
                             .fall_back_to_counts = true,
                             .before_pass = options.before_pass,
                             .backward = options.backward,
                             .loss = options.loss,
                             .optimizer = options.optimizer});
  const Estimate estimate = estimate_latency(profile, target, options.estimate);
  sweep.model = profile.model;
  sweep.calibrated = estimate.calibrated;
  merge_caveats(sweep.caveats, estimate.caveats);
  if (!estimate.stack.empty()) point.warnings = estimate.notes;
  point.p50_ms = estimate.latency_ms;
  point.p50_low_ms = estimate.low_ms;
  point.p50_high_ms = estimate.high_ms.value_or(estimate.latency_ms);
  measure::set_rates(point);
  if (!profile.has(Metric::memory)) return;
  // Only the small points are run, so the kernels' workspace is left out of all.
  const Fit fit = fit_in(profile, 0);
  merge_caveats(sweep.caveats, fit.caveats);
  point.peak_activation_bytes = profile.totals.peak_activation_bytes;
  point.peak_memory_bytes = fit.needed_bytes - fit.peak_bytes + point.peak_activation_bytes;
}

/// A point that fails keeps its error, and the others go on.
inline void estimate_points(Sweep& sweep, const std::function<Workload(SweepPoint&)>& workload_at,
                            const Target& target, const SweepOptions& options) {
  sweep.target = target.name;
  for (SweepPoint& point : sweep.points) {
    point.estimated = true;
    try {
      estimate_point(point, workload_at(point), target, options, sweep);
    } catch (const std::exception& error) {
      point.failure = error.what();
    }
  }
}

}  // namespace layerprof::detail::workflows
