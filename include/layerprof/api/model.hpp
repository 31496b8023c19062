#pragma once

// The kinds of model that layerprof takes, behind one shape: a runtime and a way to call it.

#include <torch/csrc/jit/api/module.h>
#include <torch/nn/modules/container/any.h>
#include <torch/nn/modules/container/sequential.h>

#include <concepts>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

#include <layerprof/api/binding/script_arguments.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/build_type.hpp>  // Notes how the including file is built.

namespace layerprof {
namespace detail::runtime {
class Runtime;
}  // namespace detail::runtime

namespace detail::torchscript {
class ScriptRuntime;
}  // namespace detail::torchscript

/// A module and the callable that runs it. `with_forward` and `with_method` make one.
template <class Forward>
struct Runnable {
  std::shared_ptr<detail::runtime::Runtime> runtime;  ///< For layerprof's own use.
  Forward forward;                                    ///< Runs one pass: `model.forward(x)`.
};

namespace detail::inline api {

template <class T>
concept NativeModule = std::derived_from<std::remove_cvref_t<T>, torch::nn::Module>;

template <class T>
concept HasRuntime = requires(T model) { std::shared_ptr<runtime::Runtime>(model.runtime); };

template <class T>
concept ModuleHolder = torch::detail::is_module_holder<std::remove_cvref_t<T>>::value;

[[noreturn]] inline void fail_on_empty(const char* what) {
  throw UsageError(std::string("the model is an empty ") + what +
                   ". Construct the module before passing it.");
}

/// A shared pointer to a native module. One given by reference must outlive its use.
template <class Model>
auto module_pointer(Model&& model) {
  using Plain = std::remove_cvref_t<Model>;
  if constexpr (ModuleHolder<Model>) {
    if (model.is_empty()) fail_on_empty("module holder");
    return model.ptr();
  } else if constexpr (std::is_same_v<Plain, torch::nn::AnyModule>) {
    if (model.is_empty()) fail_on_empty("AnyModule");
    return model.ptr();
  } else if constexpr (NativeModule<Model>) {
    static_assert(
        std::is_lvalue_reference_v<Model>,
        "a module passed by reference must outlive the profiler: do not pass a temporary");
    static_assert(!std::is_const_v<std::remove_reference_t<Model>>,
                  "running a module needs it not to be const");
    return std::shared_ptr<Plain>(std::shared_ptr<void>(), &model);
  } else {
    static_assert(
        requires { requires NativeModule<decltype(*model)>; },
        "the model must be a torch::nn module, a pointer or holder of one, an AnyModule, "
        "a torch::jit::Module, or what layerprof::with_forward returns");
    if (!model) fail_on_empty("pointer");
    if constexpr (std::is_convertible_v<Plain, std::shared_ptr<torch::nn::Module>> &&
                  std::is_copy_constructible_v<Plain>) {
      return Plain(model);
    } else {
      return module_pointer(*model);
    }
  }
}

struct ScriptForward {
  std::shared_ptr<torchscript::ScriptRuntime> runtime;
  std::string method;

  /// Arguments of type Keyword go by name.
  template <class... Args>
  c10::IValue operator()(const Args&... args) const {
    ScriptArguments arguments;
    (arguments.add(args), ...);
    return call(std::move(arguments));
  }

  LAYERPROF_API c10::IValue call(ScriptArguments arguments) const;
};

}  // namespace detail::inline api

namespace detail::runtime {

LAYERPROF_API Runnable<ScriptForward> script_model(const torch::jit::Module& module,
                                                   std::string method);
LAYERPROF_API std::shared_ptr<Runtime> native_runtime(std::shared_ptr<torch::nn::Module> module);
LAYERPROF_API void expect_direct_calls(Runtime& runtime);

}  // namespace detail::runtime

namespace detail::inline api {

template <class Model>
std::shared_ptr<runtime::Runtime> runtime_of(Model&& model) {
  if constexpr (HasRuntime<Model>) {
    return model.runtime;
  } else if constexpr (std::is_same_v<std::remove_cvref_t<Model>, torch::jit::Module>) {
    return runtime::script_model(model, "forward").runtime;
  } else {
    return runtime::native_runtime(module_pointer(std::forward<Model>(model)));
  }
}

template <class Module>
struct NativeForward {
  std::shared_ptr<Module> module;

