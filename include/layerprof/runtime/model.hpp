#pragma once

// What binding a model to its inputs needs: the model's runtime, and inputs on its device.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/model.hpp>
#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/native/runtime.hpp>
#include <layerprof/runtime/torchscript/runtime.hpp>

namespace layerprof {

inline c10::IValue detail::ScriptForward::call(ScriptArguments arguments) const {
  return runtime->call(method, std::move(arguments));
}

namespace detail::runtime {

inline Runnable<ScriptForward> script_model(const torch::jit::Module& module, std::string method) {
  const auto runtime = std::make_shared<torchscript::ScriptRuntime>(module);
  return {runtime, {runtime, std::move(method)}};
}

inline std::shared_ptr<Runtime> native_runtime(std::shared_ptr<torch::nn::Module> module) {
  return std::make_shared<native::NativeRuntime>(std::move(module));
}

inline void expect_direct_calls(Runtime& runtime) { runtime.expect_direct_calls(); }

inline at::Tensor make_input(const Runtime& runtime, const InputSpec& spec, std::uint64_t seed) {
  const at::Tensor made = make_tensor(spec, seed);
  return observe::marked_like(made, made.to(runtime.device()));
}

}  // namespace detail::runtime

inline Runnable<detail::ScriptForward> with_method(const torch::jit::Module& module,
                                                   std::string method) {
  Runnable<detail::ScriptForward> model = detail::runtime::script_model(module, std::move(method));
  static_cast<void>(model.forward.runtime->method(model.forward.method));
  return model;
}

}  // namespace layerprof
