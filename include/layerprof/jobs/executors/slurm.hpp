#pragma once

// Jobs on the nodes of a Slurm cluster, which see the store's folders. A job is known to Slurm by
// name, so none is lost to a submitter that dies before it learns Slurm's own number.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <layerprof/jobs/executors/slurm_placement.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::slurm {

class SlurmExecutor : public jobs::Executor {
 public:
  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::slurm; }
  [[nodiscard]] bool is_remote() const override { return true; }

  /// Where Slurm is not installed there are none, and that is no trouble.
  [[nodiscard]] jobs::DeviceList devices() const override {
    const ProgramResult result =
        ask({"sinfo", "--noheader", "--Node", "--format=%N|%T|%R|%c|%f|%G"});
    if (result.status == 0)
      return {parse_nodes(result.out, !variable("SBATCH_RESERVATION").empty())};
    return {.trouble = result.found ? failure_of("sinfo", result) : ""};
  }

  [[nodiscard]] jobs::DeviceChoice choose(const std::string& selector,
                                          const std::vector<JobDevice>& matching,
                                          const std::vector<JobDevice>& all) const override {
    Placement place = among_nodes(selector, matching, all);
    if (!any_set({"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"}))
      place.flags.push_back(memory_request(place));
    return {.name = selector, .kind = kind(), .placement = place.flags};
  }

  /// The script is the same for every job: paths reach it only as arguments.
  void submit(const jobs::JobOrder& order, const jobs::DeviceChoice& device,
              const jobs::JobFolder& folder, const jobs::Descriptor& /*lock*/) const override {
    const std::filesystem::path script = folder.path / "run.sh";
    write_file(script, "#!/bin/sh\nexec \"$@\"\n");
    std::vector<std::string> words{
        "sbatch", "--job-name=" + name_of(folder), "--exclusive", "--nodes=1", "--no-requeue",
        "--output=/dev/null", "--chdir=/",
        // The runner keeps the limit to the second. This one is for a runner that cannot.
        fmt::format("--time={:.0f}", std::ceil(order.job.options.time_limit_seconds / 60) + 1)};
    if (order.job.options.torch_device.starts_with("cuda") &&
        !any_set({"SBATCH_GRES", "SBATCH_GPUS", "SBATCH_GPUS_PER_NODE"}))
      words.emplace_back("--gres=gpu:1");
    words.insert(words.end(), device.placement.begin(), device.placement.end());
    words.insert(words.end(), {script.string(), order.runner(), "slurm", folder.path.string()});
    const ProgramResult result = ask(words);
    if (result.status != 0) throw InputError(failure_of("sbatch", result));
  }

  [[nodiscard]] std::vector<jobs::Standing> poll(
      const std::vector<jobs::JobFolder>& folders) const override {
    const ProgramResult result = ask_queue(folders);
    if (result.status != 0) {
      const jobs::Standing unknown{JobState::queued, failure_of("squeue", result), false};
      return std::vector<jobs::Standing>(folders.size(), unknown);
    }
    std::map<std::string, jobs::Standing> queue;
    for (const std::string& line : split(result.out, "\n")) {
      const std::vector<std::string> parts = split(line, "|");
      if (parts.size() == 4) queue[parts[3]] = standing_of(parts[0], parts[1], parts[2]);
    }
    const jobs::Standing lost{.message = "Slurm no longer knows it, and it left no result.",
                              .found = false};
    return mapped(folders, [&](const jobs::JobFolder& folder) {
      jobs::Standing standing = queue.try_emplace(name_of(folder), lost).first->second;
      if (standing.state == JobState::failed && !exists(folder.log()))
        standing.message += " It never started: does the node see the store and the command?";
      return standing;
    });
  }

  /// If this fails, the runner still sees that the job has ended.
  [[nodiscard]] std::string cancel(const jobs::JobFolder& job) const override {
    ask({"scancel", "--name=" + name_of(job)});
    return {};
  }

 private:
  static std::string name_of(const jobs::JobFolder& job) { return "layerprof-" + job.id(); }

  /// Naming the users keeps Slurm's controller from sending its whole queue.
  static ProgramResult ask_queue(const std::vector<jobs::JobFolder>& folders) {
    constexpr std::size_t most_names = 2000;  // An argument's length is limited.
    std::set<uid_t> users{getuid()};
    for (const jobs::JobFolder& job : folders) {
      struct stat folder{};  // In a store that several users share, its owner submitted it.
      if (stat(job.path.c_str(), &folder) == 0) users.insert(folder.st_uid);
    }
    std::vector<std::string> words{
        "squeue",       "--noheader",           "--all",
        "--states=all", "--format=%T|%N|%r|%j", fmt::format("--user={}", fmt::join(users, ","))};
    if (folders.size() <= most_names)
      words.push_back("--name=" + join(mapped(folders, name_of), ","));
    return ask(words);
  }
};

}  // namespace layerprof::detail::slurm
