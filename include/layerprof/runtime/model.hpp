#pragma once

// Picks the runtime of a model.

#include <memory>
#include <string>
#include <utility>

#include <layerprof/api/model.hpp>
#include <layerprof/runtime/native/runtime.hpp>
#include <layerprof/runtime/torchscript/runtime.hpp>

namespace layerprof {

namespace detail {

inline c10::IValue ScriptForward::call(ScriptArguments arguments) const {
  return runtime->call(method, std::move(arguments));
}

inline Runnable<ScriptForward> script_model(const torch::jit::Module& module, std::string method) {
  const auto runtime = std::make_shared<ScriptRuntime>(module);
  return {runtime, {runtime, std::move(method)}};
}

inline std::shared_ptr<Runtime> native_runtime(std::shared_ptr<torch::nn::Module> module) {
  return std::make_shared<NativeRuntime>(std::move(module));
}

inline void expect_foreign_calls(Runtime& runtime) { runtime.expect_foreign_calls(); }

}  // namespace detail

inline Runnable<detail::ScriptForward> with_method(const torch::jit::Module& module,
                                                   std::string method) {
  Runnable<detail::ScriptForward> model = detail::script_model(module, std::move(method));
  static_cast<void>(model.forward.runtime->method(model.forward.method));
  return model;
}

}  // namespace layerprof
