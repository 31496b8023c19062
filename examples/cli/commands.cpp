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

void deliver(const OutputRequest& output, const std::string& text, const std::string& json,
             const std::vector<std::string>& warnings) {
  if (output.json == "-") {
    for (const std::string& warning : warnings) fmt::print(stderr, "Warning: {}\n", warning);
    fmt::print("{}", json);
    return;
  }
  fmt::print("{}", text);
  if (output.json) layerprof::write_file(*output.json, json);
}

std::string views_of(const layerprof::Profile& profile, const ProfileRequest& request) {
  const layerprof::TextOptions text{.width = request.output.width};
  std::vector<std::string> views;
  if (request.table) views.push_back(layerprof::format_table(profile, text));
  if (request.tree || request.depth) {
    views.push_back(layerprof::format_tree(profile, request.depth.value_or(SIZE_MAX), text));
  }
  if (views.empty()) views.push_back(layerprof::format_summary(profile, request.top, text));
  return layerprof::detail::join(views, "\n");
}

}  // namespace

void profile(const ProfileRequest& request) {
  const layerprof::ProfileOptions options{.metrics = layerprof::parse_metrics(request.metrics),
                                          .device = parse_device(request.run),
                                          .threads = request.run.threads,
                                          .warmup = request.run.warmup,
                                          .steps = request.run.steps,
                                          .max_seconds = request.run.max_seconds};
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  check_output(request.output, request.model);

  const layerprof::LoadedModel model = open_model(request.model);
  layerprof::Profile result = layerprof::LayerProfiler(model, model.inputs(specs)).profile(options);
  result.model = model.name;
  deliver(request.output, views_of(result, request), layerprof::format_json(result),
          result.warnings);
}

std::string libtorch_version() { return TORCH_VERSION; }

}  // namespace cli
