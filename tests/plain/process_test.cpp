// Running other programs.

#include <catch2/catch_test_macros.hpp>

#include <csignal>
#include <string>

#include <layerprof/jobs/executors/subprocess.hpp>
#include <layerprof/support/platform/process.hpp>

namespace process_test {

namespace detail = layerprof::detail;

static void reap_all(int /*signal*/) {
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
}

/// Sets what SIGCHLD does, for its scope.
class ChildSignal {
 public:
  explicit ChildSignal(void (*handler)(int)) : before_(std::signal(SIGCHLD, handler)) {}
  ChildSignal(const ChildSignal&) = delete;
  ChildSignal& operator=(const ChildSignal&) = delete;
  ~ChildSignal() { static_cast<void>(std::signal(SIGCHLD, before_)); }

 private:
  void (*before_)(int);
};

TEST_CASE("a program's exit status is known whatever its caller does with SIGCHLD") {
  for (void (*handler)(int) : {SIG_DFL, SIG_IGN, &reap_all}) {
    const ChildSignal setting(handler);
    const detail::ProgramResult failed = detail::run_program({"sh", "-c", "cat; exit 3"}, "in", 60);
    CHECK(failed.status == 3);
    CHECK(failed.out == "in");
    CHECK(detail::run_program({"true"}, "", 60).status == 0);
    CHECK_FALSE(detail::run_program({"layerprof-no-such-program"}, "", 60).found);
    const detail::ProgramResult slow = detail::run_program({"sleep", "600"}, "", 0);
    CHECK(slow.timed_out);
    CHECK(slow.status == -1);
  }
}

TEST_CASE("an executor's command has its status whatever the caller does with SIGCHLD") {
  using detail::jobs::run_subprocess;
  for (void (*handler)(int) : {SIG_DFL, SIG_IGN, &reap_all}) {
    const ChildSignal setting(handler);
    const detail::ProgramResult failed =
        run_subprocess({"sh", "-c", "cat; echo o; echo e >&2; exit 3"});
    CHECK(failed.status == 3);
    CHECK(failed.out == "o\n");
    CHECK(failed.err == "e\n");
    CHECK_FALSE(run_subprocess({"layerprof-no-such-program"}).found);
    const detail::ProgramResult slow = run_subprocess({"sleep", "600"}, {.max_seconds = 0});
    CHECK(slow.timed_out);
    CHECK(slow.status == -1);
  }
}

TEST_CASE("an executor's command inherits only what it is given") {
  using detail::jobs::run_subprocess;
  const detail::ScratchFile ours("given");
  const std::string link = "/proc/self/fd/" + std::to_string(ours.descriptor());
  REQUIRE(detail::run_program({"test", "-f", link}, "", 60).status == 0);
  CHECK(run_subprocess({"test", "-f", link}).status == 1);
  CHECK(run_subprocess({"cat"}, {.input = ours.descriptor()}).out == "given");
  CHECK(run_subprocess({"printenv", "PATH"}).status == 0);
  CHECK(run_subprocess({"printenv", "PATH"}, {.unset_prefixes = {"PAT"}}).status == 1);
}

TEST_CASE("a wait that fails is no success") {
  const ChildSignal ignored(SIG_IGN);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  REQUIRE(child > 0);
  const detail::ProgramEnd end = detail::wait_for_child(child, 60);
  CHECK(end.wait_error == ECHILD);
  CHECK(end.status == -1);
}

}  // namespace process_test
