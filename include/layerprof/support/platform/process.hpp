#pragma once

// Runs another program, with no shell in between. POSIX only. It uses no library, because
// <layerprof/graphviz.hpp> must link with layerprof::core alone.

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <layerprof/support/read_file.hpp>

namespace layerprof::detail::inline support {

struct ProgramResult {
  bool found = true;
  bool timed_out = false;
  int status = -1;  ///< Its exit status, or -1 if it was not seen to exit by itself.
  std::string out{};
  std::string err{};
};

/// The last `most` bytes of an open file.
inline std::string read_end(int descriptor, std::size_t most) {
  const off_t size = std::max<off_t>(lseek(descriptor, 0, SEEK_END), 0);
  std::string text(std::min(static_cast<std::size_t>(size), most), '\0');
  const ssize_t count = pread(descriptor, text.data(), text.size(), size - std::ssize(text));
  text.resize(std::max<ssize_t>(count, 0));
  return text;
}

/// A file without a name. Unlike a pipe, it never blocks.
class ScratchFile {
 public:
  explicit ScratchFile(const std::string& content = "") : file_(std::tmpfile()) {
    if (!file_ || std::fwrite(content.data(), 1, content.size(), file_.get()) != content.size() ||
        std::fseek(file_.get(), 0, SEEK_SET) != 0) {
      throw InputError("cannot write a temporary file: {}.", errno_text(errno));
    }
  }

  [[nodiscard]] std::FILE* file() const { return file_.get(); }
  [[nodiscard]] int descriptor() const { return fileno(file_.get()); }
  [[nodiscard]] std::string read() const { return read_end(descriptor(), SIZE_MAX); }

 private:
  OpenFile file_;
};

/// For execv and its like. It points into `words`.
inline std::vector<char*> argv_of(std::vector<std::string>& words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return argv;
}

struct ProgramEnd {
  int start_error = 0;
  int wait_error = ECHILD;  ///< Unless it is 0, how the program ended is not known.
  bool timed_out = false;
  int status = -1;
};

/// Kills the child after `max_seconds`.
inline ProgramEnd wait_for_child(pid_t child, double max_seconds) {
  ProgramEnd end;
  const auto start = std::chrono::steady_clock::now();
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
    if (std::chrono::steady_clock::now() - start >= std::chrono::duration<double>(max_seconds)) {
      end.timed_out = true;
      kill(child, SIGKILL);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  end.wait_error = ended < 0 ? errno : 0;
  if (ended > 0 && WIFEXITED(status)) end.status = WEXITSTATUS(status);
  return end;
}

/// A process that ignores SIGCHLD loses its children's exit statuses, and a handler may take them
/// first. We must not change the user's setting, so `run` is then called in a fork of this process.
template <class Run>
ProgramEnd with_own_children(const Run& run) {
  struct sigaction setting{};
  sigaction(SIGCHLD, nullptr, &setting);
  if (setting.sa_handler == SIG_DFL && (setting.sa_flags & SA_NOCLDWAIT) == 0) return run();
  const ScratchFile answer;
  ProgramEnd end;
  const pid_t keeper = fork();
  if (keeper < 0) return {.start_error = errno};
  if (keeper == 0) {
    setting = {};
    setting.sa_handler = SIG_DFL;
    sigaction(SIGCHLD, &setting, nullptr);
    end = run();
    _exit(pwrite(answer.descriptor(), &end, sizeof end, 0) < 0 ? 1 : 0);
  }
  // This returns once the keeper is gone, whether or not its status is to be had.
  while (waitpid(keeper, nullptr, 0) < 0 && errno == EINTR) {
  }
  const ssize_t size = pread(answer.descriptor(), &end, sizeof end, 0);
  return std::cmp_equal(size, sizeof end) ? end : ProgramEnd{};
}

/// A program's standard input, output and error.
using ProgramStreams = std::array<ScratchFile, 3>;

/// `run` starts a program on these streams, and returns its ProgramEnd.
template <class Run>
ProgramResult result_of(const ProgramStreams& files, const Run& run) {
  const ProgramEnd end = with_own_children(run);
  if (end.start_error != 0)
    return {.found = end.start_error != ENOENT, .err = errno_text(end.start_error)};
  if (end.wait_error != 0)
    return {.err = "its exit status was lost: " + errno_text(end.wait_error)};
  return {.timed_out = end.timed_out,
          .status = end.status,
          .out = files[1].read(),
          .err = files[2].read()};
}

/// Looks for the first word on the PATH, and kills the program after `max_seconds`.
inline ProgramResult run_program(std::vector<std::string> words, const std::string& input,
                                 double max_seconds) {
  const ProgramStreams files{ScratchFile(input), ScratchFile(), ScratchFile()};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int stream = 0; stream < 3; ++stream)
    posix_spawn_file_actions_adddup2(&actions, files.at(stream).descriptor(), stream);
  const std::vector<char*> argv = argv_of(words);
  ProgramResult result = result_of(files, [&] {
    pid_t child = 0;
    const int error = posix_spawnp(&child, argv.front(), &actions, nullptr, argv.data(), environ);
    return error == 0 ? wait_for_child(child, max_seconds) : ProgramEnd{.start_error = error};
  });
  posix_spawn_file_actions_destroy(&actions);
  return result;
}

}  // namespace layerprof::detail::inline support
