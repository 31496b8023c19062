#pragma once

// The work of a profile job.

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/benchmark.hpp>
#include <layerprof/api/estimates.hpp>
#include <layerprof/api/profiler.hpp>
#include <layerprof/measure/condition_watch.hpp>
#include <layerprof/measure/reading.hpp>
#include <layerprof/support/folders.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/workflows/job/job_model.hpp>

namespace layerprof::detail::workflows {

/// A model as an application holds it: ready to run, with nothing of a profiler's.
class Deployment {
 public:
  double load_ms = 0;
  std::optional<LoadedModel> model;  ///< Unset for an ONNX file.

  /// An ONNX file is opened by ONNX Runtime alone: layerprof's parsing would add to the figures.
  Deployment(const JobModel& job, const OnnxOptions& onnx) {
    const double start_ms = measure::steady_ms();
    if (job.order.format == StoredFormat::onnx) {
      onnx_file::SessionSettings settings = onnx_file::settings_of(onnx);
      settings.threads = at::get_num_threads();
      session_.emplace(std::filesystem::path(job.order.model_file), settings);
      if (settings.plugin) onnx_file::require_hardware(*settings.plugin);
    } else {
      model = job.open(false);
      static_cast<void>(model->runtime->describe());  // It may read its weights only now.
    }
    load_ms = measure::steady_ms() - start_ms;
    if (!model || model->runtime->engine().empty()) return;
    // An engine such as LiteRT finishes loading only once it knows the shapes of the inputs.
    const Tensors inputs = tensors_in(job.inputs(*model));
    load_ms += measure::ms_taken_by([&] { model->runtime->get_ready(inputs); });
  }

  void run(const Arguments& inputs, const std::vector<std::string>& names,
           std::optional<c10::Device> device) {
    constexpr int passes = 3;
    if (model) {
      benchmark(*model, inputs, {.device = device, .warmup = 0, .steps = passes});
      return;
    }
    const Tensors tensors = tensors_in(inputs);
    for (int pass = 0; pass < passes; ++pass) session_->run(onnx_file::raw_tensors(tensors, names));
  }

 private:
  std::optional<onnx_file::Session> session_;
};

/// Drops the model's files from the page cache, so that the first load reads from the disk.
inline void drop_from_cache(const std::filesystem::path& folder) {
  for (const std::filesystem::path& path : paths_under(folder))
    posix_fadvise(jobs::Descriptor(path, O_RDONLY).number(), 0, 0, POSIX_FADV_DONTNEED);
}

/// Searches the bytes. Parsing the file would initialize protobuf and ONNX, and the first load,
/// which is timed next, would then seem quicker than it is.
inline bool is_compiled_by_qnn(const JobModel& job) {
  const std::string bytes = read_bytes(job.order.model_file, most_graph_bytes);
  return contains(bytes, "EPContext") && contains(bytes, "QNN");
}

/// Sets `load`, `memory` and `needed_bytes`.
inline void measure_deployment(const JobModel& job, std::optional<c10::Device> device,
                               JobResult& result) {
  OnnxOptions onnx = job.onnx_options();
  if (job.order.format == StoredFormat::onnx && !onnx.provider && is_compiled_by_qnn(job))
    onnx.provider = qnn_provider();
  std::optional<Deployment> deployed;
  const auto load_ms = [&] { return deployed.emplace(job, onnx).load_ms; };
  ProcessMemory& memory = result.memory.emplace();
  drop_from_cache(std::filesystem::path(job.order.model_file).parent_path());
  memory.baseline_bytes = restart_peak_memory();
  const double first_ms = load_ms();
  memory.load_peak_bytes = peak_memory();

  // To make the inputs, layerprof parses an ONNX file itself, and opens a package's source. The
  // memory that this leaves resident is measured here, and taken off the model's.
  const bool has_source = !job.options().source.empty();
  const bool opens_again = !deployed->model || has_source;
  std::int64_t ours = -restart_peak_memory();
  Arguments inputs;
  std::vector<std::string> names;
  {
    const LoadedModel model = opens_again ? job.open() : *deployed->model;
    inputs = job.inputs(model);
    names = model.input_names;
  }
  if (has_source)
    inputs = mapped(tensors_in(inputs), [](const at::Tensor& input) { return Keyword{"", input}; });
  ours += restart_peak_memory();
  for (const at::Tensor& input : tensors_in(inputs))
    ours -= static_cast<std::int64_t>(input.nbytes());
  deployed->run(inputs, names, device);
  memory.inference_peak_bytes = peak_memory() - (opens_again ? std::max<std::int64_t>(ours, 0) : 0);
  result.needed_bytes =
      std::max(memory.load_peak_bytes, memory.inference_peak_bytes) - memory.baseline_bytes;
  result.load = {first_ms, measure::median({load_ms(), load_ms(), load_ms()})};
}

inline void measure_profile(const JobModel& job, JobResult& result) {
  const JobOptions& given = job.options();
  ProfileOptions options{.warmup = given.warmup, .steps = given.steps};
  options.max_seconds = given.max_seconds.value_or(options.max_seconds);
  if (!given.torch_device.empty())
    options.device = observe::require_device(parse_device(given.torch_device));
  measure_deployment(job, options.device, result);
  const LoadedModel model = job.open();
  const Arguments inputs = job.inputs(model);
  result.conditions = measure::conditions_during(
      [&] { result.profile = LayerProfiler(model, inputs).profile(options); });
  if (given.energy) {
    result.energy =
        benchmark(model, inputs, {.device = options.device, .steps = 1, .energy = true}).energy;
  }
  Profile& profile = result.profile.value();
  const bool on_cpu = !options.device || options.device->is_cpu();
  for (Layer& layer : profile.layers) {
    if (layer.compute_unit.empty() && layer.calls > 0) layer.compute_unit = on_cpu ? "CPU" : "GPU";
  }
  if (!on_cpu) result.notes.emplace_back("The process's memory leaves out that of the GPU.");
}

inline void estimate_profile(const JobModel& job, JobResult& result) {
  const LoadedModel model = job.open();
  Profile& profile = result.profile.emplace(
      LayerProfiler(model, job.inputs(model, true))
          .profile({.metrics = {Metric::memory, Metric::size, Metric::compute},
                    .fall_back_to_counts = true}));
  if (!profile.uncounted_ops.empty() && profile.totals.macs == 0)
    throw Error("there is nothing to estimate from: {} has no counts.",
                join(profile.uncounted_ops));
  profile.context = {};  // This machine only counted.
  const EstimateOptions options{.precision = job.options().precision};
  result.estimate = estimate_latency(profile, load_target(job.folder.target()), options);
  if (!profile.has(Metric::memory) && !job.options().max_memory_bytes) return;
  result.needed_bytes = fit_in(profile, 0).needed_bytes;
  result.notes.emplace_back(
      "The memory is an estimate too: the weights, the inputs and the peak of a pass, in the "
      "model's own dtypes.");
}

inline void run_profile_job(const JobModel& job, JobResult& result) {
  (job.order.job.estimated() ? estimate_profile : measure_profile)(job, result);
  result.profile->model = job.order.job.model_name;
  if (const auto budget = job.options().max_memory_bytes)
    result.fits = *result.needed_bytes <= *budget;
}

}  // namespace layerprof::detail::workflows
