#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/api/analysis.hpp>
#include <layerprof/core/trace.hpp>

namespace layerprof::detail {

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

}  // namespace layerprof::detail