  template <class... Args>
    requires requires(Module& callee) { callee.forward(std::declval<Args>()...); }
  auto operator()(Args&&... args) const {
    return module->forward(std::forward<Args>(args)...);
  }

  /// Sequential::forward must be told its result's type. Measuring has no need to know it.
  template <class... Args>
    requires std::is_same_v<Module, torch::nn::SequentialImpl>
  torch::nn::AnyValue untyped(Args&... args) const {
    if (module->is_empty()) fail_on_empty("Sequential");
    auto layer = module->begin();
    torch::nn::AnyValue value = layer->any_forward(args...);
    while (++layer != module->end()) value = layer->any_forward(std::move(value));
    return value;
  }
};

/// Fails to compile, with one error, unless `forward` can be called with these arguments.
template <class Forward, class... Args>
constexpr bool check_call() {
  constexpr bool fits = std::is_invocable_v<Forward&, Args...>;
  if constexpr (
      requires(Forward call) { &decltype(call.module)::element_type::forward; } ||
      !requires(Forward call) { call.module; }) {
    static_assert(fits,
                  "layerprof: the inputs do not match the parameters of the model's forward. Give "
                  "one input for each parameter, in order");
  } else {
    static_assert(fits,
                  "layerprof: the model has no public forward that takes these inputs. Say how to "
                  "run it with layerprof::with_forward(model, callable)");
  }
  return fits;
}

struct AnyForward {
  std::shared_ptr<torch::nn::AnyModule> module;

  template <class... Args>
  at::Tensor operator()(Args&&... args) const {
    return module->forward(std::forward<Args>(args)...);
  }

  template <class... Args>
  torch::nn::AnyValue untyped(Args&... args) const {
    return module->any_forward(args...);
  }
};

}  // namespace detail::inline api

/// Runs another method of a TorchScript model than `forward`. Throws UsageError if it has none
/// such.
LAYERPROF_API Runnable<detail::ScriptForward> with_method(const torch::jit::Module& module,
                                                          std::string method);

/// Pairs a model with a callable that runs it, in place of its `forward`:
///
///     layerprof::with_forward(model, [&](Tensor x) { return model->decode(model->encode(x)); })
template <class Model, class Forward>
Runnable<Forward> with_forward(Model&& model, Forward forward) {
  std::shared_ptr<detail::runtime::Runtime> runtime =
      detail::runtime_of(std::forward<Model>(model));
  detail::runtime::expect_direct_calls(*runtime);
  return {std::move(runtime), std::move(forward)};
}

namespace detail::inline api {

template <class Model>
auto as_runnable(Model&& model) {
  using Plain = std::remove_cvref_t<Model>;
  if constexpr (HasRuntime<Model>) {
    static_assert(
        requires { model.forward; },
        "layerprof: several models have no forward. Use layerprof::with_forward(models, callable)");
    return Runnable<decltype(model.forward)>{model.runtime, model.forward};
  } else if constexpr (std::is_same_v<Plain, torch::jit::Module>) {
    return runtime::script_model(model, "forward");
  } else if constexpr (std::is_same_v<Plain, torch::nn::AnyModule>) {
    return with_forward(model, AnyForward{std::make_shared<Plain>(model)});
  } else {
    auto module = module_pointer(std::forward<Model>(model));
    return with_forward(module, NativeForward<typename decltype(module)::element_type>{module});
  }
}

}  // namespace detail::inline api
}  // namespace layerprof
