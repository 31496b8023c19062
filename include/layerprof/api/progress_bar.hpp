#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdio>
#include <string>

#include <layerprof/support/platform/machine.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// Draws progress on standard error if that is a terminal, and wipes it at the end.
///
///     layerprof::ProgressBar bar;
///     profiler.profile({.progress = std::ref(bar)});
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  /// Wipes the bar.
  ~ProgressBar() { draw(""); }

  /// Redraws the bar. It returns true, so it never ends the work.
  bool operator()(const Progress& progress) {
    constexpr std::size_t length = 30;
    const auto filled = static_cast<std::size_t>(progress.fraction * length);
    if (on_terminal_) {
      draw(fmt::format("{:10} [{:{}}] {:3.0f}%", progress.stage, std::string(filled, '#'), length,
                       100 * progress.fraction));
    }
    return true;
  }

 private:
  void draw(const std::string& line) {
    if (line == shown_) return;
    static_cast<void>(std::fprintf(stderr, "\r%s\x1b[K", line.c_str()));
    shown_ = line;
  }

  bool on_terminal_ = detail::stderr_is_terminal();
  std::string shown_;
};

}  // namespace layerprof
