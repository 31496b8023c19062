#pragma once

// Where the store and the programs that run its jobs are.

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <string>
#include <vector>

#include <layerprof/support/environment.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::jobs {

/// Makes it, and the folders within. Throws InputError.
inline std::filesystem::path open_home(std::filesystem::path home) {
  if (home.empty()) home = user_folder("LAYERPROF_HOME", "XDG_DATA_HOME", ".local/share");
  if (home.empty()) throw InputError("there is no place for the job store. Set LAYERPROF_HOME.");
  for (const char* part : {"models", "jobs", "drafts"}) {
    std::error_code error;
    create_directories(home / part, error);
    if (!error) continue;
    throw InputError(fmt::format("cannot make the job store '{}': {}. Set LAYERPROF_HOME.",
                                 home.string(), error.message()));
  }
  return canonical(home);
}

/// The one that is named, or else one beside this program or on the PATH. Throws InputError.
inline std::filesystem::path find_command(std::filesystem::path named) {
  if (named.empty()) named = variable("LAYERPROF_COMMAND");
  std::error_code ignored;
  std::vector<std::filesystem::path> places{named};
  if (named.empty()) {
    places = {std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path() / "layerprof"};
    for (const std::string& folder : split(variable("PATH"), ":")) {
      if (!folder.empty()) places.push_back(std::filesystem::path(folder) / "layerprof");
    }
  }
  for (const std::filesystem::path& place : places) {
    if (is_regular_file(place, ignored) && access(place.c_str(), X_OK) == 0)
      return canonical(place);
  }
  throw InputError(fmt::format(
      "jobs run in the layerprof command, which is not {}. Name it in LAYERPROF_COMMAND.",
      named.empty() ? "beside this program or on the PATH" : "at '" + named.string() + "'"));
}

}  // namespace layerprof::detail::jobs
