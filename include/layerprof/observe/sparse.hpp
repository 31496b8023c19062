#pragma once

// What a tensor really stores, where its shape and dtype do not say.

#include <ATen/SparseCsrTensorImpl.h>
#include <ATen/SparseTensorImpl.h>
#include <ATen/core/Tensor.h>

#include <cstdint>
#include <vector>

namespace layerprof::detail::observe {

/// The values of a sparse tensor and then its indices; nothing for any other. No operator runs, so
/// this is safe on a tensor that is still being built.
inline std::vector<at::Tensor> sparse_parts(const at::Tensor& tensor) {
  const c10::TensorImpl* own = tensor.unsafeGetTensorImpl();
  if (tensor.layout() == at::kStrided) return {};
  if (const auto* coo = dynamic_cast<const at::SparseTensorImpl*>(own))
    return {coo->values(), coo->indices()};
  if (const auto* rows = dynamic_cast<const at::SparseCsrTensorImpl*>(own))
    return {rows->values(), rows->compressed_indices(), rows->plain_indices()};
  return {};
}

inline std::int64_t stored_bytes(const at::Tensor& tensor) {
  const std::vector<at::Tensor> parts = sparse_parts(tensor);
  std::int64_t bytes = parts.empty() ? tensor.numel() * tensor.element_size() : 0;
  for (const at::Tensor& part : parts) bytes += part.numel() * part.element_size();
  if (tensor.scalar_type() == at::kQUInt4x2) return (bytes + 1) / 2;
  return tensor.scalar_type() == at::kQUInt2x4 ? (bytes + 3) / 4 : bytes;
}

}  // namespace layerprof::detail::observe
