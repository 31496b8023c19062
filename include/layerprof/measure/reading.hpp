#pragma once

#include <chrono>
#include <cstdint>

#if __has_include(<sys/resource.h>)
#include <sys/resource.h>
#endif

namespace layerprof::detail::measure {

struct Reading {
  double ms = 0;
  std::int64_t page_faults = 0;  ///< First touches of memory that is new to the process.
};

inline std::int64_t page_faults() {
#if __has_include(<sys/resource.h>)
  rusage usage{};
  if (getrusage(RUSAGE_SELF, &usage) == 0) return usage.ru_minflt;
#endif
  return 0;
}

template <class Work>
Reading read_around(const Work& work) {
  const std::int64_t faults = page_faults();
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return {time.count(), page_faults() - faults};
}

}  // namespace layerprof::detail::measure
