#pragma once

// References to a tensor that are not the model's own. Attribution goes by which tensors the model
// still holds, so these must be taken off a tensor's count:
//
//     y = fc(x); return y.flatten();   // The view holds y.
//     y = fc(x); return y * y;         // With gradients on, autograd saves y, twice.
//     kept = call.outputs[0];          // A hook holds it.

#include <ATen/core/Tensor.h>
#include <torch/csrc/autograd/function.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/tensors.hpp>

namespace layerprof::detail::observe {

using WeakTensor = c10::weak_intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;

// Which of these holds a node of autograd depends on the version of LibTorch.
template <class Node>
std::weak_ptr<Node> weak_node(const std::shared_ptr<Node>& node) {
  return node;
}

template <class Node>
c10::weak_intrusive_ptr<Node> weak_node(const c10::intrusive_ptr<Node>& node) {
  return c10::weak_intrusive_ptr<Node>(node);
}

class HiddenReferences {
 public:
  /// Autograd does not say what it saves, so the counts before an operator and after it must.
  void before_op(c10::ArrayRef<const c10::IValue> arguments) {
    counts_.clear();
    if (!c10::GradMode::is_enabled()) return;
    const Tensors inputs = tensors_in(arguments);
    if (std::ranges::none_of(inputs, &at::Tensor::requires_grad)) return;
    for (const at::Tensor& input : inputs) {
      count_of(input) -= 2;  // One is in `inputs`, and one in `arguments`.
      if (input.is_view()) count_of(input._base());
    }
  }

  /// Call it for each result that is not one of the operator's arguments.
  void add_result(const at::Tensor& result) {
    if (!result.is_view()) return;
    const void* base = result._base().unsafeGetTensorImpl();
    holders_[base].views.emplace_back(result.getIntrusivePtr());
    if (const auto counted = counts_.find(base); counted != counts_.end()) ++counted->second.before;
  }

  void after_op(const Tensors& results) {
    if (counts_.empty()) return;
    for (const at::Tensor& result : results) counts_.erase(result.unsafeGetTensorImpl());
    const auto tracked = std::ranges::find_if(
        results, [](const at::Tensor& result) { return result.grad_fn() != nullptr; });
    if (tracked == results.end()) return;
    for (const auto& [address, count] : counts_) {
      for (std::int64_t saved = count.before; std::cmp_less(saved, count.tensor.use_count());
           ++saved)
        holders_[address].nodes.push_back(weak_node(tracked->grad_fn()));
    }
  }

  /// A hook took references to a tensor, or with a negative number let go of some.
  void add_kept(const void* tensor, std::int64_t references) {
    std::int64_t& kept = holders_[tensor].kept;
    kept = std::max<std::int64_t>(kept + references, 0);
  }

  [[nodiscard]] std::int64_t count(const void* tensor) {
    const auto found = holders_.find(tensor);
    if (found == holders_.end()) return 0;
    Holders& holders = found->second;
    const auto expired = [](const auto& holder) { return holder.expired(); };
    std::erase_if(holders.views, expired);
    std::erase_if(holders.nodes, expired);
    return holders.kept + std::ssize(holders.views) + std::ssize(holders.nodes);
  }

  void forget(const void* tensor) { holders_.erase(tensor); }

 private:
  struct Holders {
    std::vector<WeakTensor> views;
    std::vector<decltype(weak_node(std::declval<at::Tensor>().grad_fn()))> nodes;
    std::int64_t kept = 0;
  };

  struct Count {
    WeakTensor tensor;
    std::int64_t before;
  };

  std::int64_t& count_of(const at::TensorBase& tensor) {
    const Count now{WeakTensor(tensor.getIntrusivePtr()),
                    static_cast<std::int64_t>(tensor.use_count())};
    return counts_.try_emplace(tensor.unsafeGetTensorImpl(), now).first->second.before;
  }

  std::unordered_map<const void*, Holders> holders_;
  std::unordered_map<const void*, Count> counts_;  ///< Of the running operator's arguments.
};

}  // namespace layerprof::detail::observe
