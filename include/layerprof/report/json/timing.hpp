#pragma once

// The keys of timings, benchmarks, sweeps and a service's profile.

#include <layerprof/report/json/caveat.hpp>
#include <layerprof/report/json/fields.hpp>
#include <layerprof/result/benchmark_result.hpp>
#include <layerprof/result/service_profile.hpp>
#include <layerprof/result/sweep.hpp>

namespace layerprof::detail::report {

void fields(auto& io, Is<Context> auto& context) {
  io("device", context.device);
  io("cpu", context.cpu);
  io("threads", context.threads);
  io("libtorch", context.libtorch);
  io("build", context.build);
  io.if_set("gpu", context.gpu);
  io.if_set("engine", context.engine);
}

void fields(auto& io, Is<Timing> auto& timing) {
  io("p50_ms", timing.p50_ms);
  io("mean_ms", timing.mean_ms);
  io("stddev_ms", timing.stddev_ms);
  io("min_ms", timing.min_ms);
  io("p90_ms", timing.p90_ms);
  io("p99_ms", timing.p99_ms);
  io("p50_low_ms", timing.p50_low_ms);
  io("p50_high_ms", timing.p50_high_ms);
  io("warmup", timing.warmup);
  io("stop", timing.stop);
  io("samples_ms", timing.samples_ms);
}

void fields(auto& io, Is<MachineLoad> auto& load) {
  io.if_set("stalled_ms", load.stalled_ms);
  io.if_set("waited_ms", load.waited_ms);
  io.if_set("reference_ms", load.reference_ms);
}

void fields(auto& io, Is<BenchmarkResult> auto& result) {
  io("model", result.model);
  io("input_shapes", result.input_shapes);
  io("context", result.context);
  io("first_call_ms", result.first_call_ms);
  io("batch_size", result.batch_size);
  io("throughput_s", result.throughput_s);
  io("warnings", result.warnings);
  io.if_present("caveats", result.caveats);
  fields(io, base_of<Timing>(result));
}

void fields(auto& io, Is<SweepPoint> auto& point) {
  io("batch_size", point.batch_size);
  io("threads", point.threads);
  io.derived("shape", point.input_shapes.empty() ? Shape{} : point.input_shapes.front());
  io("input_shapes", point.input_shapes);
  io.if_set("failure", point.failure);
  if (!point.failure.empty()) return;
  io("per_sample_ms", point.per_sample_ms);
  io("throughput_s", point.throughput_s);
  io.if_set("peak_memory_bytes", point.peak_memory_bytes);
  if (point.peak_memory_bytes > 0) io("peak_activation_bytes", point.peak_activation_bytes);
  io("warnings", point.warnings);
  fields(io, base_of<Timing>(point));
}

void fields(auto& io, Is<SweepAdvice> auto& advice) {
  io("max_latency_ms", advice.limits.max_latency_ms);
  io("max_memory_bytes", advice.limits.max_memory_bytes);
  io("best", advice.best);
  io("enough", advice.enough);
}

void fields(auto& io, Is<Sweep> auto& sweep) {
  io("model", sweep.model);
  io("sweep", sweep.kind);
  io("context", sweep.context);
  io("interrupted", sweep.interrupted);
  io.if_present("caveats", sweep.caveats);
  io("advice", sweep.advice);
  io("points", sweep.points);
}

void fields(auto& io, Is<Quantiles> auto& quantiles) {
  io("p50_ms", quantiles.p50_ms);
  io("p90_ms", quantiles.p90_ms);
  io("p99_ms", quantiles.p99_ms);
}

void fields(auto& io, Is<ServiceLayer> auto& layer) {
  io("name", layer.name);
  io("type", layer.type);
  io("inferred", layer.inferred);
  io("calls", layer.calls);
  io("speed_ms", layer.speed_ms);
  io("speed_percent", layer.speed_percent);
  io("spike_ms", layer.spike_ms);
  fields(io, base_of<Quantiles>(layer));
}

void fields(auto& io, Is<ServiceProfile> auto& profile) {
  io("model", profile.model);
  io("context", profile.context);
  io("requests", profile.requests);
  io("timed_requests", profile.timed_requests);
  io("partly_attributed_requests", profile.partly_attributed_requests);
  io("mean_ms", profile.mean_ms);
  io("remainder_ms", profile.remainder_ms);
  fields(io, base_of<Quantiles>(profile));
  io("layers", profile.layers);
}

}  // namespace layerprof::detail::report
