#pragma once

#include <cstdint>

#include <layerprof/support/choice.hpp>

namespace layerprof {

/// What limits a layer's speed.
enum class Bound : std::uint8_t {
  none,  ///< It neither computes nor moves anything.
  memory,
  balanced,
  compute,
};

/// Where no target decides: FLOP/byte below the first is memory-bound, and above the second
/// compute-bound.
struct BoundLimits {
  double memory_below = 10;
  double compute_above = 100;
};

/// What a profile's rows are.
enum class Mode : std::uint8_t {
  raw,    ///< Every layer.
  cba,    ///< A convolution or linear layer is merged with its norm and activation.
  block,  ///< Modules, or named groups of them.
};

constexpr detail::Choices<Bound> choices_of(Bound /*any*/) {
  return {"bound", "none memory balanced compute"};
}
constexpr detail::Choices<Mode> choices_of(Mode /*any*/) { return {"mode", "raw cba block"}; }

}  // namespace layerprof
