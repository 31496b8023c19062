#pragma once

// The keys of a comparison of variants.

#include <cmath>

#include <layerprof/report/json/timing.hpp>
#include <layerprof/result/comparison.hpp>

namespace layerprof::detail::report {

LAYERPROF_FIELDS(Distribution, low, high, counts)
LAYERPROF_FIELDS(Fidelity, agreement, max_abs_diff, mean_abs_diff, relative_error,
                 cosine_similarity)

void fields(auto& io, Is<VariantResult> auto& variant) {
  io("name", variant.name);
  io.if_set("failure", variant.failure);
  if (!variant.failure.empty()) return;
  LAYERPROF_KEYS(io, variant, size_bytes, compression);
  LAYERPROF_KEYS(io.if_set, variant, sparsity, compressed_bytes);
  LAYERPROF_KEYS(io, variant, p50_ms, speedup, speedup_low, speedup_high, verdict);
  io.if_set("peak_memory_bytes", variant.peak_memory_bytes);
  fields(io, base_of<Fidelity>(variant));
  LAYERPROF_KEYS(io.if_set, variant, metric, energy);
  LAYERPROF_KEYS(io, variant, within_limits, notes, weights, errors);
}

void fields(auto& io, Is<ErrorLimits> auto& limits) {
  LAYERPROF_KEYS(io, limits, max_error, min_agreement, max_metric_drop);
  io.if_set("min_cosine", limits.min_cosine);
}

void fields(auto& io, Is<LayerSensitivity> auto& layer) {
  io("layer", layer.layer);
  fields(io, base_of<Fidelity>(layer));
}

void fields(auto& io, Is<Comparison> auto& comparison) {
  LAYERPROF_KEYS(io, comparison, model, input_shapes, context, predictions, limits);
  const bool has_choice =
      any_built(comparison) && !std::isnan(comparison.variants.front().relative_error);
  io.derived("recommended", has_choice ? std::optional(comparison.recommended) : std::nullopt);
  io("warnings", comparison.warnings);
  io.if_present("caveats", comparison.caveats);
  io("variants", comparison.variants);
  LAYERPROF_KEYS(io.if_set, comparison, sensitivity_of, sensitivity);
}

}  // namespace layerprof::detail::report
