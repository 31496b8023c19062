#pragma once

// From the dispatcher's boxed values to the Trace's plain ones.

#include <ATen/core/function_schema.h>
#include <ATen/core/ivalue.h>

#include <vector>

#include <layerprof/observe/tensor_registry.hpp>

namespace layerprof::detail::observe {

inline bool is_written(const c10::Argument& argument) {
  return argument.alias_info() != nullptr && argument.alias_info()->isWrite();
}

/// A norm in training mode changes its statistics without its schema saying so.
inline bool may_change(const std::string& argument, bool written) {
  return written || argument == "running_mean" || argument == "running_var";
}

/// Adds a value that holds no tensor.
inline void add_plain_value(const c10::IValue& value, trace::Argument& argument) {
  if (value.isInt()) {
    argument.integers.push_back(value.toInt());
  } else if (value.isBool()) {
    argument.integers.push_back(value.toBool() ? 1 : 0);
  } else if (value.isDouble()) {
    argument.reals.push_back(value.toDouble());
  } else if (value.isString()) {
    argument.text = value.toStringRef();
  } else if (value.isDevice()) {
    argument.text = value.toDevice().str();
  } else if (value.isList()) {
    for (const c10::IValue& item : value.toListRef()) add_plain_value(item, argument);
  }
}

class ArgumentReader {
 public:
  ArgumentReader(const ModelMap& model, TensorRegistry& registry)
      : model_(model), registry_(registry) {}

  /// With `tracked`, as for a top-level operator, the registry follows the tensors from here on.
  std::vector<trace::Argument> read(const c10::FunctionSchema& schema,
                                    c10::ArrayRef<const c10::IValue> values, bool tracked) {
    tracked_ = tracked;
    lengths_.clear();
    std::vector<trace::Argument> arguments(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      arguments[i].name = schema.arguments()[i].name();
      arguments[i].written = is_written(schema.arguments()[i]);
      add(values[i], arguments[i]);
    }
    if (!lengths_.empty()) arguments.push_back({.name = "nested_lengths", .integers = lengths_});
    return arguments;
  }

 private:
  void add(const c10::IValue& value, trace::Argument& argument) {
    if (value.isTensor()) {
      add_tensor(value.toTensor(), argument);
    } else if (value.isList()) {
      for (const c10::IValue& item : value.toListRef()) add(item, argument);
    } else if (value.isObject()) {
      const auto found = model_.packed.find(&value.toObjectRef());
      if (found == model_.packed.end()) return;
      for (const Index weight : found->second)
        argument.tensors.push_back(registry_.packed_weight(weight));
    } else {
      add_plain_value(value, argument);
    }
  }

  void add_tensor(const at::Tensor& tensor, trace::Argument& argument) {
    if (!tensor.defined()) return;
    if (tensor.is_nested() && lengths_.empty()) lengths_ = nested_lengths(tensor);
    argument.tensors.push_back(tracked_ ? registry_.find(tensor)
                                        : registry_.add_untracked(describe_tensor(tensor)));
  }

  const ModelMap& model_;
  TensorRegistry& registry_;
  bool tracked_ = false;
  std::vector<std::int64_t> lengths_;
};

}  // namespace layerprof::detail::observe
