#pragma once

#include <atomic>
#include <chrono>
#include <ctime>
#include <thread>

namespace layerprof::detail::measure {

/// A pool's threads spin for a while after their work, on the cores that the next pool needs. So if
/// another pool ran last, this waits until the process uses no processor, or for 0.3 seconds.
inline void take_turn(const void* pool) {
  static std::atomic<const void*> last = nullptr;
  if (last.exchange(pool) == pool) return;
  for (int naps = 0; naps < 60; ++naps) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (std::clock() - before < CLOCKS_PER_SEC / 2000) return;
  }
}

}  // namespace layerprof::detail::measure
