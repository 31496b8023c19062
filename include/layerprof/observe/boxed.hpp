#pragma once

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/ivalue.h>

#include <functional>
#include <utility>
#include <vector>

namespace layerprof::detail::observe {

/// Calls an operator that has no C++ function, and returns its first result. Arguments that are
/// left out take their defaults.
inline c10::IValue call_operator(const char* name, const char* overload,
                                 std::vector<c10::IValue> stack) {
  const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(name, overload);
  const auto& parameters = op.schema().arguments();
  while (stack.size() < parameters.size()) {
    stack.push_back(parameters[stack.size()].default_value().value_or(c10::IValue()));
  }
  op.callBoxed(stack);
  return std::move(stack.front());
}

/// Whether an operator may compute anything besides calling others. Only LibTorch's composite ones
/// are known not to: a custom operator with loops of its own is registered as composite too.
inline bool has_own_kernel(const c10::FunctionSchema& schema) {
  if (!schema.name().starts_with("aten::")) return true;
  const auto op = c10::Dispatcher::singleton().findOp(schema.operator_name());
  return !op || !op->hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
}

/// The empty list of scalars that oneDNN's operators take for a fused step that has none.
inline c10::IValue no_scalars() {
  return c10::impl::GenericList(c10::OptionalType::create(c10::NumberType::get()));
}

/// Packs an int8 weight for oneDNN, and returns a function that multiplies the uint8 input by it.
inline std::function<at::Tensor()> int8_product(const at::Tensor& input, const at::Tensor& weight) {
  const c10::IValue packed = call_operator("onednn::qlinear_prepack", "", {weight, input.sizes()});
  const at::Tensor scales = at::ones({weight.size(0)}, at::kFloat);
  const at::Tensor zeros = at::zeros({weight.size(0)}, at::kLong);
  const std::vector<c10::IValue> stack{input,  1.0,           0,   packed, scales,
                                       zeros,  c10::IValue(), 1.0, 0,      at::kFloat,
                                       "none", no_scalars(),  ""};
  return [stack] { return call_operator("onednn::qlinear_pointwise", "", stack).toTensor(); };
}

}  // namespace layerprof::detail::observe
