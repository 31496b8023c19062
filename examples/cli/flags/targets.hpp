#pragma once

// The flags that name, list and measure targets.

#include "cli/flags/common.hpp"

namespace cli {

inline void add_target_options(CLI::App& command, TargetRequest& request) {
  CLI::App& group = *command.add_option_group("Estimates");
  group
      .add_option("--target", request.targets,
                  "The hardware to estimate for: built-in names, such as t4 or t4@pytorch, or "
                  "target files. `layerprof targets` lists the names")
      ->allow_extra_args(false)
      ->type_name("LIST");
  offer(group, "--target", {target_names, Paths::files, ","});
  group.add_option("--tops", request.tops, "The target's peak compute, in TOPS")
      ->transform(above_zero())
      ->type_name("T");
  group
      .add_option("--bandwidth-gbs", request.bandwidth_gbs,
                  "The target's memory bandwidth, in GB/s")
      ->transform(above_zero())
      ->type_name("B");
  group.add_option("--sram-mb", request.sram_mb, "The target's on-chip memory, in MB")
      ->transform(above_zero())
      ->type_name("S");
  group
      .add_option("--sram-speedup", request.sram_speedup,
                  "How many times as fast on-chip memory is as main memory (default: 10)")
      ->transform(above_zero())
      ->type_name("X");
  group
      .add_option("--memory-gb", request.memory_gb,
                  "The target's memory capacity, in GB of 2^30 bytes")
      ->transform(above_zero())
      ->type_name("M");
  group
      .add_option("--precision", request.precisions,
                  "As if the model were fp32, fp16, bf16 or int8")
      ->type_name("LIST");
  offer(group, "--precision", {.words = names_of<layerprof::Precision>, .separators = ","});
  group.add_flag("--fused", request.fused,
                 "As if norms and activations were fused into the layers before them");
}

inline void add_targets(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand("targets", "List the built-in targets, or describe some");
  auto& request = request_of(command, targets, status);
  command.add_option("TARGET", request.names, "Built-in names or target files to describe")
      ->type_name("");
  offer(command, "TARGET", {target_names, Paths::files});
  add_output_options(command, request.output);
}

inline Words stacks_and_their_targets() {
  Words names = names_of<layerprof::SoftwareStack>();
  for (const std::string& name : target_names())
    if (name.find('@') != std::string::npos) names.push_back(name);
  return names;
}

inline void add_calibrate(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand(
      "calibrate",
      "Make a target that predicts latency, by measuring this machine or from a list of latencies");
  auto& request = request_of(command, calibrate, status);
  request.output.width = terminal_width();
  CLI::Option* check =
      command
          .add_option("--check", request.check,
                      "Only check whether this machine is still as fast as the target in FILE says")
          ->type_name("FILE");
  add_model(command, request.model);
  add_source(command, request.model);
  CLI::Option* model = command.get_option("MODEL")->required(false)->needs(check);
  model->description("A model to time, and to compare with the target's prediction");
  add_inputs(command, request.model, "An input of MODEL, such as 1x3x224x224");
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
  CLI::Option* from =
      command
          .add_option("--from", request.from,
                      "Measure nothing, and fit the target to a CSV file with the columns "
                      "\"model\" and \"latency (ms)\"")
          ->type_name("FILE")
          ->excludes(check)
          ->excludes("--threads")
          ->excludes("--max-seconds");
  command
      .add_option(
          "--target", request.target,
          "The hardware that the latencies were measured on: a built-in name or a target file")
      ->type_name("NAME")
      ->needs(from);
  offer(command, "--target", {target_names, Paths::files});
  command
      .add_option("--like", request.like,
                  "Start the fit from a software stack (pytorch, torch-compile, qnn or generic) or "
                  "from a target "
                  "that has one (default: the stack that fits best)")
      ->type_name("NAME")
      ->needs(from);
  offer(command, "--like", {stacks_and_their_targets, Paths::files});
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
