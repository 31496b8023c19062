#pragma once

// Brings the records up to date with the jobs' folders. Nothing else does, so there is no daemon:
// whoever asks about a job next finds out that it has ended or died.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/core/folders.hpp>
#include <layerprof/jobs/model_files.hpp>
#include <layerprof/jobs/records.hpp>
#include <layerprof/jobs/slurm.hpp>

namespace layerprof::detail {

class Tracker {
 public:
  explicit Tracker(std::filesystem::path home)
      : home_(std::move(home)), records_(home_ / "store.sqlite") {}

  [[nodiscard]] const std::filesystem::path& home() const { return home_; }
  [[nodiscard]] const Records& records() const { return records_; }
  [[nodiscard]] Draft draft() const { return Draft(home_ / "drafts"); }
  [[nodiscard]] JobFolder job_folder(const std::string& id) const { return {home_ / "jobs" / id}; }

  [[nodiscard]] std::filesystem::path model_folder(const std::string& id) const {
    return home_ / "models" / id;
  }

  /// Within a transaction.
  void keep_model(const StoredModel& model, const Draft& files) const {
    if (!exists(model_folder(model.id))) files.move_to(model_folder(model.id));
    records_.add(model);
  }

  void refresh(std::vector<Job> jobs) const {
    // A job whose lock was free before Slurm was asked is one that Slurm knows, or never will.
    std::vector<bool> attended;
    bool ask_slurm = false;
    for (const Job& job : jobs) {
      attended.push_back(is_locked(job_folder(job.id).lock()));
      ask_slurm |= job.device_kind == DeviceKind::slurm && !job_folder(job.id).has_ended();
    }
    const slurm::Queue queue = ask_slurm ? slurm::queue() : slurm::Queue{};
    for (std::size_t at = 0; at < jobs.size(); ++at) {
      const bool sound = attended[at] || job_folder(jobs[at].id).has_ended();
      refresh(jobs[at], sound ? slurm::Standing{JobState::queued} : standing_of(jobs[at], queue));
    }
  }

 private:
  /// Of a job that has neither an outcome nor a process that holds its lock.
  [[nodiscard]] slurm::Standing standing_of(const Job& job, const slurm::Queue& queue) const {
    const bool in_slurm = job.device_kind == DeviceKind::slurm;
    if (const auto found = queue.jobs.find(slurm::name_of(job.id)); found != queue.jobs.end())
      return found->second;
    constexpr double grace_s = 600;
    if (job.started_s &&
        seconds_since_1970() > *job.started_s + job.options.time_limit_seconds + grace_s)
      return {JobState::failed, "it is long past its time limit, and left no result."};
    if (in_slurm && !queue.trouble.empty()) return {JobState::queued, queue.trouble};
    // Another machine that shares the store may have another Slurm, and locks of its own.
    const std::string host = submit_host(job);
    if (host != host_name())
      return {JobState::queued, "only " + host + ", which submitted it, can tell if it is alive."};
    return {JobState::failed, in_slurm ? "Slurm no longer knows it, and it left no result."
                                       : "its processes were killed, or the machine went down."};
  }

  [[nodiscard]] std::string submit_host(const Job& job) const {
    try {
      return job_folder(job.id).order().submit_host;
    } catch (const InputError&) {
      return host_name();
    }
  }

  void refresh(Job job, slurm::Standing standing) const {
    const JobFolder folder = job_folder(job.id);
    const auto before = std::pair(job.state, job.message);
    if (standing.state != JobState::queued && standing.state != JobState::running &&
        !folder.has_ended()) {
      if (job.device_kind == DeviceKind::slurm && standing.state == JobState::failed &&
          !exists(folder.log()))
        standing.message += " It never started: does the node see the store and the command?";
      folder.end(standing.state, standing.message);
    }
    if (folder.has_ended()) {
      try {
        records_.exclusively([&] {
          const std::optional<Job> now = records_.job(job.id);
          if (now && !now->finished()) take_outcome(job, folder);
        });
        remove_tree(folder.output());
        return;
      } catch (const std::exception& error) {
        // As on a full disk. The job stays open, and the next call tries again.
        standing.message = std::string("its result cannot be stored yet: ") + error.what();
      }
    }
    job.message = standing.message;
    take_start(job, folder);
    if (std::pair(job.state, job.message) != before) records_.update(job);
  }

  static void take_start(Job& job, const JobFolder& folder) {
    const std::optional<JobStart> start = folder.start();
    if (!start) return;
    job.state = JobState::running;
    job.host = start->host;
    job.started_s = start->started_s;
  }

  void take_outcome(Job job, const JobFolder& folder) const {
    JobOutcome outcome;
    try {
      take_start(job, folder);
      outcome = folder.outcome();
    } catch (const InputError& error) {
      outcome.state = JobState::failed;
      outcome.message = error.what();
      outcome.finished_s = seconds_since_1970();
    }
    if (!outcome.compiled_file.empty() && exists(folder.output() / outcome.compiled_file)) {
      const Draft files = draft();
      StoredModel model = copy_model(folder.output() / outcome.compiled_file, files.path());
      model.inputs = outcome.compiled_inputs;
      keep_model(model, files);
      job.compiled_model = model.id;
    }
    job.state = outcome.state;
    job.message = outcome.message;
    job.finished_s = outcome.finished_s;
    if (outcome.estimate) {
      job.latency_ms = outcome.estimate->latency_ms;
    } else if (outcome.profile && outcome.profile->has(Metric::speed)) {
      job.latency_ms = outcome.profile->latency.p50_ms;
    }
    records_.update(job);
  }

  std::filesystem::path home_;
  Records records_;
};

}  // namespace layerprof::detail
