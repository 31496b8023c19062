#pragma once

#include <cstdint>

namespace layerprof {

/// What a cure acts on. A recipe applies its cures in this order, but packs last.
enum class CureKind : std::uint8_t {
  required,     ///< A setting that every recipe has, whatever it gains, such as evaluation mode.
  setting,      ///< How the model is run.
  other_model,  ///< Sets RunSetup::model to one with the same outputs.
  recording,    ///< Sets RunSetup::program, on which the kinds below build.
  rewrite,      ///< Changes RunSetup::program, and keeps the outputs.
  packing,  ///< A rewrite that no other can follow. After a variant, it is left out if it throws.
  variant,  ///< Another precision or runtime. It is judged by the error limit.
};

}  // namespace layerprof
