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

  /// The recipes that a comparison tries unless told.
  [[nodiscard]] virtual std::vector<std::string> usual() const = 0;

  /// The layers that int8 can change, in order.
  [[nodiscard]] virtual std::vector<std::string> layers() = 0;

  /// Throws Error. It adds to `notes` what the variant's figures do not show.
  [[nodiscard]] virtual LoadedModel apply(const std::vector<RecipeStep>& steps,
                                          const std::vector<Batch>& calibration,
                                          const LayerChoice& choice,
                                          std::vector<std::string>& notes) = 0;
};

/// Returns null for a runtime that is not its own.
using FileVariantsFinder = std::unique_ptr<FileVariants> (*)(const runtime::Runtime&);

/// ONNX is opt-in, so its header puts its finder here.
LAYERPROF_VISIBLE inline FileVariantsFinder& file_variants_finder() {
  static FileVariantsFinder finder = nullptr;
  return finder;
}

}  // namespace layerprof::detail::variants
