#pragma once

#include <cstdint>
#include <memory>

#include <layerprof/api/hooks.hpp>
#include <layerprof/observe/layer_selector.hpp>
#include <layerprof/runtime/hooked_pass.hpp>
#include <layerprof/runtime/model.hpp>

namespace layerprof::detail {

inline std::shared_ptr<const ModelMap> map_of(const Runtime& runtime) {
  return std::make_shared<const ModelMap>(runtime.describe());
}

inline std::shared_ptr<HookedPass> start_pass(Runtime& runtime, const ModelMap& model,
                                              const HookList& hooks, const Tensors& inputs,
                                              std::uintptr_t stack_mark) {
  return std::make_shared<HookedPass>(runtime, model, hooks, inputs, stack_mark);
}

inline void finish_pass(HookedPass& pass, const Tensors& outputs) { pass.finish(outputs); }

}  // namespace layerprof::detail
