#pragma once

// Any model as frozen TorchScript.

#include <torch/csrc/jit/api/module.h>
#include <torch/csrc/jit/frontend/tracer.h>

#include <string>

#include <layerprof/variants/program_data.hpp>

namespace layerprof::detail::variants {

/// The program as a traced module, valid for the shapes and the control flow that were recorded.
/// Unlike ScriptWriter's it refuses no other shape, as the users of compile jobs expect.
inline torch::jit::Module traced_script(const ProgramData& program) {
  const c10::NoGradGuard no_grad;
  torch::jit::Module module("__torch__.Model");
  module.register_attribute("training", c10::BoolType::get(), false);
  const auto run = [&](const torch::jit::Stack& inputs) -> torch::jit::Stack {
    return {interpreter_for(program, tensors_in(inputs)).run()};
  };
  const Tensors example = cloned(program.example);
  const auto traced = torch::jit::tracer::trace(
      {example.begin(), example.end()}, run,
      [](const at::Tensor& /*any*/) { return std::string(); }, false, false, &module);
  module.type()->addMethod(module._ivalue()->compilation_unit()->create_function(
      c10::QualifiedName(*module.type()->name(), "forward"), traced.first->graph));
  return module;
}

/// Makes a module's weights constants, and folds its batch norms.
inline torch::jit::Module frozen(torch::jit::Module module) {
  if (!module.hasattr("training")) return module;  // It is frozen already.
  module.eval();
  return torch::jit::freeze(module);
}

}  // namespace layerprof::detail::variants
