#pragma once

// The flags that name, list and measure targets.

#include "cli/flags/common.hpp"

namespace cli {

inline void add_target_options(CLI::App& command, TargetRequest& request) {
  CLI::App& group = *command.add_option_group("Estimates");
  group
      .add_option(
          "--target", request.targets,
          "Built-in names, such as t4 or t4@pytorch, or target files; several stand side by side")
      ->allow_extra_args(false)
      ->type_name("LIST");
  group.add_option("--tops", request.tops, "Peak compute, in TOPS")
      ->transform(above_zero())
      ->type_name("T");
  group.add_option("--bandwidth-gbs", request.bandwidth_gbs, "Memory bandwidth, in GB/s")
      ->transform(above_zero())
      ->type_name("B");
  group.add_option("--sram-mb", request.sram_mb, "On-chip memory, in MB")
      ->transform(above_zero())
      ->type_name("S");
  group.add_option("--sram-speedup", request.sram_speedup, "How much faster that is (default: 10)")
      ->transform(above_zero())
      ->type_name("X");
  group.add_option("--memory-gb", request.memory_gb, "Memory capacity, in GB of 2^30 bytes")
      ->transform(above_zero())
      ->type_name("M");
  group
      .add_option("--precision", request.precisions,
                  "As if the model were fp32, fp16, bf16 or int8")
      ->type_name("LIST");
  group.add_flag("--fused", request.fused,
                 "As if norms and activations were fused into the layers before them");
}

inline void add_targets(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand("targets", "List the built-in targets, or describe some");
  auto& request = request_of(command, targets, status);
  command.add_option("TARGET", request.names, "Names or files")->type_name("");
  add_output_options(command, request.output);
}

inline void add_calibrate(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand(
      "calibrate",
      "Make a predicting target, by measuring this machine or from a list of latencies");
  auto& request = request_of(command, calibrate, status);
  request.output.width = terminal_width();
  CLI::Option* check = command
                           .add_option("--check", request.check,
                                       "Only tell whether this machine is as fast as FILE says")
                           ->type_name("FILE");
  add_model(command, request.model);
  add_source(command, request.model);
  CLI::Option* model = command.get_option("MODEL")->required(false)->needs(check);
  model->description("With --check: a model to time, and to set beside its prediction");
  add_inputs(command, request.model, "An input of that model, such as 1x3x224x224");
  add_dims(command, request.model);
  command.add_option("--method", request.model.method, "The TorchScript method to run")
      ->type_name("NAME");
  for (const char* flag : {"--library", "--input", "--dim", "--method"})
    command.get_option(flag)->needs(model);
  command.add_option("--out", request.out, "The target file to write")
      ->type_name("FILE")
      ->excludes(check);
  command.add_option("--name", request.name, "The target's name (default: the file's)")
      ->type_name("NAME")
      ->excludes(check);
  command.add_option("--threads", request.threads, "CPU threads (default: LibTorch's choice)")
      ->transform(at_least(1))
      ->type_name("N")
      ->excludes(check);
  command
      .add_option("--max-seconds", request.max_seconds,
                  "How long to measure (default: 150, or 2 for a MODEL)")
      ->transform(above_zero("s"))
      ->type_name("S");
  CLI::Option* from = command
                          .add_option("--from", request.from,
                                      "Measure nothing, and fit to a CSV file with the columns "
                                      "\"model\" and \"latency (ms)\"")
                          ->type_name("FILE")
                          ->excludes(check)
                          ->excludes("--threads")
                          ->excludes("--max-seconds");
  command
      .add_option("--target", request.target,
                  "The hardware's data sheet: a built-in name or a file")
      ->type_name("NAME")
      ->needs(from);
  command
      .add_option("--like", request.like,
                  "Start from a stack (pytorch, torch-compile, qnn or generic) or from a target "
                  "that has one (default: the stack that fits best)")
      ->type_name("NAME")
      ->needs(from);
  command
      .add_option("--json", request.output.json,
                  "Write the fit, or the check of a model, to FILE; with -, only JSON is printed")
      ->type_name("FILE");
  command.footer(
      "Examples: layerprof calibrate --out laptop.json --threads 4\n"
      "          layerprof calibrate --check laptop.json model.pt2\n"
      "          layerprof calibrate --from latencies.csv --out board.json");
}

}  // namespace cli
