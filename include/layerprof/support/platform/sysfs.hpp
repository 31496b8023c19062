#pragma once

// Linux's folder of hardware facts.

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include <layerprof/support/environment.hpp>
#include <layerprof/support/platform/features.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::inline support {

/// A container may have the host's folder in another place. Empty if there is none to read.
inline std::filesystem::path sysfs_root() {
  const std::string named = variable("LAYERPROF_SYSFS");
  return named.empty() ? linux_path("/sys") : named;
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
