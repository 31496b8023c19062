#pragma once

// This process's threads: how long they run and wait, and how to make idle ones sleep.

#include <algorithm>
#include <atomic>
#include <chrono>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <optional>
#include <system_error>
#include <thread>

#include <layerprof/support/platform/compiler.hpp>
#include <layerprof/support/platform/features.hpp>

#ifdef LAYERPROF_HAS_LINUX
#include <dlfcn.h>
#endif

namespace layerprof::detail::inline support {

/// The milliseconds that threads have run and waited so far. A thread waits while it could run, and
/// has no core.
struct CoreUse {
  double run_ms = 0;
  double wait_ms = 0;

  /// A thread that ends takes its totals with it, so they can fall.
  [[nodiscard]] CoreUse since(const CoreUse& earlier) const {
    return {std::max(run_ms - earlier.run_ms, 0.0), std::max(wait_ms - earlier.wait_ms, 0.0)};
  }
};

/// From a thread's `schedstat`, which only Linux has.
inline std::optional<CoreUse> read_core_use(std::istream& file) {
  double run_ns = 0;
  double wait_ns = 0;
  if (!(file.seekg(0) >> run_ns >> wait_ns)) return std::nullopt;
  return CoreUse{run_ns / 1e6, wait_ns / 1e6};
}

/// For the calling thread. The file stays open, so that a reading takes only microseconds.
inline std::function<std::optional<CoreUse>()> own_core_use() {
  const auto file = std::make_shared<std::ifstream>(linux_path("/proc/thread-self/schedstat"));
  return [file] { return read_core_use(*file); };
}

inline CoreUse others_core_use() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path own = fs::read_symlink(linux_path("/proc/thread-self"), error).filename();
  CoreUse sum;
  for (fs::directory_iterator task(linux_path("/proc/self/task"), error);
       !error && task != fs::directory_iterator(); task.increment(error)) {
    if (task->path().filename() == own) continue;
    std::ifstream file(task->path() / "schedstat");
    const CoreUse use = read_core_use(file).value_or(CoreUse{});
    sum = {sum.run_ms + use.run_ms, sum.wait_ms + use.wait_ms};
  }
  return sum;
}

/// LibTorch's OpenMP threads spin for a while after their work, on the cores that an engine needs.
inline void rest_openmp_threads() {
#ifdef LAYERPROF_HAS_LINUX
  using Pause = int (*)(int);
  static const auto pause = reinterpret_cast<Pause>(dlsym(RTLD_DEFAULT, "omp_pause_resource_all"));
  constexpr int soft = 1;
  if (pause != nullptr) pause(soft);
#endif
}

/// A pool's threads spin for a while after their work, on the cores that the next pool needs. So if
/// another pool ran last, this waits until the process uses no processor, or for 0.3 seconds.
LAYERPROF_VISIBLE inline void take_turn(const void* pool) {
  static std::atomic<const void*> last = nullptr;
  if (last.exchange(pool) == pool) return;
  for (int naps = 0; naps < 60; ++naps) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    if (std::clock() - before < CLOCKS_PER_SEC / 2000) return;
  }
}

}  // namespace layerprof::detail::inline support
