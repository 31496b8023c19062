#pragma once

// Puts a hook's tensor in the place of one that the model already holds.

#include <torch/csrc/autograd/variable.h>

#include <string>

#include <layerprof/observe/tensors.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof::detail::runtime {

/// A second tensor with the same values and history. What a hook computes from it keeps the right
/// gradient, whatever then becomes of `tensor`.
inline at::Tensor twin_of(const at::Tensor& tensor) {
  if (!tensor.requires_grad()) return tensor;
  at::Tensor twin = tensor.variable_data();
  torch::autograd::impl::set_gradient_edge(twin, torch::autograd::impl::gradient_edge(tensor));
  return twin;
}

/// Throws UsageError unless the two have one dtype and device, and with `same_shape` one shape.
inline void check_replacement(const std::string& layer, const at::Tensor& old,
                              const at::Tensor& replacement, bool same_shape) {
  const auto describe = [](const at::Tensor& tensor) {
    return fmt::format("{} {} on {}", format_shape(tensor.sizes().vec()),
                       observe::dtype_name(tensor.scalar_type()), tensor.device().str());
  };
  if (old.scalar_type() == replacement.scalar_type() && old.device() == replacement.device() &&
      (!same_shape || old.sizes() == replacement.sizes()))
    return;
  throw UsageError(
      "a hook cannot replace the output of '{}', {}, with {}: the model holds it already. That "
      "takes a child of a Sequential, or a LayerScope with scope.result(...).",
      layer, describe(old), describe(replacement));
}

/// Makes `old` show the memory and the history of `replacement`. Its own memory is not written.
inline void become(const at::Tensor& old, at::Tensor replacement) {
  if (old.is_inference() != replacement.is_inference()) replacement = replacement.clone();
  const torch::autograd::Edge history = replacement.requires_grad()
                                            ? torch::autograd::impl::gradient_edge(replacement)
                                            : torch::autograd::Edge();
  old.unsafeGetTensorImpl()->set_autograd_meta(nullptr);
  old.set_data(replacement);
  if (history.is_valid()) torch::autograd::impl::set_gradient_edge(old, history);
}

}  // namespace layerprof::detail::runtime
