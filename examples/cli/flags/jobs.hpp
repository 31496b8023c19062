#pragma once

// The flags of `model`, `device` and `job`.

#include "cli/flags/common.hpp"
#include "cli/job_requests.hpp"

namespace cli {

struct StoreCommand {
  CLI::App& command;
  JobRequest& request;

  StoreCommand(CLI::App& parent, const char* name, const char* help, int (*run)(const JobRequest&),
               int& status)
      : command(*parent.add_subcommand(name, help)), request(request_of(command, run, status)) {}

  const StoreCommand& ids(bool several) const {
    command.add_option("ID", request.ids)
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
        .add_option("--html", request.output.html, "Write a page that sets the jobs side by side")
        ->type_name("FILE");
    add_strict(command, request.output,
               "Exit with 1 if a job's fit rests on a caveat; without --max-memory, if any figure "
               "has one");
    add_unfold(command, request.output);
    return output();
  }

  const StoreCommand& placing() const {
    command
        .add_option("--device", request.devices,
                    "A job for each: a name, attributes with + between them, or a target's file "
                    "(default: local; for a rerun, the same)")
        ->delimiter(',')
        ->type_name("NAME");
    command.add_flag("--wait", request.wait,
                     "Print the results; exit with 1 unless all succeed and fit");
    return results();
  }

  const StoreCommand& running() const {
    command.add_option("--name", request.name, "A label of your own")->type_name("TEXT");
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
  upload.output().command.add_option("FILE", upload.request.model.model)->required()->type_name("");
  upload.command.add_option("--name", upload.request.name, "In place of the file's")
      ->type_name("TEXT");
  add_inputs(upload.command, upload.request.model, "For jobs that give none");
  const StoreCommand list(group, "list", "List the stored models", list_models, status);
  list.output().command.add_option("ID", list.request.ids, "Only these")->type_name("");
  StoreCommand(group, "download", "Write a model out", download_model, status).ids(false).out();
  StoreCommand(group, "remove", "Remove models; their jobs stay", remove_models, status).ids(true);
}

inline void add_device_commands(CLI::App& app, int& status) {
  CLI::App& group = *app.add_subcommand("device", "List and add the places where jobs can run")
                         ->require_subcommand(1);
  const StoreCommand list(group, "list",
                          "This machine, those added, Slurm's nodes and the estimated targets",
                          list_devices, status);
  list.output()
      .command.add_option("NAME", list.request.name, "Or attributes, as in kind:slurm+feature:gpu")
      ->type_name("");
  const StoreCommand add(group, "add", "Add a machine that your ssh reaches", add_device, status);
  add.output()
      .command.add_option("NAME", add.request.name, "What --device will call it")
      ->required()
      ->type_name("");
  add.command
      .add_option("DESTINATION", add.request.destination,
                  "user@host, user@host:port, or a Host of ~/.ssh/config")
      ->required()
      ->type_name("");
  add.command
      .add_option("--command", add.request.device_command,
                  "The layerprof command there (default: the one on its PATH)")
      ->type_name("PATH");
  add.command.footer("Example: layerprof device add pi user@host");
  const StoreCommand remove(group, "remove", "Remove a machine that was added; its jobs stay",
                            remove_device, status);
  remove.command.add_option("NAME", remove.request.name)->required()->type_name("");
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
  command.add_option("--torch-device", request.run.device, "cpu (the default), cuda or cuda:N")
      ->type_name("NAME");
  command.add_option("--max-memory", request.max_memory, "The budget, as in 512MiB")
      ->type_name("SIZE");
  command.add_option("--precision", request.precision, "For estimates: fp32, fp16, bf16 or int8")
      ->type_name("NAME");
  CLI::Option* compile =
      command
          .add_option("--compile", request.compile_to,
                      "In place of profiling: torchscript, onnx, optimized-onnx, int8 or qnn")
          ->type_name("FORMAT");
  command
      .add_option("--calibration", request.calibration, "For int8: samples, once for each input")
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
      add("calibrate", "Measure devices, for a target file of each", submit_calibration);
  calibration.running()
      .command
      .add_option("--max-seconds", calibration.request.run.max_seconds,
                  "How long to measure (default: 150)")
      ->transform(above_zero("s"))
      ->type_name("S");
  add("rerun", "Run a job again, on the same device or on others", rerun_job).ids(false).placing();

  const StoreCommand list = add("list", "List the jobs, the newest first", list_jobs);
  list.output()
      .command.add_option("--state", list.request.state, "As in running")
      ->type_name("NAME");
  list.command.add_option("--model", list.request.of_model, "Only its jobs")->type_name("ID");
  list.command.add_option("--device", list.request.on_device, "Only its jobs")->type_name("NAME");
  list.command.add_option("--limit", list.request.limit, "How many (default: 50; 0 for all)")
      ->transform(at_least(0, INT64_MAX))
      ->type_name("N");

  add("show", "Show a job's result, or several side by side", show_jobs).ids(true).results();
  add("status", "Show the state of jobs", show_status).ids(true).output();
  const StoreCommand wait =
      add("wait", "Wait for jobs; exit with 1 unless all succeed and fit", wait_for_jobs);
  wait.ids(true)
      .results()
      .command
      .add_option("--timeout", wait.request.timeout_seconds, "Stop waiting; the jobs go on")
      ->transform(above_zero("s"))
      ->type_name("S");
  add("cancel", "End jobs that wait or run", cancel_jobs).ids(true).output();
  add("log", "Print what a job's process printed", show_log).ids(false);
  add("download", "Write a job's profile, compiled model or target", download_result)
      .ids(false)
      .out();
  add("remove", "Remove finished jobs", remove_jobs).ids(true);
  add("work", "", work_on_job).ids(false).command.group("");
}

}  // namespace cli
