// Running other programs.

#include <catch2/catch_test_macros.hpp>

#include <csignal>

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

TEST_CASE("a wait that fails is no success") {
  const ChildSignal ignored(SIG_IGN);
  std::vector<std::string> words{"true"};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const detail::ProgramEnd end =
      detail::spawn_and_wait(actions, detail::argv_of(words), {nullptr}, 60);
  posix_spawn_file_actions_destroy(&actions);
  CHECK(end.wait_error == ECHILD);
  CHECK(end.status == -1);
}

}  // namespace process_test
