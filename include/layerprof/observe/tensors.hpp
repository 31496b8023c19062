#pragma once

// The tensors inside values whose type is known only at run time, and facts of tensors.

#include <ATen/SparseCsrTensorImpl.h>
#include <ATen/SparseTensorImpl.h>
#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <torch/nn/modules/container/any_value.h>

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>

namespace layerprof::detail::observe {

inline void gather_ivalue(const c10::IValue& value, Tensors& found) {
  if (value.isTensor()) {
    if (value.toTensor().defined()) found.push_back(value.toTensor());
  } else if (value.isTuple()) {
    for (const c10::IValue& item : value.toTupleRef().elements()) gather_ivalue(item, found);
  } else if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) gather_ivalue(item, found);
  } else if (value.isGenericDict()) {
    for (const auto& item : value.toGenericDict()) gather_ivalue(item.value(), found);
  }
}

template <class... Types>
void visit_as(torch::nn::AnyValue& value, const auto& visit) {
  const auto attempt = [&](auto* held) {
    if (held != nullptr) visit(*held);
    return held != nullptr;
  };
  static_cast<void>((attempt(value.try_get<Types>()) || ...));
}

/// Visits what the value holds, if that is one of the usual forms of tensors.
void visit_any(torch::nn::AnyValue& value, const auto& visit) {
  using at::Tensor;
  using Pair = std::tuple<Tensor, Tensor>;
  visit_as<Tensor, Pair, Tensors, std::tuple<Tensor, Pair>, std::tuple<Tensor, Tensor, Tensor>,
           std::optional<Tensor>, std::optional<Pair>, std::pair<Tensor, Tensor>>(value, visit);
}

inline void gather_any(const torch::nn::AnyValue& value, Tensors& found) {
  // try_get changes nothing, but is not const.
  visit_any(const_cast<torch::nn::AnyValue&>(value),
            [&](const auto& held) { gather(held, found); });
}

/// Puts these tensors in the place of those that gather_any finds.
inline void replace_any(torch::nn::AnyValue& value, const Tensors& tensors) {
  std::size_t next = 0;
  const TensorMap take = [&](const at::Tensor& /*old*/) { return tensors[next++]; };
  visit_any(value, [&](auto& held) { replace_tensors(held, take); });
}

inline c10::IValue map_ivalue(const c10::IValue& value, const TensorMap& map) {
  if (value.isTensor()) return value.toTensor().defined() ? map(value.toTensor()) : value;
  if (value.isTuple()) {
    std::vector<c10::IValue> items;
    for (const auto& item : value.toTupleRef().elements()) items.push_back(map_ivalue(item, map));
    return c10::ivalue::Tuple::createNamed(std::move(items), value.toTupleRef().type());
  }
  if (value.isList()) {
    c10::impl::GenericList list(value.toList().elementType());
    for (const c10::IValue& item : value.toListRef()) list.push_back(map_ivalue(item, map));
    return list;
  }
  if (value.isGenericDict()) {
    const c10::impl::GenericDict dict = value.toGenericDict().copy();
    for (const auto& item : dict) item.setValue(map_ivalue(item.value(), map));
    return dict;
  }
  return value;
}

/// The accelerator that any of these tensors is on.
inline std::optional<c10::Device> device_of(const Tensors& tensors) {
  for (const at::Tensor& tensor : tensors) {
    if (tensor.defined() && !tensor.is_cpu()) return tensor.device();
  }
  return std::nullopt;
}

/// "float32", as Python spells it.
inline std::string dtype_name(c10::ScalarType type) {
  if (type == c10::ScalarType::Undefined) return "undefined";
  return std::string(c10::getDtypeNames(type).first);
}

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

/// The bytes that a tensor really stores: fewer than its shape says if it is sparse or packed.
inline std::int64_t stored_bytes(const at::Tensor& tensor) {
  const std::vector<at::Tensor> parts = sparse_parts(tensor);
  std::int64_t bytes = parts.empty() ? tensor.numel() * tensor.element_size() : 0;
  for (const at::Tensor& part : parts) bytes += part.numel() * part.element_size();
  if (tensor.scalar_type() == at::kQUInt4x2) return (bytes + 1) / 2;
  return tensor.scalar_type() == at::kQUInt2x4 ? (bytes + 3) / 4 : bytes;
}

}  // namespace layerprof::detail::observe
