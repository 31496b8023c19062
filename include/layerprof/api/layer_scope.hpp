#pragma once

#include <c10/util/FunctionRef.h>
#include <torch/nn/module.h>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof {

namespace detail::observe {
class Recorder;
class ThreadCalls;
}  // namespace detail::observe

namespace detail::inline api {

/// A scope of layerprof_scope_layers.
struct AddedScope {
  const torch::nn::Module* module;
  bool in_definition;  ///< Else it is around a call.
  c10::function_ref<Tensors()> inputs;
};

}  // namespace detail::inline api

/// Says that a module is running, for as long as the scope lives. No model needs one; it makes
/// exact what would be inferred, and gives the layer the time of its plain C++ code too. It does
/// nothing unless a profiler, a service or hooks are watching.
///
///     Tensor forward(Tensor x) {
///       const layerprof::LayerScope scope(*this);  // or around a call: scope(relu2)
///       return scope.result(x * x.sigmoid());
///     }
class LayerScope {
 public:
  /// Starts the layer. Give the scope a name, so that it lives to the end of the block.
  [[nodiscard]] C10_NOINLINE explicit LayerScope(const torch::nn::Module& module) {
    enter(&module, LAYERPROF_STACK_MARK());
  }

  /// Takes a module's holder, or a pointer to it. An empty one is no layer.
  template <class Holder>
    requires requires(const Holder& holder, const torch::nn::Module* module) {
      module = &*holder;
      static_cast<bool>(holder);
    }
  [[nodiscard]] C10_NOINLINE explicit LayerScope(const Holder& holder) {
    if (holder) enter(&*holder, LAYERPROF_STACK_MARK());
  }

  /// For the code that the CMake function layerprof_scope_layers adds.
  C10_NOINLINE explicit LayerScope(const detail::AddedScope& added) {
    enter(added.module, LAYERPROF_STACK_MARK(), &added);
  }

  LayerScope(const LayerScope&) = delete;
  LayerScope& operator=(const LayerScope&) = delete;
  /// Ends the layer, unless result() has done so.
  ~LayerScope();

  /// Ends the layer, and says what it returns: a tensor, or a tuple, vector or map of them. Returns
  /// that value, or what a hook put in its place.
  template <class Value>
  [[nodiscard]] Value result(Value value) const {
    if (calls_.empty() && !elsewhere_) return value;
    detail::Tensors outputs = detail::tensors_in(value);
    if (outputs.empty() || !leave(outputs)) return value;
    std::size_t next = 0;
    detail::replace_tensors(value, [&](const at::Tensor& /*old*/) { return outputs[next++]; });
    return value;
  }

 private:
  LAYERPROF_API void enter(const torch::nn::Module* module, std::uintptr_t stack_mark,
                           const detail::AddedScope* added = nullptr);

  /// Returns whether a hook replaced any of the outputs.
  LAYERPROF_API bool leave(detail::Tensors& outputs) const;

  /// Each recorder that is watching, and the number by which it knows this call.
  std::vector<std::pair<detail::observe::Recorder*, std::size_t>> calls_;
  std::shared_ptr<detail::observe::ThreadCalls> elsewhere_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace layerprof
