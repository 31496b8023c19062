#pragma once

#include <ATen/core/Tensor.h>

#include <layerprof/observe/observer.hpp>
#include <layerprof/observe/tensor_registry.hpp>

namespace layerprof::detail::observe {

/// Finds the first operator of a pass whose result has another shape than in an earlier pass.
class ShapeWatcher final : public OpListener {
 public:
  explicit ShapeWatcher(const trace::Trace& earlier) : earlier_(earlier) {}

  Index changed_op = none;  ///< Of the earlier pass.
  Shape was;
  Shape is;

  void op_started(const c10::FunctionSchema& /*schema*/,
                  c10::ArrayRef<const c10::IValue> /*inputs*/) override {
    ++depth_;
  }

  void op_ended(const c10::FunctionSchema& schema,
                c10::ArrayRef<const c10::IValue> outputs) override {
    while (next_ < earlier_.ops.size() && earlier_.ops[next_].thread != 0) ++next_;
    if (--depth_ > 0 || changed_op != none || next_ >= earlier_.ops.size()) return;
    const trace::Op& op = earlier_.ops[next_];
    if (op.name != schema.name()) return;
    const Tensors results = tensors_in(outputs);
    for (std::size_t at = 0; at < results.size() && at < op.outputs.size(); ++at) {
      was = earlier_.tensors[op.outputs[at]].shape;
      is = describe_tensor(results[at]).shape;
      if (was == is) continue;
      changed_op = next_;
      break;
    }
    next_ = op.end;
  }

 private:
  const trace::Trace& earlier_;
  Index next_ = 0;
  int depth_ = 0;
  Observer observer_{*this};
};

}  // namespace layerprof::detail::observe
