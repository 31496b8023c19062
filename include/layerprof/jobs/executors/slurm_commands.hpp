#pragma once

// Slurm's commands: how they are run, and what their answers mean.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <layerprof/jobs/executors/executor.hpp>
#include <layerprof/jobs/executors/subprocess.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::slurm {

/// A user's own filters would hide jobs and nodes. SBATCH_WAIT would make sbatch wait for the job,
/// and SBATCH_ARRAY_INX would run it many times.
inline ProgramResult ask(const std::vector<std::string>& words) {
  return jobs::run_subprocess(words, {.unset_prefixes = {"SQUEUE_", "SINFO_", "SCANCEL_",
                                                         "SBATCH_WAIT=", "SBATCH_ARRAY_INX="}});
}

/// sbatch lets a flag override a variable, so ours are left out where the user has set one.
inline bool any_set(const std::vector<const char*>& variables) {
  return std::ranges::any_of(variables, [](const char* name) { return !variable(name).empty(); });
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
        if (attribute.size() > key.size() + 1) add_once(node.attributes, attribute);
      }
    };
    add("kind", "slurm");
    add("feature", parts[4]);
    add("partition", parts[2]);
    add("cores", parts[3]);
    add("gres", parts[5]);
  }
  return mapped(nodes, [](const auto& entry) { return entry.second; });
}

/// From the state, the node and the reason that squeue gives for a job.
inline jobs::Standing standing_of(const std::string& state, const std::string& node,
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

}  // namespace layerprof::detail::slurm
