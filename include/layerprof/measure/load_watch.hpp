#pragma once

// Notes what the machine did to each sample, so that runs in separate processes can be compared.
// Other programs take the cores, which the scheduler's accounts show. And a core's own speed moves,
// with its clock and with its neighbours on a shared host, which a fixed piece of work shows.

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <functional>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>

#include <layerprof/measure/sampler.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof::detail::measure {

/// Totals so far. A thread waits while it could run, and has no core.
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
  const auto file = std::make_shared<std::ifstream>("/proc/thread-self/schedstat");
  return [file] { return read_core_use(*file); };
}

inline CoreUse others_core_use() {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::path own = fs::read_symlink("/proc/thread-self", error).filename();
  CoreUse sum;
  for (fs::directory_iterator task("/proc/self/task", error);
       !error && task != fs::directory_iterator(); task.increment(error)) {
    if (task->path().filename() == own) continue;
    std::ifstream file(task->path() / "schedstat");
    const CoreUse use = read_core_use(file).value_or(CoreUse{});
    sum = {sum.run_ms + use.run_ms, sum.wait_ms + use.wait_ms};
  }
  return sum;
}

inline double steady_ms() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

class LoadWatch {
 public:
  struct Instruments {
    Subject reference{};  ///< The fixed piece of work.
    std::function<std::optional<CoreUse>()> own = own_core_use();
    std::function<CoreUse()> others = others_core_use;
    std::function<double()> clock_ms = steady_ms;
  };

  /// Without a reference nothing is noted, which suits work that a GPU does.
  explicit LoadWatch(Instruments instruments) : instruments_(std::move(instruments)) {}

  /// Runs the subject once, and returns its time as it is.
  double sample(const Subject& subject) {
    if (!instruments_.reference) return subject();
    if (last_ms_ >= shortest_watched_ms) {
      watch(subject);
    } else {
      last_ms_ = subject();
      if (!load_.waited_ms.empty()) note(0, 0);
    }
    const double end_ms = instruments_.clock_ms();
    if (load_.reference_ms.empty() || end_ms - reference_at_ms_ >= reference_every_ms) {
      // The first run finds the caches cold, and any may be stalled.
      reference_ms_ = instruments_.reference();
      for (int run = 0; run < 2; ++run)
        reference_ms_ = std::min(reference_ms_, instruments_.reference());
      reference_at_ms_ = end_ms;
    }
    load_.reference_ms.push_back(reference_ms_);
    return last_ms_;
  }

  [[nodiscard]] const MachineLoad& load() const { return load_; }

 private:
  /// Reading the accounts would disturb a shorter pass, and most of those escape stalls anyway.
  static constexpr double shortest_watched_ms = 0.5;
  static constexpr double reference_every_ms = 2;

  void note(double stalled_ms, double waited_ms) {
    load_.stalled_ms.push_back(stalled_ms);
    load_.waited_ms.push_back(waited_ms);
  }

  void watch(const Subject& subject) {
    const CoreUse others_before = instruments_.others();
    const double start_ms = instruments_.clock_ms();
    const std::optional<CoreUse> before = instruments_.own();
    last_ms_ = subject();
    const std::optional<CoreUse> after = instruments_.own();
    const double untimed_ms = instruments_.clock_ms() - start_ms - last_ms_;
    if (!before || !after) return;
    const CoreUse others = instruments_.others().since(others_before);
    const double own_ms = after->since(*before).wait_ms;
    const double waited_ms = std::min(own_ms + others.wait_ms, last_ms_);
    // A wait cost the sample nothing if it fell outside the timing, or while other threads worked.
    note(std::clamp(own_ms - untimed_ms - others.run_ms, 0.0, waited_ms), waited_ms);
  }

  Instruments instruments_;
  MachineLoad load_;
  double last_ms_ = shortest_watched_ms;
  double reference_ms_ = 0;
  double reference_at_ms_ = 0;
};

}  // namespace layerprof::detail::measure
