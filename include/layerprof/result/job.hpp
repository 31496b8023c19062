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

/// The kind of a stored model's file.
enum class StoredFormat : std::uint8_t {
  pytorch,  ///< TorchScript, a `torch.export` file or an AOTInductor package.
  onnx,     ///< Stored with its external data.
  tflite,   ///< A LiteRT model.
  qnn,      ///< A bare QNN context binary.
  zoo       ///< Only a name, such as "zoo:mlp". The layerprof command builds the model.
};

constexpr detail::Choices<StoredFormat> choices_of(StoredFormat /*any*/) {
  return {"format", "pytorch onnx tflite qnn zoo"};
}

/// A model in a JobStore.
struct StoredModel {
  std::string id{};    ///< "m" and the start of its content's SHA-256.
  std::string name{};  ///< The one given at its upload, or else its file's.
  StoredFormat format = StoredFormat::pytorch;  ///< Decides which runtime opens it.
  std::int64_t size_bytes = 0;                  ///< With any files that it names.
  double uploaded_s = 0;                        ///< In seconds since 1970.
  std::vector<InputSpec> inputs{};              ///< Used by a job that gives no inputs.
};

/// How a job reaches its device.
enum class DeviceKind : std::uint8_t {
  local,     ///< This machine.
  slurm,     ///< A node of a Slurm cluster.
  estimate,  ///< A Target. This machine only counts, and the times are estimated.
  ssh        ///< A machine that JobStore::add_device() added.
};

constexpr detail::Choices<DeviceKind> choices_of(DeviceKind /*any*/) {
  return {"kind of device", "local slurm estimate ssh"};
}

/// A place where jobs can run.
struct JobDevice {
  std::string name{};                     ///< What a submission calls it: "local", "t4".
  DeviceKind kind = DeviceKind::local;    ///< Only an `estimate` measures nothing.
  std::string description{};              ///< A few words for people.
  std::vector<std::string> attributes{};  ///< Each is "key:value". A submission can pick by them.
  bool available = true;  ///< False for a Slurm node that takes no jobs now, as when it is down.
};

/// What a job does.
enum class JobKind : std::uint8_t {
  profile,   ///< Measures or estimates a model on the device.
  compile,   ///< Converts a model to a CompileFormat, and stores the result.
  calibrate  ///< Measures the device, for JobStore::target().
};

constexpr detail::Choices<JobKind> choices_of(JobKind /*any*/) {
  return {"kind of job", "profile compile calibrate"};
}

/// What a compile job makes.
enum class CompileFormat : std::uint8_t {
  torchscript,     ///< Frozen TorchScript, from a PyTorch model.
  onnx,            ///< An export of a PyTorch model, at the given sizes.
  optimized_onnx,  ///< ONNX with ONNX Runtime's `extended` optimizations in the file.
  int8,            ///< Static int8 ONNX, with the ranges of JobOptions::calibration.
  qnn              ///< A QNN context for a Snapdragon's NPU.
};

constexpr detail::Choices<CompileFormat> choices_of(CompileFormat /*any*/) {
  return {"format to compile to", "torchscript onnx optimized-onnx int8 qnn"};
}

/// How far a job has come. All but `queued` and `running` are final.
enum class JobState : std::uint8_t {
  queued,     ///< It waits for its device.
  running,    ///< It has started on its device.
  success,    ///< It has a result, though the model may not fit: see Job::passed().
  failed,     ///< Job::message has the cause.
  cancelled,  ///< JobStore::cancel() ended it.
  timed_out   ///< It ran past JobOptions::time_limit_seconds.
};

constexpr detail::Choices<JobState> choices_of(JobState /*any*/) {
  return {"state", "queued running success failed cancelled timed_out"};
}

