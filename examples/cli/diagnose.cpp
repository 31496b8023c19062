// The command `diagnose`.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/json.hpp>
#include <layerprof/onnx.hpp>

#include "heap_process.hpp"
#include "interruptible.hpp"
#include "lists.hpp"
#include "models.hpp"
#include "output.hpp"

namespace cli {
namespace {

std::filesystem::path with_ending(const std::string& name, bool onnx) {
  std::filesystem::path path = name;
  return onnx == has_ending(name, ".onnx") ? path : path.replace_extension(onnx ? ".onnx" : ".pt");
}

void check_destinations(const DiagnoseRequest& request) {
  std::vector<std::string> taken{request.model.model, request.model.source};
  taken.insert(taken.end(), request.batches.begin(), request.batches.end());
  taken.insert(taken.end(), request.calibration.begin(), request.calibration.end());
  check_output(request.output, taken);
  for (const auto& [flag, path] : destinations(request.output)) taken.push_back(path);
  for (const std::optional<std::string>& path : {request.out, request.out_within_limit}) {
    if (!path) continue;
    layerprof::check_writable(*path);
    if (has_ending(*path, ".pt2") || (has_ending(*path, ".onnx") && path == request.out))
      throw layerprof::InputError("'{}' would be TorchScript, so end its name in .pt.", *path);
    if (std::ranges::any_of(taken, [&](const auto& other) { return is_same_file(*path, other); }))
      throw layerprof::InputError("'{}' is named twice, and would be overwritten.", *path);
    taken.push_back(*path);
  }
  // Which of the two formats the second recipe needs is known only at the end.
  if (!request.out_within_limit) return;
  const std::filesystem::path other =
      with_ending(*request.out_within_limit, !has_ending(*request.out_within_limit, ".onnx"));
  std::error_code ignored;
  if (exists(other, ignored) || (request.out && is_same_file(*request.out, other.string())))
    throw layerprof::InputError(
        "the recipe within the limit may be written as '{}', and that name is taken.",
        other.string());
}

/// A file holds the cures that change the model. The settings are for the program that loads it.
void write_model(const DiagnoseRequest& request, const layerprof::RunSetup& setup,
                 const std::optional<std::string>& asked) {
  if (!asked) return;
  if (!setup.program && !setup.model) {
    const std::string notice = fmt::format(
        "{} was not written: no cure of the recipe changes the model, so keep the file that you "
        "have.",
        *asked);
    if (std::filesystem::exists(*asked))
      throw layerprof::InputError(notice + " An older file has that name.");
    print_notice(layerprof::printable(notice) + "\n");
    return;
  }
  const bool to_onnx = setup.model && (setup.program || has_ending(request.model.model, ".onnx"));
  const std::filesystem::path path = with_ending(*asked, to_onnx);
  if (to_onnx) {
    layerprof::save_onnx(*setup.model, path);
  } else {
    layerprof::save_torchscript(setup, path);
  }
  print_notice(fmt::format("Wrote {}. It holds the model, but no settings such as threads.\n",
                           layerprof::printable(path.string())));
}

/// Whether a heap shrinks depends on what happens to lie at its top, so this looks twice.
std::optional<int> diagnose_in_child(const layerprof::LoadedModel& model,
                                     const layerprof::Arguments& inputs,
                                     const layerprof::DiagnoseOptions& options) {
  for (int look = 0; look < 2; ++look) {
    const PassTimer timer = layerprof::pass_timer(model, inputs, options);
    if (is_worth_a_child(timer)) return serve_child(timer);
  }
  return std::nullopt;
}

void show(const DiagnoseRequest& request, const layerprof::Diagnosed& result) {
  const OutputRequest& output = request.output;
  const auto write_charts = [&] {
    if (!output.charts) return;
    for (const layerprof::Chart& chart : layerprof::diagnosis_charts(result))
      layerprof::write_file(std::filesystem::path(*output.charts) / (chart.name + ".svg"),
                            chart.svg);
  };
  deliver(layerprof::format_diagnosis(result, {output.width}),
          {{output.json, [&] { return layerprof::format_json(result); }},
           {output.html, [&] { return layerprof::format_diagnosis_html(result); }}},
          layerprof::format_warnings(result.warnings, result.caveats), write_charts);
  write_model(request, result.best_setup, request.out);
  write_model(request, result.setup_within_limit, request.out_within_limit);
}

}  // namespace

int diagnose(const DiagnoseRequest& request) {
  check_destinations(request);
  const std::vector<layerprof::InputSpec> specs = parse_inputs(request.model);
  const std::vector<layerprof::Dim> dims = parse_dims(request.model);
  // A file has no caller whose gradient mode could be at fault.
  const torch::NoGradGuard no_grad;
  const layerprof::LoadedModel model = open_model(request.model);
  const layerprof::Arguments inputs = model.inputs_at(dims, specs);

  layerprof::DiagnoseOptions options{.max_seconds = request.max_seconds,
                                     .max_error = request.max_error,
                                     .threads = request.run.threads,
                                     .skip = request.skip,
                                     .checks = {layerprof::onnx_check()},
                                     .batch_dims = parse_batch_dims(request.batch_dims),
                                     .in_plain_heap = timer_in_parent()};
  const auto read = [&](const std::vector<std::string>& files) {
    return layerprof::load_batches({files.begin(), files.end()}, layerprof::tensors_of(inputs),
                                   options.batch_dims);
  };
  options.batches = read(request.batches);
  options.calibration = read(request.calibration);

  if (!options.in_plain_heap && std::ranges::count(request.skip, "allocator") == 0) {
    if (const std::optional<int> status = diagnose_in_child(model, inputs, options)) return *status;
  }
  layerprof::Diagnosed result =
      interruptibly(options, [&] { return layerprof::diagnose(model, inputs, options); });
  for (const std::string& note : defaults_taken(model, dims, specs))
    result.warnings.push_back(note);
  for (layerprof::Finding& finding : result.findings) {
    if (finding.cause == "allocator" && !finding.speedup)
      finding.remark = "the faults come and go, and the first passes had none.";
  }
  show(request, result);
  return status_or(strict_status(request.output, result.caveats));
}

}  // namespace cli
