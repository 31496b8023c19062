#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/analysis/ranking.hpp>
#include <layerprof/api/profiler.hpp>
#include <layerprof/report/formats.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::workflows {

/// The profile of a model in which no layer can be seen: one row, with the latency.
inline Profile profile_as_a_whole(const trace::Trace& trace, const analysis::Measurement& whole) {
  Profile profile;
  profile.model = trace.modules.front().type;
  profile.metrics = {Metric::speed};
  profile.input_shapes = trace::shapes_of(trace, trace.calls.front().inputs);
  profile.latency = whole.latency;
  profile.machine_load = whole.load;
  profile.containers = {{.type = profile.model}};
  Layer& layer = profile.layers.emplace_back();
  layer.name = layer.type = profile.model;
  layer.calls = 1;
  layer.speed_ms = profile.totals.speed_ms = profile.latency.p50_ms;
  const std::vector<double> ordered = measure::sorted(whole.latency.samples_ms);
  layer.speed_p25_ms = measure::quantile(ordered, 0.25);
  layer.speed_p75_ms = measure::quantile(ordered, 0.75);
  analysis::set_shares(layer, profile.totals);
  profile.warnings = whole.warnings;
  return profile;
}

inline bool wants(const ProfileOptions& options, Metric metric) {
  return std::find(options.metrics.begin(), options.metrics.end(), metric) != options.metrics.end();
}

inline Profile profile_by_running(const Workload& workload, const ProfileOptions& options,
                                  const measure::SamplingPlan& plan) {
  runtime::RunSettings settings = runtime::settings_of(options);
  settings.user_scopes = options.user_scopes;
  runtime::ModelRunner runner(workload, settings);
  trace::Trace trace =
      runner.record({.allocator = wants(options, Metric::memory), .nested = options.operators});
  const analysis::Measurement times = wants(options, Metric::speed)
                                          ? runner.probe().time(trace, plan, options.operators)
                                          : analysis::Measurement{};
  const std::string no_layers = workload.runtime->why_it_shows_no_layers();
  Profile profile =
      no_layers.empty()
          ? analysis::build_profile(trace, options.metrics, options.costs, times, options.operators)
          : profile_as_a_whole(trace, times);
  if (!no_layers.empty()) profile.warnings.push_back(no_layers);
  if (times.nodes) analysis::add_providers(profile, *times.nodes);
  profile.context = runner.context();
  std::ranges::copy(runner.warnings(), std::back_inserter(profile.warnings));
  return profile;
}

/// Counts from the model's description if that is enough for what is asked, and else runs it.
inline Profile profile_layers(const Workload& workload, const ProfileOptions& options,
                              bool can_run) {
  if (options.metrics.empty())
    throw UsageError("no metrics to profile. Choose from: speed, memory, size, compute.");
  const measure::SamplingPlan plan = measure::plan_of(options);
  if (!wants(options, Metric::speed) || options.operators)
    runtime::require_layers(*workload.runtime);
  if (options.device) observe::require_device(*options.device);
  // The table of operators has the nested ones too, which only a run shows.
  if (wants(options, Metric::speed) || wants(options, Metric::memory) ||
      (options.operators && can_run) || runtime::settings_of(options).backward)
    return profile_by_running(workload, options, plan);
  const Tensors inputs = runtime::inputs_of(workload);
  std::optional<trace::Trace> trace = workload.runtime->trace_without_running(inputs);
  if (!trace) return profile_by_running(workload, options, plan);
  // This doubt advises real inputs, which would not help a model that cannot run.
  if (can_run) analysis::doubt_steering(*trace, mapped(inputs, observe::is_made_up));
  return analysis::build_profile(*trace, options.metrics, options.costs, {}, options.operators);
}

/// Where the options allow it, a model that cannot run gives the metrics that need no run.
inline Profile profile_what_can_be(const Workload& workload, const ProfileOptions& options) {
  const std::string cause = workload.runtime->why_it_cannot_run();
  if (runtime::settings_of(options).backward) {
    runtime::require_autograd(*workload.runtime);
    if (!cause.empty() && !workload.runtime->device().is_meta())
      throw InputError("a backward pass needs a run, and the model cannot run: " + cause);
  }
  const bool may_fall_back = options.fall_back_to_counts || options.metrics == all_metrics();
  if (cause.empty() || !may_fall_back) return profile_layers(workload, options, cause.empty());
  ProfileOptions counting = options;
  counting.metrics = {Metric::size, Metric::compute};
  Profile profile = profile_layers(workload, counting, false);
  profile.warnings.push_back(analysis::not_run_warning + cause);
  return profile;
}

inline Profile run_profile(const Workload& workload, const ProfileOptions& options) {
  analysis::check_limits(options.bound_limits);
  check_grouping(options.rows, options.metrics);
  Profile profile = profile_what_can_be(workload, options);
  if (!workload.name.empty()) profile.model = workload.name;
  if (!profile.has(Metric::speed)) {
    if (const auto places = workload.runtime->placement(runtime::inputs_of(workload)))
      analysis::add_providers(profile, *places);
  }
  set_bounds(profile, options.bound_limits);
  if (options.rows.mode == Mode::raw) return profile;
  return group(profile, options.rows);
}

}  // namespace layerprof::detail::workflows
