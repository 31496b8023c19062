#pragma once

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <layerprof/support/platform/features.hpp>

namespace layerprof::detail::inline support {

/// std::fopen, whose narrow names cannot spell every path on Windows.
inline std::FILE* open_file(const std::filesystem::path& path, const char* mode) {
#ifdef LAYERPROF_HAS_WINDOWS
  std::FILE* file = _wfopen(path.c_str(), std::filesystem::path(mode).c_str());
#else
  std::FILE* file = std::fopen(path.string().c_str(), mode);
#endif
  return file;
}

/// Has std::quick_exit call `clean_up`. MinGW and macOS before 15 have no such exit.
inline bool on_quick_exit([[maybe_unused]] void (*clean_up)()) {
#ifdef LAYERPROF_HAS_LINUX
  return std::at_quick_exit(clean_up) == 0;
#else
  return false;
#endif
}

}  // namespace layerprof::detail::inline support
