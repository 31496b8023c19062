#pragma once

// Turns a request into one job for each device, and hands each to its executor.

#include <unistd.h>

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/jobs/check_options.hpp>
#include <layerprof/jobs/executors/executors.hpp>
#include <layerprof/jobs/tracker.hpp>

namespace layerprof::detail::jobs {

struct JobRequest {
  JobKind kind = JobKind::profile;
  std::string model{};  ///< An id or a file.
  std::vector<std::string> devices{};
  JobOptions options{};
  std::optional<CompileFormat> compile_to{};
  std::filesystem::path rerun_of{};  ///< The first job's folder, which has its files of values.
};

/// The layerprof command: the named one, or else one beside this program or on the PATH. Throws
/// InputError.
inline std::filesystem::path find_command(std::filesystem::path named) {
  if (named.empty()) named = variable("LAYERPROF_COMMAND");
  std::error_code ignored;
  std::vector<std::filesystem::path> places{named};
  if (named.empty()) {
    places = {std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "layerprof"};
    for (const std::string& folder : split(variable("PATH"), ":")) {
      if (!folder.empty()) places.push_back(std::filesystem::path(folder) / "layerprof");
    }
  }
  for (const std::filesystem::path& place : places) {
    if (is_regular_file(place, ignored) && access(place.c_str(), X_OK) == 0)
      return canonical(place);
  }
  throw InputError(
      "jobs run in the layerprof command, which is not {}. Name it in LAYERPROF_COMMAND.",
      named.empty() ? "beside this program or on the PATH" : "at '" + named.string() + "'");
}

/// `files` is the folder that has the order's files of values.
inline Job start_job(const Tracker& tracker, JobOrder order, const DeviceChoice& device,
                     const std::filesystem::path& files) {
  Job& job = order.job;
  job.id = "j" + random_name();
  job.device = device.name;
  job.device_kind = device.kind;
  if (!job.estimated()) job.options.precision.reset();
  job.submitted_s = seconds_since_1970();
  const Draft draft = tracker.store().draft();
  job.options = with_own_files(job.options, files, draft.path());
  const JobFolder unseen{draft.path()};
  unseen.write_order(order);
  if (device.target) write_file(unseen.target(), format_json(*device.target));

  tracker.store().add_job(job, draft);
  const JobFolder folder = tracker.store().job_folder(job.id);
  try {
    executor_of(tracker.executors(), device.kind).submit(order, device, folder, draft.lock());
  } catch (const InputError& error) {
    folder.end(JobState::failed, error.what());
    return tracker.status(job.id);
  }
  tracker.expect_news(device.kind);
  return job;
}

/// Submits nothing if a device or an option is wrong. `find_model` may upload a large file, so it
/// is called after all the checks that can do without it.
inline std::vector<Job> submit(const Tracker& tracker, JobRequest request,
                               const std::filesystem::path& command,
                               const std::function<StoredModel(const std::string&)>& find_model) {
  check_job_options(request.options);
  if (request.devices.empty()) request.devices.emplace_back("local");
  DeviceFinder finder(tracker.executors());
  std::vector<DeviceChoice> choices;
  choices.reserve(request.devices.size());
  for (const std::string& typed : request.devices)
    choices.push_back(finder.choose(std::string(trim(typed))));

  const bool rerun = !request.rerun_of.empty();
  JobOrder order{.submit_host = host_name()};
  Job& job = order.job;
  job.kind = request.kind;
  job.compile_to = request.compile_to;
  job.options = request.options;
  if (rerun && !any_estimated(choices)) job.options.precision.reset();  // It was for an estimate.
  check_devices(job, choices);
  order.command = find_command(command).string();
  const Draft files = tracker.store().draft();
  job.options = with_own_files(job.options, request.rerun_of, files.path());
  if (job.kind != JobKind::calibrate) {
    const StoredModel stored = find_model(request.model);
    check_options_apply(job, stored.format);
    job.model = stored.id;
    job.model_name = stored.name;
    // A rerun keeps the first job's inputs, even if those were none.
    if (!rerun && job.options.inputs.empty()) job.options.inputs = stored.inputs;
    order.format = stored.format;
    order.model_file = tracker.store().model_folder(stored.id) / stored_file_name(stored.format);
  }
  std::vector<Job> submitted;
  submitted.reserve(choices.size());
  for (const DeviceChoice& choice : choices)
    submitted.push_back(start_job(tracker, order, choice, files.path()));
  return submitted;
}

}  // namespace layerprof::detail::jobs
