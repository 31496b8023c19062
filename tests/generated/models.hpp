#pragma once

// The macros in generate.py's models. Without WITH_TRUTH and WITH_SCOPES, they are plain C++.

#include <torch/torch.h>

#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "check.hpp"

#ifdef WITH_SCOPES
#include <layerprof/layerprof.hpp>
#endif

namespace generated {

namespace nn = torch::nn;
using torch::Tensor;
using Pair = std::tuple<Tensor, Tensor>;

/// The checker copies only registered weights, so these are fixed.
inline nn::Linear unregistered_linear() {
  nn::Linear layer(4, 4);
  layer->weight.detach().copy_(torch::arange(16).sin().view({4, 4}));
  layer->bias.detach().fill_(0.1);
  return layer;
}

template <class Module>
static Model make() {
  torch::manual_seed(1);
  const auto module = std::make_shared<Module>();
  module->eval();
  return {module, [module](const Tensor& x) { return module->forward(x); }};
}

#ifdef WITH_TRUTH

template <class Module>
auto recorded(Module& module, Tensor x) {
  enter(module);
  if constexpr (std::is_same_v<Module, nn::SequentialImpl>) {
    for (nn::AnyModule& child : module) {
      enter(*child.ptr());
      x = child.forward(x);
      leave({x});
    }
    leave({x});
    return x;
  } else {
    auto result = module.forward(x);
    if constexpr (std::is_same_v<decltype(result), Pair>) {
      leave({std::get<0>(result), std::get<1>(result)});
    } else {
      leave({result});
    }
    return result;
  }
}

#define VARIANT truth
#define CALL(module, ...) recorded(*module, __VA_ARGS__)
#define APPLY CALL

#elif defined(WITH_SCOPES)

/// A custom module has a scope of its own. LibTorch's layers get one around their call.
template <class Module>
auto scoped(Module& module, const Tensor& x) {
  if constexpr (requires { module.options; } || std::is_same_v<Module, nn::TanhImpl>) {
    const layerprof::LayerScope scope(module);
    return scope.result(module.forward(x));
  } else {
    return module.forward(x);
  }
}

#define VARIANT checked
#define CALL(module, ...) scoped(*module, __VA_ARGS__)
#define APPLY CALL
#define SCOPE const layerprof::LayerScope scope(*this);
#define RETURN(...) return scope.result(__VA_ARGS__)

#else

#define VARIANT checked
#define CALL(module, ...) module->forward(__VA_ARGS__)
#define APPLY(module, ...) module(__VA_ARGS__)

#endif

#ifndef WITH_SCOPES
#define SCOPE
#define RETURN(...) return __VA_ARGS__
#endif

}  // namespace generated
