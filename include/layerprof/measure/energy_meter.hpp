#pragma once

// Reads counters of energy over a time at rest, and then over a run of passes. A counter moves only
// every 1 to 100 ms, so no single pass can be measured.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <layerprof/measure/reading.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/result/energy.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/platform/energy_counters.hpp>

namespace layerprof::detail::measure {

struct EnergyClock {
  std::function<double()> now_ms = steady_ms;
  std::function<void(double)> sleep_ms = [](double ms) {
    std::this_thread::sleep_for(std::chrono::duration<double, std::milli>(ms));
  };
};

struct EnergySources {
  std::vector<JouleCounter> counters{};
  std::string failure{};  ///< Why there are none.
  std::vector<std::string> warnings{};
};

/// The processor's counters, and with `cuda_index` that GPU's, which is then the one that is
/// needed.
inline EnergySources energy_sources(std::optional<int> cuda_index = {},
                                    const std::filesystem::path& sysfs = sysfs_root()) {
  EnergySources sources;
  try {
    if (cuda_index) sources.counters = {nvml_counter(*cuda_index)};
    for (JouleCounter& counter : powercap_counters(sysfs))
      sources.counters.push_back(std::move(counter));
  } catch (const Error& error) {
    if (sources.counters.empty()) return {.failure = error.what()};
    sources.warnings = {std::string("the energy is the GPU's alone: ") + error.what()};
  }
  return sources;
}

class EnergyMeter {
 public:
  static constexpr double idle_ms = 1000;
  static constexpr double busy_ms = 2000;

  explicit EnergyMeter(EnergySources sources, ProgressCallback progress = {},
                       EnergyClock clock = {})
      : sources_(std::move(sources)), progress_(std::move(progress)), clock_(std::move(clock)) {}

  /// Of a pass that has warmed up, and takes so many `samples`. The idle draw is measured once, for
  /// all subjects. Only the pass's own errors are thrown.
  Energy measure(const Subject& pass, std::int64_t samples) {
    if (idle_.joules.empty()) measure_idle();
    Window busy;
    if (sources_.failure.empty()) {
      pass();  // The first is slow after a rest, or after another subject.
      busy = watch(pass, busy_ms);
    }
    for (std::size_t at = 0; at < busy.joules.size(); ++at) {
      // A hypervisor may show a counter that stands still. That of memory often does.
      const std::string& name = sources_.counters[at].name;
      if (busy.joules[at] == 0 && !name.ends_with("dram"))
        fail(fmt::format("the counter '{}' did not move while the model ran.", name));
    }
    Energy energy;
    energy.failure = sources_.failure;
    if (energy.failure.empty()) conclude(busy, samples, energy);
    return energy;
  }

 private:
  struct Window {
    std::vector<double> joules{};
    double ms = 0;
    double timed_ms = 0;
    std::int64_t calls = 0;
  };

  void fail(const std::string& cause) {
    if (sources_.failure.empty()) sources_.failure = cause;
  }

  void measure_idle() {
    if (!sources_.failure.empty()) return;
    clock_.sleep_ms(300);  // A pool's threads spin for a while after their work.
    const Subject rest = [this] {
      clock_.sleep_ms(50);
      return 0.0;
    };
    idle_ = watch(rest, idle_ms);
  }

  std::vector<double> read() {
    try {
      return mapped(sources_.counters, [](const JouleCounter& counter) { return counter.read(); });
    } catch (const Error& error) {
      fail(error.what());
      return std::vector<double>(sources_.counters.size());
    }
  }

  /// Between two readings a counter may wrap around once. The smallest hold 65 kJ.
  double joules_between(const JouleCounter& counter, double before, double after, double ms) {
    constexpr double longest_ms = 60'000;
    constexpr double most_watts = 10'000;
    const double joules = after - before + (after < before ? counter.range : 0);
    if (counter.range > 0 && ms > longest_ms)
      fail("a pass takes over a minute, in which a counter may wrap around more than once.");
    if (joules < 0 || joules > most_watts * std::max(ms / 1000, 0.1))
      fail(fmt::format("the counter '{}' jumped, as when it is reset.", counter.name));
    return joules;
  }

  Window watch(const Subject& subject, double length_ms) {
    constexpr double reading_every_ms = 50;
    Window window{std::vector<double>(sources_.counters.size())};
    std::vector<double> before = read();
    const double start_ms = clock_.now_ms();
    while (window.ms < length_ms && sources_.failure.empty()) {
      window.timed_ms += subject();
      ++window.calls;
      const double since_ms = clock_.now_ms() - start_ms - window.ms;
      if (since_ms < reading_every_ms) continue;
      const std::vector<double> after = read();
      for (std::size_t at = 0; at < after.size(); ++at)
        window.joules[at] += joules_between(sources_.counters[at], before[at], after[at], since_ms);
      before = after;
      window.ms += since_ms;
      if (progress_ && !progress_({"measuring", std::min(window.ms / length_ms, 1.0)}))
        fail("interrupted.");
    }
    return window;
  }

  void conclude(const Window& busy, std::int64_t samples, Energy& energy) const {
    const auto passes = static_cast<double>(energy.passes = busy.calls);
    for (std::size_t at = 0; at < busy.joules.size(); ++at) {
      if (busy.joules[at] == 0) continue;
      EnergyCounter& counter = energy.counters.emplace_back();
      counter.name = sources_.counters[at].name;
      energy.joules_per_pass += counter.joules_per_pass = busy.joules[at] / passes;
      energy.watts += counter.watts = 1000 * busy.joules[at] / busy.ms;
      energy.idle_watts += counter.idle_watts = 1000 * idle_.joules[at] / idle_.ms;
    }
    energy.joules_per_sample =
        energy.joules_per_pass / static_cast<double>(std::max<std::int64_t>(samples, 1));
    energy.joules_above_idle = (energy.watts - energy.idle_watts) * busy.ms / 1000 / passes;
    energy.warnings = sources_.warnings;
    if (busy.timed_ms < 0.9 * busy.ms) {
      energy.warnings.emplace_back(
          "the energy is too high for the passes alone: over a tenth of its time went into making "
          "them ready.");
    }
    if (energy.watts <= energy.idle_watts) {
      energy.warnings.emplace_back(
          "the machine drew no more during the passes than at rest, so other programs decide the "
          "energy.");
    }
  }

  EnergySources sources_;  ///< After one failure, no more is measured.
  ProgressCallback progress_;
  EnergyClock clock_;
  Window idle_;
};

}  // namespace layerprof::detail::measure
