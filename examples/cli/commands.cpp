// The commands that run LibTorch.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/json.hpp>
#include <layerprof/load_model.hpp>

#include "interruptible.hpp"
#include "lists.hpp"
#include "models.hpp"
#include "output.hpp"
#include "profiles.hpp"
#include "what_ifs.hpp"

namespace cli {
namespace {

/// The members that all options share.
template <class Options>
Options options_for(const RunRequest& request) {
  Options options;
  if (request.device) options.device = layerprof::parse_device(*request.device);
  options.threads = request.threads;
  options.warmup = request.warmup;
  options.steps = request.steps;
  options.max_seconds = request.max_seconds.value_or(options.max_seconds);
  options.backward = request.backward;
  return options;
}

layerprof::Sweep sweep_a_dimension(const layerprof::LoadedModel& model,
                                   const std::vector<layerprof::InputSpec>& specs,
                                   const SweepValues& values,
                                   const layerprof::SweepOptions& options) {
  layerprof::Sweep sweep =
      layerprof::sweep_dim(model, values.dimension, values.sizes, options, values.dims, specs);
  const auto ran = std::ranges::find(sweep.points, "", &layerprof::SweepPoint::failure);
  if (ran == sweep.points.end()) return sweep;
  std::vector<layerprof::Dim> dims = values.dims;
  dims.push_back(ran->dim);
  print_notice(layerprof::format_warnings(defaults_taken(model, dims, specs)));
  return sweep;
}

layerprof::Sweep run_sweep(const layerprof::LoadedModel& model,
                           const std::vector<layerprof::InputSpec>& specs,
                           const SweepValues& values, layerprof::SweepOptions options) {
  const auto inputs = [&] {
    print_notice(layerprof::format_warnings(defaults_taken(model, values.dims, specs)));
    return options.target ? model.outline_at(values.dims, specs)
                          : model.inputs_at(values.dims, specs);
  };
  if (values.batch_sizes.empty() && values.shapes.empty() && values.sizes.empty())
    return layerprof::sweep_threads(model, inputs(), values.threads, options);
  if (values.threads.size() > 1)
    return layerprof::sweep_batch_and_threads(model, inputs(), values.batch_sizes, values.threads,
                                              options);
  if (!values.threads.empty()) options.threads = values.threads.front();
  if (!values.sizes.empty()) return sweep_a_dimension(model, specs, values, options);
  if (values.shapes.empty())
    return layerprof::sweep_batch_sizes(model, inputs(), values.batch_sizes, options);
  if (specs.empty() && values.dims.empty())
    return layerprof::sweep_model_shapes(model, values.shapes, options);
  return layerprof::sweep_input_shapes(model, inputs(), values.shapes, options);
}

void aim_sweep(const TargetRequest& request, layerprof::SweepOptions& options) {
  options.estimate.fused = request.fused;
  if (request.precisions) options.estimate.precision = parse_one_precision(*request.precisions);
  const WhatIfs what_ifs(request);
  if (what_ifs.targets().size() > 1) throw layerprof::InputError("a sweep takes one --target.");
  if (!what_ifs.targets().empty()) options.target = what_ifs.targets().front();
}

}  // namespace

layerprof::Profile profile_model(const ProfileRequest& request) {
  auto options = options_for<layerprof::ProfileOptions>(request.run);
  options.metrics = layerprof::parse_metrics(request.metrics);
  options.operators = request.view.ops;
  options.fall_back_to_counts = request.metrics == estimate_metrics;
  const std::vector<layerprof::InputSpec> specs =
      parse_inputs(request.model, is_graph_file(request.model.model));
  const std::vector<layerprof::Dim> dims = parse_dims(request.model);
  const auto wants = [&](layerprof::Metric metric) {
    return std::ranges::count(options.metrics, metric) > 0;
  };
  // A profile of memory at the shapes of --input is a measurement, however large they are.
  const bool only_counts =
      !wants(layerprof::Metric::speed) && !options.operators && !options.backward &&
      (options.fall_back_to_counts || !wants(layerprof::Metric::memory) || !dims.empty());

  const layerprof::LoadedModel model = open_model(request.model, request.run.backward);
  const torch::NoGradGuard no_grad;  // A file has no caller whose mode could deserve advice.
  layerprof::Profile profile = interruptibly(options, [&] {
    return layerprof::LayerProfiler(
               model, only_counts ? model.outline_at(dims, specs) : model.inputs_at(dims, specs))
        .profile(options);
  });
  for (const std::string& note : defaults_taken(model, dims, specs))
    profile.warnings.push_back(note);
  return profile;
}

layerprof::Profile count_model(const ModelRequest& request, std::optional<std::int64_t> batch) {
  const auto count = [&] {
    if (has_ending(request.model, ".json")) return layerprof::load_profile(request.model);
    const layerprof::LoadedModel model = open_model(request);
    std::vector<layerprof::InputSpec> specs = parse_inputs(request, is_graph_file(request.model));
    std::vector<layerprof::Dim> dims = parse_dims(request);
    const layerprof::InputList list = model.list_inputs(dims, specs);
    const bool stated = !list.inputs.empty() && !list.inputs.front().shape.empty();
    if (batch && stated && specs.empty() && list.inputs.front().shape.front() != *batch) {
      if (list.dimensions.empty()) {
        throw layerprof::InputError(
            "'{}' has a fixed batch of {}, not {}. Give its shape in a column \"input\", or export "
            "it again.",
            request.model, list.inputs.front().shape.front(), *batch);
      }
      dims.push_back({list.inputs.front().name + ".0", *batch});
    }
    for (const layerprof::OpenDimension& open : model.list_inputs(dims, specs).dimensions) {
      if (open.given || open.origin != "layerprof" || open.size == 1) continue;
      throw layerprof::InputError(
          "'{}' leaves '{}' open. Give the size that was measured in a column \"dim\", as {}={}.",
          request.model, open.name, open.name, open.size);
    }
    const torch::NoGradGuard no_grad;
    return layerprof::LayerProfiler(model, model.outline_at(dims, specs))
        .profile({.metrics = {layerprof::Metric::size, layerprof::Metric::compute},
                  .fall_back_to_counts = true});
  };
  layerprof::Profile profile = count();
  const bool batched = !profile.input_shapes.empty() && profile.input_shapes.front().size() > 1;
  const std::int64_t own = batched ? profile.input_shapes.front().front() : 1;
  if (batch && own != *batch) {
    throw layerprof::InputError(
        "the batch is {}, and the first input of '{}' has {}. Give its shape in a column "
        "\"input\".",
        *batch, request.model, own);
  }
  return profile;
}

layerprof::LargestBatch largest_batch_of(const ProfileRequest& request, std::int64_t limit_bytes) {
  auto options = options_for<layerprof::SweepOptions>(request.run);
  options.batch_dims = {request.batch_dim};
  const layerprof::LoadedModel model = open_model(request.model, request.run.backward);
  return layerprof::largest_batch(
      model, model.inputs_at(parse_dims(request.model), parse_inputs(request.model)), limit_bytes,
      options);
}

int benchmark(const BenchmarkRequest& request) {
  auto options = options_for<layerprof::BenchmarkOptions>(request.run);
  options.batch_dim = request.batch_dim;
  options.deadline_ms = request.deadline_ms;
  options.energy = request.run.energy;
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  const std::vector<layerprof::Dim> dims = parse_dims(request.model);
  check_output(request.output, {request.model.model, request.model.source});

  const layerprof::LoadedModel model = open_model(request.model, request.run.backward);
  layerprof::BenchmarkResult result = interruptibly(
      options, [&] { return layerprof::benchmark(model, model.inputs_at(dims, specs), options); });
  for (const std::string& note : defaults_taken(model, dims, specs))
    result.warnings.push_back(note);
  deliver(layerprof::format_benchmark(result, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(result); }}},
          layerprof::format_warnings(result.warnings, result.caveats));
  return status_or(strict_status(request.output, result.caveats));
}

