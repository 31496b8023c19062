#pragma once

#include <functional>
#include <unordered_map>
#include <utility>

#include <layerprof/observe/arguments.hpp>
#include <layerprof/observe/observer.hpp>

namespace layerprof::detail::observe {

/// Tells of each tensor from before the pass that an operator is about to change. It records
/// nothing, so costs little.
class WriteWatcher final : public OpListener {
 public:
  explicit WriteWatcher(std::function<void(const at::Tensor&)> before_write)
      : before_write_(std::move(before_write)) {}

  void op_started(const c10::FunctionSchema& schema,
                  c10::ArrayRef<const c10::IValue> inputs) override {
    if (depth_++ > 0) return;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const c10::Argument& argument = schema.arguments()[i];
      for (const at::Tensor& tensor : tensors_in(inputs[i])) {
        if (is_older(tensor, true) && may_change(argument.name(), is_written(argument)))
          before_write_(tensor);
      }
    }
  }

  void op_ended(const c10::FunctionSchema& /*schema*/,
                c10::ArrayRef<const c10::IValue> outputs) override {
    if (--depth_ > 0) return;
    for (const at::Tensor& tensor : tensors_in(outputs)) is_older(tensor, false);
  }

 private:
  /// Memory is older than the pass if it is first seen as an input.
  bool is_older(const at::Tensor& tensor, bool as_input) {
    return has_plain_storage(tensor) &&
           older_.try_emplace(tensor.storage().unsafeGetStorageImpl(), as_input).first->second;
  }

  std::function<void(const at::Tensor&)> before_write_;
  std::unordered_map<const void*, bool> older_;
  int depth_ = 0;
  Observer observer_{*this};
};

}  // namespace layerprof::detail::observe
