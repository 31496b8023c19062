#pragma once

// Turns a request into one job for each device, and hands each to its executor. Mistakes in its
// options show now, and not when a job's turn comes.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/jobs/executors/executors.hpp>
#include <layerprof/jobs/tracker.hpp>
#include <layerprof/result/job.hpp>
#include <layerprof/result/onnx_optimization.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/range.hpp>

namespace layerprof::detail::jobs {

struct JobRequest {
  JobKind kind = JobKind::profile;
  std::string model{};  ///< An id or a file.
  std::vector<std::string> devices{};
  JobOptions options{};
  std::optional<CompileFormat> compile_to{};
  std::filesystem::path rerun_of{};  ///< The first job's folder, which has its files of values.
};

/// Throws UsageError and InputError.
inline void check_job_options(const JobOptions& options) {
  const auto require = [](bool holds, const char* what) {
    if (!holds) throw UsageError(what);
  };
  require(options.threads.value_or(1) >= 1, "threads must be at least 1.");
  require(options.steps.value_or(1) >= 1, "steps must be at least 1.");
  require(options.warmup.value_or(0) >= 0, "warmup must be at least 0.");
  require(in_range(options.max_seconds.value_or(1), 1e-9, 1e9), "max_seconds must be above 0.");
  require(options.max_memory_bytes.value_or(1) >= 1, "the memory budget must be above 0.");
  require(in_range(options.time_limit_seconds, 1e-3, 3e7),
          "the time limit must be above 0, and under a year.");
}

inline bool any_estimated(const std::vector<DeviceChoice>& devices) {
  return std::ranges::any_of(devices, [](const auto& device) { return device.target.has_value(); });
}

/// Throws InputError.
inline void check_devices(const Job& job, const std::vector<DeviceChoice>& devices) {
  for (const DeviceChoice& device : devices) {
    if (!device.target || job.kind == JobKind::profile) continue;
    throw InputError("'{}' is only estimated, so it cannot {}.", device.name,
                     job.compile_to ? "compile" : "be calibrated");
  }
  if (job.options.precision && !any_estimated(devices))
    throw InputError("a precision is only for estimates. To measure int8, compile to it first.");
}

/// An option that would change nothing is a mistake. Throws InputError.
inline void check_options_apply(const Job& job, StoredFormat format) {
  const auto only = [](bool given, bool applies, const char* what) {
    if (given && !applies) throw InputError(what);
  };
  const JobOptions& options = job.options;
  const bool profiles = job.kind == JobKind::profile;
  const bool onnx = format == StoredFormat::onnx || format == StoredFormat::qnn;
  only(options.max_memory_bytes || options.steps || options.warmup || options.max_seconds ||
           !options.torch_device.empty() || options.energy,
       profiles, "a compile job takes no memory budget, timing options, energy or torch device.");
  only(!options.source.empty(), profiles && format == StoredFormat::pytorch,
       "a source is only for profiling an AOTInductor package.");
  only(!options.calibration.empty(), job.compile_to == CompileFormat::int8,
       "calibration data is only for compiling to int8.");
  only(!options.provider.empty() || !options.provider_options.empty() ||
           options.optimization != OnnxOptimization::all,
       (profiles && onnx) || job.compile_to == CompileFormat::qnn,
       "a provider or an optimization level is only for profiling ONNX, or compiling to qnn.");
  only(options.method != "forward",
       format == StoredFormat::pytorch || format == StoredFormat::tflite,
       "only TorchScript and LiteRT have other methods than forward.");
}

/// The job keeps its own copy of its source and of each file of values, and names that relative to
/// its folder. Libraries stay where they are. Throws InputError.
inline JobOptions with_own_files(JobOptions options, const std::filesystem::path& from,
                                 const std::filesystem::path& folder) {
  int count = 0;
  const auto take = [&](std::string& file, std::string name = "") {
    if (file.empty()) return;
    if (name.empty()) name = fmt::format("input{}.npy", count++);
    std::error_code error;
    copy_file(from / file, folder / name, error);
    if (error) throw InputError("cannot read '{}': {}.", file, error.message());
    file = name;
  };
  for (InputSpec& input : options.inputs) take(input.file);
  for (std::string& file : options.calibration) take(file);
  take(options.source, "source.pt2");
  const auto locate = [](std::string& library) {
    if (!std::filesystem::exists(library)) throw InputError("there is no library '{}'.", library);
    library = std::filesystem::absolute(library).string();
  };
  for (std::string& library : options.libraries) locate(library);
  if (!options.provider.empty() && lowercase(options.provider) != "qnn") locate(options.provider);
  return options;
}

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
  const auto choices = mapped(request.devices, [&](const std::string& typed) {
    return finder.choose(std::string(trim(typed)));
  });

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
  return mapped(choices, [&](const DeviceChoice& choice) {
    return start_job(tracker, order, choice, files.path());
  });
}

}  // namespace layerprof::detail::jobs
