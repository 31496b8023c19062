#pragma once

// Notes what the machine did to each sample, so that runs in separate processes can be compared.
// Other programs take the cores, which the scheduler's accounts show. And a core's own speed moves,
// with its clock and with its neighbours on a shared host, which a fixed piece of work shows.

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>

#include <layerprof/measure/reading.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/support/platform/threads.hpp>

namespace layerprof::detail::measure {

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
      const Subject& reference = instruments_.reference;
      reference_ms_ = std::min({reference(), reference(), reference()});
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