/// How a job runs its model. A submission refuses most options that its job has no use for.
struct JobOptions {
  std::string name{};               ///< A label of your own.
  std::vector<InputSpec> inputs{};  ///< If empty, the stored model's, or else its own example.
  /// @{ As in ProfileOptions, or for a calibration CalibrateOptions. Unset, their default.
  std::optional<int> threads{};
  std::optional<int> warmup{};
  std::optional<int> steps{};
  std::optional<double> max_seconds{};
  /// @}
  std::optional<std::int64_t> max_memory_bytes{};  ///< The limit that JobResult::fits is judged by.
  double time_limit_seconds = 1800;      ///< Counted from its start, not from its submission.
  std::string torch_device{};            ///< As "cuda"; the CPU if empty.
  std::optional<Precision> precision{};  ///< As in EstimateOptions, for an estimated device.
  std::string method = "forward";        ///< The TorchScript method, or the LiteRT signature.
  std::vector<std::string> libraries{};  ///< Shared libraries that register the model's operators.
  OnnxOptimization optimization = OnnxOptimization::all;  ///< For profiling an ONNX model.
  std::string provider{};  ///< "qnn", or the library of a plug-in provider of ONNX Runtime.
  std::map<std::string, std::string> provider_options{};  ///< As in OnnxProvider::options.
  std::vector<std::string> calibration{};                 ///< For int8: a .npy file for each input.
  std::vector<Dim> dims{};  ///< Sizes for the model's open dimensions.
  bool energy = false;      ///< As in BenchmarkOptions. An estimate has none.
  std::string source{};     ///< As in LoadOptions.
};

/// How long a job took from the model's file until it was ready to run.
struct LoadTimes {
  double first_ms = 0;  ///< With the file dropped from the system's cache, and the runtime's start.
  double warm_ms = 0;   ///< The median of three more loads in the same process.
};

/// Resident memory of the job's process.
struct ProcessMemory {
  std::int64_t baseline_bytes = 0;        ///< Before the model was opened.
  std::int64_t load_peak_bytes = 0;       ///< The most while it was loading.
  std::int64_t inference_peak_bytes = 0;  ///< The most during three passes with no observer.
};

/// What a job that succeeded leaves. Each kind of job sets its own part.
struct JobResult {
  std::optional<Profile> profile{};    ///< What a profile job measured, or for an estimate counted.
  std::optional<Estimate> estimate{};  ///< Set on an estimated device.
  /// @{ Set by a profile job that measures.
  std::optional<LoadTimes> load{};
  std::optional<ProcessMemory> memory{};
  /// @}
  std::optional<std::int64_t> needed_bytes{};  ///< What the model adds to a process at most.
  std::optional<bool> fits{};  ///< Whether that is within JobOptions::max_memory_bytes, if given.
  /// The largest gap between a compiled model's outputs and its source's, over the largest output.
  std::optional<double> relative_error{};
  std::vector<std::string> notes{};        ///< Sentences on the result, for people.
  std::optional<Energy> energy{};          ///< Set if JobOptions::energy is.
  std::optional<Conditions> conditions{};  ///< The machine's state, if the job timed something.
};

/// One piece of work for one device. JobStore::job() and JobStore::wait() fill in its JobResult.
struct Job : JobResult {
  std::string id;                           ///< What the methods of JobStore take.
  JobKind kind = JobKind::profile;          ///< Decides which part of the JobResult is set.
  std::optional<CompileFormat> compile_to;  ///< Set for a compile job.
  std::string model;                        ///< The model's id. Empty for a calibration.
  std::string model_name;                   ///< Its StoredModel::name at the submission.
  std::string device;  ///< The name or the attributes that it was submitted to.
  DeviceKind device_kind = DeviceKind::local;  ///< The kind of device that `device` picked.
  JobOptions options;                          ///< What it was submitted with.

  JobState state = JobState::queued;  ///< As it was when the store was asked.
  std::string message;                ///< Why it waits, or why it did not succeed.
  std::string host;                   ///< Where it ran.
  /// @{ In seconds since 1970. The last two are unset until they have happened.
  double submitted_s = 0;
  std::optional<double> started_s;
  std::optional<double> finished_s;
  /// @}
  std::optional<double> latency_ms;  ///< The median, or the estimate.
  std::string compiled_model;        ///< The id of what a compile job made.

  /// Whether it has ended, in success or otherwise.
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
