#pragma once

// Binds a model to its inputs. These thin templates are all that is compiled for each model type.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/model.hpp>
#include <layerprof/support/input_spec.hpp>
#include <layerprof/support/undo.hpp>

namespace layerprof::detail::inline api {

/// What a pass returned. The value is kept whole, so that the tensors in it stay alive even where
/// its type hides them.
struct PassResult {
  Tensors tensors;
  std::shared_ptr<void> value;
};

/// Runs the model once on inputs of its own. It keeps the result only if given a place for it.
using Pass = std::function<void(PassResult*)>;

/// A model with its inputs, with their C++ types erased.
struct Workload {
  std::shared_ptr<runtime::Runtime> runtime;
  /// Makes a pass whose input tensors have gone through the map.
  std::function<Pass(const TensorMap&)> bind;
  // A loaded model has these.
  std::string name{};
  std::vector<std::string> input_names{};
};

}  // namespace layerprof::detail::inline api

namespace layerprof::detail::runtime {

/// On the model's device.
LAYERPROF_API at::Tensor make_input(const Runtime& runtime, const InputSpec& spec,
                                    std::uint64_t seed);

LAYERPROF_API void keep_random_state(c10::Device device, Undo& undo);

}  // namespace layerprof::detail::runtime

namespace layerprof::detail::inline api {

template <class Forward, class... Args>
auto call_untyped(Forward& forward, Args&... args) {
  if constexpr (requires { forward.untyped(args...); }) {
    return forward.untyped(args...);
  } else if constexpr (std::is_void_v<std::invoke_result_t<Forward&, Args&...>>) {
    forward(args...);
    return nullptr;
  } else {
    return forward(args...);
  }
}

template <class Forward, class... Args>
Workload erase_types(Runnable<Forward> model, std::tuple<Args...> arguments) {
  auto forward = std::make_shared<Forward>(std::move(model.forward));
  const auto bind = [forward, arguments = std::move(arguments)](const TensorMap& map) -> Pass {
    auto own = std::make_shared<std::tuple<Args...>>(arguments);
    replace_tensors(*own, map);
    return [forward, own](PassResult* result) {
      auto value = std::apply([&](Args&... args) { return call_untyped(*forward, args...); }, *own);
      if (result == nullptr) return;
      gather(value, result->tensors);
      result->value = std::make_shared<decltype(value)>(std::move(value));
    };
  };
  return {.runtime = std::move(model.runtime), .bind = bind};
}

/// Turns an InputSpec into a tensor, and leaves other arguments as they are.
template <bool TakesKeywords>
struct InputMaker {
  const runtime::Runtime& runtime;
  std::uint64_t seed = 0;

  auto operator()(const InputSpec& spec) {
    at::Tensor tensor = runtime::make_input(runtime, spec, seed++);
    if constexpr (TakesKeywords) {
      return Keyword{spec.name, tensor};
    } else {
      return tensor;
    }
  }

  template <class Argument>
    requires(!std::is_same_v<std::remove_cvref_t<Argument>, InputSpec>)
  std::decay_t<Argument> operator()(Argument&& argument) {
    return std::forward<Argument>(argument);
  }
};

template <class Model, class... Args>
Workload bind_arguments(Model&& model, Args&&... args) {
  auto runnable = as_runnable(std::forward<Model>(model));  // It moves nothing.
  using Forward = decltype(runnable.forward);
  [[maybe_unused]] InputMaker<std::is_same_v<Forward, ScriptForward>> make{*runnable.runtime};
  constexpr bool copyable = (std::is_copy_constructible_v<std::decay_t<Args>> && ...);
  static_assert(
      copyable,
      "layerprof: an input cannot be copied, and each pass needs its own. Make that input "
      "in the callable of layerprof::with_forward(model, callable)");
  Workload workload;
  if constexpr (copyable) {
    if constexpr (check_call<Forward, decltype(make(std::forward<Args>(args)))&...>()) {
      workload =
          erase_types(std::move(runnable), std::tuple<decltype(make(std::forward<Args>(args)))...>{
                                               make(std::forward<Args>(args))...});
    }
  }
  if constexpr (HasRuntime<Model> && requires { model.input_names; }) {
    workload.name = model.name;  // NOLINT(bugprone-use-after-move)
    workload.input_names = model.input_names;
  }
  return workload;
}

/// `inputs` are the arguments of the model; or a tuple of them; or a function that returns either.
template <class Model, class... Inputs>
Workload make_workload(Model&& model, Inputs&&... inputs) {
  constexpr bool single = sizeof...(Inputs) == 1;
  if constexpr (single && ((std::is_invocable_v<Inputs> && !ModuleHolder<Inputs>) && ...)) {
    // Making the inputs must not use up the program's random numbers.
    Undo undo;
    runtime::keep_random_state(at::kCPU, undo);
    return make_workload(std::forward<Model>(model), std::invoke(inputs...));
  } else if constexpr (single && (TupleLike<std::remove_cvref_t<Inputs>> && ...)) {
    return std::apply(
        [&](auto&... each) { return bind_arguments(std::forward<Model>(model), each...); },
        inputs...);
  } else {
    return bind_arguments(std::forward<Model>(model), std::forward<Inputs>(inputs)...);
  }
}

}  // namespace layerprof::detail::inline api
