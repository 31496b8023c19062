#pragma once

// The keys of a generation, and of a list of inputs. Neither is read back.

#include <cstddef>

#include <layerprof/analysis/findings.hpp>
#include <layerprof/report/json/timing.hpp>
#include <layerprof/result/generation.hpp>
#include <layerprof/result/input_list.hpp>

namespace layerprof::detail::report {

LAYERPROF_FIELDS(ListedInput, name, dtype, sizes, shape)
LAYERPROF_FIELDS(OpenDimension, name, size, given, origin, least, most)
LAYERPROF_FIELDS(InputList, model, inputs, dimensions, notes)
LAYERPROF_FIELDS(GenerationFit, limit_bytes, fits, longest_context, largest_batch, ideal_context,
                 ideal_batch)

void fields(auto& io, Is<ContextPoint> auto& point) {
  io("context", point.context);
  io.if_set("ms_per_token", point.ms_per_token);
  io("cache_bytes", point.cache_bytes);
}

inline Json layers_of(const GenerationPhase& phase) {
  Json layers = Json::array();
  for (std::size_t row = 0; row < phase.profile.layers.size(); ++row) {
    const Layer& layer = phase.profile.layers[row];
    JsonWriter io;
    LAYERPROF_KEYS(io, layer, name, type, macs, flops, bytes);
    if (phase.profile.has(Metric::speed)) io("speed_ms", layer.speed_ms);
    if (phase.estimate) io("estimated_ms", phase.estimate->layers[row].estimated_ms);
    io("bound", analysis::bound_at(phase.profile, phase.estimate, row));
    layers.push_back(std::move(io.json));
  }
  return layers;
}

inline void fields(JsonWriter& io, const GenerationPhase& phase) {
  LAYERPROF_KEYS(io.if_set, phase, ms, ms_per_token, tokens_per_second, low_ms, high_ms);
  LAYERPROF_KEYS(io, phase, macs, flops, bytes, copied_bytes, bound, passes, context);
  io.json["layers"] = layers_of(phase);
}

inline void fields(JsonWriter& io, const Generation& result) {
  LAYERPROF_KEYS(io, result, model, batch, prompt, tokens, times);
  LAYERPROF_KEYS(io.if_set, result, target, what_ifs, total_ms);
  if (result.times == TimeSource::measured) io("context", result.context);
  LAYERPROF_KEYS(io, result, params, active_params, cache, cache_bytes_per_token, max_context,
                 weight_bytes, cache_bytes, needed_bytes);
  LAYERPROF_KEYS(io.if_set, result, fit, energy);
  LAYERPROF_KEYS(io, result, curve, warnings, caveats, prefill, decode);
}

}  // namespace layerprof::detail::report
