#pragma once

// The tensors inside values whose type is known only at run time, and facts of tensors.

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <torch/nn/modules/container/any_value.h>

#include <array>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>
#include <layerprof/support/text.hpp>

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
void gather_as(torch::nn::AnyValue& value, Tensors& found) {
  const auto attempt = [&](const auto* held) {
    if (held != nullptr) gather(*held, found);
    return held != nullptr;
  };
  static_cast<void>((attempt(value.try_get<Types>()) || ...));
}

inline void gather_any(const torch::nn::AnyValue& value, Tensors& found) {
  using at::Tensor;
  using Pair = std::tuple<Tensor, Tensor>;
  // try_get changes nothing, but is not const.
  gather_as<Tensor, Pair, Tensors, std::tuple<Tensor, Pair>, std::tuple<Tensor, Tensor, Tensor>,
            std::optional<Tensor>, std::optional<Pair>>(const_cast<torch::nn::AnyValue&>(value),
                                                        found);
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
  constexpr auto names =
      std::to_array<std::pair<c10::ScalarType, const char*>>({{at::kFloat, "float32"},
                                                              {at::kDouble, "float64"},
                                                              {at::kHalf, "float16"},
                                                              {at::kLong, "int64"},
                                                              {at::kInt, "int32"},
                                                              {at::kShort, "int16"},
                                                              {at::kChar, "int8"},
                                                              {at::kByte, "uint8"},
                                                              {at::kComplexHalf, "complex32"},
                                                              {at::kComplexFloat, "complex64"},
                                                              {at::kComplexDouble, "complex128"}});
  for (const auto& [known, name] : names) {
    if (known == type) return name;
  }
  return lowercase(c10::toString(type));
}

}  // namespace layerprof::detail::observe
