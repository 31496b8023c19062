#pragma once

// Where results go.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/core.hpp>

#include "requests.hpp"
#include "words.hpp"

namespace cli {

/// The flags with their files, and the DOT file that goes beside a picture.
inline std::vector<std::pair<std::string, std::string>> destinations(const OutputRequest& output) {
  std::vector<std::pair<std::string, std::string>> all;
  for (const auto& [flag, path] : {std::pair{"--json", output.json},
                                   {"--html", output.html},
                                   {"--markdown", output.markdown},
                                   {"--csv", output.csv},
                                   {"--xlsx", output.xlsx},
                                   {"--trace", output.trace},
                                   {"--graph", output.graph}}) {
    if (path) all.emplace_back(flag, *path);
  }
  if (output.graph && (has_ending(*output.graph, ".png") || has_ending(*output.graph, ".svg"))) {
    all.emplace_back("--graph",
                     std::filesystem::path(*output.graph).replace_extension(".dot").string());
  }
  return all;
}

inline bool is_same_file(const std::string& a, const std::string& b) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (a == "-" || b == "-" || (fs::exists(a, error) && !fs::is_regular_file(a, error)))
    return a == b && a == "-";
  return fs::equivalent(a, b, error) || fs::weakly_canonical(fs::absolute(a, error), error) ==
                                            fs::weakly_canonical(fs::absolute(b, error), error);
}

/// Refuses a bad destination before the work, not after it.
inline void check_output(const OutputRequest& output, const std::vector<std::string>& sources) {
  const auto all = destinations(output);
  for (const auto& each : all) {
    const auto& [flag, path] = each;
    if (path != "-") layerprof::check_writable(path);
    for (const std::string& source : sources) {
      std::error_code ignored;
      if (!std::filesystem::exists(source, ignored) || !is_same_file(path, source)) continue;
      throw layerprof::InputError(flag + " names a file that is read, and would overwrite it.");
    }
    for (const auto* earlier = all.data(); earlier != &each; ++earlier) {
      if (is_same_file(path, earlier->second))
        throw layerprof::InputError(
            fmt::format("{} and {} both name '{}'.", earlier->first, flag, path));
    }
  }
  std::error_code ignored;
  if (output.charts && !std::filesystem::is_directory(*output.charts, ignored)) {
    throw layerprof::InputError(
        fmt::format("cannot write charts: there is no folder '{}'.", *output.charts));
  }
}

/// Where standard output was, while it is set aside.
inline int results_descriptor = -1;

/// From now until the results are printed, what a model or a runtime prints goes to standard error.
inline void set_output_aside() {
  if (results_descriptor >= 0) return;
  results_descriptor = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
}

inline void restore_output() {
  if (results_descriptor < 0) return;
  static_cast<void>(std::fflush(stdout));
  dup2(results_descriptor, STDOUT_FILENO);
  close(std::exchange(results_descriptor, -1));
}

/// A reader that has left is no failure, so the exit status stays that of the gates.
inline void print_result(const std::string& text) {
  restore_output();
  const bool written =
      std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  if (!written && errno != EPIPE) throw layerprof::Error("cannot write to standard output.");
}

inline void print_notice(const std::string& text) {
  static_cast<void>(std::fwrite(text.data(), 1, text.size(), stderr));
}

/// A file is made only if it has a destination.
struct File {
  std::optional<std::string> path;
  std::function<std::string()> content;
};

/// Writes the files, with `write_more` any others, and only then the text, whose reader may be slow
/// or gone. One that cannot be written loses none of the rest. A file for `-` takes the place of
/// the text. `notices` are in the text already, and then go to standard error.
inline void deliver(const std::string& text, const std::vector<File>& files,
                    const std::string& notices = {}, const std::function<void()>& write_more = {}) {
  std::vector<std::string> contents;
  contents.reserve(files.size());
  const std::string* shown = &text;
  for (const File& file : files) {
    contents.push_back(file.path ? file.content() : "");
    if (file.path == "-") shown = &contents.back();
  }
  restore_output();  // A file may be /dev/stdout.
  std::vector<std::string> failures;
  const auto attempt = [&](const std::function<void()>& write) {
    try {
      if (write) write();
    } catch (const layerprof::InputError& error) {
      failures.emplace_back(error.what());
    }
  };
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (files[at].path && files[at].path != "-")
      attempt([&] { layerprof::write_file(*files[at].path, contents[at]); });
  }
  attempt(write_more);
  if (shown != &text) print_notice(notices);
  print_result(*shown);
  if (!failures.empty()) throw layerprof::InputError(fmt::to_string(fmt::join(failures, "\n")));
}

/// The exit status of a result that no gate judges, where --strict asks for exact figures.
template <class Caveats>
int strict_status(const OutputRequest& output, const Caveats& caveats) {
  if (!output.strict || caveats.empty()) return 0;
  print_notice(fmt::format("Failed as strict: the result has {} caveat{}.\n",
                           layerprof::format_exact(std::ssize(caveats)),
                           caveats.size() == 1 ? "" : "s"));
  return 1;
}

}  // namespace cli
