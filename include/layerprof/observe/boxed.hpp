#pragma once

#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/core/ivalue.h>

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

/// Only LibTorch's own composite operators are known to do nothing but call others. Anyone else's
/// is registered in the same way when it has loops of its own.
inline bool has_own_kernel(const c10::FunctionSchema& schema) {
  if (!schema.name().starts_with("aten::")) return true;
  const auto op = c10::Dispatcher::singleton().findOp(schema.operator_name());
  return !op || !op->hasKernelForDispatchKey(c10::DispatchKey::CompositeImplicitAutograd);
}

/// The empty list of scalars that oneDNN's operators take for a fused step that has none.
inline c10::IValue no_scalars() {
  return c10::impl::GenericList(c10::OptionalType::create(c10::NumberType::get()));
}

}  // namespace layerprof::detail::observe
