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
  C10_NOINLINE explicit LayerScope(const torch::nn::Module& module) {
    const std::uintptr_t mark = LAYERPROF_STACK_MARK();
    detail::Observer::for_each_listener([&](detail::OpListener& listener) {
      auto* recorder = dynamic_cast<detail::Recorder*>(&listener);
      if (recorder == nullptr) return;
      const auto found = recorder->model().modules.find(&module);
      if (found == recorder->model().modules.end()) return;
      recorder->enter({.module = found->second, .stack_mark = mark}, {});
      recorders_.push_back(recorder);
    });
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
