#pragma once

// Stored models, devices, and the jobs that join them. docs/reference/jobs.md defines each figure.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/conditions.hpp>
#include <layerprof/result/estimate.hpp>
#include <layerprof/result/onnx_optimization.hpp>
#include <layerprof/result/precision.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/support/input_spec.hpp>

namespace layerprof {

/// A `zoo` model is stored as only its name, such as "zoo:mlp". The layerprof command builds it.
enum class StoredFormat : std::uint8_t { pytorch, onnx, tflite, qnn, zoo };

constexpr detail::Choices<StoredFormat> choices_of(StoredFormat /*any*/) {
  return {"format", "pytorch onnx tflite qnn zoo"};
}

struct StoredModel {
  std::string id{};  ///< "m" and the start of its content's SHA-256.
  std::string name{};
  StoredFormat format = StoredFormat::pytorch;
  std::int64_t size_bytes = 0;
  double uploaded_s = 0;            ///< Since 1970.
  std::vector<InputSpec> inputs{};  ///< Used by a job that gives no inputs.
};

enum class DeviceKind : std::uint8_t { local, slurm, estimate, ssh };

constexpr detail::Choices<DeviceKind> choices_of(DeviceKind /*any*/) {
  return {"kind of device", "local slurm estimate ssh"};
}

struct JobDevice {
  std::string name{};
  DeviceKind kind = DeviceKind::local;
  std::string description{};
  std::vector<std::string> attributes{};  ///< Each is "key:value".
  bool available = true;
};

enum class JobKind : std::uint8_t { profile, compile, calibrate };

constexpr detail::Choices<JobKind> choices_of(JobKind /*any*/) {
  return {"kind of job", "profile compile calibrate"};
}

enum class CompileFormat : std::uint8_t { torchscript, onnx, optimized_onnx, int8, qnn };

constexpr detail::Choices<CompileFormat> choices_of(CompileFormat /*any*/) {
  return {"format to compile to", "torchscript onnx optimized-onnx int8 qnn"};
}

enum class JobState : std::uint8_t { queued, running, success, failed, cancelled, timed_out };

constexpr detail::Choices<JobState> choices_of(JobState /*any*/) {
  return {"state", "queued running success failed cancelled timed_out"};
}

struct JobOptions {
  std::string name{};               ///< A label of your own.
  std::vector<InputSpec> inputs{};  ///< Unset, the stored model's, or else its own example.
  std::optional<int> threads{};     ///< This and the next three are as in ProfileOptions.
  std::optional<int> warmup{};
  std::optional<int> steps{};
  std::optional<double> max_seconds{};
  std::optional<std::int64_t> max_memory_bytes{};
  double time_limit_seconds = 1800;      ///< From its start, not from its submission.
  std::string torch_device{};            ///< As "cuda"; the CPU if empty.
  std::optional<Precision> precision{};  ///< For a device that is estimated.
  std::string method = "forward";
  std::vector<std::string> libraries{};  ///< They register the model's own operators.
  OnnxOptimization optimization = OnnxOptimization::all;
  std::string provider{};  ///< "qnn", or the library of a plug-in provider of ONNX Runtime.
  std::map<std::string, std::string> provider_options{};
  std::vector<std::string> calibration{};  ///< For int8: a .npy file for each input.
  std::vector<Dim> dims{};
  bool energy = false;   ///< As in BenchmarkOptions. An estimate has none.
  std::string source{};  ///< As in LoadOptions.
};

struct LoadTimes {
  double first_ms = 0;
  double warm_ms = 0;
};

/// Resident memory of the job's process.
struct ProcessMemory {
  std::int64_t baseline_bytes = 0;  ///< Before the model was opened.
  std::int64_t load_peak_bytes = 0;
  std::int64_t inference_peak_bytes = 0;
};

/// What a job that succeeded leaves. Each kind of job sets its own part.
struct JobResult {
  std::optional<Profile> profile{};
  std::optional<Estimate> estimate{};
  std::optional<LoadTimes> load{};
  std::optional<ProcessMemory> memory{};
  std::optional<std::int64_t> needed_bytes{};  ///< What the model adds to a process at most.
  std::optional<bool> fits{};                  ///< Within `max_memory_bytes`, if that was given.
  /// The largest gap between a compiled model's outputs and its source's, over the largest output.
  std::optional<double> relative_error{};
  std::vector<std::string> notes{};
  std::optional<Energy> energy{};
  std::optional<Conditions> conditions{};  ///< Of a job that timed something.
};

struct Job : JobResult {
  std::string id;
  JobKind kind = JobKind::profile;
  std::optional<CompileFormat> compile_to;
  std::string model;  ///< The model's id.
  std::string model_name;
  std::string device;  ///< The name or the attributes that it was submitted to.
  DeviceKind device_kind = DeviceKind::local;
  JobOptions options;

  JobState state = JobState::queued;
  std::string message;  ///< Why it waits, or why it did not succeed.
  std::string host;     ///< Where it ran.
  double submitted_s = 0;
  std::optional<double> started_s;
  std::optional<double> finished_s;
  std::optional<double> latency_ms;  ///< The median, or the estimate.
  std::string compiled_model;        ///< The id of what a compile job made.

  [[nodiscard]] bool finished() const {
    return state != JobState::queued && state != JobState::running;
  }

  /// It succeeded, and fits in any memory budget.
  [[nodiscard]] bool passed() const { return state == JobState::success && fits.value_or(true); }

  /// Whether its figures are worked out, and not measured.
  [[nodiscard]] bool estimated() const {
    return kind == JobKind::profile && device_kind == DeviceKind::estimate;
  }
};

}  // namespace layerprof