int sweep(const SweepRequest& request) {
  auto options = options_for<layerprof::SweepOptions>(request.run);
  options.batch_dims = parse_batch_dims(request.batch_dims);
  options.energy = request.run.energy;
  options.limits.max_latency_ms = request.max_latency_ms;
  if (request.max_memory)
    options.limits.max_memory_bytes = layerprof::parse_bytes(*request.max_memory);
  aim_sweep(request.target, options);
  const SweepValues values = parse_sweep_values(request);
  const std::vector<layerprof::InputSpec> specs =
      parse_inputs(request.model, options.target.has_value());
  check_output(request.output, {request.model.model, request.model.source});

  const layerprof::LoadedModel model = open_model(request.model, request.run.backward);
  const layerprof::Sweep result =
      interruptibly(options, [&] { return run_sweep(model, specs, values, options); });
  const bool any_ran = std::any_of(result.points.begin(), result.points.end(),
                                   [](const auto& point) { return point.failure.empty(); });
  if (!any_ran && !result.interrupted)
    throw layerprof::InputError("every point failed; the first: " + result.points.front().failure);
  show_sweep(result, request.output);
  return status_or(strict_status(request.output, result.caveats));
}

int parameters(const ParametersRequest& request) {
  check_output(request.output, {request.model.model, request.model.source});
  const layerprof::ParameterReport report = layerprof::parameter_report(open_model(request.model));
  deliver(layerprof::format_parameters(report, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(report); }}},
          layerprof::format_warnings({}, report.caveats));
  return strict_status(request.output, report.caveats);
}

