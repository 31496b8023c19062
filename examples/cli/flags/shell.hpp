#pragma once

// `completion` and `man`, which describe the other commands.

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <string>

#include "cli/flags/common.hpp"
#include "cli/flags/outline_of.hpp"
#include "cli/shell/bash.hpp"
#include "cli/shell/fish.hpp"
#include "cli/shell/man.hpp"
#include "cli/shell/zsh.hpp"

namespace cli {

/// An installer must not take half a script on a full disk for a whole one. Throws InputError.
inline void print_whole(const std::string& text) {
  if ((std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) && errno != EPIPE) {
    throw layerprof::InputError(
        fmt::format("cannot write to standard output: {}.", std::strerror(errno)));
  }
}

/// Today, or the date that a reproducible build asks for. Throws InputError.
inline std::string page_date() {
  const char* fixed = std::getenv("SOURCE_DATE_EPOCH");
  const std::time_t seconds = fixed == nullptr || *fixed == '\0'
                                  ? std::time(nullptr)
                                  : layerprof::parse_integer(fixed, "a SOURCE_DATE_EPOCH");
  std::tm day{};
  if (gmtime_r(&seconds, &day) == nullptr)
    throw layerprof::InputError("SOURCE_DATE_EPOCH is too far from 1970 to be a date.");
  return fmt::format("{}-{:02}-{:02}", day.tm_year + 1900LL, day.tm_mon + 1, day.tm_mday);
}

inline Words shell_names() { return {"bash", "zsh", "fish"}; }

inline void add_completion(CLI::App& app, int& /*status*/) {
  CLI::App& command =
      *app.add_subcommand("completion", "Print a script that makes the Tab key work in a shell");
  const CLI::Option* name =
      command.add_option("SHELL")->description("bash, zsh or fish")->required()->type_name("");
  offer(command, "SHELL", {shell_names});
  command.callback([&app, name] {
    const std::array writers{shell::bash_completion, shell::zsh_completion, shell::fish_completion};
    const auto write =
        writers.at(layerprof::parse_choice(name->results().front(), "shell", shell_names()));
    print_whole(write(outline_of(app)));
  });
  command.footer("Example: layerprof completion bash > layerprof.bash");
}

inline void add_man(CLI::App& app, int& /*status*/) {
  CLI::App& command = *app.add_subcommand("man", "Print the man page, in roff");
  command.callback([&app] {
    print_whole(shell::man_page(outline_of(app), std::string(layerprof::version), page_date()));
  });
  command.footer("Example: layerprof man | man -l -");
}

}  // namespace cli
