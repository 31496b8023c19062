#pragma once

#include <cstdint>
#include <exception>

#include <layerprof/api/layer_scope.hpp>
#include <layerprof/observe/recorder.hpp>

namespace layerprof {

inline void LayerScope::enter(const torch::nn::Module& module, std::uintptr_t stack_mark) {
  recorders_ = detail::observe::recorders_of(&module);
  for (detail::observe::Recorder* recorder : recorders_)
    recorder->enter({.module = recorder->model().modules.at(&module), .stack_mark = stack_mark},
                    {});
}

inline LayerScope::~LayerScope() {
  for (detail::observe::Recorder* recorder : recorders_)
    std::uncaught_exceptions() > exceptions_ ? recorder->unwind() : recorder->exit({});
}

}  // namespace layerprof
