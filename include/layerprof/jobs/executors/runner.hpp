#pragma once

// The small process that sees one job through: it waits for the device, starts the worker, holds it
// to its time limit, and records why it died if it did. Linux only.

#include <fmt/format.h>
#include <sys/stat.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <thread>

#include <layerprof/api/jobs.hpp>
#include <layerprof/jobs/executors/ssh/host.hpp>
#include <layerprof/jobs/store/job_folder.hpp>
#include <layerprof/support/platform/supervise.hpp>

namespace layerprof {
namespace detail::jobs {

inline std::string cause_of_death(int status, const JobFolder& folder) {
  std::string cause =
      fmt::format("its process ended with status {}, and no result.", WEXITSTATUS(status));
  if (WIFSIGNALED(status)) {
    cause = WTERMSIG(status) == SIGKILL
                ? "its process was killed (signal 9), as happens when memory runs out."
                : fmt::format("its process crashed: {} (signal {}).", strsignal(WTERMSIG(status)),
                              WTERMSIG(status));
  }
  const std::string last = split(trim(read_tail(folder.log(), 300)), "\n").back();
  return last.empty() ? cause : cause + " Its log ends: " + last;
}

inline void watch_worker(pid_t worker, const JobFolder& folder, double time_limit_seconds) {
  const auto start = std::chrono::steady_clock::now();
  while (is_running(worker) && !folder.has_ended()) {
    if (std::chrono::steady_clock::now() - start >
        std::chrono::duration<double>(time_limit_seconds))
      folder.end(JobState::timed_out,
                 fmt::format("it passed its time limit of {:g} seconds.", time_limit_seconds));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  const std::optional<int> status = end_group(worker);
  if (folder.has_ended()) return;
  folder.end(JobState::failed, status
                                   ? cause_of_death(*status, folder)
                                   : "its process ended with no result, and its status was lost.");
}

/// The jobs of one machine share a lock, whatever their store. Slurm never overlaps its own jobs,
/// so they take the lock only to keep clear of local ones, and go on if they cannot have it.
inline std::optional<Descriptor> wait_for_device(bool local) {
  try {
    Descriptor lock =
        lock_file(std::filesystem::temp_directory_path() / ("layerprof-" + host_name() + ".lock"));
    fchmod(lock.number(), 0666);
    return lock;
  } catch (const std::exception&) {
    if (local) throw;
    return std::nullopt;
  }
}

/// A `local` runner leaves its submitter's session. It has the job's lock as its standard input, or
/// as descriptor 3 from a program that was built with release 0.1, and the worker inherits that.
inline void see_through(const JobFolder& folder, bool local) {
  if (local) detach();
  {
    const Descriptor log(folder.log(), O_WRONLY | O_CREAT | O_APPEND);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(log.number(), stream);
  }
  try {
    const JobOrder order = folder.order();
    const std::optional<Descriptor> device = wait_for_device(local);
    if (folder.has_ended()) return;
    folder.mark_started();
    // The worker inherits the device's lock, so the device stays taken while the worker lives.
    const pid_t worker = start_group({order.command, "job", "work", folder.path.string()},
                                     device ? device->number() : -1);
    watch_worker(worker, folder, order.job.options.time_limit_seconds);
  } catch (const std::exception& error) {
    if (!folder.has_ended()) folder.end(JobState::failed, error.what());
  }
}

}  // namespace detail::jobs

inline int job_runner_main(int argc, const char* const* argv) {
  if (argc == 4 && std::string_view(argv[1]) == "serve") {
    detail::ssh::serve(argv[2], argv[3]);
    return 0;
  }
  if (argc != 3) {
    fmt::print(stderr, "layerprof-runner is started by `layerprof job submit`.\n");
    return 2;
  }
  detail::jobs::see_through({argv[2]}, std::string_view(argv[1]) == "local");
  return 0;
}

}  // namespace layerprof
