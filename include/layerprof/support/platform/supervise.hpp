#pragma once

// What a job's runner needs of Linux. These are system calls because reproc has no sessions,
// process groups or signal on a parent's death.

#include <fcntl.h>
#include <sys/prctl.h>

#include <optional>
#include <string>
#include <vector>

#include <layerprof/support/platform/process.hpp>

namespace layerprof::detail::inline support {

/// Goes on in a new process and session, with no blocked signal and only descriptors 0 to 3.
inline void detach() {
  const pid_t child = fork();
  if (child != 0) _exit(child < 0 ? 1 : 0);
  setsid();
  closefrom(4);
  sigset_t no_signals;
  sigemptyset(&no_signals);
  sigprocmask(SIG_SETMASK, &no_signals, nullptr);
}

/// Starts a program that has a process group of its own, and dies with this process. It inherits
/// `descriptor`, unless that is negative.
inline pid_t start_group(std::vector<std::string> words, int descriptor) {
  // An inherited SIG_IGN would lose the program's exit status.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw Error("cannot start a process: " + errno_text(errno));
  setpgid(child, 0);
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (descriptor >= 0) fcntl(descriptor, F_SETFD, 0);
  if (getppid() == parent) execv(words.front().c_str(), argv_of(words).data());
  std::perror(("cannot run " + words.front()).c_str());
  _exit(127);
}

/// It leaves an ended child unreaped, so that no other process can take the id of its group.
inline bool is_running(pid_t child) {
  siginfo_t ended{};
  return waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0;
}

/// Kills a child's whole group. Returns the child's wait status, unless that was lost.
inline std::optional<int> end_group(pid_t child) {
  kill(-child, SIGKILL);
  int status = 0;
  return waitpid(child, &status, 0) == child ? std::optional(status) : std::nullopt;
}

}  // namespace layerprof::detail::inline support
