#pragma once

// The flags of the commands that show a profile.

#include "cli/flags/common.hpp"
#include "cli/flags/targets.hpp"

namespace cli {

inline void add_row_options(CLI::App& command, RowsRequest& request) {
  CLI::App& group = *command.add_option_group("Rows");
  group
      .add_option("--mode", request.mode,
                  "What a row is. raw (the default): one layer. cba: a convolution or linear layer "
                  "with its norm and activation. block: a module or a --group")
      ->type_name("NAME");
  offer(group, "--mode", {names_of<layerprof::Mode>});
  group
      .add_option("--depth", request.depth,
                  "With --mode block, the depth of the modules that become rows (default: 1). In "
                  "other modes, print the module tree to this depth")
      ->transform(at_least(0, INT64_MAX))
      ->type_name("N");
  group
      .add_option("--group", request.groups,
                  "Merge layers into one named row, as in backbone=conv1,layer*")
      ->allow_extra_args(false)
      ->type_name("NAME=PATTERNS");
  group
      .add_option("--hide", request.hide,
                  "Kinds of rows to leave out of the text: norms, activations, containers")
      ->type_name("LIST");
  offer(group, "--hide", {.words = names_of<layerprof::RowKind>, .separators = ","});
  group
      .add_option("--memory-below", request.memory_below,
                  "FLOP/byte under which a row is memory-bound (default: 10)")
      ->transform(above_zero())
      ->type_name("X");
  group
      .add_option("--compute-above", request.compute_above,
                  "FLOP/byte over which a row is compute-bound (default: 100)")
      ->transform(above_zero())
      ->type_name("X");
}

inline void add_view_options(CLI::App& command, ViewRequest& request) {
  CLI::App& group = *command.add_option_group("Views");
  group
      .add_option("--top", request.top,
                  "Rows to print in each section (default: 10), or with --ops (default: all)")
      ->transform(at_least(0, INT64_MAX))
      ->type_name("N");
  group.add_flag("--table", request.table, "Print the rows, in execution order");
  group.add_flag("--tree", request.tree, "Print the module tree with subtotals");
  group.add_flag(
      "--bounds", request.bounds,
      "Print each row's FLOPs, bytes and FLOP/byte, and whether memory or compute limits it");
  group.add_flag("--memory", request.memory, "Print memory through the pass, and at its peaks");
  CLI::Option* ops = group.add_flag("--ops", request.ops, "Print the operator table");
  group
      .add_flag("--by-shape", request.by_shape,
                "Give an operator one row for each set of input shapes")
      ->needs(ops);
  group
      .add_option("--sort", request.sort,
                  "Sort the operators by name, calls, self_ms, total_ms, self_allocated_bytes, "
                  "total_allocated_bytes, self_flops or total_flops")
      ->needs(ops)
      ->type_name("COLUMN");
  offer(group, "--sort", {names_of<layerprof::OperatorColumn>});
}

inline void add_file_options(CLI::App& command, OutputRequest& request) {
  CLI::App& group = *command.add_option_group("Files");
  add_page_options(group, request);
  group.add_option("--xlsx", request.xlsx, "Write an Excel workbook")->type_name("FILE");
  group.add_option("--csv", request.csv, "Write the rows as CSV")->type_name("FILE");
  group.add_option("--markdown", request.markdown, "Write the findings and rows as Markdown")
      ->type_name("FILE");
  group
      .add_option("--graph", request.graph,
                  "Write the dataflow graph as .dot, or as .png or .svg if Graphviz is installed")
      ->type_name("FILE");
  group.add_option("--trace", request.trace, "Write a Chrome trace, for Perfetto")
      ->type_name("FILE");
}

inline void add_budget_options(CLI::App& command, BudgetRequest& request) {
  CLI::App& group = *command.add_option_group(
      "Budgets",
      "Exit with 1 if a figure is over its LIMIT. PATTERN=LIMIT limits the sum of the layers that "
      "match, and each:PATTERN=LIMIT limits each of them");
  const auto add = [&](const char* flag, std::vector<std::string>& limits, const char* help) {
    group.add_option(flag, limits, help)->allow_extra_args(false)->type_name("LIMIT");
  };
  add("--max-params", request.params, "Limit the parameters, as in 12M");
  add("--max-macs", request.macs, "Limit the multiply-accumulates (MACs), as in 1.9G");
  add("--max-size", request.size, "Limit the bytes of parameters and buffers, as in 50MiB");
  add("--max-peak-memory", request.peak_memory, "Limit the peak memory of activations, as in 8MiB");
  add("--max-latency-ms", request.latency_ms, "Limit the measured latency");
  add("--max-estimated-ms", request.estimated_ms, "Limit the estimated latency on each --target");
  add("--max-backward-macs", request.backward_macs, "Limit the MACs of the backward pass");
  add("--max-backward-ms", request.backward_ms, "Limit the layers' time in the backward pass");
}

inline void add_profiling_options(CLI::App& command, ProfileRequest& request) {
  add_model_options(command, request.model);
  command
      .add_option("--metrics", request.metrics,
                  "What to profile: any of speed, memory, size and compute")
      ->capture_default_str()
      ->type_name("LIST");
  offer(command, "--metrics", {.words = names_of<layerprof::Metric>, .separators = ","});
  add_threads(command, request.run);
  add_run_options(command, request.run);
  add_backward(command, request.run);
}

inline void add_showing_options(CLI::App& command, ProfileRequest& request) {
  add_row_options(command, request.rows);
  add_view_options(command, request.view);
  add_target_options(command, request.target);
  command
      .add_option("--fits", request.fits,
                  "Exit with 1 unless a pass fits in SIZE of memory, as in 512MiB. With "
                  "--backward, also find the largest batch that does")
      ->type_name("SIZE");
  command
      .add_option("--samples", request.samples,
                  "Print what a run over N samples costs, as in 1.28M")
      ->type_name("N");
  command
      .add_option("--batch-dim", request.batch_dim,
                  "The batch dimension of the input, for --fits and --samples (default: 0)")
      ->transform(at_least(0))
      ->type_name("N");
  add_budget_options(command, request.budget);
  add_strict(command, request.output,
             "Exit with 1 if the verdict on a budget or --fits rests on a figure that is not "
             "exact. Without those flags, exit with 1 if any figure is not exact");
  add_unfold(command, request.output);
  add_output_options(command, request.output);
  add_file_options(command, request.output);
}

inline void add_profile(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("profile", "Show each layer's time, memory, parameters and arithmetic");
  auto& request = request_of(command, profile, status);
  add_profiling_options(command, request);
  add_showing_options(command, request);
  command.footer("Example: layerprof profile model.pt --input 1x3x224x224");
}

inline void add_estimate(CLI::App& app, int& status) {
  CLI::App& command = *app.add_subcommand(
      "estimate",
      "Estimate the latency on other hardware, from a model or a saved profile (.json)");
  auto& request = request_of(command, estimate, status);
  request.metrics = estimate_metrics;
  add_profiling_options(command, request);
  add_showing_options(command, request);
  command.footer(
      "Example: layerprof estimate model.pt2 --target t4,jetson-orin-nano --precision fp16");
}

inline void add_report(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("report", "Make any report from a saved profile or sweep");
  auto& request = request_of(command, report, status);
  command.add_option("FILE", request.model.model, "A profile or a sweep that --json wrote")
      ->required()
      ->type_name("");
  add_showing_options(command, request);
  command.footer("Example: layerprof report profile.json --html report.html --xlsx report.xlsx");
}

inline void add_diff(CLI::App& app, int& status) {
  CLI::App& command =
      *app.add_subcommand("diff", "Compare two saved profiles, and exit with 1 on a regression");
  auto& request = request_of(command, diff, status);
  command.add_option("BEFORE", request.before, "The earlier profile, as --json wrote it")
      ->required()
      ->type_name("");
  command.add_option("AFTER", request.after, "The later profile")->required()->type_name("");
  for (const char* name : {"BEFORE", "AFTER"}) offer(command, name, {.paths = Paths::files});
  command
      .add_option("--threshold", request.threshold_percent,
                  "Exit with 1 if parameters, MACs, peak memory or latency grow by more than this")
      ->transform(a_number("%"))
      ->capture_default_str()
      ->type_name("PERCENT");
  command.add_option("--top", request.top, "Layers to print")
      ->transform(at_least(0, INT64_MAX))
      ->capture_default_str()
      ->type_name("N");
  add_strict(command, request.output,
             "Exit with 1 if the verdict rests on a figure that is not exact");
  add_unfold(command, request.output);
  add_output_options(command, request.output);
  command.add_option("--markdown", request.output.markdown, "Write Markdown for a pull request")
      ->type_name("FILE");
  command.add_option("--html", request.output.html, "Write an HTML report")->type_name("FILE");
}

}  // namespace cli
