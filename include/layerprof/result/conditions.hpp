#pragma once

#include <optional>
#include <string>
#include <vector>

namespace layerprof {

/// What could spoil a machine's timing while a job ran. What cannot be read there is left unset.
struct Conditions {
  std::string governor{};                 ///< As "ondemand"; of several, a list.
  std::optional<double> clock_mhz{};      ///< The median of the fastest core's.
  std::optional<double> max_clock_mhz{};  ///< The most that the hardware allows.
  std::optional<double> start_celsius{};  ///< Of the hottest sensor.
  std::optional<double> max_celsius{};
  std::optional<bool> throttled{};
  std::vector<std::string> throttling{};  ///< Its causes, as "under-voltage".
};

}  // namespace layerprof
