#pragma once

// Which layers a variant touches.

#include <algorithm>
#include <string>
#include <vector>

#include <layerprof/api/variants.hpp>
#include <layerprof/support/pattern.hpp>
#include <layerprof/variants/rewriter.hpp>

namespace layerprof::detail::variants {

class LAYERPROF_VISIBLE NothingToChange : public Error {
 public:
  using Error::Error;
};

inline bool is_chosen(const LayerChoice& choice, const std::string& layer) {
  const auto picked = [&](const std::vector<std::string>& patterns) {
    return std::ranges::any_of(
        patterns, [&](const std::string& pattern) { return picks_row(pattern, layer); });
  };
  return !picked(choice.skip) && (choice.only.empty() || picked(choice.only));
}

/// The floating-point weight of a convolution or linear node among these kinds, if it is chosen.
inline WeightView chosen_weight(const Rewriter& rewriter, const Node& node, std::string_view kinds,
                                const LayerChoice& choice) {
  if (!is_one_of(name_of(node), kinds)) return {};
  if (!is_chosen(choice, rewriter.program.layer_of(node))) return {};
  WeightView weight = rewriter.weight(node.arguments[1]);
  const bool suits = weight.tensor.defined() && weight.tensor.is_floating_point() &&
                     weight.tensor.dim() > 1 && weight.tensor.numel() > 0;
  return suits ? weight : WeightView{};
}

/// The layers with a convolution or a linear map, in order.
inline std::vector<std::string> weighted_layers(const ProgramData& program) {
  NameList layers;
  for (const Node& node : program.graph.nodes) {
    if (is_one_of(name_of(node), "convolution linear")) layers.add(program.layer_of(node));
  }
  return layers.names();
}

/// Throws UsageError for a pattern that picks nothing.
inline void check_choice(const std::vector<std::string>& names, const LayerChoice& choice) {
  for (const auto* patterns : {&choice.skip, &choice.only}) {
    for (const std::string& pattern : *patterns) {
      const auto picked = [&](const std::string& name) { return picks_row(pattern, name); };
      if (std::ranges::any_of(names, picked)) continue;
      throw UsageError("no convolution or linear layer matches '{}'.{}", pattern,
                       suggestion(pattern, names));
    }
  }
}

}  // namespace layerprof::detail::variants
