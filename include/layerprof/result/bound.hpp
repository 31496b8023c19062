#pragma once

#include <cstdint>

#include <layerprof/support/choice.hpp>

namespace layerprof {

/// What limits a layer's speed.
enum class Bound : std::uint8_t {
  none,      ///< It neither computes nor moves anything.
  memory,    ///< Its traffic: it does few FLOPs for each byte.
  balanced,  ///< Neither clearly: it lies between the BoundLimits, or a target's times are equal.
  compute,   ///< Its arithmetic: it does many FLOPs for each byte.
};

/// The FLOP/byte that decide a layer's Bound, where no target does.
struct BoundLimits {
  double memory_below = 10;    ///< A layer below this is memory-bound.
  double compute_above = 100;  ///< A layer above this is compute-bound.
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
