#pragma once

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/analysis/generation/tables.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/analysis/pass_size.hpp>
#include <layerprof/analysis/ranking.hpp>
#include <layerprof/api/profiler.hpp>
#include <layerprof/observe/denormals.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/model_runner.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/platform/memory.hpp>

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
  // Compiled code may show its steps, which have times and nothing else.
  const std::vector<Metric> metrics =
      no_layers.empty() ? options.metrics : std::vector{Metric::speed};
  Profile profile =
      no_layers.empty() || !trace.ops.empty()
          ? analysis::build_profile(trace, metrics, options.costs, times, options.operators)
          : profile_as_a_whole(trace, times);
  if (!no_layers.empty()) profile.warnings.push_back(no_layers);
  if (times.nodes) analysis::add_providers(profile, *times.nodes);
  profile.context = runner.context();
  if (wants(options, Metric::speed))
    profile.denormal_layers = observe::layers_with_denormals(runner.model());
  std::ranges::copy(runner.warnings(), std::back_inserter(profile.warnings));
  return profile;
}

/// This doubt advises real inputs. They would not help an export that cannot run, but an engine's
/// shapes follow their values even without a run.
inline void doubt_made_up(trace::Trace& trace, const runtime::Runtime& model,
                          const Tensors& inputs) {
  if (model.why_it_cannot_run().empty() || !model.engine().empty())
    analysis::doubt_steering(trace, mapped(inputs, observe::is_made_up));
}

inline constexpr const char* no_workspace =
    "memory is from the graph, without the kernels' workspace";

/// A run measures the kernels' workspace too, which is not worth much time or memory.
inline bool is_better_run(const trace::Trace& trace, const Tensors& inputs) {
  if (runtime::are_outlines(inputs)) return analysis::is_cheap_to_run(trace);
  return analysis::working_bytes(trace) + analysis::weight_bytes(trace) <
         available_memory().value_or(INT64_MAX);
}

/// Counts from the model's description if that is enough for what is asked, and else runs it.
inline Profile profile_layers(const Workload& workload, const ProfileOptions& options,
                              bool can_run) {
  if (options.metrics.empty())
    throw UsageError("no metrics to profile. Choose from: speed, memory, size, compute.");
  const measure::SamplingPlan plan = measure::plan_of(options);
  runtime::Runtime& model = *workload.runtime;
  if (!wants(options, Metric::speed) || options.operators) runtime::require_layers(model);
  if (options.device) observe::require_device(*options.device);
  const Tensors inputs = runtime::inputs_of(workload);
  const bool memory = wants(options, Metric::memory);
  // The table of operators has the nested ones too, which only a run shows.
  if (wants(options, Metric::speed) || (options.operators && can_run) ||
      runtime::settings_of(options).backward ||
      (memory && can_run &&
       (options.device || (!model.engine().empty() && !runtime::are_outlines(inputs)))))
    return profile_by_running(workload, options, plan);
  std::optional<trace::Trace> trace = model.trace_without_running(inputs);
  const bool run_shows_more = memory && can_run && model.engine().empty();
  if (!trace || (run_shows_more && is_better_run(*trace, inputs)))
    return profile_by_running(workload, options, plan);
  doubt_made_up(*trace, model, inputs);
  analysis::doubt_positions(*trace);
  Profile profile =
      analysis::build_profile(*trace, options.metrics, options.costs, {}, options.operators);
  if (run_shows_more) {
    profile.warnings.push_back(std::string(no_workspace) +
                               ", as a pass this large is not run just to count it.");
  }
  return profile;
}

/// Where the options allow it, a model that cannot run gives the metrics that need no run.
inline Profile profile_what_can_be(const Workload& workload, const ProfileOptions& options) {
  runtime::Runtime& model = *workload.runtime;
  const std::string cause = model.why_it_cannot_run();
  if (runtime::settings_of(options).backward) {
    runtime::require_autograd(model);
    if (!cause.empty() && !model.device().is_meta())
      throw InputError("a backward pass needs a run, and the model cannot run: " + cause);
  }
  if (cause.empty()) return profile_layers(workload, options, true);
  // Memory alone, on inputs that were made for a run, is asked for as a measurement.
  const bool from_graph =
      wants(options, Metric::memory) && !model.signature().ports.empty() &&
      (options.metrics.size() > 1 || runtime::are_outlines(runtime::inputs_of(workload)));
  const bool falls_back = options.fall_back_to_counts || options.metrics == all_metrics();
  if (!falls_back && wants(options, Metric::memory) && !from_graph)
    return profile_by_running(workload, options, measure::plan_of(options));
  ProfileOptions counting = options;
  if (falls_back) counting.metrics = {Metric::size, Metric::compute};
  if (falls_back && from_graph) counting.metrics.push_back(Metric::memory);
  Profile profile = profile_layers(workload, counting, false);
  if (!falls_back && !from_graph) return profile;
  const std::string no_speed = wants(options, Metric::speed) ? "speed was not profiled, and " : "";
  profile.warnings.push_back(
      (from_graph ? no_speed + no_workspace : "speed and memory were not profiled") +
      analysis::not_run_warning + cause);
  return profile;
}

inline Profile run_profile(const Workload& workload, const ProfileOptions& options) {
  analysis::check_limits(options.bound_limits);
  check_grouping(options.rows, options.metrics);
  Profile profile = profile_what_can_be(workload, options);
  if (!workload.name.empty()) profile.model = workload.name;
  std::ranges::copy(workload.runtime->warnings(), std::back_inserter(profile.warnings));
  if (!profile.has(Metric::speed)) {
    if (const auto places = workload.runtime->placement(runtime::inputs_of(workload)))
      analysis::add_providers(profile, *places);
  }
  set_bounds(profile, options.bound_limits);
  if (options.rows.mode == Mode::raw) return profile;
  return group(profile, options.rows);
}

}  // namespace layerprof::detail::workflows
