#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <layerprof/api/variants.hpp>
#include <layerprof/optimize/fidelity.hpp>
#include <layerprof/optimize/workshop.hpp>

namespace layerprof {
namespace detail {

/// A step that works layer by layer. Throws Error for any other.
inline RecipeStep parse_layer_step(const std::string& step) {
  const std::vector<RecipeStep> steps = parse_recipe(step);
  const StepKind kind = steps.front().kind;
  if (steps.size() > 1 || (kind != StepKind::dynamic_int8 && kind != StepKind::static_int8 &&
                           !steps.front().prunes())) {
    throw UsageError("sensitivity is of dynamic-int8, static-int8 or prune, not of " + step + ".");
  }
  return steps.front();
}

}  // namespace detail

inline std::vector<LayerSensitivity> sensitivity(const Program& program, const std::string& step,
                                                 const std::vector<Batch>& batches,
                                                 const std::vector<Batch>& calibration) {
  const detail::RecipeStep change = detail::parse_layer_step(step);
  if (batches.empty()) throw UsageError("sensitivity needs at least one batch.");
  std::vector<detail::Tensors> reference;
  reference.reserve(batches.size());
  for (const Batch& batch : batches) reference.push_back(detail::run_data(data_of(program), batch));

  std::vector<LayerSensitivity> ranking;
  const std::vector<std::string> layers = detail::weighted_layers(data_of(program));
  for (const std::string& layer : layers) {
    LayerChoice alone{.only = {layer}};
    for (const std::string& other : layers) {
      if (other != layer && detail::picks_row(layer, other)) alone.skip.push_back(other);
    }
    try {
      const Program changed =
          detail::apply_step(program, change, calibration.empty() ? batches : calibration, alone);
      detail::FidelityMeter meter;
      for (std::size_t at = 0; at < batches.size(); ++at)
        meter.add(reference[at], detail::run_data(data_of(changed), batches[at]));
      ranking.push_back({meter.result(), layer});
    } catch (const detail::NothingToChange&) {
      continue;  // The step is not for this kind of layer.
    }
  }
  std::stable_sort(ranking.begin(), ranking.end(),
                   [](const auto& a, const auto& b) { return a.mean_abs_diff > b.mean_abs_diff; });
  return ranking;
}

}  // namespace layerprof
