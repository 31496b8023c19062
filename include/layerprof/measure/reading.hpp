#pragma once

#include <chrono>
#include <cstdint>

#include <layerprof/support/platform/memory.hpp>

namespace layerprof::detail::measure {

inline double steady_ms() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

template <class Work>
double ms_taken_by(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
  return time.count();
}

struct Reading {
  double ms = 0;
  std::int64_t page_faults = 0;  ///< First touches of memory that is new to the process.
};

template <class Work>
Reading read_around(const Work& work) {
  const std::int64_t faults = page_faults();
  return {ms_taken_by(work), page_faults() - faults};
}

}  // namespace layerprof::detail::measure
