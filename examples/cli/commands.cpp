// From a request to library calls, and from their results to the terminal.

#include <dlfcn.h>
#include <torch/csrc/jit/runtime/print_handler.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/layerprof.hpp>
#include <layerprof/load_model.hpp>
#include <layerprof/report/timing_json.hpp>

#include "interruptible.hpp"
#include "lists.hpp"
#include "models.hpp"

namespace cli {
namespace {

std::vector<layerprof::InputSpec> parse_inputs(const ModelRequest& request) {
  std::vector<layerprof::InputSpec> specs;
  specs.reserve(request.inputs.size());
  for (const std::string& text : request.inputs) specs.push_back(layerprof::parse_input(text));
  return specs;
}

layerprof::LoadedModel open_model(const ModelRequest& request) {
  // What a model prints must not get into the JSON.
  torch::jit::setPrintHandler([](const std::string& text) { fmt::print(stderr, "{}", text); });
  for (const std::string& library : request.libraries) {
    if (dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW) == nullptr) {
      throw layerprof::InputError(fmt::format("cannot load the library: {}", dlerror()));
    }
  }
  if (!layerprof::detail::lowercase(request.model).starts_with("zoo:")) {
    return layerprof::load_model(request.model, {.method = request.method});
  }
  if (request.method != "forward") throw layerprof::InputError("a zoo model has only forward.");
  return zoo_model(request.model.substr(4));
}

/// The members that all options share.
template <class Options>
Options options_for(const RunRequest& request) {
  Options options;
  if (request.device) options.device = layerprof::parse_device(*request.device);
  options.threads = request.threads;
  options.warmup = request.warmup;
  options.steps = request.steps;
  options.max_seconds = request.max_seconds.value_or(options.max_seconds);
  return options;
}

std::vector<std::string> as_notices(const std::vector<std::string>& warnings) {
  std::vector<std::string> notices;
  notices.reserve(warnings.size());
  for (const std::string& warning : warnings) notices.push_back("Warning: " + warning + "\n");
  return notices;
}

/// Refuses a bad destination before the work, not after it.
void check_output(const OutputRequest& output, const ModelRequest& model) {
  if (!output.json || *output.json == "-") return;
  layerprof::check_writable(*output.json);
  std::error_code missing;
  if (std::filesystem::equivalent(*output.json, model.model, missing)) {
    throw layerprof::InputError("--json names the model's own file, which it would overwrite.");
  }
}

/// `notices` are in the text already, and go to standard error when the text is not shown.
void deliver(const OutputRequest& output, const std::string& text, const std::string& json,
             const std::vector<std::string>& notices) {
  if (output.json == "-") {
    for (const std::string& notice : notices) fmt::print(stderr, "{}", notice);
    fmt::print("{}", json);
    return;
  }
  fmt::print("{}", text);
  if (output.json) layerprof::write_file(*output.json, json);
}

std::string views_of(const layerprof::Profile& profile, const ProfileRequest& request,
                     const layerprof::OperatorTableOptions& operators) {
  const layerprof::TextOptions text{.width = request.output.width};
  std::vector<std::string> views;
  if (request.table) views.push_back(layerprof::format_table(profile, text));
  if (request.tree || request.depth) {
    views.push_back(layerprof::format_tree(profile, request.depth.value_or(SIZE_MAX), text));
  }
  if (request.memory) views.push_back(layerprof::format_memory(profile, text));
  if (request.ops) views.push_back(layerprof::format_operators(profile, operators, text));
  if (views.empty())
    views.push_back(layerprof::format_summary(profile, request.top.value_or(10), text));
  return layerprof::detail::join(views, "\n");
}

layerprof::Sweep run_sweep(const layerprof::LoadedModel& model, const layerprof::Arguments& inputs,
                           const SweepValues& values, layerprof::SweepOptions options) {
  if (values.batch_sizes.empty() && values.shapes.empty())
    return layerprof::sweep_threads(model, inputs, values.threads, options);
  if (values.threads.size() > 1)
    return layerprof::sweep_batch_and_threads(model, inputs, values.batch_sizes, values.threads,
                                              options);
  if (!values.threads.empty()) options.threads = values.threads.front();
  return values.shapes.empty()
             ? layerprof::sweep_batch_sizes(model, inputs, values.batch_sizes, options)
             : layerprof::sweep_input_shapes(model, inputs, values.shapes, options);
}

}  // namespace

