// The commands that make other forms of a model, and the opening of any model.

#include <filesystem>
#include <locale>
#include <string>
#include <vector>

#include <layerprof/job_worker.hpp>
#include <layerprof/onnx.hpp>

#include "interruptible.hpp"
#include "job_requests.hpp"
#include "lists.hpp"
#include "models.hpp"
#include "output.hpp"
#include "profiles.hpp"

namespace cli {
namespace {

layerprof::OnnxOptions onnx_options(const ModelRequest& request) {
  return {layerprof::from_string<layerprof::OnnxOptimization>(request.optimization.value_or("all")),
          layerprof::parse_provider(request.provider,
                                    layerprof::parse_settings(request.provider_options))};
}

layerprof::Arguments inputs_for(const layerprof::LoadedModel& model, const ModelRequest& request) {
  const std::vector<layerprof::Dim> dims = parse_dims(request);
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request);
  print_notice(layerprof::format_warnings(defaults_taken(model, dims, specs)));
  return model.inputs_at(dims, specs);
}

layerprof::Variant parse_variant(const std::string& word, const ModelRequest& request,
                                 const layerprof::Arguments& inputs) {
  std::error_code ignored;
  const bool onnx_file = has_ending(word, ".onnx");
  if (names_a_model(word) || std::filesystem::is_regular_file(word, ignored)) {
    const layerprof::LoadedModel other = open_model(
        {.model = word, .optimization = onnx_file ? request.optimization : std::nullopt});
    layerprof::Arguments unnamed = inputs;
    for (layerprof::Keyword& argument : unnamed) argument.name.clear();
    return layerprof::supplied_variant(other.name, other, unnamed);
  }
  std::string name = word;
  for (char& letter : name) letter = std::tolower(letter, std::locale::classic());
  layerprof::Variant variant(name);  // It refuses an unknown step, before "+onnx" too.
  if (name == "onnx" || name.ends_with("+onnx"))
    return layerprof::onnx_variant(
        onnx_options(request), name.substr(0, name.size() - std::min<std::size_t>(name.size(), 5)));
  return variant;
}

}  // namespace

layerprof::LoadedModel open_model(const ModelRequest& request, bool to_train) {
  set_output_aside();
  for (const std::string& library : request.libraries) layerprof::load_operator_library(library);
  if (!is_zoo(request.model))
    return layerprof::load_any_model(request.model, {request.method, request.source},
                                     onnx_options(request));
  if (!request.provider.empty())
    throw layerprof::InputError("a provider runs only ONNX models. Export this one first.");
  if (!request.source.empty())
    throw layerprof::InputError("a source is only for an AOTInductor package.");
  if (request.method != "forward") throw layerprof::InputError("a zoo model has only forward.");
  return (to_train ? zoo_model_to_train : zoo_model)(request.model.substr(4));
}

int work_on_job(const JobRequest& request) {
  layerprof::run_job(request.ids.front(), zoo_model);
  return 0;
}

int compare(const CompareRequest& request) {
  std::vector<std::string> sources = items_of(request.variants);
  sources.insert(sources.end(), {request.model.model, request.model.source});
  check_output(request.output, sources);
  ModelRequest original = request.model;
  // Unless the model is ONNX itself, a provider is for its onnx variants.
  if (!has_ending(original.model, ".onnx")) {
    original.provider.clear();
    original.provider_options.clear();
  }
  const layerprof::LoadedModel model = open_model(original);
  const layerprof::Arguments inputs = inputs_for(model, request.model);
  const layerprof::Batch example = layerprof::tensors_of(inputs);

  layerprof::CompareOptions options{
      .variants = {},
      .skip = request.skip,
      .limits = {request.max_error, request.min_agreement, {}, request.min_cosine},
      .sensitivity = request.sensitivity,
      .batch_dims = parse_batch_dims(request.batch_dims),
      .threads = request.run.threads,
      .warmup = request.run.warmup,
      .steps = request.run.steps,
      .energy = request.run.energy};
  options.max_seconds = request.run.max_seconds.value_or(options.max_seconds);
  if (has_ending(original.model, ".onnx") && request.variants == CompareRequest().variants) {
    // The library's defaults stand for the variants that an ONNX file has.
    options.variants = layerprof::CompareOptions().variants;
  } else {
    for (const std::string& word : items_of(request.variants))
      options.variants.push_back(parse_variant(word, request.model, inputs));
  }
  const auto read = [&](const std::vector<std::string>& files) {
    return layerprof::load_batches({files.begin(), files.end()}, example, options.batch_dims);
  };
  options.batches = read(request.batches);
  options.calibration = read(request.calibration);

  const layerprof::Comparison result =
      interruptibly(options, [&] { return layerprof::compare(model, inputs, options); });
  show_comparison(result, request.output);
  return status_or(strict_status(request.output, result.caveats));
}

int export_model(const ExportRequest& request) {
  if (is_same_file(request.out, request.model.model))
    throw layerprof::InputError("--out names the model's own file, which it would overwrite.");
  const layerprof::LoadedModel model = open_model(request.model);
  const layerprof::Arguments inputs = inputs_for(model, request.model);
  layerprof::OnnxExportOptions options{.opset = request.opset,
                                       .dynamic_batch = request.dynamic_batch,
                                       .max_error = request.max_error,
                                       .batch_dims = parse_batch_dims(request.batch_dims)};
  if (request.input_names) options.input_names = items_of(*request.input_names);
  if (request.output_names) options.output_names = items_of(*request.output_names);
  const layerprof::OnnxExport result = layerprof::export_onnx(model, inputs, request.out, options);
  print_notice(layerprof::format_warnings(result.notes));
  print_result(fmt::format(
      "Wrote {}: {} node{} in {}, opset {}.\nONNX Runtime's outputs are within {:.1e} of the "
      "original's{}.\n",
      layerprof::printable(request.out), layerprof::format_exact(result.nodes),
      result.nodes == 1 ? "" : "s", layerprof::format_bytes(result.size_bytes), request.opset,
      result.relative_error, request.dynamic_batch ? ", at two batch sizes" : ""));
  return 0;
}

}  // namespace cli
