#pragma once

// The flags of `compare` and `export`.

#include "cli/flags/common.hpp"

namespace cli {

inline void add_batch_dims(CLI::App& command, std::string& dims) {
  command
      .add_option("--batch-dim", dims,
                  "The batch dimension of all inputs, or one for each input, with - for an input "
                  "that has none")
      ->capture_default_str()
      ->type_name("LIST");
}

inline void add_samples(CLI::App& command, std::vector<std::string>& batches,
                        std::vector<std::string>& calibration) {
  command
      .add_option("--batches", batches,
                  "Real samples to compare outputs on: a .npy file for each input")
      ->allow_extra_args(false)
      ->type_name("FILE");
  command
      .add_option(
          "--calibration", calibration,
          "Real samples from which static int8 takes its ranges: a .npy file for each input")
      ->allow_extra_args(false)
      ->type_name("FILE");
}

inline Words steps_of_one_layer() {
  return {"dynamic-int8", "full-range-int8", "static-int8", "prune", "prune-layers"};
}

inline void add_compare(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand(
      "compare",
      "Build variants of a model, such as int8, and compare their speed, size and error");
  auto& request = request_of(command, compare, status);
  add_model_options(command, request.model);
  command
      .add_option("--variants", request.variants,
                  "The variants to build: fp32, fold-bn, channels-last, bf16, fp16, dynamic-int8, "
                  "full-range-int8, static-int8, prune[:SHARE], prune-layers[:SHARE], onnx, or "
                  "another model's file. Chain steps with +, as in fold-bn+bf16. An ONNX file has "
                  "only optimized, dynamic-int8 and static-int8")
      ->capture_default_str()
      ->type_name("LIST");
  offer(command, "--variants", {variant_names, Paths::files, ",+"});
  add_samples(command, request.batches, request.calibration);
  command.add_option("--skip", request.skip, "Layers that int8 and pruning leave alone")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("PATTERNS");
  command
      .add_option("--sensitivity", request.sensitivity,
                  "Apply a step, such as static-int8, to one layer at a time, and rank the layers "
                  "by the error")
      ->type_name("STEP");
  offer(command, "--sensitivity", {steps_of_one_layer});
  command
      .add_option("--max-error", request.max_error,
                  "Recommend only variants within this error: the largest difference, as a share "
                  "of the largest output")
      ->transform(or_infinite(a_share()))
      ->capture_default_str()
      ->type_name("SHARE");
  command
      .add_option("--min-agreement", request.min_agreement,
                  "Recommend only variants that keep this share of the model's predictions")
      ->transform(a_share())
      ->capture_default_str()
      ->type_name("SHARE");
  command
      .add_option("--min-cosine", request.min_cosine,
                  "For embeddings, in place of --min-agreement: recommend only variants with at "
                  "least this cosine similarity")
      ->transform(a_share())
      ->type_name("SHARE");
  add_batch_dims(command, request.batch_dims);
  add_threads(command, request.run);
  add_timing_options(command, request.run);
  add_energy(command, request.run);
  add_output_options(command, request.output);
  add_page_options(command, request.output);
  add_strict(command, request.output);
  command.footer(
      "Example: layerprof compare model.pt2 --variants static-int8,onnx --calibration a.npy "
      "--batches b.npy");
}

inline void add_export(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("export", "Write a model as ONNX, verified against the original");
  auto& request = request_of(command, export_model, status);
  add_model_options(command, request.model);
  command.add_option("--out", request.out, "The .onnx file to write")
      ->required()
      ->type_name("FILE");
  command.add_flag("--dynamic-batch", request.dynamic_batch,
                   "Let the ONNX model take any batch size");
  add_batch_dims(command, request.batch_dims);
  command.add_option("--opset", request.opset, "The version of ONNX's operator set, from 17 to 21")
      ->transform(at_least(0))
      ->capture_default_str()
      ->type_name("N");
  command
      .add_option("--input-names", request.input_names,
                  "Names for the inputs (default: the model's own, or input)")
      ->type_name("LIST");
  command
      .add_option("--output-names", request.output_names, "Names for the outputs (default: output)")
      ->type_name("LIST");
  command
      .add_option("--max-error", request.max_error,
                  "How far the ONNX model may change the outputs: the largest difference, as a "
                  "share of the largest output")
      ->check(above_zero())
      ->transform(a_share())
      ->capture_default_str()
      ->type_name("SHARE");
}

}  // namespace cli
