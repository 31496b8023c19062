#pragma once

// The small process that sees one job through: it waits for the device, starts the worker, holds it
// to its time limit, and records why it died if it did. Linux only.

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <layerprof/jobs/store/job_folder.hpp>
#include <layerprof/support/platform/process.hpp>

namespace layerprof::detail::jobs {

inline constexpr const char* runner_name = "layerprof-runner";

/// Where a local runner has the job's lock.
inline constexpr int job_lock_descriptor = 3;

/// The end of a log, which may be of any length.
inline std::string read_tail(const std::filesystem::path& path, std::size_t most) {
  const Descriptor file(path, O_RDONLY);
  const off_t size = std::max<off_t>(lseek(file.number(), 0, SEEK_END), 0);
  std::string text(std::min(static_cast<std::size_t>(size), most), '\0');
  const ssize_t count = pread(file.number(), text.data(), text.size(), size - std::ssize(text));
  text.resize(std::max<ssize_t>(count, 0));
  return text;
}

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

/// The worker has a process group of its own, and dies with its runner.
inline pid_t start_worker(const std::string& command, const JobFolder& folder,
                          const std::optional<Descriptor>& device) {
  std::vector<std::string> words{command, "job", "work", folder.path.string()};
  const pid_t runner = getpid();
  const pid_t worker = fork();
  if (worker < 0) throw Error("cannot start a process: " + std::generic_category().message(errno));
  setpgid(worker, 0);
  if (worker > 0) return worker;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The device stays locked for as long as the worker lives.
  if (device) fcntl(device->number(), F_SETFD, 0);
  if (getppid() == runner) execv(command.c_str(), argv_of(words).data());
  std::perror(("cannot run " + command).c_str());
  _exit(127);
}

inline void watch_worker(pid_t worker, const JobFolder& folder, double time_limit_seconds) {
  const auto start = std::chrono::steady_clock::now();
  siginfo_t ended{};
  while (waitid(P_PID, worker, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 &&
         !folder.has_ended()) {
    if (std::chrono::steady_clock::now() - start >
        std::chrono::duration<double>(time_limit_seconds))
      folder.end(JobState::timed_out,
                 fmt::format("it passed its time limit of {:g} seconds.", time_limit_seconds));
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  kill(-worker, SIGKILL);
  int status = 0;
  const bool known = waitpid(worker, &status, 0) == worker;
  if (folder.has_ended()) return;
  folder.end(JobState::failed, known
                                   ? cause_of_death(status, folder)
                                   : "its process ended with no result, and its status was lost.");
}

/// Leaves the submitter's session, files and signal settings behind.
inline void detach() {
  const pid_t child = fork();
  if (child != 0) _exit(child < 0 ? 1 : 0);
  setsid();
  closefrom(job_lock_descriptor + 1);
  sigset_t no_signals;
  sigemptyset(&no_signals);
  sigprocmask(SIG_SETMASK, &no_signals, nullptr);
}

/// The jobs of one machine share a lock, whatever their store. Slurm keeps its own apart, so they
/// can do without, and take it only for the sake of local ones.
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

inline void see_through(const JobFolder& folder, bool local) {
  if (local) detach();
  // An inherited SIG_IGN would lose the cause of the worker's death.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  {
    const Descriptor log(folder.log(), O_WRONLY | O_CREAT | O_APPEND);
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(log.number(), stream);
  }
  try {
    const JobOrder order = folder.order();
    const std::optional<Descriptor> device = wait_for_device(local);
    if (folder.has_ended()) return;
    folder.mark_started();
    watch_worker(start_worker(order.command, folder, device), folder,
                 order.job.options.time_limit_seconds);
  } catch (const std::exception& error) {
    if (!folder.has_ended()) folder.end(JobState::failed, error.what());
  }
}

/// Returns as soon as the runner has the lock and is on its own. Throws InputError.
inline void start_local_runner(const std::filesystem::path& runner, const JobFolder& folder,
                               const Descriptor& lock) {
  const ProgramResult result = run_program({runner.string(), "local", folder.path.string()}, "", 60,
                                           {.descriptor_3 = lock.number()});
  if (result.status == 0) return;
  throw InputError(fmt::format("cannot run '{}': {}.", runner.string(), trim(result.err)));
}

}  // namespace layerprof::detail::jobs
