#pragma once

// Slurm, through its commands. A job is known to it by name, so none is lost to a submitter that
// dies before it learns Slurm's own number.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <layerprof/jobs/store/job_folder.hpp>
#include <layerprof/support/platform/process.hpp>

namespace layerprof::detail::slurm {

inline std::string name_of(const std::string& job_id) { return "layerprof-" + job_id; }

/// A user's own filters would hide jobs and nodes. The last two would make sbatch wait for the job,
/// or run it many times.
inline ProgramResult ask(std::vector<std::string> words) {
  return run_program(
      std::move(words), "", 60,
      {.unset_prefixes = {"SQUEUE_", "SINFO_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ARRAY_INX="}});
}

/// sbatch lets a flag override a variable, so ours are left out where the user has set one.
inline bool any_set(const std::vector<const char*>& variables) {
  return std::any_of(variables.begin(), variables.end(),
                     [](const char* name) { return !variable(name).empty(); });
}

inline std::string failure_of(const char* command, const ProgramResult& result) {
  if (!result.found) return fmt::format("Slurm's {} is not on the PATH.", command);
  return fmt::format(
      "Slurm's {} failed: {}", command,
      result.timed_out ? "it gave no answer." : split(trim(result.err), "\n").back());
}

/// From lines of name|state|partition|cores|features|resources, one for each node and partition.
/// A reserved node takes jobs only from one who names a `reservation`.
inline std::vector<JobDevice> parse_nodes(const std::string& listing, bool reservation = false) {
  std::map<std::string, JobDevice> nodes;
  for (const std::string& line : split(listing, "\n")) {
    const std::vector<std::string> parts = split(line, "|");
    if (parts.size() != 6) continue;
    const std::string state = lowercase(parts[1]);
    const std::string plain = state.substr(0, state.find_first_of("*~#!%$@^-+"));
    const bool open = is_one_of(plain, "idle mixed allocated completing planned") ||
                      (reservation && is_one_of(plain, "reserved maint"));
    JobDevice& node = nodes[parts[0]];
    node = {parts[0], DeviceKind::slurm, "A Slurm node, " + state, std::move(node.attributes),
            open && !state.ends_with('*')};
    const auto add = [&](const std::string& key, const std::string& values) {
      for (const std::string& value : split_outside_brackets(values, ',')) {
        const std::string attribute = key + ":" + value.substr(0, value.find('('));
        if (attribute.size() > key.size() + 1 &&
            std::count(node.attributes.begin(), node.attributes.end(), attribute) == 0)
          node.attributes.push_back(attribute);
      }
    };
    add("kind", "slurm");
    add("feature", parts[4]);
    add("partition", parts[2]);
    add("cores", parts[3]);
    add("gres", parts[5]);
  }
  std::vector<JobDevice> devices;
  devices.reserve(nodes.size());
  for (auto& entry : nodes) devices.push_back(std::move(entry.second));
  return devices;
}

struct Fleet {
  std::vector<JobDevice> nodes{};
  std::string trouble{};  ///< Why there are none, where Slurm is installed.
};

inline Fleet fleet() {
  const ProgramResult result = ask({"sinfo", "--noheader", "--Node", "--format=%N|%T|%R|%c|%f|%G"});
  if (result.status == 0) return {parse_nodes(result.out, !variable("SBATCH_RESERVATION").empty())};
  return {.trouble = result.found ? failure_of("sinfo", result) : ""};
}

/// What Slurm says of one job.
struct Standing {
  JobState state = JobState::failed;
  std::string message{};
};

inline Standing standing_of(const std::string& state, const std::string& node,
                            const std::string& reason) {
  if (is_one_of(state, "PENDING CONFIGURING REQUEUED REQUEUE_HOLD REQUEUE_FED RESV_DEL_HOLD"))
    return {JobState::queued, reason == "None" ? "" : "Slurm has it waiting: " + reason + "."};
  if (state == "CANCELLED") return {JobState::cancelled, "it was cancelled in Slurm."};
  if (is_one_of(state, "TIMEOUT DEADLINE"))
    return {JobState::timed_out, "it passed Slurm's time limit."};
  if (is_one_of(state, "NODE_FAIL BOOT_FAIL") || (state == "COMPLETING" && reason == "NodeDown"))
    return {JobState::failed, fmt::format("its node{}{} failed.", node.empty() ? "" : " ", node)};
  if (state == "OUT_OF_MEMORY") return {JobState::failed, "Slurm ended it for lack of memory."};
  if (is_one_of(state, "COMPLETED FAILED PREEMPTED REVOKED"))
    return {JobState::failed, fmt::format("it ended in Slurm as {}, with no result.", state)};
  return {JobState::running, ""};
}

struct Queue {
  std::map<std::string, Standing> jobs{};  ///< By name.
  std::string trouble{};                   ///< Why Slurm could not be asked.
};

/// Of these jobs only. Asked for one user's, the controller does not send its whole queue.
inline Queue queue(const std::vector<jobs::JobFolder>& jobs) {
  constexpr std::size_t most_names = 2000;  // An argument's length is limited.
  std::set<uid_t> users{getuid()};
  std::vector<std::string> names;
  names.reserve(jobs.size());
  for (const jobs::JobFolder& job : jobs) {
    names.push_back(name_of(job.path.filename().string()));
    struct stat folder{};  // In a store that several users share, its owner submitted it.
    if (stat(job.path.c_str(), &folder) == 0) users.insert(folder.st_uid);
  }
  std::vector<std::string> words{
      "squeue",       "--noheader",           "--all",
      "--states=all", "--format=%T|%N|%r|%j", fmt::format("--user={}", fmt::join(users, ","))};
  if (names.size() <= most_names) words.push_back("--name=" + join(names, ","));
  const ProgramResult result = ask(std::move(words));
  if (result.status != 0) return {.trouble = failure_of("squeue", result)};
  Queue all;
  for (const std::string& line : split(result.out, "\n")) {
    const std::vector<std::string> parts = split(line, "|");
    if (parts.size() == 4) all.jobs[parts[3]] = standing_of(parts[0], parts[1], parts[2]);
  }
  return all;
}

/// When the queue may be asked for next: after 1, 2, 4 seconds and so on, up to half a minute.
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

/// The script is the same for every job: paths reach it only as arguments. Throws InputError.
inline void submit(const Job& job, const std::vector<std::string>& placement,
                   const std::filesystem::path& runner, const jobs::JobFolder& folder) {
  const std::filesystem::path script = folder.path / "run.sh";
  write_file(script, "#!/bin/sh\nexec \"$@\"\n");
  std::vector<std::string> words{
      "sbatch", "--job-name=" + name_of(job.id), "--exclusive", "--nodes=1", "--no-requeue",
      "--output=/dev/null", "--chdir=/",
      // The runner keeps the limit to the second. This one is for a runner that cannot.
      fmt::format("--time={:.0f}", std::ceil(job.options.time_limit_seconds / 60) + 1)};
  if (job.options.torch_device.starts_with("cuda") &&
      !any_set({"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE"}))
    words.emplace_back("--gres=gpu:1");
  words.insert(words.end(), placement.begin(), placement.end());
  words.insert(words.end(), {script.string(), runner.string(), "slurm", folder.path.string()});
  const ProgramResult result = ask(std::move(words));
  if (result.status != 0) throw InputError(failure_of("sbatch", result));
}

/// If this fails, the runner still sees that the job has ended.
inline void cancel(const std::string& job_id) { ask({"scancel", "--name=" + name_of(job_id)}); }

}  // namespace layerprof::detail::slurm