static int check_model(const CalibrateRequest& request, const std::string& file) {
  const layerprof::Target target = layerprof::load_target(file);
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  const std::vector<layerprof::Dim> dims = parse_dims(request.model);
  check_output(request.output, {request.model.model, file});
  const layerprof::LoadedModel model = open_model(request.model);
  layerprof::CheckOptions options;
  options.max_seconds = request.max_seconds.value_or(options.max_seconds);
  layerprof::PredictionCheck check = interruptibly(options, [&] {
    return layerprof::check_prediction(model, model.inputs_at(dims, specs), target, options);
  });
  for (const std::string& note : defaults_taken(model, dims, specs))
    check.estimate.notes.push_back(note);
  deliver(layerprof::format_prediction_check(check, {request.output.width}),
          {{request.output.json, [&] { return layerprof::format_json(check); }}});
  return status_or(0);
}

int calibrate(const CalibrateRequest& request) {
  if (request.from) return calibrate_from_list(request);
  if (request.check && !request.model.model.empty()) return check_model(request, *request.check);
  if (request.output.json)
    throw layerprof::InputError("--json needs --from, or --check with a model.");
  const layerprof::TextOptions text{request.output.width};
  if (request.check) {
    if (request.max_seconds)
      throw layerprof::InputError("--max-seconds with --check needs a model.");
    const layerprof::Target target = layerprof::load_target(*request.check);
    print_result(layerprof::format_drift(target, layerprof::measure_drift(target), text));
    return 0;
  }
  if (!request.out) throw layerprof::InputError("calibrate needs --out FILE, for the target.");
  layerprof::check_writable(*request.out);
  layerprof::CalibrateOptions options{.threads = request.threads};
  options.name = request.name.value_or(std::filesystem::path(*request.out).stem().string());
  options.max_seconds = request.max_seconds.value_or(options.max_seconds);
  const std::optional<layerprof::Target> target = interruptibly(options, [&] {
    try {
      return std::optional(layerprof::calibrate(options));
    } catch (const layerprof::Cancelled&) {
      return std::optional<layerprof::Target>();
    }
  });
  if (!target) return status_or(0);
  layerprof::write_file(*request.out, layerprof::format_json(*target));
  print_result(layerprof::format_target(*target, text));
  return 0;
}

std::string libtorch_version() { return TORCH_VERSION; }

}  // namespace cli
