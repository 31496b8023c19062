#pragma once

// The keys of caveats and timings, which many results have, and of benchmarks, sweeps and services.

#include <algorithm>
#include <type_traits>

#include <layerprof/report/json/fields.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/result/sweep.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof::detail::report {

LAYERPROF_FIELDS(Caveat, kind, certainty, figures, layers, message)

void fields(auto& io, Is<Context> auto& context) {
  LAYERPROF_KEYS(io, context, device, cpu, threads, libtorch, build);
  LAYERPROF_KEYS(io.if_set, context, gpu, engine, dtype, turned_training_off, turned_gradients_off);
  LAYERPROF_KEYS(io.if_set, context, gradients, added_backward, added_optimizer, training_mode,
                 cores);
}

void fields(auto& io, Is<Timing> auto& timing) {
  LAYERPROF_KEYS(io, timing, p50_ms, mean_ms, stddev_ms, min_ms, p90_ms, p99_ms, p50_low_ms,
                 p50_high_ms, warmup, stop, samples_ms);
  if constexpr (std::remove_reference_t<decltype(io)>::reads) {
    for (const double sample : timing.samples_ms) timing.max_ms = std::max(timing.max_ms, sample);
  }
  io.if_present("max_ms", timing.max_ms);
}

void fields(auto& io, Is<MachineLoad> auto& load) {
  LAYERPROF_KEYS(io.if_set, load, stalled_ms, waited_ms, reference_ms);
}

LAYERPROF_FIELDS(EnergyCounter, name, joules_per_pass, watts, idle_watts)

void fields(auto& io, Is<Energy> auto& energy) {
  io.if_set("failure", energy.failure);
  if (!energy.failure.empty()) return;
  LAYERPROF_KEYS(io, energy, joules_per_pass, joules_per_sample, joules_above_idle, watts,
                 idle_watts, passes, counters, warnings);
}

void fields(auto& io, Is<BenchmarkResult> auto& result) {
  LAYERPROF_KEYS(io, result, model, input_shapes, context, first_call_ms, batch_size, throughput_s,
                 warnings);
  io.if_present("caveats", result.caveats);
  io.if_set("deadline_ms", result.deadline_ms);
  if (result.deadline_ms) io("deadline_misses", result.deadline_misses);
  io.if_set("energy", result.energy);
  fields(io, base_of<Timing>(result));
}

LAYERPROF_FIELDS(Dim, name, size)

void fields(auto& io, Is<SweepPoint> auto& point) {
  LAYERPROF_KEYS(io, point, batch_size, threads);
  io.derived("shape", point.input_shapes.empty() ? Shape{} : point.input_shapes.front());
  io("input_shapes", point.input_shapes);
  if (!point.dim.name.empty() || std::remove_reference_t<decltype(io)>::reads)
    io.if_present("dim", point.dim);
  LAYERPROF_KEYS(io.if_set, point, estimated, failure);
  if (!point.failure.empty()) return;
  LAYERPROF_KEYS(io, point, per_sample_ms, throughput_s);
  io.if_set("peak_memory_bytes", point.peak_memory_bytes);
  if (point.peak_memory_bytes > 0) io("peak_activation_bytes", point.peak_activation_bytes);
  io("warnings", point.warnings);
  io.if_set("energy", point.energy);
  if (!point.estimated) return fields(io, base_of<Timing>(point));
  io("estimated_ms", point.p50_ms);
  io("low_ms", point.p50_low_ms);
  io("high_ms", point.p50_high_ms);
}

void fields(auto& io, Is<SweepAdvice> auto& advice) {
  LAYERPROF_KEYS(io, advice.limits, max_latency_ms, max_memory_bytes);
  LAYERPROF_KEYS(io, advice, best, enough);
}

void fields(auto& io, Is<Sweep> auto& sweep) {
  io("model", sweep.model);
  io("sweep", sweep.kind);
  LAYERPROF_KEYS(io, sweep, context, interrupted);
  LAYERPROF_KEYS(io.if_set, sweep, target, calibrated);
  io.if_present("caveats", sweep.caveats);
  LAYERPROF_KEYS(io, sweep, advice, points);
}

LAYERPROF_FIELDS(Quantiles, p50_ms, p90_ms, p99_ms)

void fields(auto& io, Is<ServiceLayer> auto& layer) {
  LAYERPROF_KEYS(io, layer, name, type, inferred, calls, speed_ms, speed_percent, spike_ms);
  io.if_set("backward_ms", layer.backward_ms);
  fields(io, base_of<Quantiles>(layer));
}

LAYERPROF_FIELDS(SlowLayer, name, ms, usual_ms)
LAYERPROF_FIELDS(SlowRequest, ms, remainder_ms, layers)

void fields(auto& io, Is<ServiceProfile> auto& profile) {
  LAYERPROF_KEYS(io, profile, model, context, requests, timed_requests, partly_attributed_requests,
                 mean_ms, remainder_ms);
  fields(io, base_of<Quantiles>(profile));
  LAYERPROF_KEYS(io.if_present, profile, clocked_requests, max_ms);
  io.if_set("deadline_ms", profile.deadline_ms);
  if (profile.deadline_ms) LAYERPROF_KEYS(io, profile, deadline_misses, recorded_misses);
  io("layers", profile.layers);
  io.if_set("slowest", profile.slowest);
}

}  // namespace layerprof::detail::report
