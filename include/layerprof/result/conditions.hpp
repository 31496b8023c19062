#pragma once

#include <optional>
#include <string>
#include <vector>

namespace layerprof {

/// What could spoil a machine's timing while a job ran. What cannot be read there is left unset.
struct Conditions {
  std::string governor{};  ///< Linux's rule for the clock, as "ondemand"; of several, a list.
  std::optional<double> clock_mhz{};      ///< The median clock of the fastest core.
  std::optional<double> max_clock_mhz{};  ///< The most that the hardware allows.
  std::optional<double> start_celsius{};  ///< The hottest sensor, at the start.
  std::optional<double> max_celsius{};    ///< The hottest sensor, at its hottest.
  std::optional<bool> throttled{};        ///< Whether the machine was slowed down during the job.
  std::vector<std::string> throttling{};  ///< What slowed it, as "under-voltage".
};

}  // namespace layerprof
