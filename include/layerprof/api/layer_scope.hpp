#pragma once

#include <torch/nn/module.h>

#include <cstdint>
#include <exception>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof {

namespace detail::observe {
class Recorder;
}  // namespace detail::observe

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
    enter(module, LAYERPROF_STACK_MARK());
  }
  LayerScope(const LayerScope&) = delete;
  LayerScope& operator=(const LayerScope&) = delete;
  LAYERPROF_API ~LayerScope();

 private:
  LAYERPROF_API void enter(const torch::nn::Module& module, std::uintptr_t stack_mark);

  std::vector<detail::observe::Recorder*> recorders_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace layerprof
