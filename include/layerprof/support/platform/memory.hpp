#pragma once

// The resident memory of this process, as Linux counts it.

#include <malloc.h>

#include <cstdint>
#include <cstdio>

#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/machine.hpp>

namespace layerprof::detail::measure {

/// The most since the last restart_peak_memory.
inline std::int64_t peak_memory() {
  const std::string kib = split(system_value("/proc/self/status", "VmHWM"), " ").front();
  if (const auto number = parse_number<std::int64_t>(kib)) return 1024 * *number;
  throw Error("this system does not tell a process's peak memory: /proc has no VmHWM.");
}

/// Gives free pages back first, and returns what is resident then.
inline std::int64_t restart_peak_memory() {
  malloc_trim(0);
  if (std::FILE* file = std::fopen("/proc/self/clear_refs", "w")) {
    static_cast<void>(std::fputs("5", file));
    static_cast<void>(std::fclose(file));
  }
  return peak_memory();
}

}  // namespace layerprof::detail::measure
