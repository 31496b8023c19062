#pragma once

#include <unordered_map>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/runtime/runtime.hpp>

namespace layerprof::detail::runtime {

inline Tensors inputs_of(const Workload& workload) {
  Tensors inputs;
  workload.bind([&](const at::Tensor& input) { return inputs.emplace_back(input); });
  return inputs;
}

struct BoundPass {
  Pass run;
  Tensors inputs;
};

/// A pass on copies of the inputs, which the model may then change in place. A tensor that is
/// passed twice stays one tensor, since attention takes another path if it is.
inline BoundPass bind_copies(const Workload& workload, std::optional<c10::Device> device) {
  BoundPass pass;
  std::unordered_map<const void*, at::Tensor> copies;
  pass.run = workload.bind([&](const at::Tensor& tensor) {
    at::Tensor& copy = copies[tensor.unsafeGetTensorImpl()];
    if (!copy.defined()) copy = device ? tensor.to(*device).clone() : tensor.clone();
    pass.inputs.push_back(copy);
    return copy;
  });
  return pass;
}

}  // namespace layerprof::detail::runtime
