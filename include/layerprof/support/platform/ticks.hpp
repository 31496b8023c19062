#pragma once

// The cheapest way to note a moment.

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <vector>

#include <layerprof/support/platform/sysfs.hpp>

namespace layerprof::detail::inline support {

/// Linux keeps its own time by the processor's counter only if that runs at a constant rate, and
/// alike on all cores.
inline bool trusts_cycle_counter(const std::filesystem::path& sysfs) {
  return !sysfs.empty() &&
         first_line(sysfs / "devices/system/clocksource/clocksource0/current_clocksource") == "tsc";
}

/// Counts at a constant but unknown rate. The processor's counter is read in under half the time
/// that the steady clock takes.
class Ticker {
 public:
  [[nodiscard]] std::int64_t now() const {
#if defined(__x86_64__) && defined(__GNUC__)
    if (cycles_) return static_cast<std::int64_t>(__builtin_ia32_rdtsc());
#endif
    return std::chrono::steady_clock::now().time_since_epoch().count();
  }

 private:
  static bool has_cycles() {
    static const bool trusted = trusts_cycle_counter(sysfs_root());
    return trusted;
  }

  [[maybe_unused]] bool cycles_ = has_cycles();
};

/// The milliseconds from the first tick to each later one, where the last came after `total_ms`.
inline std::vector<double> ticks_to_ms(std::span<const std::int64_t> ticks, double total_ms) {
  std::vector<double> times;
  for (std::size_t i = 1; i < ticks.size(); ++i) {
    const auto all = static_cast<double>(ticks.back() - ticks.front());
    const auto part = static_cast<double>(ticks[i] - ticks.front());
    times.push_back(all > 0 ? total_ms * (part / all) : total_ms);
  }
  return times;
}

}  // namespace layerprof::detail::inline support
