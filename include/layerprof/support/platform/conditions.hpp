#pragma once

// One reading of what slows a machine down: its governor, clock, temperature and throttling.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/support/folders.hpp>
#include <layerprof/support/platform/sysfs.hpp>

namespace layerprof::detail::inline support {

struct MachineReading {
  std::string governor{};
  std::optional<std::int64_t> clock_khz{};  ///< This and the next two are the highest of any.
  std::optional<std::int64_t> max_clock_khz{};
  std::optional<std::int64_t> millicelsius{};
  bool shows_throttling = false;
  std::vector<std::string> throttling{};  ///< The causes that hold now.
  /// What Intel's processors count since the machine started.
  std::optional<std::int64_t> throttle_events{};
};

/// A Raspberry Pi's firmware tells in the low bits of one number, as `vcgencmd get_throttled` does.
inline void read_firmware(const std::filesystem::path& sysfs, MachineReading& reading) {
  constexpr std::array causes{"under-voltage", "a capped clock", "the firmware", "heat"};
  for (const auto& chip : entries_with(sysfs / "devices/platform", "soc")) {
    for (const auto& firmware : entries_with(chip, "firmware")) {
      const std::string flags = first_line(firmware / "get_throttled");
      reading.shows_throttling |= !flags.empty();
      const unsigned long bits = std::strtoul(flags.c_str(), nullptr, 16);
      for (std::size_t bit = 0; bit < causes.size(); ++bit) {
        if (((bits >> bit) & 1U) != 0) add_once(reading.throttling, causes.at(bit));
      }
    }
  }
  // Later kernels have only this alarm, whose silence says nothing of heat.
  for (const auto& monitor : entries_with(sysfs / "class/hwmon", "hwmon")) {
    if (first_line(monitor / "name") == "rpi_volt" && number_in(monitor / "in0_lcrit_alarm") == 1)
      add_once(reading.throttling, causes.front());
  }
}

/// A cooling device is a fan, or a limit on a clock.
inline void read_thermal(const std::filesystem::path& folder, MachineReading& reading) {
  for (const auto& zone : entries_with(folder, "thermal_zone")) {
    // The power chip of some Jetsons always claims 100 degrees.
    if (contains(first_line(zone / "type"), "PMIC")) continue;
    reading.millicelsius = std::max(reading.millicelsius, number_in(zone / "temp"));
  }
  for (const auto& cooler : entries_with(folder, "cooling_device")) {
    const std::string type = first_line(cooler / "type");
    const std::optional<std::int64_t> state = number_in(cooler / "cur_state");
    if (!state || !contains(type, "freq")) continue;
    reading.shows_throttling = true;
    if (*state > 0) add_once(reading.throttling, "heat");
  }
}

inline MachineReading read_machine(const std::filesystem::path& sysfs) {
  MachineReading reading;
  if (sysfs.empty()) return reading;
  const std::filesystem::path cpus = sysfs / "devices/system/cpu";
  for (const auto& policy : entries_with(cpus / "cpufreq", "policy")) {
    if (const std::string governor = first_line(policy / "scaling_governor"); !governor.empty())
      add_to_list(reading.governor, governor);
    reading.clock_khz = std::max(reading.clock_khz, number_in(policy / "scaling_cur_freq"));
    reading.max_clock_khz = std::max(reading.max_clock_khz, number_in(policy / "cpuinfo_max_freq"));
  }
  for (const auto& cpu : entries_with(cpus, "cpu")) {
    for (const auto& count : entries_with(cpu / "thermal_throttle", "throttle_count"))
      reading.throttle_events = reading.throttle_events.value_or(0) + number_in(count).value_or(0);
  }
  reading.shows_throttling = reading.throttle_events.has_value();
  read_thermal(sysfs / "class/thermal", reading);
  read_firmware(sysfs, reading);
  return reading;
}

}  // namespace layerprof::detail::inline support
