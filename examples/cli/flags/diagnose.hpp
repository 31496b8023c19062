#pragma once

// The flags of `diagnose`.

#include "cli/flags/common.hpp"
#include "cli/flags/variants.hpp"

namespace cli {

inline void add_diagnose(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("diagnose", "Say why a model is slow, and measure each cure");
  auto& request = request_of(command, diagnose, status);
  add_model_options(command, request.model);
  command.add_option("--max-seconds", request.max_seconds, "How long to search for cures")
      ->check(above_zero())
      ->transform(a_number("s"))
      ->capture_default_str()
      ->type_name("S");
  command
      .add_option("--max-error", request.max_error,
                  "How far int8, bf16 or ONNX may change the outputs: the largest difference, as a "
                  "share of the largest output")
      ->transform(or_infinite(a_share()))
      ->capture_default_str()
      ->type_name("SHARE");
  command
      .add_option("--skip", request.skip,
                  "Causes of slowness not to check, as in threads,allocator")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("CAUSES");
  offer(command, "--skip", {.words = causes_to_skip, .separators = ","});
  add_samples(command, request.batches, request.calibration);
  add_batch_dims(command, request.batch_dims);
  add_threads(command, request.run);
  command
      .add_option("--out", request.out,
                  "Write the fastest model that keeps the outputs, as TorchScript")
      ->type_name("FILE");
  command
      .add_option("--out-within-limit", request.out_within_limit,
                  "Write the fastest model within --max-error. If that is an ONNX model, its name "
                  "gets the ending .onnx")
      ->type_name("FILE");
  add_output_options(command, request.output);
  add_page_options(command, request.output);
  add_strict(command, request.output);
  command.footer("Example: layerprof diagnose model.pt2 --out fast.pt");
}

}  // namespace cli
