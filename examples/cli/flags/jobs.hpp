#pragma once

// The flags of `model`, `device` and `job`.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/flags/common.hpp"
#include "cli/job_requests.hpp"
#include "cli/words.hpp"

namespace cli {

/// Those that are the same on every machine. Added machines and Slurm's nodes are not.
inline Words built_in_devices() {
  Words names = target_names();
  names.insert(names.begin(), "local");
  return names;
}

/// --device takes every word up to the next flag, so in `job submit --device pi m.pt --wait` it
/// takes m.pt too. If `argument` turns out to be missing, it gets the last word of such a run.
/// `argument` is null for a command that has none.
inline void add_devices(CLI::App& command, std::vector<std::string>& devices,
                        CLI::Option* argument) {
  struct Typed {
    Words words;
    std::optional<std::size_t> spare;
  };
  const auto typed = std::make_shared<Typed>();
  const auto note = [typed, argument](const Words& run) {
    typed->words.insert(typed->words.end(), run.begin(), run.end());
    if (argument == nullptr || run.size() < 2) return true;
    typed->spare = typed->words.size() - 1;
    argument->required(false);
    return true;
  };
  command
      .add_option("--device", CLI::callback_t(note),
                  "Where to run, with one job for each: a device's name, attributes joined with +, "
                  "or a target file (default: local; for a rerun, the job's own device)")
      ->expected(1, -1)
      ->allow_extra_args()
      ->trigger_on_parse()
      ->type_name("NAME");
  offer(command, "--device", {built_in_devices, Paths::files, ","});
  // Commas are split only now, since the name of a model's file may have one.
  command.parse_complete_callback([typed, argument, &devices] {
    for (std::size_t at = 0; at < typed->words.size(); ++at) {
      if (at == typed->spare && argument->count() == 0) {
        argument->add_result(typed->words[at])->run_callback();
        continue;
      }
      for (const std::string& name : items_of(typed->words[at]))
        if (!name.empty()) devices.push_back(name);
    }
  });
}

struct StoreCommand {
  CLI::App& command;
  JobRequest& request;

  StoreCommand(CLI::App& parent, const char* name, const char* help, int (*run)(const JobRequest&),
               int& status)
      : command(*parent.add_subcommand(name, help)), request(request_of(command, run, status)) {}

  const StoreCommand& ids(bool several, const char* help = "The id of a job") const {
    command.add_option("ID", request.ids, help)
        ->required()
        ->expected(1, several ? -1 : 1)
        ->allow_extra_args(several)
        ->type_name("");
    return *this;
  }

  const StoreCommand& output() const {
    add_output_options(command, request.output);
    return *this;
  }

  const StoreCommand& out() const {
    command.add_option("--out", request.out, "The file to write")->required()->type_name("FILE");
    return *this;
  }

  const StoreCommand& results() const {
    command.add_option("--top", request.top, "Layers to print (default: 10)")
        ->transform(at_least(0, INT64_MAX))
        ->type_name("N");
    command
        .add_option("--html", request.output.html,
                    "Write an HTML report with the jobs side by side")
        ->type_name("FILE");
    add_strict(command, request.output,
               "Exit with 1 if the verdict on --max-memory rests on a figure that is not exact. "
               "For a job without that flag, exit with 1 if any figure is not exact");
    add_unfold(command, request.output);
    return output();
  }

  const StoreCommand& placing() const {
    CLI::Option* model = command.get_option_no_throw("MODEL");
    add_devices(command, request.devices,
                model == nullptr ? command.get_option_no_throw("ID") : model);
    command.add_flag(
        "--wait", request.wait,
        "Wait for the jobs and print their results. Exit with 1 unless all succeed and fit");
    return results();
  }

