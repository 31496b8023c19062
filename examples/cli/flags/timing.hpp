#pragma once

// The flags of `benchmark`, `sweep` and `params`.

#include "cli/flags/common.hpp"
#include "cli/flags/targets.hpp"

namespace cli {

inline void add_benchmark(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("benchmark", "Time whole passes of a model, and not each layer");
  auto& request = request_of(command, benchmark, status);
  add_model_options(command, request.model);
  add_threads(command, request.run);
  add_run_options(command, request.run);
  add_backward(command, request.run);
  add_energy(command, request.run);
  command
      .add_option("--batch-dim", request.batch_dim,
                  "The batch dimension of the input, for the throughput (default: 0)")
      ->transform(at_least(0))
      ->type_name("N");
  command
      .add_option("--deadline-ms", request.deadline_ms,
                  "Count the passes that take longer than MS milliseconds")
      ->transform(a_number("ms"))
      ->type_name("MS");
  add_strict(command, request.output);
  add_output_options(command, request.output);
}

inline void add_sweep(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("sweep", "Find the batch size, thread count or input shape to use");
  auto& request = request_of(command, sweep, status);
  command
      .add_option("WHAT", request.kind,
                  "What to vary: batch, threads, shape, or dim for the dimension that --dim names")
      ->required()
      ->type_name("");
  offer(command, "WHAT", {sweep_kinds});
  add_model_options(command, request.model);
  command
      .add_option("--values", request.values,
                  "The points to try: numbers, as in 1,2,4, or shapes, as in "
                  "1x3x128x128,1x3x224x224. Join the shapes of several inputs with +")
      ->type_name("LIST");
  command
      .add_option(
          "--threads", request.threads,
          "CPU threads. A sweep of batches takes a list, and tries each count with each batch size")
      ->type_name("LIST");
  add_run_options(command, request.run);
  add_backward(command, request.run);
  add_energy(command, request.run);
  command
      .add_option("--batch-dim", request.batch_dims,
                  "The batch dimension of all inputs, or one for each input, with - for an input "
                  "that has none")
      ->capture_default_str()
      ->type_name("LIST");
  command
      .add_option("--max-latency-ms", request.max_latency_ms,
                  "Recommend only points whose median latency is at most MS milliseconds")
      ->transform(or_infinite(a_number("ms")))
      ->type_name("MS");
  command
      .add_option("--max-memory", request.max_memory,
                  "Recommend only points that fit in SIZE of memory, as in 512MiB")
      ->type_name("SIZE");
  add_target_options(command, request.target);
  add_output_options(command, request.output);
  add_page_options(command, request.output);
  add_strict(command, request.output);
  command.footer("Example: layerprof sweep batch model.pt2 --values 1,2,4,8 --max-latency-ms 50");
}

inline void add_parameters(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("params", "List the parameters and buffers, with their sizes");
  auto& request = request_of(command, parameters, status);
  add_model(command, request.model);
  add_source(command, request.model);
  add_strict(command, request.output);
  add_output_options(command, request.output);
}

}  // namespace cli
