#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <layerprof/analysis/roles.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/runtime/workload.hpp>

namespace layerprof::detail::variants {

/// The name of a comparison's first row: the dtype of most of the model's parameters, as "bf16" or
/// "int8", or without any, that of its first floating input. Compiled code shows none.
inline std::string original_name(const Workload& workload) {
  const runtime::Runtime& runtime = *workload.runtime;
  const Tensors inputs = runtime::inputs_of(workload);
  if (!runtime::shows_layers(runtime)) return "original";
  std::map<std::string, std::int64_t> counts;
  for (const trace::Weight& weight : runtime.weights_for(inputs)) {
    const std::int64_t count = numel(weight.shape);
    // A packed weight has the dtype of its container.
    const bool packed = weight.bytes < count && contains(weight.dtype, "int");
    if (weight.parameter)
      counts[packed ? "int" + std::to_string(8 * weight.bytes / count) : weight.dtype] += count;
  }
  for (const at::Tensor& input : inputs) {
    if (counts.empty() && input.is_floating_point())
      counts[observe::dtype_name(input.scalar_type())] = 1;
  }
  const auto most =
      std::max_element(counts.begin(), counts.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  if (most == counts.end()) return "original";
  const std::string& dtype = most->first;
  if (dtype == "bfloat16") return "bf16";
  if (dtype.starts_with("float")) return "fp" + dtype.substr(5);
  return contains(dtype, "int") ? dtype.substr(dtype.find("int")) : dtype;
}

}  // namespace layerprof::detail::variants
