#pragma once

// Variants by name: steps with + between them, as in "fold-bn+channels-last" or "prune:0.8".

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/choice.hpp>
#include <layerprof/support/range.hpp>
#include <layerprof/support/typed_number.hpp>

namespace layerprof::detail::variants {

enum class StepKind : std::uint8_t {
  fp32,
  fold_bn,
  channels_last,
  bf16,
  fp16,
  dynamic_int8,
  full_range_int8,
  static_int8,
  prune,
  prune_layers,
  onnx,
  optimized
};

constexpr Choices<StepKind> choices_of(StepKind /*any*/) {
  return {"variant",
          "fp32 fold-bn channels-last bf16 fp16 dynamic-int8 full-range-int8 static-int8 prune "
          "prune-layers onnx optimized"};
}

struct RecipeStep {
  StepKind kind = StepKind::fp32;
  double amount = 0.5;

  [[nodiscard]] bool prunes() const {
    return kind == StepKind::prune || kind == StepKind::prune_layers;
  }
};

/// Throws InputError.
inline std::vector<RecipeStep> parse_recipe(std::string_view text) {
  std::vector<RecipeStep> steps;
  for (std::string word : split(text, "+")) {
    std::replace(word.begin(), word.end(), '_', '-');
    const std::size_t colon = word.find(':');
    RecipeStep& step = steps.emplace_back(RecipeStep{from_string<StepKind>(word.substr(0, colon))});
    if (colon == std::string::npos) continue;
    step.amount = parse_share(word.substr(colon + 1));
    if (!step.prunes() || !in_range(step.amount, 0, 1)) {
      throw InputError(
          "'{}' is not a variant: only pruning takes a number, from 0 to 1, as in prune:0.8.",
          word);
    }
  }
  return steps;
}

}  // namespace layerprof::detail::variants
