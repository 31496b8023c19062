#pragma once

#include <cstdint>
#include <memory>

#include <layerprof/api/hooks.hpp>
#include <layerprof/observe/layer_selector.hpp>
#include <layerprof/runtime/hooked_pass.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/needs.hpp>

namespace layerprof::detail::workflows {

inline std::shared_ptr<const observe::ModelMap> map_of(runtime::Runtime& runtime) {
  runtime::require_dispatcher(runtime, "put hooks on");
  return std::make_shared<const observe::ModelMap>(runtime.describe());
}

inline std::shared_ptr<runtime::HookedPass> start_pass(runtime::Runtime& runtime,
                                                       const observe::ModelMap& model,
                                                       const HookList& hooks, const Tensors& inputs,
                                                       std::uintptr_t stack_mark) {
  return std::make_shared<runtime::HookedPass>(*runtime.instrumentation(), model, hooks, inputs,
                                               stack_mark);
}

inline void finish_pass(runtime::HookedPass& pass, const Tensors& outputs) { pass.finish(outputs); }

}  // namespace layerprof::detail::workflows
