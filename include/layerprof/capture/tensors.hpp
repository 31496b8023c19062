#pragma once

// Finds, or replaces, the tensors inside the values that models take and return.

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <torch/nn/modules/container/any_value.h>

#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <layerprof/core/text.hpp>

namespace layerprof {

/// A keyword argument of a TorchScript method: `layerprof::Keyword{"mask", mask}`.
struct Keyword {
  std::string name;
  c10::IValue value;
};

namespace detail {

using Tensors = std::vector<at::Tensor>;
using TensorMap = std::function<at::Tensor(const at::Tensor&)>;

template <class T>
concept TupleLike = requires { typename std::tuple_size<T>::type; };

template <class T>
concept OptionalLike = requires(const T& value) {
  value.has_value();
  *value;
};

/// A container that may hold tensors, which those of numbers and characters do not.
template <class T>
concept Collection = requires(const T& value) {
  requires std::is_class_v<std::remove_cvref_t<decltype(*value.begin())>>;
};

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

inline void gather_any(const torch::nn::AnyValue& value, Tensors& found);

/// Appends the tensors in a value, in order. A type that it does not know adds none.
template <class T>
void gather(const T& value, Tensors& found) {
  if constexpr (std::is_same_v<T, at::Tensor>) {
    if (value.defined()) found.push_back(value);
  } else if constexpr (std::is_same_v<T, c10::IValue>) {
    gather_ivalue(value, found);
  } else if constexpr (std::is_same_v<T, torch::nn::AnyValue>) {
    gather_any(value, found);
  } else if constexpr (std::is_same_v<T, Keyword>) {
    gather_ivalue(value.value, found);
  } else if constexpr (TupleLike<T>) {
    std::apply([&](const auto&... items) { (gather(items, found), ...); }, value);
  } else if constexpr (OptionalLike<T>) {
    if (value.has_value()) gather(*value, found);
  } else if constexpr (requires { value.key(), value.value(); }) {
    gather(value.value(), found);
  } else if constexpr (Collection<T>) {
    for (const auto& item : value) gather(item, found);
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

template <class T>
Tensors tensors_in(const T& value) {
  Tensors found;
  gather(value, found);
  return found;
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

/// Replaces the tensors in a value. What it shares with other values is left as it was.
template <class T>
void replace_tensors(T& value, const TensorMap& map) {
  if constexpr (std::is_same_v<T, at::Tensor>) {
    if (value.defined()) value = map(value);
  } else if constexpr (std::is_same_v<T, c10::IValue>) {
    value = map_ivalue(value, map);
  } else if constexpr (std::is_same_v<T, Keyword>) {
    value.value = map_ivalue(value.value, map);
  } else if constexpr (std::is_const_v<T>) {
    // A map's key.
  } else if constexpr (requires { value = value.copy(); }) {  // c10::List and c10::Dict
    value = map_ivalue(c10::IValue(value), map).template to<T>();
  } else if constexpr (TupleLike<T>) {
    std::apply([&](auto&... items) { (replace_tensors(items, map), ...); }, value);
  } else if constexpr (OptionalLike<T>) {
    if (value.has_value()) replace_tensors(*value, map);
  } else if constexpr (requires { value.key(), value.value(); }) {
    replace_tensors(value.value(), map);
  } else if constexpr (Collection<T>) {
    for (auto& item : value) replace_tensors(item, map);
  }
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
  switch (type) {
    case at::kFloat:
      return "float32";
    case at::kDouble:
      return "float64";
    case at::kHalf:
      return "float16";
    case at::kLong:
      return "int64";
    case at::kInt:
      return "int32";
    case at::kShort:
      return "int16";
    case at::kChar:
      return "int8";
    case at::kByte:
      return "uint8";
    default:
      return lowercase(c10::toString(type));
  }
}

}  // namespace detail
}  // namespace layerprof
