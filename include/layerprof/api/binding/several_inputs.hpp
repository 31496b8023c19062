#pragma once

// Lets a function that takes a model, one argument for its inputs, and then more, take two to six
// inputs one by one. A parameter pack would not do, since no braced list could follow it, as in
// `benchmark(model, ids, mask, {.steps = 5})`.

#include <tuple>
#include <type_traits>
#include <utility>

namespace layerprof::detail::inline api {

/// None of the inputs could be meant as the parameter that follows them.
template <class Next, class... Inputs>
concept InputsBefore = (!std::is_convertible_v<Inputs, Next> && ...);

}  // namespace layerprof::detail::inline api

// `Next` is the type of the first parameter after the inputs. `parameters` declares those, and
// `arguments` names them, each as a list in parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define LAYERPROF_SEVERAL_INPUTS(function, Next, parameters, arguments)                           \
  LAYERPROF_TAKING(function, Next, parameters, arguments, (class B), (B), (B b), (b))             \
  LAYERPROF_TAKING(function, Next, parameters, arguments, (class B, class C), (B, C), (B b, C c), \
                   (b, c))                                                                        \
  LAYERPROF_TAKING(function, Next, parameters, arguments, (class B, class C, class D), (B, C, D), \
                   (B b, C c, D d), (b, c, d))                                                    \
  LAYERPROF_TAKING(function, Next, parameters, arguments, (class B, class C, class D, class E),   \
                   (B, C, D, E), (B b, C c, D d, E e), (b, c, d, e))                              \
  LAYERPROF_TAKING(function, Next, parameters, arguments,                                         \
                   (class B, class C, class D, class E, class F), (B, C, D, E, F),                \
                   (B b, C c, D d, E e, F f), (b, c, d, e, f))

#define LAYERPROF_TAKING(function, Next, parameters, arguments, classes, types, inputs, names) \
  template <class Model, class A, LAYERPROF_LIST classes>                                      \
    requires detail::InputsBefore<Next, LAYERPROF_LIST types>                                  \
  auto function(Model&& model, A a, LAYERPROF_LIST inputs, LAYERPROF_LIST parameters) {        \
    return function(std::forward<Model>(model), std::tie(a, LAYERPROF_LIST names),             \
                    LAYERPROF_LIST arguments);                                                 \
  }
#define LAYERPROF_LIST(...) __VA_ARGS__
// NOLINTEND(bugprone-macro-parentheses)
