#pragma once

#include <ATen/ATen.h>
#include <ATen/MemoryOverlap.h>
#include <ATen/record_function.h>
#include <torch/csrc/autograd/engine.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include <layerprof/api/hooks.hpp>

namespace layerprof::detail::runtime {

/// Where a view lies in its base. A change in place to a view takes the view's own node out of the
/// graph, so its gradient has to be read off the base's.
struct ViewInBase {
  Shape base_sizes;
  Shape base_strides;
  Shape sizes;
  Shape strides;
  std::int64_t offset;

  /// Nothing if the tensor is no view, or repeats elements, whose gradients the base has as sums.
  static std::optional<ViewInBase> of(const at::Tensor& tensor) {
    if (!tensor.is_view() || tensor.is_nested() || tensor.layout() != at::kStrided) return {};
    const at::TensorBase& base = tensor._base();
    const bool repeats =
        tensor.numel() > base.numel() || at::has_internal_overlap(tensor) == at::MemOverlap::Yes;
    if (repeats || !base.is_non_overlapping_and_dense() || tensor.dtype() != base.dtype() ||
        tensor.is_conj())
      return {};
    return ViewInBase{base.sizes().vec(), base.strides().vec(), tensor.sizes().vec(),
                      tensor.strides().vec(), tensor.storage_offset() - base.storage_offset()};
  }

  [[nodiscard]] at::Tensor part_of(at::Tensor gradient) const {
    if (gradient.strides() != base_strides)
      gradient = at::empty_strided(base_sizes, base_strides, gradient.options()).copy_(gradient);
    return gradient.as_strided(sizes, strides, gradient.storage_offset() + offset);
  }
};

inline void add_gradient(at::Tensor& sum, const at::Tensor& given,
                         const std::optional<ViewInBase>& view) {
  if (!given.defined()) return;
  const at::Tensor part = view ? view->part_of(given) : given;
  sum = sum.defined() ? sum + part : part;
}

/// The gradients of one call, as they arrive. The graph's nodes own it.
class GradientGatherer : public std::enable_shared_from_this<GradientGatherer> {
 public:
  GradientGatherer(LayerGradients empty, HookList hooks)
      : empty_(std::move(empty)), hooks_(std::move(hooks)) {}

  void mark_inferred() { empty_.inferred = true; }

  /// Each node that reports must be counted here first.
  void expect_one() { ++expected_; }

  /// `fill` adds a node's part. Some nodes may not run, so the end of the pass ends the wait too.
  void report(const std::function<void(LayerGradients&)>& fill) {
    const at::RecordFunctionGuard unobserved(false);
    // A backward pass that threw has left its parts here.
    const int task = torch::autograd::get_current_graph_task_id();
    if (std::exchange(task_, task) != task) arrived_ = 0;
    if (arrived_++ == 0) {
      gradients_ = empty_;
      torch::autograd::Engine::get_default_engine().queue_callback([self = shared_from_this()] {
        const at::RecordFunctionGuard unobserved_too(false);
        self->call_hooks();
      });
    }
    fill(gradients_);
    if (arrived_ == expected_) call_hooks();
  }

 private:
  void call_hooks() {
    if (std::exchange(arrived_, 0) == 0) return;
    const LayerGradients gradients = std::exchange(gradients_, {});
    for (const auto& weak : hooks_) {
      const auto attached = weak.lock();
      if (!attached) continue;
      ++attached->calls;
      attached->backward(gradients);
    }
  }

  LayerGradients empty_;
  HookList hooks_;
  LayerGradients gradients_;
  int expected_ = 0;
  int arrived_ = 0;
  int task_ = -1;
};

}  // namespace layerprof::detail::runtime
