#pragma once

#include <cstdint>
#include <exception>

#include <layerprof/api/layer_scope.hpp>
#include <layerprof/api/region.hpp>
#include <layerprof/observe/recorder.hpp>

namespace layerprof {

inline void LayerScope::enter(const torch::nn::Module* module, std::uintptr_t stack_mark) {
  for (const auto& [recorder, index] : detail::observe::watchers_of(module))
    calls_.emplace_back(recorder, recorder->enter({.module = index, .stack_mark = stack_mark}, {}));
  detail::RangeWatcher::open(this, {}, module);
}

inline bool LayerScope::leave(detail::Tensors& outputs) const {
  detail::RangeWatcher::close(this);
  bool replaced = false;
  for (const auto& [recorder, call] : calls_) replaced |= recorder->hand_back(outputs, call);
  return replaced;
}

inline LayerScope::~LayerScope() {
  detail::RangeWatcher::close(this);
  for (const auto& [recorder, call] : calls_)
    std::uncaught_exceptions() > exceptions_ ? recorder->unwind(call) : recorder->exit({}, call);
}

}  // namespace layerprof
