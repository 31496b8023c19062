#pragma once

// What a table of the slowest layers cannot settle. Each text is empty if there is no such doubt.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>
#include <string>

#include <layerprof/result/profile.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::report {

/// Two layers are tied if the middle halves of their times overlap.
inline std::string tie_text(const Profile& profile, std::size_t last_shown,
                            std::span<const std::size_t> left_out) {
  const Layer& last = profile.layers[last_shown];
  const auto tied = std::ranges::count_if(left_out, [&](std::size_t row) {
    return profile.layers[row].speed_p75_ms >= last.speed_p25_ms;
  });
  if (tied == 0 || last.speed_p25_ms <= 0) return "";
  return fmt::format("The last row is in a near tie with {}, so another run may list others.",
                     format_plural(tied, "more row"));
}

/// An error in the cost of observing ends up in the remainder, and cannot much exceed that cost.
inline std::string remainder_text(const Profile& profile) {
  const double remainder_ms = std::abs(profile.remainder_ms);
  if (remainder_ms <= 0.1 * profile.latency.p50_ms || remainder_ms > profile.observer.cost_ms)
    return "";
  return "Observing cost more than the remainder, so the remainder may be an error in the layers' "
         "times.";
}

}  // namespace layerprof::detail::report
