#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <string>
#include <vector>

#include <layerprof/api/variants.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/variants/fidelity.hpp>
#include <layerprof/variants/variant_builder.hpp>

namespace layerprof {
namespace detail::workflows {

/// Reads a step that can be applied to one layer at a time. Throws Error for any other.
inline variants::RecipeStep parse_layer_step(const std::string& step) {
  const std::vector<variants::RecipeStep> steps = variants::parse_recipe(step);
  const variants::StepKind kind = steps.front().kind;
  if (steps.size() > 1 ||
      (kind != variants::StepKind::dynamic_int8 && kind != variants::StepKind::full_range_int8 &&
       kind != variants::StepKind::static_int8 && !steps.front().prunes())) {
    throw UsageError("sensitivity is of dynamic-int8, static-int8 or prune, not of {}.", step);
  }
  return steps.front();
}

using Outputs = std::function<Tensors(const Batch&)>;

/// `changed` makes the model with a step applied to some layers.
inline std::vector<LayerSensitivity> rank_layers(
    const std::vector<std::string>& layers, const std::vector<Batch>& batches,
    const Outputs& original, const std::function<Outputs(const LayerChoice&)>& changed) {
  if (batches.empty()) throw UsageError("sensitivity needs at least one batch.");
  std::vector<Tensors> reference;
  reference.reserve(batches.size());
  for (const Batch& batch : batches) {
    if (variants::holds_nan(reference.emplace_back(original(batch))))
      throw Error("the model's own outputs hold NaN, so its layers cannot be ranked.");
  }
  std::vector<LayerSensitivity> ranking;
  for (const std::string& layer : layers) {
    LayerChoice alone{.only = {layer}};
    for (const std::string& other : layers) {
      if (other != layer && picks_row(layer, other)) alone.skip.push_back(other);
    }
    try {
      const Outputs outputs = changed(alone);
      variants::FidelityMeter meter;
      for (std::size_t at = 0; at < batches.size(); ++at)
        meter.add(reference[at], outputs(batches[at]));
      ranking.push_back({meter.result(), layer});
    } catch (const variants::NothingToChange&) {
      continue;  // The step is not for this kind of layer.
    }
  }
  // A layer that turns the outputs to NaN is hurt most.
  detail::sort_by(ranking, std::greater(), [](const LayerSensitivity& layer) {
    return std::isnan(layer.mean_abs_diff) ? HUGE_VAL : layer.mean_abs_diff;
  });
  return ranking;
}

inline std::vector<LayerSensitivity> sensitivity_in(const variants::VariantBuilder& builder,
                                                    const std::string& step,
                                                    const std::vector<Batch>& batches) {
  if (builder.file() == nullptr)
    return sensitivity(builder.apply(""), step, batches, builder.calibration());
  const auto runner = [](const Workload& workload) -> Outputs {
    return [workload](const Batch& batch) { return variants::outputs_of(workload, batch); };
  };
  return rank_layers(
      builder.file()->layers(), batches, runner(builder.original()), [&](const LayerChoice& alone) {
        std::vector<std::string> notes;
        const LoadedModel model =
            builder.file()->apply({parse_layer_step(step)}, builder.calibration(), alone, notes);
        return runner(builder.from_model(model, {}).workload);
      });
}

}  // namespace detail::workflows

inline std::vector<LayerSensitivity> sensitivity(const Program& program, const std::string& step,
                                                 const std::vector<Batch>& batches,
                                                 const std::vector<Batch>& calibration) {
  const detail::variants::RecipeStep change = detail::workflows::parse_layer_step(step);
  const auto runner = [](const Program& of) -> detail::workflows::Outputs {
    return [of](const Batch& batch) { return detail::variants::run_data(data_of(of), batch); };
  };
  return detail::workflows::rank_layers(
      detail::variants::weighted_layers(data_of(program)), batches, runner(program),
      [&](const LayerChoice& alone) {
        return runner(detail::variants::apply_step(
            program, change, calibration.empty() ? batches : calibration, alone));
      });
}

}  // namespace layerprof
