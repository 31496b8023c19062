#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/analysis.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::analysis {

inline ParameterReport list_weights(const std::vector<trace::Module>& modules,
                                    const std::vector<trace::Weight>& weights) {
  ParameterReport report;
  for (const trace::Weight& weight : weights) {
    const std::string& path = modules[weight.module].path;
    const std::int64_t count = numel(weight.shape);
    report.tensors.push_back({path.empty() ? weight.name : path + "." + weight.name, weight.shape,
                              weight.dtype, count, weight.bytes, !weight.parameter,
                              weight.trainable});
    (weight.parameter ? report.params : report.buffers) += count;
    (weight.parameter ? report.param_bytes : report.buffer_bytes) += weight.bytes;
    if (weight.trainable) report.trainable_params += count;
  }
  report.fp32_bytes = 4 * report.params;
  report.fp16_bytes = 2 * report.params;
  report.int8_bytes = report.params;
  return report;
}

/// Only the operators of a pass show whether a matrix of integers holds packed numbers.
inline trace::Doubt doubt_integer_matrices(const std::vector<trace::Weight>& weights) {
  trace::Doubt doubt{{.kind = CaveatKind::unknown_weights,
                      .message =
                          "matrices of integers may hold packed weights, and count here as "
                          "they are stored and registered. A profile sees how they are used."}};
  for (Index at = 0; at < weights.size(); ++at) {
    const Shape& shape = weights[at].shape;
    if (shape.size() > 1 && shape[0] > 1 && is_one_of(weights[at].dtype, "uint8 int8 int32"))
      doubt.weights.push_back(at);
  }
  if (!doubt.weights.empty()) doubt.caveat.figures = {"params"};
  return doubt;
}

/// Its layers are the report's tensors. A doubt that leaves the weights alone is dropped.
inline void add_caveat(ParameterReport& report, const trace::Doubt& doubt) {
  Caveat caveat = doubt.caveat;
  std::erase_if(caveat.figures,
                [](const std::string& each) { return !is_one_of(each, "params weight_bytes"); });
  if (caveat.figures.empty()) return;
  for (const Index weight : std::set(doubt.weights.begin(), doubt.weights.end()))
    caveat.layers.push_back(report.tensors[weight].name);
  report.caveats.push_back(std::move(caveat));
}

}  // namespace layerprof::detail::analysis
