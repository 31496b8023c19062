#pragma once

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/capture/arguments.hpp>
#include <layerprof/capture/observer.hpp>

namespace layerprof::detail {

/// Tells of each weight that an operator is about to change. It records nothing, so costs little.
class WriteWatcher final : public OpListener {
 public:
  WriteWatcher(const ModelMap& model, std::function<void(const at::Tensor&)> before_write)
      : before_write_(std::move(before_write)) {
    for (const at::Tensor& weight : model.weights) {
      if (weight.defined() && has_plain_storage(weight))
        storages_.insert(weight.storage().unsafeGetStorageImpl());
    }
  }

  void op_started(const c10::FunctionSchema& schema,
                  c10::ArrayRef<const c10::IValue> inputs) override {
    const std::size_t count = std::min(schema.arguments().size(), inputs.size());
    for (std::size_t i = 0; i < count; ++i) {
      if (!is_written(schema.arguments()[i])) continue;
      for (const at::Tensor& tensor : tensors_in(inputs[inputs.size() - count + i])) {
        if (has_plain_storage(tensor) &&
            storages_.contains(tensor.storage().unsafeGetStorageImpl()))
          before_write_(tensor);
      }
    }
  }

  void op_ended(const c10::FunctionSchema& /*schema*/,
                const std::vector<c10::IValue>& /*outputs*/) override {}

 private:
  std::function<void(const at::Tensor&)> before_write_;
  std::unordered_set<const void*> storages_;
  Observer observer_{*this};
};

}  // namespace layerprof::detail
