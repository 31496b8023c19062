#pragma once

// Shared libraries that are opened while the program runs.

#include <filesystem>
#include <string>

#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/features.hpp>

#ifdef LAYERPROF_HAS_POSIX
#include <dlfcn.h>
#endif

namespace layerprof::detail::inline support {

/// Loads a library for good, and returns its function `symbol`, if one is named. Throws InputError,
/// which calls the library `what`.
inline void* load_library([[maybe_unused]] const std::filesystem::path& path,
                          const std::string& what, [[maybe_unused]] const char* symbol = nullptr) {
#ifdef LAYERPROF_HAS_POSIX
  void* found = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (found != nullptr && symbol != nullptr) found = dlsym(found, symbol);
  if (found == nullptr) throw InputError("cannot load " + what + ": " + dlerror());
  return found;
#else
  throw InputError("cannot load {}: this build has no dlopen. Link the program with it.", what);
#endif
}

/// A function of a library that load_library has opened, or null.
inline void* find_function([[maybe_unused]] void* library, [[maybe_unused]] const char* name) {
#ifdef LAYERPROF_HAS_POSIX
  return dlsym(library, name);
#else
  return nullptr;
#endif
}

inline constexpr const char* cuda_driver = "libcuda.so.1";

/// A function of a library of NVIDIA's driver, which stays loaded. Throws Error.
template <class Function>
Function* driver_function(const char* library, const char* name) {
  void* found = nullptr;
#ifdef LAYERPROF_HAS_LINUX
  if (void* opened = dlopen(library, RTLD_LAZY)) found = dlsym(opened, name);
#endif
  if (!uses_linux) throw Error("only a build for Linux asks NVIDIA's driver.");
  if (found == nullptr) throw Error("NVIDIA's {} is missing, or has no {}.", library, name);
  return reinterpret_cast<Function*>(found);
}

}  // namespace layerprof::detail::inline support
