#pragma once

// Linux's folder of hardware facts.

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/environment.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::inline support {

/// A container may have the host's folder in another place.
inline std::filesystem::path sysfs_root() {
  const std::string named = variable("LAYERPROF_SYSFS");
  return named.empty() ? "/sys" : named;
}

/// The entries of a folder whose names hold `part`, in order. None if it cannot be read.
inline std::vector<std::filesystem::path> entries_with(const std::filesystem::path& folder,
                                                       std::string_view part) {
  namespace fs = std::filesystem;
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (contains(entry->path().filename().string(), part)) found.push_back(entry->path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

/// Empty if it cannot be read.
inline std::string first_line(const std::filesystem::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return std::string(trim(line));
}

inline std::optional<std::int64_t> number_in(const std::filesystem::path& file) {
  return parse_number<std::int64_t>(first_line(file));
}

}  // namespace layerprof::detail::inline support
