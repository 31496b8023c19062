#pragma once

// Finds, or replaces, the tensors inside the values that models take and return.

#include <ATen/core/Tensor.h>
#include <ATen/core/ivalue.h>
#include <torch/nn/modules/container/any_value.h>

#include <functional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include <layerprof/api/linkage.hpp>

namespace layerprof {

/// A keyword argument of a TorchScript method: `layerprof::Keyword{"mask", mask}`.
struct Keyword {
  std::string name;   ///< Empty passes it by position. "data.pos" is a tensor in a dict or a tuple.
  c10::IValue value;  ///< A tensor, or any other value that the method takes.
};

namespace detail::inline api {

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
  // The items of a path are paths, without end.
  requires !std::is_same_v<std::remove_cvref_t<decltype(*value.begin())>, T>;
};

}  // namespace detail::inline api

namespace detail::observe {

LAYERPROF_API void gather_ivalue(const c10::IValue& value, Tensors& found);

LAYERPROF_API void gather_any(const torch::nn::AnyValue& value, Tensors& found);

LAYERPROF_API c10::IValue map_ivalue(const c10::IValue& value, const TensorMap& map);

}  // namespace detail::observe

namespace detail::inline api {

/// Appends the tensors in a value, in order. A type that it does not know adds none.
template <class T>
void gather(const T& value, Tensors& found) {
  if constexpr (std::is_same_v<T, at::Tensor>) {
    if (value.defined()) found.push_back(value);
  } else if constexpr (std::is_same_v<T, c10::IValue>) {
    observe::gather_ivalue(value, found);
  } else if constexpr (std::is_same_v<T, torch::nn::AnyValue>) {
    observe::gather_any(value, found);
  } else if constexpr (std::is_same_v<T, Keyword>) {
    observe::gather_ivalue(value.value, found);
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

template <class T>
Tensors tensors_in(const T& value) {
  Tensors found;
  gather(value, found);
  return found;
}

/// Replaces the tensors in a value. What it shares with other values is left as it was.
template <class T>
void replace_tensors(T& value, const TensorMap& map) {
  if constexpr (std::is_same_v<T, at::Tensor>) {
    if (value.defined()) value = map(value);
  } else if constexpr (std::is_same_v<T, c10::IValue>) {
    value = observe::map_ivalue(value, map);
  } else if constexpr (std::is_same_v<T, Keyword>) {
    value.value = observe::map_ivalue(value.value, map);
  } else if constexpr (std::is_const_v<T>) {
    // A map's key.
  } else if constexpr (requires { value = value.copy(); }) {  // c10::List and c10::Dict
    value = observe::map_ivalue(c10::IValue(value), map).template to<T>();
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

}  // namespace detail::inline api

}  // namespace layerprof
