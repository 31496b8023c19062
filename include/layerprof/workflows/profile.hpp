#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/analysis/ranking.hpp>
#include <layerprof/api/profiler.hpp>
#include <layerprof/report/text.hpp>
#include <layerprof/runtime/make_workload.hpp>
#include <layerprof/runtime/probes/layer_timing.hpp>
#include <layerprof/workflows/benchmark.hpp>

namespace layerprof::detail::workflows {

/// The one row of a model that is compiled code.
inline Profile profile_as_a_whole(runtime::Bench& bench, const measure::SamplingPlan& plan) {
  measure::LoadWatch watch = observe::load_watch_for(bench.device());
  const BenchmarkResult whole = run_benchmark(bench, plan, 0, &watch);
  Profile profile;
  profile.model = whole.model;
  profile.metrics = {Metric::speed};
  profile.input_shapes = whole.input_shapes;
  profile.latency = static_cast<const Timing&>(whole);
  profile.machine_load = watch.load();
  profile.containers = {{.type = bench.model().tree.modules.front().type}};
  Layer& layer = profile.layers.emplace_back();
  layer.name = layer.type = profile.containers.front().type;
  layer.calls = 1;
  layer.speed_ms = profile.totals.speed_ms = profile.latency.p50_ms;
  const std::vector<double> ordered = measure::sorted(whole.samples_ms);
  layer.speed_p25_ms = measure::quantile(ordered, 0.25);
  layer.speed_p75_ms = measure::quantile(ordered, 0.75);
  analysis::set_shares(layer, profile.totals);
  profile.warnings = whole.warnings;
  profile.warnings.emplace_back(runtime::opaque_model_message);
  return profile;
}

/// Times come from the engine's own profiler, in passes that take turns with bare ones.
inline Profile profile_foreign(runtime::Bench& bench, const measure::SamplingPlan& plan,
                               const ProfileOptions& options) {
  trace::Trace trace = bench.record(false);
  const auto timer = bench.runtime().node_timer(bench.bind().inputs);
  measure::Sampler sampler(plan);
  const measure::Subject bare = [&] { return bench.time_bare(); };
  const measure::Warmup warmup = sampler.warm_up(bare);
  measure::LoadWatch watch = observe::load_watch_for(bench.device());
  const std::vector<Timing> timings = sampler.sample(
      {[&] { return watch.sample(bare); }, [&] { return timer->run(); }}, {.bursts = true});
  const measure::NodeTimes nodes = timer->finish();
  trace.doubts.insert(trace.doubts.end(), nodes.doubts.begin(), nodes.doubts.end());
  analysis::Measurement measurement{timings[0],
                                    nodes.passes,
                                    nodes.passes,
                                    timings[1].p50_ms,
                                    0,
                                    measure::warnings_of(timings[0], warmup)};
  measurement.load = watch.load();
  measurement.latency.warmup = std::ssize(warmup.times_ms);
  measure::warn_of_interruption(measurement.latency, measurement.warnings);
  measurement.warnings.insert(measurement.warnings.end(), nodes.warnings.begin(),
                              nodes.warnings.end());
  Profile profile = analysis::build_profile(trace, options.metrics, options.costs, measurement,
                                            options.operators);
  analysis::add_providers(profile, nodes);
  return profile;
}

/// Only a run shows the nested operators, so their table gets one if it can.
inline std::optional<Profile> profile_without_running(const Workload& workload,
                                                      const ProfileOptions& options) {
  const bool can_run = workload.runtime->why_it_cannot_run().empty();
  if (options.operators && can_run) return std::nullopt;
  const Tensors inputs = runtime::inputs_of(workload);
  std::optional<trace::Trace> trace = workload.runtime->trace_without_running(inputs);
  if (!trace) return std::nullopt;
  // Real values are no way out for a model that cannot run, which has doubts of its own.
  if (can_run) analysis::doubt_steering(*trace, observe::which_are_made_up(inputs));
  return analysis::build_profile(*trace, options.metrics, options.costs, {}, options.operators);
}

inline Profile profile_layers(const Workload& workload, const ProfileOptions& options) {
  const auto wants = [&](Metric metric) {
    return std::find(options.metrics.begin(), options.metrics.end(), metric) !=
           options.metrics.end();
  };
  if (options.metrics.empty()) {
    throw UsageError("no metrics to profile. Choose from: speed, memory, size, compute.");
  }
  const measure::SamplingPlan plan = measure::plan_of(options);
  const bool opaque = workload.runtime->is_opaque();
  if (opaque && (!wants(Metric::speed) || options.operators))
    throw UsageError(runtime::opaque_model_message);

  if (options.device) observe::require_device(*options.device);
  if (!wants(Metric::speed) && !wants(Metric::memory)) {
    if (std::optional<Profile> profile = profile_without_running(workload, options))
      return std::move(*profile);
  }

  runtime::Bench bench(
      workload, {.device = options.device, .threads = options.threads, .eval = options.eval});
  Profile profile;
  if (opaque) {
    profile = profile_as_a_whole(bench, plan);
  } else if (workload.runtime->is_foreign() && wants(Metric::speed)) {
    profile = profile_foreign(bench, plan, options);
  } else {
    trace::Trace trace = bench.record(wants(Metric::memory), options.operators);
    const analysis::Measurement measurement =
        wants(Metric::speed) ? runtime::LayerTiming(bench, trace, options.operators).measure(plan)
                             : analysis::Measurement{};
    profile = analysis::build_profile(trace, options.metrics, options.costs, measurement,
                                      options.operators);
  }
  profile.context = bench.context();
  return profile;
}

/// Asked for every metric, a model that cannot run gives those that need no run.
inline Profile profile_what_can_be(const Workload& workload, const ProfileOptions& options) {
  const std::string cause = workload.runtime->why_it_cannot_run();
  if (cause.empty() || options.metrics != all_metrics()) return profile_layers(workload, options);
  ProfileOptions counting = options;
  counting.metrics = {Metric::size, Metric::compute};
  Profile profile = profile_layers(workload, counting);
  profile.warnings.push_back(analysis::not_run_warning + cause);
  return profile;
}

inline Profile run_profile(const Workload& workload, const ProfileOptions& options) {
  analysis::check_limits(options.bound_limits);
  analysis::check_grouping(options.rows, options.metrics);
  Profile profile = profile_what_can_be(workload, options);
  if (!workload.name.empty()) profile.model = workload.name;
  if (workload.runtime->is_foreign() && !profile.has(Metric::speed)) {
    if (const auto places = workload.runtime->placement(runtime::inputs_of(workload)))
      analysis::add_providers(profile, *places);
  }
  set_bounds(profile, options.bound_limits);
  if (options.rows.mode == Mode::raw) return profile;
  return group(profile, options.rows);
}

}  // namespace layerprof::detail::workflows
