#pragma once

#include <cstdint>

#include <layerprof/support/choice.hpp>

namespace layerprof {

/// ONNX Runtime's levels of graph optimization.
enum class OnnxOptimization : std::uint8_t {
  none,      ///< The graph runs as the file has it.
  basic,     ///< Folds constants, and drops redundant nodes.
  extended,  ///< Also fuses nodes into ONNX Runtime's own operators.
  all        ///< Also changes layouts to suit this processor.
};

constexpr detail::Choices<OnnxOptimization> choices_of(OnnxOptimization /*any*/) {
  return {"optimization level", "none basic extended all"};
}

}  // namespace layerprof
