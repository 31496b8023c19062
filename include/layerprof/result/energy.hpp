#pragma once

// The energy of a pass, from the machine's own counters. docs/reference/timing.md defines each
// figure.

#include <cstdint>
#include <string>
#include <vector>

namespace layerprof {

/// What one counter measured. It covers all that ran on its hardware, and not only the model.
struct EnergyDraw {
  double joules_per_pass = 0;  ///< The idle draw is included.
  double watts = 0;            ///< While the passes ran.
  double idle_watts = 0;       ///< At rest, with the model loaded.
};

/// The draw of one piece of hardware.
struct EnergyCounter : EnergyDraw {
  std::string name;  ///< "package-0", "package-0/dram" or "cuda:0".
};

/// The energy of a pass: the sum of the machine's counters. It is never estimated.
struct Energy : EnergyDraw {
  std::string failure;  ///< Why it has no figures, or empty.
  /// A pass's joules over its batch size; in a generation, for one new token.
  double joules_per_sample = 0;
  /// The part of `joules_per_pass` that is not the idle draw. Noise can make it negative.
  double joules_above_idle = 0;
  std::int64_t passes = 0;              ///< How many ran for this measurement, one after the other.
  std::vector<EnergyCounter> counters;  ///< The parts of the sum.
  std::vector<std::string> warnings;    ///< Such as that the machine drew no more than at rest.
};

}  // namespace layerprof
