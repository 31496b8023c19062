#pragma once

// What layerprof_scope_layers puts into a user's code: see cmake/scope_layers/rewrite.py.

#include <source_location>
#include <string_view>
#include <type_traits>
#include <utility>

#include <layerprof/api/layer_scope.hpp>

namespace layerprof::detail::inline api {

/// It is never inlined, so that the stack has no frame of `forward` but the body's.
template <class Body, class... Inputs>
C10_NOINLINE decltype(auto) run_scoped(const torch::nn::Module* module, bool in_definition,
                                       Body& body, const Inputs&... inputs) {
  const auto list_inputs = [&] {
    Tensors found;
    (gather(inputs, found), ...);
    return found;
  };
  const LayerScope scope(AddedScope{module, in_definition, list_inputs});
  if constexpr (std::is_class_v<decltype(body())>) {
    return scope.result(body());
  } else {
    return body();
  }
}

template <class Class>
concept AnyLayer = std::is_convertible_v<Class*, const torch::nn::Module*>;

template <class Class, class Body, class... Inputs>
decltype(auto) scoped_forward(Class* object, Body body, const Inputs&... inputs) {
  if constexpr (AnyLayer<Class>) {
    return run_scoped(object, true, body, inputs...);
  } else {
    return body();
  }
}

template <class Class>
constexpr bool is_in_torch_nn() {
  // GCC and Clang end a function's name with its template's arguments.
  return std::string_view(std::source_location::current().function_name())
             .find("Class = torch::nn::") != std::string_view::npos;
}

template <class Class>
concept StandardLayer = AnyLayer<Class> && is_in_torch_nn<std::remove_const_t<Class>>();

/// Stands for a layer, or for a pointer to it, in one call.
template <class Class>
struct ScopedCall {
  Class& layer;

  const ScopedCall* operator->() const { return this; }

  template <class... Inputs>
  [[nodiscard]] decltype(auto) forward(Inputs&&... inputs) const {
    const auto body = [&]() -> decltype(auto) {
      return layer.forward(std::forward<Inputs>(inputs)...);
    };
    return run_scoped(&layer, false, body, inputs...);
  }
};

/// For `object.forward(x)`.
template <class Object>
constexpr decltype(auto) scoped_call(Object&& object) {
  if constexpr (StandardLayer<std::remove_reference_t<Object>>) {
    return ScopedCall<std::remove_reference_t<Object>>{object};
  } else {
    return std::forward<Object>(object);
  }
}

/// For `object->forward(x)`.
template <class Object>
constexpr decltype(auto) scoped_pointer(Object&& object) {
  if constexpr (requires { requires StandardLayer<std::remove_reference_t<decltype(*object)>>; }) {
    return scoped_call(*object);
  } else {
    return std::forward<Object>(object);
  }
}

}  // namespace layerprof::detail::inline api