int profile(const ProfileRequest& request) {
  auto options = options_for<layerprof::ProfileOptions>(request.run);
  options.metrics = layerprof::parse_metrics(request.metrics);
  options.operators = request.ops;
  layerprof::OperatorTableOptions operators{.by_shape = request.by_shape,
                                            .limit = request.top.value_or(SIZE_MAX)};
  if (request.sort) operators.sort_by = layerprof::parse_operator_column(*request.sort);
  const std::int64_t limit = request.fits ? layerprof::parse_bytes(*request.fits) : 0;
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  check_output(request.output, request.model);

  const layerprof::LoadedModel model = open_model(request.model);
  layerprof::Profile result = interruptibly(options, [&] {
    return layerprof::LayerProfiler(model, model.inputs(specs)).profile(options);
  });
  result.model = model.name;
  std::string text = views_of(result, request, operators);
  std::vector<std::string> notices = as_notices(result.warnings);
  bool fits = true;
  if (request.fits) {
    const layerprof::Fit fit = layerprof::fit_in(result, limit);
    text += "\n" + notices.emplace_back(layerprof::format_fit(fit, {request.output.width}));
    fits = fit.fits;
  }
  deliver(request.output, text, layerprof::format_json(result), notices);
  return status_or(fits ? 0 : 1);
}

int benchmark(const BenchmarkRequest& request) {
  auto options = options_for<layerprof::BenchmarkOptions>(request.run);
  options.batch_dim = request.batch_dim;
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  check_output(request.output, request.model);

  const layerprof::LoadedModel model = open_model(request.model);
  layerprof::BenchmarkResult result = interruptibly(
      options, [&] { return layerprof::benchmark(model, model.inputs(specs), options); });
  result.model = model.name;
  deliver(request.output, layerprof::format_benchmark(result, {request.output.width}),
          layerprof::format_json(result), as_notices(result.warnings));
  return status_or(0);
}

int sweep(const SweepRequest& request) {
  auto options = options_for<layerprof::SweepOptions>(request.run);
  options.batch_dims = parse_batch_dims(request.batch_dims);
  options.limits.max_latency_ms = request.max_latency_ms;
  if (request.max_memory)
    options.limits.max_memory_bytes = layerprof::parse_bytes(*request.max_memory);
  const SweepValues values = parse_sweep_values(request);
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  check_output(request.output, request.model);

  const layerprof::LoadedModel model = open_model(request.model);
  layerprof::Sweep result = interruptibly(
      options, [&] { return run_sweep(model, model.inputs(specs), values, options); });
  result.model = model.name;
  const bool any_ran = std::any_of(result.points.begin(), result.points.end(),
                                   [](const auto& point) { return point.error.empty(); });
  if (!any_ran && !result.interrupted)
    throw layerprof::InputError("every point failed; the first: " + result.points.front().error);
  deliver(request.output, layerprof::format_sweep(result, {request.output.width}),
          layerprof::format_json(result), {});
  return status_or(0);
}

int parameters(const ParametersRequest& request) {
  check_output(request.output, request.model);
  const layerprof::ParameterReport report = layerprof::parameter_report(open_model(request.model));
  deliver(request.output, layerprof::format_parameters(report, {request.output.width}),
          layerprof::format_json(report), {});
  return 0;
}

std::string libtorch_version() { return TORCH_VERSION; }

}  // namespace cli
