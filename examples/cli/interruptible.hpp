#pragma once

// The progress bar and Ctrl-C.

#include <csignal>

#include <layerprof/api/progress_bar.hpp>

namespace cli {

inline volatile std::sig_atomic_t interrupted = 0;

/// Does work that reads `options`, with a progress bar. Ctrl-C ends it after the running pass, with
/// the results so far; a second Ctrl-C ends the program.
template <class Options, class Work>
auto interruptibly(Options& options, const Work& work) {
  static_cast<void>(std::signal(SIGINT, [](int signal) {
    interrupted = 1;
    static_cast<void>(std::signal(signal, SIG_DFL));
  }));
  layerprof::ProgressBar bar;
  options.progress = [&](const layerprof::Progress& progress) {
    return bar(progress) && interrupted == 0;
  };
  auto result = work();
  options.progress = nullptr;
  return result;
}

/// After Ctrl-C, the status that a shell gives for it.
inline int status_or(int status) { return interrupted != 0 ? 128 + SIGINT : status; }

}  // namespace cli
