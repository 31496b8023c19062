#pragma once

// Brings the records up to date with the jobs' folders. Nothing else does, so there is no daemon:
// whoever asks about a job next finds out that it has ended or died.

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/jobs/executors/slurm.hpp>
#include <layerprof/jobs/store/ledger.hpp>
#include <layerprof/jobs/store/model_files.hpp>
#include <layerprof/support/folders.hpp>

namespace layerprof::detail::jobs {

class Tracker {
 public:
  Tracker(std::filesystem::path home, Ledger::Notify on_rebuild)
      : home_(std::move(home)), ledger_(home_, std::move(on_rebuild)) {
    try {
      ledger_.use([&](const Records& records) { copy_rows_to_folders(records); });
    } catch (const InputError&) {
      return;  // A store that cannot be written to can still be read.
    }
  }

  [[nodiscard]] const std::filesystem::path& home() const { return home_; }
  [[nodiscard]] const Ledger& ledger() const { return ledger_; }
  [[nodiscard]] Draft draft() const { return Draft(home_ / "drafts"); }
  [[nodiscard]] JobFolder job_folder(const std::string& id) const { return {home_ / "jobs" / id}; }

  [[nodiscard]] std::filesystem::path model_folder(const std::string& id) const {
    return home_ / "models" / id;
  }

  [[nodiscard]] std::vector<Job> unfinished_jobs() const {
    return ledger_.use([](const Records& records) { return records.unfinished_jobs(); });
  }

  /// Within a transaction. With `rename`, a model that is there already takes the new name.
  void keep_model(const Records& records, const StoredModel& model, const Draft& files,
                  bool rename = false) const {
    if (!exists(model_folder(model.id))) files.move_to(model_folder(model.id));
    records.add(model);
    if (rename) records.rename_model(model.id, model.name);
    write_card(records.models(model.id).at(0));
  }

  /// A new job is asked after soon, however long the others have waited.
  void expect_news() const { backoff_ = {}; }

  void refresh(std::vector<Job> jobs) const {
    const auto in_slurm = [&](const Job& job) {
      return job.device_kind == DeviceKind::slurm && !job_folder(job.id).has_ended();
    };
    const bool ask_slurm =
        std::ranges::any_of(jobs, in_slurm) && backoff_.take_turn(seconds_since_1970());
    if (ask_slurm) jobs = unfinished_jobs();  // One answer serves them all.
    // A job whose lock was free before Slurm was asked is one that Slurm knows, or never will.
    std::vector<bool> attended;
    std::vector<JobFolder> asked;
    for (const Job& job : jobs) {
      attended.push_back(is_locked(job_folder(job.id).lock()));
      if (ask_slurm && in_slurm(job)) asked.push_back(job_folder(job.id));
    }
    const slurm::Queue queue = asked.empty() ? slurm::Queue{} : slurm::queue(asked);
    for (std::size_t at = 0; at < jobs.size(); ++at) {
      const Job& job = jobs[at];
      if (attended[at] || job_folder(job.id).has_ended()) {
        refresh(job, {JobState::queued});
      } else if (job.device_kind == DeviceKind::slurm && !ask_slurm) {
        // Why it waited no longer holds once it has started.
        const bool starts = !job.started_s && job_folder(job.id).has("start");
        refresh(job, {JobState::queued, starts ? "" : job.message});
      } else {
        refresh(job, standing_of(job, queue));
      }
    }
  }

 private:
  void write_card(const StoredModel& model) const {
    const std::filesystem::path card = card_of(model_folder(model.id));
    write_file(card, format_json(model));
    flush_to_disk(card);
  }

  /// Release 0.1 kept models' names, and which job made them, only in the database.
  void copy_rows_to_folders(const Records& records) const {
    std::vector<StoredModel> models = records.models();
    std::erase_if(
        models, [&](const StoredModel& model) { return exists(card_of(model_folder(model.id))); });
    if (models.empty()) return;
    for (const Job& job : records.jobs({})) {
      const JobFolder folder = job_folder(job.id);
      if (!job.compiled_model.empty() && !folder.has("product"))
        folder.write_product(job.compiled_model);
    }
    for (const StoredModel& model : models) write_card(model);
  }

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
        ledger_.change([&](const Records& records) {
          const std::optional<Job> now = records.job(job.id);
          if (now && !now->finished()) take_outcome(records, job, folder);
        });
        remove_tree(folder.output());
        return;
      } catch (const std::exception& error) {
        // As on a full disk. The job stays open, and the next call tries again.
        standing.message = std::string("its result cannot be stored yet: ") + error.what();
      }
    }
    job.message = standing.message;
    folder.enter_start(job);
    if (std::pair(job.state, job.message) != before)
      ledger_.use([&](const Records& records) { records.update(job); });
  }

  void take_outcome(const Records& records, Job job, const JobFolder& folder) const {
    const JobOutcome outcome = folder.enter_outcome(job);
    if (!outcome.compiled_file.empty() && exists(folder.output() / outcome.compiled_file)) {
      const Draft files = draft();
      StoredModel model = copy_model(folder.output() / outcome.compiled_file, files.path());
      model.inputs = outcome.compiled_inputs;
      keep_model(records, model, files);
      folder.write_product(model.id);
      job.compiled_model = model.id;
    }
    records.update(job);
  }

  std::filesystem::path home_;
  Ledger ledger_;
  mutable slurm::Backoff backoff_;
};

}  // namespace layerprof::detail::jobs
