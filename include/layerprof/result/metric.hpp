#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/choice.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof {

/// A family of figures that a profile can gather.
enum class Metric : std::uint8_t {
  speed,    ///< Time; ranks layers by `speed_ms`.
  memory,   ///< Activations; ranks by `output_bytes`.
  size,     ///< Weights; ranks by `params`.
  compute,  ///< Arithmetic; ranks by `macs`, then `flops`.
};

/// All four, which is what a profile gathers by default.
inline std::vector<Metric> all_metrics() {
  return {Metric::speed, Metric::memory, Metric::size, Metric::compute};
}

constexpr detail::Choices<Metric> choices_of(Metric /*any*/) {
  return {"metric", "speed memory size compute"};
}

/// Reads a list such as "speed,memory". Throws InputError.
inline std::vector<Metric> parse_metrics(std::string_view text) {
  return detail::mapped(detail::split(text, ","),
                        [](const std::string& word) { return from_string<Metric>(word); });
}

}  // namespace layerprof
