// From a request to library calls, and from their results to the terminal.

#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/layerprof.hpp>
#include <layerprof/load_model.hpp>
#include <layerprof/report/json.hpp>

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
  if (!layerprof::detail::lowercase(request.model).starts_with("zoo:")) {
    return layerprof::load_model(request.model, {.method = request.method});
  }
  if (request.method != "forward") throw layerprof::InputError("a zoo model has only forward.");
  return zoo_model(request.model.substr(4));
}

std::optional<c10::Device> parse_device(const RunRequest& request) {
  return request.device ? std::optional(layerprof::parse_device(*request.device)) : std::nullopt;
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

}  // namespace

int profile(const ProfileRequest& request) {
  const layerprof::ProfileOptions options{.metrics = layerprof::parse_metrics(request.metrics),
                                          .device = parse_device(request.run),
                                          .threads = request.run.threads,
                                          .warmup = request.run.warmup,
                                          .steps = request.run.steps,
                                          .max_seconds = request.run.max_seconds,
                                          .operators = request.ops};
  layerprof::OperatorTableOptions operators{.by_shape = request.by_shape,
                                            .limit = request.top.value_or(SIZE_MAX)};
  if (request.sort) operators.sort_by = layerprof::parse_operator_column(*request.sort);
  const std::int64_t limit = request.fits ? layerprof::parse_bytes(*request.fits) : 0;
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  check_output(request.output, request.model);

  const layerprof::LoadedModel model = open_model(request.model);
  layerprof::Profile result = layerprof::LayerProfiler(model, model.inputs(specs)).profile(options);
  result.model = model.name;
  std::string text = views_of(result, request, operators);
  std::vector<std::string> notices;
  for (const std::string& warning : result.warnings)
    notices.push_back("Warning: " + warning + "\n");
  bool fits = true;
  if (request.fits) {
    const layerprof::Fit fit = layerprof::fit_in(result, limit);
    text += "\n" + notices.emplace_back(layerprof::format_fit(fit, {request.output.width}));
    fits = fit.fits;
  }
  deliver(request.output, text, layerprof::format_json(result), notices);
  return fits ? 0 : 1;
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
