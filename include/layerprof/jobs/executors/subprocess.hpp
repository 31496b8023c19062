#pragma once

// Runs the commands of executors. Through reproc, a command starts with default signal settings
// and without its caller's open files, among which are the locks of other jobs.

#include <reproc++/reproc.hpp>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/platform/process.hpp>

namespace layerprof::detail::jobs {

struct SubprocessOptions {
  double max_seconds = 60;
  std::vector<std::string> unset_prefixes{};  ///< Of the variables that it does not inherit.
  int input = -1;  ///< A descriptor for its standard input, which is otherwise empty.
};

/// Looks for the first word on the PATH. No shell is in between.
inline ProgramResult run_subprocess(const std::vector<std::string>& words,
                                    const SubprocessOptions& wanted = {}) {
  std::vector<const char*> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto hides = [&](const std::string& prefix) {
      return std::string_view(*entry).starts_with(prefix);
    };
    if (std::ranges::none_of(wanted.unset_prefixes, hides)) variables.push_back(*entry);
  }
  variables.push_back(nullptr);
  const ProgramStreams files{ScratchFile(), ScratchFile(), ScratchFile()};
  reproc::options options;
  options.env.behavior = reproc::env::empty;
  options.env.extra = variables.data();
  options.redirect.in.file = wanted.input < 0 ? files[0].file() : nullptr;
  options.redirect.in.handle = std::max(wanted.input, 0);
  options.redirect.out.file = files[1].file();
  options.redirect.err.file = files[2].file();
  options.stop.first = {reproc::stop::wait, reproc::milliseconds(0)};  // Its destructor's wait.
  return result_of(files, [&] {
    reproc::process process;
    if (const std::error_code error = process.start(words, options))
      return ProgramEnd{.start_error = error.value()};
    // Not reproc's own wait, which watches a pipe that the command inherits. That waits with no
    // limit for a command that closes the pipe, and waits on for any child that is left with it.
    return wait_for_child(process.pid().first, wanted.max_seconds);
  });
}

}  // namespace layerprof::detail::jobs
