#pragma once

#include <cstdint>

#include <layerprof/support/choice.hpp>

namespace layerprof {

/// ONNX Runtime's levels of graph optimization.
enum class OnnxOptimization : std::uint8_t { none, basic, extended, all };

constexpr detail::Choices<OnnxOptimization> choices_of(OnnxOptimization /*any*/) {
  return {"optimization level", "none basic extended all"};
}

}  // namespace layerprof
