#pragma once

// Follows a machine's clock, temperature and throttling while some work goes on.

#include <chrono>
#include <filesystem>
#include <future>
#include <optional>
#include <vector>

#include <layerprof/measure/statistics.hpp>
#include <layerprof/result/conditions.hpp>
#include <layerprof/support/platform/conditions.hpp>

namespace layerprof::detail::measure {

inline bool shows_anything(const MachineReading& reading) {
  return !reading.governor.empty() || reading.clock_khz || reading.millicelsius ||
         reading.shows_throttling;
}

/// Of at least one reading.
inline Conditions conditions_of(const std::vector<MachineReading>& readings) {
  const auto in_thousands = [](std::optional<std::int64_t> value) {
    return value ? std::optional(static_cast<double>(*value) / 1000) : std::nullopt;
  };
  const MachineReading& first = readings.front();
  Conditions conditions{.governor = first.governor,
                        .max_clock_mhz = in_thousands(first.max_clock_khz),
                        .start_celsius = in_thousands(first.millicelsius)};
  std::vector<double> clocks;
  for (const MachineReading& reading : readings) {
    if (const auto mhz = in_thousands(reading.clock_khz)) clocks.push_back(*mhz);
    conditions.max_celsius = std::max(conditions.max_celsius, in_thousands(reading.millicelsius));
    for (const std::string& cause : reading.throttling) add_once(conditions.throttling, cause);
    if (reading.throttle_events > first.throttle_events) add_once(conditions.throttling, "heat");
  }
  if (!clocks.empty()) conditions.clock_mhz = median(clocks);
  if (first.shows_throttling || !conditions.throttling.empty())
    conditions.throttled = !conditions.throttling.empty();
  return conditions;
}

/// Does the work, while a thread takes two readings a second. Unset where nothing can be read.
template <class Work>
std::optional<Conditions> conditions_during(const Work& work,
                                            const std::filesystem::path& sysfs = sysfs_root()) {
  std::vector<MachineReading> readings{read_machine(sysfs)};
  if (!shows_anything(readings.front())) {
    work();
    return std::nullopt;
  }
  {
    std::future<void> reader;
    std::promise<void> working;  // It ends before the reader is waited for, after an error too.
    reader = std::async(std::launch::async, [&, end = working.get_future()] {
      while (end.wait_for(std::chrono::milliseconds(500)) == std::future_status::timeout)
        readings.push_back(read_machine(sysfs));
    });
    work();
  }
  readings.push_back(read_machine(sysfs));
  return conditions_of(readings);
}

}  // namespace layerprof::detail::measure
