#pragma once

// The energy of a pass, from the machine's own counters. docs/reference/timing.md defines each
// figure.

#include <cstdint>
#include <string>
#include <vector>

namespace layerprof {

/// What one counter measured. It covers all that ran on its hardware, and not only the model.
struct EnergyDraw {
  double joules_per_pass = 0;  ///< With the idle draw.
  double watts = 0;            ///< While the passes ran.
  double idle_watts = 0;
};

struct EnergyCounter : EnergyDraw {
  std::string name;  ///< "package-0", "package-0/dram" or "cuda:0".
};

/// The sum of the counters.
struct Energy : EnergyDraw {
  std::string failure;           ///< Why it has no figures, or empty.
  double joules_per_sample = 0;  ///< Of a generation: for one new token.
  /// Of a pass. Noise, or other programs, can make it negative.
  double joules_above_idle = 0;
  std::int64_t passes = 0;  ///< That ran for it, one after the other.
  std::vector<EnergyCounter> counters;
  std::vector<std::string> warnings;
};

}  // namespace layerprof
