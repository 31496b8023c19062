#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/core/trace.hpp>

namespace layerprof {

/// A parameter or a buffer. One that layers share is listed once.
struct WeightTensor {
  std::string name{};
  Shape shape{};
  std::string dtype{};
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  bool buffer = false;
  bool trainable = false;
};

struct ParameterReport {
  std::vector<WeightTensor> tensors{};
  std::int64_t params = 0;
  std::int64_t trainable_params = 0;
  std::int64_t buffers = 0;  ///< Elements.
  std::int64_t param_bytes = 0;
  std::int64_t buffer_bytes = 0;
  std::int64_t serialized_bytes = 0;  ///< Of the model as LibTorch saves it, or of its .pt2 file.
  // What the parameters alone would take at 4, 2 and 1 bytes each, without quantization's scales.
  std::int64_t fp32_bytes = 0;
  std::int64_t fp16_bytes = 0;
  std::int64_t int8_bytes = 0;
};

namespace detail {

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

}  // namespace detail
}  // namespace layerprof
