#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace layerprof::detail::inline support {

/// Empty if it is not set.
inline std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// The folder that our own variable names, or else ours within an XDG folder, whose default lies
/// under the home. Empty if there is not even that.
inline std::filesystem::path user_folder(const char* own, const char* xdg,
                                         const char* default_xdg) {
  namespace fs = std::filesystem;
  if (!variable(own).empty()) return variable(own);
  if (!variable(xdg).empty()) return fs::path(variable(xdg)) / "layerprof";
  return variable("HOME").empty() ? "" : fs::path(variable("HOME")) / default_xdg / "layerprof";
}

/// Where `./dev fetch` puts the makers' wheels.
inline std::filesystem::path fetched_runtimes() {
  return user_folder("LAYERPROF_CACHE", "XDG_CACHE_HOME", ".cache") / "runtimes";
}

}  // namespace layerprof::detail::inline support
