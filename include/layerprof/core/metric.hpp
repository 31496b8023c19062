#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/core/error.hpp>
#include <layerprof/core/text.hpp>

namespace layerprof {

enum class Metric : std::uint8_t {
  speed,    ///< Time; ranks layers by `speed_ms`.
  memory,   ///< Activations; ranks by `output_bytes`.
  size,     ///< Weights; ranks by `params`.
  compute,  ///< Arithmetic; ranks by `macs`, then `flops`.
};

inline std::vector<Metric> all_metrics() {
  return {Metric::speed, Metric::memory, Metric::size, Metric::compute};
}

inline std::string to_string(Metric metric) {
  constexpr std::array names{"speed", "memory", "size", "compute"};
  return names.at(static_cast<std::size_t>(metric));
}

/// Reads a list such as "speed,memory". Throws InputError.
inline std::vector<Metric> parse_metrics(std::string_view text) {
  std::vector<std::string> names;
  for (const Metric metric : all_metrics()) names.push_back(to_string(metric));
  std::vector<Metric> metrics;
  for (const std::string& word : detail::split(text, ",")) {
    const auto found = std::find(names.begin(), names.end(), detail::lowercase(word));
    if (found == names.end()) throw InputError(detail::unknown_word("metric", word, names));
    metrics.push_back(static_cast<Metric>(found - names.begin()));
  }
  return metrics;
}

}  // namespace layerprof
