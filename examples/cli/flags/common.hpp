#pragma once

// The flags that several commands have.

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <memory>
#include <string>

#include "cli/flags/offers.hpp"
#include "cli/flags/values.hpp"
#include "cli/requests.hpp"

namespace cli {

/// Gives a command a request to fill in, and has it call `run` with that.
template <class Request>
Request& request_of(CLI::App& command, int (*run)(const Request&), int& status) {
  const auto request = std::make_shared<Request>();
  command.callback([request, run, &status] { status = run(*request); });
  return *request;
}

inline std::size_t terminal_width() {
  winsize size{};
  const bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return known ? size.ws_col : 80;
}

/// CLI11 would take "[1, 3]" for two items of a list.
inline void add_inputs(CLI::App& command, ModelRequest& request, const std::string& help) {
  command
      .add_option_function<std::string>(
          "--input", [&request](const std::string& text) { request.inputs.push_back(text); }, help)
      ->trigger_on_parse()
      ->type_name("SPEC");
  offer(command, "--input", {.paths = Paths::files});
}

inline void add_model(CLI::App& command, ModelRequest& request) {
  command
      .add_option("MODEL", request.model,
                  "A TorchScript, .pt2, .onnx or .tflite file, or zoo:NAME with NAME one of " +
                      fmt::to_string(fmt::join(zoo_names(), ", ")))
      ->required()
      ->type_name("");
  offer(command, "MODEL", {zoo_models, Paths::files});
  command
      .add_option("--library", request.libraries,
                  "A shared library that registers the model's own operators")
      ->allow_extra_args(false)
      ->type_name("FILE");
}

inline void add_dims(CLI::App& command, ModelRequest& request) {
  command
      .add_option_function<std::string>(
          "--dim", [&request](const std::string& text) { request.dims.push_back(text); },
          "Set a dimension that the model leaves open, by its ONNX name or as INPUT.AXIS. "
          "`layerprof inputs` lists them")
      ->trigger_on_parse()
      ->type_name("NAME=N");
}

inline void add_loading_options(CLI::App& command, ModelRequest& request) {
  command
      .add_option("--onnx-opt", request.optimization,
                  "ONNX Runtime's optimization: none, basic, extended or all (the default)")
      ->type_name("LEVEL");
  offer(command, "--onnx-opt", {onnx_levels});
  command
      .add_option(
          "--provider", request.provider,
          "The execution provider for an ONNX model: qnn, or the library of another plug-in")
      ->type_name("NAME");
  offer(command, "--provider", {[] { return Words{"qnn"}; }, Paths::files});
  command
      .add_option("--provider-option", request.provider_options,
                  "A setting of the execution provider, as in htp_arch=75")
      ->allow_extra_args(false)
      ->type_name("KEY=VALUE");
  command
      .add_option("--method", request.method, "The TorchScript method or LiteRT signature to run")
      ->capture_default_str()
      ->type_name("NAME");
}

inline void add_source(CLI::App& command, ModelRequest& request) {
  command
      .add_option("--source", request.source,
                  "For an AOTInductor package: the .pt2 export that it was compiled from")
      ->type_name("FILE");
}

inline void add_model_options(CLI::App& command, ModelRequest& request) {
  add_model(command, request);
  add_inputs(command, request,
             "One input of the model, as [name=]1x3x224x224[:dtype[:low..high]] or FILE.npy. "
             "Inputs that are left out follow from those given, or from the model's file");
  add_dims(command, request);
  add_source(command, request);
  add_loading_options(command, request);
}

inline void add_threads(CLI::App& command, RunRequest& request) {
  command.add_option("--threads", request.threads, "CPU threads (default: LibTorch's choice)")
      ->transform(at_least(1))
      ->type_name("N");
}

inline void add_timing_options(CLI::App& command, RunRequest& request) {
  command
      .add_option("--warmup", request.warmup,
                  "Untimed passes to run first (default: until times settle)")
      ->transform(at_least(0))
      ->type_name("N");
  command
      .add_option("--steps", request.steps, "Timed passes (default: until the median is steady)")
      ->transform(at_least(1))
      ->type_name("N");
  command
      .add_option("--max-seconds", request.max_seconds,
                  "The longest time to measure for, unless --steps is given (default: 5; 2 for "
                  "each point of a sweep, 3 for each variant)")
      ->transform(a_number("s"))
      ->type_name("S");
}

inline void add_run_options(CLI::App& command, RunRequest& request) {
  command
      .add_option("--device", request.device,
                  "Where the model runs: cpu (the default), cuda or cuda:N")
      ->type_name("NAME");
  offer(command, "--device", {torch_devices});
  add_timing_options(command, request);
}

inline void add_backward(CLI::App& command, RunRequest& request) {
  command.add_flag("--backward", request.backward,
                   "Add a backward pass, from the sum of the outputs to the parameters");
}

inline void add_energy(CLI::App& command, RunRequest& request) {
  command.add_flag("--energy", request.energy,
                   "Also measure joules, from the processor's or the GPU's own counters");
}

inline void add_output_options(CLI::App& command, OutputRequest& request) {
  request.width = terminal_width();
  command.add_option("--json", request.json, "Write JSON to FILE; with -, only JSON is printed")
      ->type_name("FILE");
  command.add_option("--width", request.width, "Columns of text (default: the terminal's, or 80)")
      ->transform(at_least(60))
      ->type_name("N");
}

inline void add_strict(
    CLI::App& command, OutputRequest& request,
    const char* help = "Exit with 1 if a figure has a caveat, which means that it is not exact") {
  command.add_flag("--strict", request.strict, help);
}

inline void add_unfold(CLI::App& command, OutputRequest& request) {
  command.add_flag("--unfold", request.unfold,
                   "List every row. By default repeated blocks fold into one, as layers.*.mlp");
}

inline void add_page_options(CLI::App& command, OutputRequest& request) {
  command.add_option("--html", request.html, "Write an HTML report that works offline")
      ->type_name("FILE");
  command
      .add_option("--charts", request.charts, "Write each chart of the HTML report as an SVG file")
      ->type_name("FOLDER");
}

}  // namespace cli
