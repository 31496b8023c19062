#pragma once

// The progress bar and Ctrl-C.

#include <fmt/format.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string_view>
#include <thread>

#include <layerprof/core.hpp>

namespace cli {

inline std::atomic<bool> interrupted = false;
inline std::atomic<bool> has_results = false;

inline void on_interrupt(int signal) {
  constexpr std::string_view answer =
      "\nlayerprof: stopping after this pass. Press Ctrl-C again to quit now.\n";
  [[maybe_unused]] const auto written =
      write(STDERR_FILENO, answer.data(), has_results ? answer.size() : 0);
  interrupted = true;
  static_cast<void>(std::signal(signal, SIG_DFL));
}

/// Shows that the first pass is running, since progress is told only between passes. A terminal
/// gets a clock, and a log gets one line. Ctrl-C has no results to wait for then, so ends the
/// program.
class FirstPassNotice {
 public:
  FirstPassNotice() = default;
  FirstPassNotice(const FirstPassNotice&) = delete;
  FirstPassNotice& operator=(const FirstPassNotice&) = delete;
  ~FirstPassNotice() { end(); }

  void end() {
    if (!thread_.joinable()) return;
    {
      const std::scoped_lock lock(mutex_);
      ended_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

 private:
  void tick() {
    constexpr int long_for_a_log = 10;
    const bool on_terminal = isatty(STDERR_FILENO) != 0;
    std::unique_lock lock(mutex_);
    int tenths = 0;
    while (!wake_.wait_for(lock, std::chrono::milliseconds(100), [this] { return ended_; })) {
      if (interrupted) quit();
      ++tenths;
      if (on_terminal && tenths % 10 == 0)
        say(fmt::format("\rrunning the first pass: {} s\x1b[K", tenths / 10));
      if (!on_terminal && tenths == 10 * long_for_a_log)
        say("layerprof: still running the first pass.\n");
    }
    if (on_terminal && tenths >= 10) say("\r\x1b[K");
  }

  [[noreturn]] static void quit() {
    say("\nlayerprof: interrupted before anything was measured.\n");
    std::quick_exit(128 + SIGINT);  // This still removes the library's temporary files.
  }

  static void say(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

  std::mutex mutex_;
  std::condition_variable wake_;
  bool ended_ = false;
  std::thread thread_{[this] { tick(); }};
};

/// Does work that reads `options`, with a progress bar. Ctrl-C ends it after the running pass, with
/// the results so far. If there are none yet, or on a second Ctrl-C, it ends the program.
template <class Options, class Work>
auto interruptibly(Options& options, const Work& work) {
  static_cast<void>(std::signal(SIGINT, on_interrupt));
  layerprof::ProgressBar bar;
  FirstPassNotice notice;
  options.progress = [&](const layerprof::Progress& progress) {
    notice.end();
    has_results = true;
    return bar(progress) && !interrupted;
  };
  auto result = work();
  has_results = true;
  options.progress = nullptr;
  return result;
}

/// After Ctrl-C, the status that a shell gives for it.
inline int status_or(int status) { return interrupted ? 128 + SIGINT : status; }

}  // namespace cli