  const StoreCommand& running() const {
    command.add_option("--name", request.name, "A label of your own for the jobs")
        ->type_name("TEXT");
    command
        .add_option("--time-limit", request.time_limit_seconds,
                    "Seconds that a job may run (default: 1800)")
        ->transform(above_zero("s"))
        ->type_name("S");
    add_threads(command, request.run);
    return placing();
  }
};

inline void add_model_commands(CLI::App& app, int& status) {
  CLI::App& group =
      *app.add_subcommand("model", "Keep models in the job store")->require_subcommand(1);
  const StoreCommand upload(group, "upload", "Store a model, and print its id", upload_model,
                            status);
  upload.output()
      .command.add_option("FILE", upload.request.model.model, "The model to store")
      ->required()
      ->type_name("");
  upload.command
      .add_option("--name", upload.request.name, "A name for the model (default: the file's)")
      ->type_name("TEXT");
  add_inputs(upload.command, upload.request.model,
             "An input of the model, such as 1x3x224x224, for jobs that have no --input");
  const StoreCommand list(group, "list", "List the stored models", list_models, status);
  list.output()
      .command.add_option("ID", list.request.ids, "List only the models with these ids")
      ->type_name("");
  StoreCommand(group, "download", "Write a stored model to a file", download_model, status)
      .ids(false, "The id of a stored model")
      .out();
  StoreCommand(group, "remove", "Remove models; their jobs stay", remove_models, status)
      .ids(true, "The id of a stored model");
}

inline void add_device_commands(CLI::App& app, int& status) {
  CLI::App& group = *app.add_subcommand("device", "List and add the places where jobs can run")
                         ->require_subcommand(1);
  const StoreCommand list(
      group, "list",
      "List this machine, added machines, Slurm's nodes and the targets for estimates",
      list_devices, status);
  list.output()
      .command
      .add_option(
          "NAME", list.request.name,
          "List only the devices with this name, or with attributes such as kind:slurm+feature:gpu")
      ->type_name("");
  offer(list.command, "NAME", {built_in_devices});
  const StoreCommand add(group, "add", "Add a machine that your ssh reaches", add_device, status);
  add.output()
      .command.add_option("NAME", add.request.name, "A name for the machine, to use with --device")
      ->required()
      ->type_name("");
  add.command
      .add_option("DESTINATION", add.request.destination,
                  "Where ssh connects: user@host, user@host:port, or a Host of ~/.ssh/config")
      ->required()
      ->type_name("");
  add.command
      .add_option("--command", add.request.device_command,
                  "The layerprof command on that machine (default: the one on its PATH)")
      ->type_name("PATH");
  add.command.footer("Example: layerprof device add pi user@host");
  const StoreCommand remove(group, "remove", "Remove a machine that was added; its jobs stay",
                            remove_device, status);
  remove.command
      .add_option("NAME", remove.request.name, "The name that the machine was added under")
      ->required()
      ->type_name("");
}

inline void add_submit(CLI::App& group, int& status) {
  const StoreCommand submit(group, "submit", "Profile or compile a model on some devices",
                            submit_jobs, status);
  CLI::App& command = submit.command;
  JobRequest& request = submit.request;
  add_model_options(command, request.model);
  command.get_option("MODEL")->description(
      "A stored model's id, the id of the job that compiled it, a file, or zoo:NAME");
  submit.running();
  add_timing_options(command, request.run);
  add_energy(command, request.run);
  command
      .add_option("--torch-device", request.run.device,
                  "Where the model runs on each machine: cpu (the default), cuda or cuda:N")
      ->type_name("NAME");
  offer(command, "--torch-device", {torch_devices});
  command
      .add_option("--max-memory", request.max_memory,
                  "The memory that the model must fit in, as in 512MiB")
      ->type_name("SIZE");
  command
      .add_option("--precision", request.precision,
                  "On estimated devices, as if the model were fp32, fp16, bf16 or int8")
      ->type_name("NAME");
  offer(command, "--precision", {names_of<layerprof::Precision>});
  CLI::Option* compile = command
                             .add_option("--compile", request.compile_to,
                                         "Compile the model instead of profiling it, to "
                                         "torchscript, onnx, optimized-onnx, int8 or qnn")
                             ->type_name("FORMAT");
  offer(command, "--compile", {compile_formats});
  command
      .add_option("--calibration", request.calibration,
                  "Real samples from which int8 takes its ranges: a .npy file for each input")
      ->allow_extra_args(false)
      ->needs(compile)
      ->type_name("FILE.npy");
  command.footer(
      "Example: layerprof job submit model.pt2 --device local t4 --max-memory 256MiB --wait");
}

inline void add_job_commands(CLI::App& app, int& status) {
  CLI::App& group = *app.add_subcommand("job", "Profile and compile models on many devices")
                         ->require_subcommand(1);
  const auto add = [&](const char* name, const char* help, int (*run)(const JobRequest&)) {
    return StoreCommand(group, name, help, run, status);
  };
  add_submit(group, status);
  const StoreCommand calibration =
      add("calibrate", "Measure devices, and make a target file for each", submit_calibration);
  calibration.running()
      .command
      .add_option("--max-seconds", calibration.request.run.max_seconds,
                  "How long to measure (default: 150)")
      ->transform(above_zero("s"))
      ->type_name("S");
  add("rerun", "Run a job again, on the same device or on others", rerun_job).ids(false).placing();

  const StoreCommand list = add("list", "List the jobs, the newest first", list_jobs);
  list.output()
      .command
      .add_option("--state", list.request.state,
                  "List only the jobs in this state: queued, running, success, failed, cancelled "
                  "or timed_out")
      ->type_name("NAME");
  offer(list.command, "--state", {job_states});
  list.command.add_option("--model", list.request.of_model, "List only the jobs of this model")
      ->type_name("ID");
  list.command.add_option("--device", list.request.on_device, "List only the jobs on this device")
      ->type_name("NAME");
  offer(list.command, "--device", {built_in_devices});
  list.command
      .add_option("--limit", list.request.limit, "How many jobs to list (default: 50; 0 for all)")
      ->transform(at_least(0, INT64_MAX))
      ->type_name("N");

  add("show", "Show a job's result, or several side by side", show_jobs).ids(true).results();
  add("status", "Show the state of jobs", show_status).ids(true).output();
  const StoreCommand wait =
      add("wait", "Wait for jobs; exit with 1 unless all succeed and fit", wait_for_jobs);
  wait.ids(true)
      .results()
      .command
      .add_option("--timeout", wait.request.timeout_seconds,
                  "Stop waiting after S seconds. The jobs go on")
      ->transform(above_zero("s"))
      ->type_name("S");
  add("cancel", "End jobs that are queued or running", cancel_jobs).ids(true).output();
  add("log", "Print what a job's process printed", show_log).ids(false);
  add("download", "Write a job's profile, compiled model or target", download_result)
      .ids(false)
      .out();
  add("remove", "Remove finished jobs", remove_jobs).ids(true);
  add("work", "", work_on_job).ids(false).command.group("");
}

}  // namespace cli
