#pragma once

// Brings the records up to date with the jobs' folders and executors. Nothing else does, so there
// is no daemon: whoever asks about a job next finds out that it has ended or died.

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/jobs/executors/executor.hpp>
#include <layerprof/jobs/store/store_folder.hpp>

namespace layerprof::detail::jobs {

/// When a remote executor is polled next: after 1, 2, 4 seconds and so on, up to half a minute.
class Backoff {
 public:
  /// Whether it is time. If so, the next pause starts.
  bool take_turn(double now_s) {
    if (pause_s_ > 0 && now_s >= asked_s_ && now_s < asked_s_ + pause_s_) return false;
    asked_s_ = now_s;
    pause_s_ = std::clamp(2 * pause_s_, 1.0, 30.0);
    return true;
  }

 private:
  double asked_s_ = 0;
  double pause_s_ = 0;
};

class Tracker {
 public:
  Tracker(StoreFolder folder, Executors list)
      : store_(std::move(folder)), executors_(std::move(list)) {}

  [[nodiscard]] const StoreFolder& store() const { return store_; }
  [[nodiscard]] const Executors& executors() const { return executors_; }

  /// Ends the pause between polls, so that a new job is asked after soon.
  void expect_news(DeviceKind kind) const { backoffs_.erase(kind); }

  [[nodiscard]] Job status(const std::string& id) const {
    Job known = store_.recorded(id);
    if (known.finished()) return known;
    refresh(executor_of(executors_, known.device_kind), {known});
    return store_.recorded(id);
  }

  void refresh_all() const {
    const std::vector<Job> jobs = store_.unfinished_jobs();
    for (const auto& executor : executors_) refresh(*executor, jobs);
  }

 private:
  /// Refreshes those of `jobs` that run on this executor.
  void refresh(const Executor& executor, std::vector<Job> jobs) const {
    const auto is_open = [&](const Job& job) {
      return job.device_kind == executor.kind() && !store_.job_folder(job.id).has_ended();
    };
    const bool its_turn = executor.is_remote() && std::ranges::any_of(jobs, is_open) &&
                          backoffs_[executor.kind()].take_turn(seconds_since_1970());
    if (its_turn) jobs = store_.unfinished_jobs();  // One answer serves them all.
    std::vector<Job> asked;
    std::vector<JobFolder> folders;
    for (const Job& job : jobs) {
      if (job.device_kind != executor.kind()) continue;
      const JobFolder folder = store_.job_folder(job.id);
      // The lock is tried before the poll. Once it is free the submitter is done or dead, so a job
      // that the executor does not know then will never run.
      if (is_locked(folder.lock()) || folder.has_ended()) {
        record(job, {JobState::queued});
      } else if (executor.is_remote() && !its_turn) {
        // The last poll's reason for waiting stays, until the job starts.
        const bool starts = !job.started_s && folder.has("start");
        record(job, {JobState::queued, starts ? "" : job.message});
      } else {
        asked.push_back(job);
        folders.push_back(folder);
      }
    }
    if (asked.empty()) return;
    const std::vector<Standing> standings = executor.poll(folders);
    for (std::size_t at = 0; at < asked.size(); ++at) {
      const Standing& polled = standings.at(at);
      record(asked[at], polled.found ? fetch(executor, folders[at], polled)
                                     : judge_missing(asked[at], polled));
    }
  }

  /// A job whose files cannot be fetched stays open, since its result may be among them.
  static Standing fetch(const Executor& executor, const JobFolder& folder, const Standing& polled) {
    try {
      if (polled.state != JobState::queued) executor.fetch(folder);
      return polled;
    } catch (const InputError& error) {
      return {JobState::running, std::string("its files cannot be fetched yet: ") + error.what()};
    }
  }

  /// For a job that its executor did not find.
  [[nodiscard]] Standing judge_missing(const Job& job, const Standing& guess) const {
    constexpr double grace_s = 600;
    if (job.started_s &&
        seconds_since_1970() > *job.started_s + job.options.time_limit_seconds + grace_s)
      return {JobState::failed, "it is long past its time limit, and left no result."};
    if (guess.state != JobState::failed) return guess;
    // Another machine that shares the store may have another Slurm, and locks of its own.
    const JobFolder folder = store_.job_folder(job.id);
    const auto host = if_possible([&] { return folder.order().submit_host; }).value_or(host_name());
    if (host == host_name()) return guess;
    return {JobState::queued, "only " + host + ", which submitted it, can tell if it is alive."};
  }

  /// Writes to the database what the job's folder says. A standing that is an end becomes the
  /// job's outcome, unless it has one.
  void record(Job job, Standing standing) const {
    const JobFolder folder = store_.job_folder(job.id);
    const auto before = std::pair(job.state, job.message);
    const bool over = standing.state != JobState::queued && standing.state != JobState::running;
    if (over && !folder.has_ended()) folder.end(standing.state, standing.message);
    if (folder.has_ended()) {
      try {
        store_.change([&](const Records& records) {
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
      store_.use([&](const Records& records) { records.update(job); });
  }

  void take_outcome(const Records& records, Job job, const JobFolder& folder) const {
    const JobOutcome outcome = folder.enter_outcome(job);
    if (!outcome.compiled_file.empty() && exists(folder.output() / outcome.compiled_file)) {
      const Draft files = store_.draft();
      StoredModel model = copy_model(folder.output() / outcome.compiled_file, files.path());
      model.inputs = outcome.compiled_inputs;
      store_.keep_model(records, model, files);
      folder.write_product(model.id);
      job.compiled_model = model.id;
    }
    records.update(job);
  }

  StoreFolder store_;
  Executors executors_;
  mutable std::map<DeviceKind, Backoff> backoffs_;
};

}  // namespace layerprof::detail::jobs
