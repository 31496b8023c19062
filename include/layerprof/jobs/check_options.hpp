#pragma once

// Mistakes in a job's options show when it is submitted, not when its turn comes.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/jobs/executors/executor.hpp>
#include <layerprof/result/job.hpp>
#include <layerprof/result/onnx_optimization.hpp>
#include <layerprof/support/range.hpp>
#include <layerprof/support/read_file.hpp>

namespace layerprof::detail::jobs {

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
  return std::any_of(devices.begin(), devices.end(),
                     [](const DeviceChoice& device) { return device.target.has_value(); });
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
           !options.torch_device.empty(),
       profiles, "a compile job takes no memory budget, timing options or torch device.");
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

/// The job keeps its own copy of each file of values, and names that relative to its folder.
/// Libraries stay where they are. Throws InputError.
inline JobOptions with_own_files(JobOptions options, const std::filesystem::path& from,
                                 const std::filesystem::path& folder) {
  int count = 0;
  const auto take = [&](std::string& file) {
    if (file.empty()) return;
    const std::string name = fmt::format("input{}.npy", count++);
    std::error_code error;
    copy_file(from / file, folder / name, error);
    if (error) throw InputError("cannot read '{}': {}.", file, error.message());
    file = name;
  };
  for (InputSpec& input : options.inputs) take(input.file);
  for (std::string& file : options.calibration) take(file);
  const auto locate = [](std::string& library) {
    if (!std::filesystem::exists(library)) throw InputError("there is no library '{}'.", library);
    library = std::filesystem::absolute(library).string();
  };
  for (std::string& library : options.libraries) locate(library);
  if (!options.provider.empty() && lowercase(options.provider) != "qnn") locate(options.provider);
  return options;
}

}  // namespace layerprof::detail::jobs
