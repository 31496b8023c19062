#pragma once

// Shared libraries that are opened while the program runs.

#include <dlfcn.h>

#include <filesystem>
#include <string>

#include <layerprof/support/error.hpp>

namespace layerprof::detail::inline support {

/// Loads a library for good, and returns its function `symbol`, if one is named. Throws InputError,
/// which calls the library `what`.
inline void* load_library(const std::filesystem::path& path, const std::string& what,
                          const char* symbol = nullptr) {
  void* found = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (found != nullptr && symbol != nullptr) found = dlsym(found, symbol);
  if (found == nullptr) throw InputError("cannot load " + what + ": " + dlerror());
  return found;
}

}  // namespace layerprof::detail::inline support
