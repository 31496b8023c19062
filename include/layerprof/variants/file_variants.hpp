#pragma once

// Variants that are made from a model's file, for a format whose passes cannot be recorded.

#include <memory>
#include <string>
#include <vector>

#include <layerprof/api/variants.hpp>
#include <layerprof/runtime/runtime.hpp>
#include <layerprof/support/platform/compiler.hpp>
#include <layerprof/variants/recipe.hpp>

namespace layerprof::detail::variants {

class FileVariants {
 public:
  virtual ~FileVariants() = default;

  /// The recipes that a comparison tries by default.
  [[nodiscard]] virtual std::vector<std::string> usual() const = 0;

  /// The layers that int8 can change, in order.
  [[nodiscard]] virtual std::vector<std::string> layers() = 0;

  /// Builds a variant, and adds to `notes` what its figures do not show. Throws Error.
  [[nodiscard]] virtual LoadedModel apply(const std::vector<RecipeStep>& steps,
                                          const std::vector<Batch>& calibration,
                                          const LayerChoice& choice,
                                          std::vector<std::string>& notes) = 0;
};

/// Returns null for a model of another format.
using FileVariantsFinder = std::unique_ptr<FileVariants> (*)(const runtime::Runtime&);

/// Null unless the program includes <layerprof/onnx.hpp>, which sets it: the core cannot name ONNX.
LAYERPROF_VISIBLE inline FileVariantsFinder& file_variants_finder() {
  static FileVariantsFinder finder = nullptr;
  return finder;
}

}  // namespace layerprof::detail::variants
