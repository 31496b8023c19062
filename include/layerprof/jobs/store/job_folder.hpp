#pragma once

// A job's folder is all that its submitter, its runner and its worker share.
//
// Each file appears whole and once. Whoever first publishes the outcome has ended the job, be it
// the worker with a result, the runner with the cause of a crash, or a user who cancels.

#include <unistd.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/jobs/store/files.hpp>
#include <layerprof/report/json/job.hpp>
#include <layerprof/support/environment.hpp>

namespace layerprof::detail::jobs {

struct JobOrder {
  Job job{};
  std::string command{};     ///< The worker's program.
  std::string model_file{};  ///< Or "zoo:NAME".
  StoredFormat format = StoredFormat::pytorch;
  std::string submit_host{};

  [[nodiscard]] std::string runner() const {
    return std::filesystem::path(command).replace_filename("layerprof-runner").string();
  }
};

struct JobStart {
  std::string host{};
  double started_s = 0;
  std::int64_t runner_pid = 0;
};

struct JobOutcome : JobResult {
  JobState state = JobState::success;
  std::string message;
  double finished_s = 0;
  std::string compiled_file;  ///< Within the job's output folder.
  std::vector<InputSpec> compiled_inputs;
};

/// The stored model that a compile job's file became.
struct JobProduct {
  std::string model{};
};

using report::Is;
LAYERPROF_FIELDS(JobProduct, model)
LAYERPROF_FIELDS(JobOrder, job, command, model_file, format, submit_host)
LAYERPROF_FIELDS(JobStart, host, started_s, runner_pid)

void fields(auto& io, Is<JobOutcome> auto& outcome) {
  io("state", outcome.state);
  io.if_set("message", outcome.message);
  io("finished_s", outcome.finished_s);
  LAYERPROF_KEYS(io.if_set, outcome, compiled_file, compiled_inputs);
  fields(io, report::base_of<JobResult>(outcome));
}

inline std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

/// Slurm's name for this machine, within one of its jobs.
inline std::string node_name() {
  const std::string node = variable("SLURMD_NODENAME");
  return node.empty() ? host_name() : node;
}

template <class Value>
Value load_document(const std::filesystem::path& file, std::string_view kind) {
  return parse_file(file, [&](std::string_view text) {
    return report::read_document<Value>(report::parse_object(text), kind);
  });
}

struct JobFolder {
  std::filesystem::path path;

  [[nodiscard]] std::string id() const { return path.filename().string(); }
  /// Held from before the job is recorded until its last local process is gone.
  [[nodiscard]] std::filesystem::path lock() const { return path / Draft::lock_name; }
  [[nodiscard]] std::filesystem::path log() const { return path / "log.txt"; }
  [[nodiscard]] std::filesystem::path output() const { return path / "output"; }
  /// What an estimate is for, or what a calibration found.
  [[nodiscard]] std::filesystem::path target() const { return path / "target.json"; }

  void write_order(const JobOrder& order) const { write("order", order); }
  [[nodiscard]] JobOrder order() const { return read<JobOrder>("order"); }

  void mark_started() const {
    write("start", JobStart{node_name(), seconds_since_1970(), getpid()});
  }

  void write_product(const std::string& model) const { write("product", JobProduct{model}); }
  [[nodiscard]] std::string product() const { return read<JobProduct>("product").model; }

  /// Makes `job` a running one if it has started, and returns whether it has.
  bool enter_start(Job& job) const {
    if (!has("start")) return false;
    const auto start = read<JobStart>("start");
    job.state = JobState::running;
    job.host = start.host;
    job.started_s = start.started_s;
    return true;
  }

  /// Makes `job` a finished one; a failed one if the outcome cannot be read.
  JobOutcome enter_outcome(Job& job) const {
    JobOutcome ended;
    try {
      enter_start(job);
      ended = outcome();
    } catch (const InputError& error) {
      ended.state = JobState::failed;
      ended.message = error.what();
      ended.finished_s = seconds_since_1970();
    }
    job.state = ended.state;
    job.message = ended.message;
    job.finished_s = ended.finished_s;
    if (ended.estimate) {
      job.latency_ms = ended.estimate->latency_ms;
    } else if (ended.profile && ended.profile->has(Metric::speed)) {
      job.latency_ms = ended.profile->latency.p50_ms;
    }
    return ended;
  }

  /// Does nothing if the job has ended already.
  void end(JobOutcome outcome) const {
    outcome.finished_s = seconds_since_1970();
    write("outcome", outcome);
  }

  void end(JobState state, const std::string& message) const {
    JobOutcome outcome;
    outcome.state = state;
    outcome.message = message;
    end(std::move(outcome));
  }

  [[nodiscard]] bool has_ended() const { return has("outcome") || !has("order"); }

  [[nodiscard]] JobOutcome outcome() const {
    auto outcome = read<JobOutcome>("outcome");
    if (outcome.profile) analysis::check_profile(*outcome.profile);
    if (outcome.profile && outcome.estimate)
      analysis::check_rows(*outcome.profile, *outcome.estimate);
    return outcome;
  }

  [[nodiscard]] bool has(const std::string& kind) const {
    return access((path / (kind + ".json")).c_str(), F_OK) == 0;
  }

 private:
  template <class Value>
  void write(const std::string& kind, const Value& value) const {
    publish(path / (kind + ".json"), report::dump(report::document_of(kind.c_str(), value)));
  }

  template <class Value>
  [[nodiscard]] Value read(const std::string& kind) const {
    return load_document<Value>(path / (kind + ".json"), kind);
  }
};

}  // namespace layerprof::detail::jobs
