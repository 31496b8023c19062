#pragma once

#include <torch/nn/module.h>

#include <exception>
#include <vector>

#include <layerprof/capture/recorder.hpp>

namespace layerprof {

/// Says that a module is running, for as long as the scope lives. No model needs one; it makes a
/// name exact that would be inferred. It does nothing unless a profiler or hooks are watching.
///
///     Tensor forward(Tensor x) {
///       const layerprof::LayerScope scope(*this);  // or around a call: scope(*relu2)
///       return x * x.sigmoid();
///     }
class LayerScope {
 public:
  C10_NOINLINE explicit LayerScope(const torch::nn::Module& module)
      : recorders_(detail::recorders_of(&module)) {
    for (detail::Recorder* recorder : recorders_) {
      recorder->enter(
          {.module = recorder->model().modules.at(&module), .stack_mark = LAYERPROF_STACK_MARK()},
          {});
    }
  }
  LayerScope(const LayerScope&) = delete;
  LayerScope& operator=(const LayerScope&) = delete;

  ~LayerScope() {
    for (detail::Recorder* recorder : recorders_) {
      std::uncaught_exceptions() > exceptions_ ? recorder->unwind() : recorder->exit({});
    }
  }

 private:
  std::vector<detail::Recorder*> recorders_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace layerprof
