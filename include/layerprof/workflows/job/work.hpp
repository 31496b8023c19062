#pragma once

// The process of one job. It reads its order and writes its outcome, and never sees the database.

#include <fmt/format.h>

#include <cstdio>
#include <exception>
#include <filesystem>
#include <string>
#include <utility>

#include <layerprof/api/calibrate.hpp>
#include <layerprof/api/job_worker.hpp>
#include <layerprof/workflows/job/compile.hpp>
#include <layerprof/workflows/job/profile.hpp>

namespace layerprof {
namespace detail::workflows {

inline void run_calibration_job(const JobModel& job, JobResult& result) {
  const std::string& name = job.options().name;
  const Job& asked = job.order.job;
  const std::string machine =
      asked.device_kind == DeviceKind::ssh ? asked.device : jobs::node_name();
  CalibrateOptions options{.name = name.empty() ? machine : name};
  options.max_seconds = job.options().max_seconds.value_or(options.max_seconds);
  Target target;
  result.conditions = measure::conditions_during([&] { target = calibrate(options); });
  jobs::publish(job.folder.target(), format_json(target));
  result.notes.push_back("The target '" + target.name + "' is " + target.description + ".");
}

inline void work_on(const jobs::JobFolder& folder, Zoo zoo) {
  const JobModel job{folder, folder.order(), std::move(zoo)};
  const JobKind kind = job.order.job.kind;
  fmt::print(stderr, "layerprof {}, LibTorch {}: a {} job on {}\n", version, TORCH_VERSION,
             to_string(kind), jobs::node_name());
  try {
    for (const std::string& library : job.options().libraries) load_operator_library(library);
    if (job.options().threads) runtime::set_threads(*job.options().threads);
    jobs::JobOutcome outcome;
    if (kind == JobKind::profile) run_profile_job(job, outcome);
    if (kind == JobKind::compile) CompileJob(job, outcome).run();
    if (kind == JobKind::calibrate) run_calibration_job(job, outcome);
    if (!outcome.compiled_file.empty()) {
      for (const auto& entry : std::filesystem::directory_iterator(folder.output()))
        jobs::flush_to_disk(entry.path());
    }
    static_cast<void>(std::fflush(nullptr));
    folder.end(std::move(outcome));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    static_cast<void>(std::fflush(nullptr));
    std::string cause =
        dynamic_cast<const Error*>(&error) != nullptr ? error.what() : observe::cause_of(error);
    if (const std::size_t at = cause.find(job.order.model_file); at != std::string::npos)
      cause.replace(at, job.order.model_file.size(), job.order.job.model_name);
    folder.end(JobState::failed, cause);
  }
}

}  // namespace detail::workflows

inline void run_job(const std::filesystem::path& folder,
                    std::function<LoadedModel(const std::string&)> zoo) {
  detail::workflows::work_on({folder}, std::move(zoo));
}

}  // namespace layerprof
