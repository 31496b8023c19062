#pragma once

// The keys of a comparison of variants.

#include <cmath>

#include <layerprof/report/json/timing.hpp>
#include <layerprof/result/comparison.hpp>

namespace layerprof::detail::report {

void fields(auto& io, Is<Distribution> auto& distribution) {
  io("low", distribution.low);
  io("high", distribution.high);
  io("counts", distribution.counts);
}

void fields(auto& io, Is<Fidelity> auto& fidelity) {
  io("agreement", fidelity.agreement);
  io("max_abs_diff", fidelity.max_abs_diff);
  io("mean_abs_diff", fidelity.mean_abs_diff);
  io("relative_error", fidelity.relative_error);
  io("cosine_similarity", fidelity.cosine_similarity);
}

void fields(auto& io, Is<VariantResult> auto& variant) {
  io("name", variant.name);
  io.if_set("failure", variant.failure);
  if (!variant.failure.empty()) return;
  io("size_bytes", variant.size_bytes);
  io("compression", variant.compression);
  io.if_set("sparsity", variant.sparsity);
  io.if_set("compressed_bytes", variant.compressed_bytes);
  io("p50_ms", variant.p50_ms);
  io("speedup", variant.speedup);
  io("speedup_low", variant.speedup_low);
  io("speedup_high", variant.speedup_high);
  io("verdict", variant.verdict);
  io.if_set("peak_memory_bytes", variant.peak_memory_bytes);
  fields(io, base_of<Fidelity>(variant));
  io.if_set("metric", variant.metric);
  io("within_limits", variant.within_limits);
  io("notes", variant.notes);
  io("weights", variant.weights);
  io("errors", variant.errors);
}

void fields(auto& io, Is<ErrorLimits> auto& limits) {
  io("max_error", limits.max_error);
  io("min_agreement", limits.min_agreement);
  io("max_metric_drop", limits.max_metric_drop);
  io.if_set("min_cosine", limits.min_cosine);
}

void fields(auto& io, Is<LayerSensitivity> auto& layer) {
  io("layer", layer.layer);
  fields(io, base_of<Fidelity>(layer));
}

void fields(auto& io, Is<Comparison> auto& comparison) {
  io("model", comparison.model);
  io("input_shapes", comparison.input_shapes);
  io("context", comparison.context);
  io("predictions", comparison.predictions);
  io("limits", comparison.limits);
  const bool has_choice =
      any_built(comparison) && !std::isnan(comparison.variants.front().relative_error);
  io.derived("recommended", has_choice ? std::optional(comparison.recommended) : std::nullopt);
  io("warnings", comparison.warnings);
  io.if_present("caveats", comparison.caveats);
  io("variants", comparison.variants);
  io.if_set("sensitivity_of", comparison.sensitivity_of);
  io.if_set("sensitivity", comparison.sensitivity);
}

}  // namespace layerprof::detail::report
