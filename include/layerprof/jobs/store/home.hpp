#pragma once

// Where a store is.

#include <filesystem>
#include <system_error>

#include <layerprof/support/environment.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::jobs {

/// Empty if the user has no home folder either.
inline std::filesystem::path home_or_default(const std::filesystem::path& home) {
  return home.empty() ? user_folder("LAYERPROF_HOME", "XDG_DATA_HOME", ".local/share") : home;
}

/// Makes the store's folder, and those within it. Throws InputError.
inline std::filesystem::path open_home(std::filesystem::path home) {
  home = home_or_default(home);
  if (home.empty()) throw InputError("there is no place for the job store. Set LAYERPROF_HOME.");
  for (const char* part : {"models", "jobs", "drafts"}) {
    std::error_code error;
    create_directories(home / part, error);
    if (!error) continue;
    throw InputError("cannot make the job store '{}': {}. Set LAYERPROF_HOME.", home.string(),
                     error.message());
  }
  return canonical(home);
}

}  // namespace layerprof::detail::jobs
