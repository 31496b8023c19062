#pragma once

#include <torch/nn/modules/container/any.h>

#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/capture/private_access.hpp>
#include <layerprof/capture/recorder.hpp>
#include <layerprof/capture/undo.hpp>

namespace layerprof::detail {

/// Stands in for the content of one of a Sequential's AnyModules, and announces its calls.
class SequentialProbe final : public torch::nn::AnyModulePlaceholder {
 public:
  static void install(torch::nn::AnyModule& slot, Recorder& recorder, const Boundary& boundary,
                      Undo& undo) {
    Content& content = content_of(slot);
    auto probe = std::make_unique<SequentialProbe>(*content, recorder, boundary);
    undo.add([&content, &probe = *probe] { content = Content(std::move(probe.inner_)); });
    probe->inner_ = std::move(content);
    content = std::move(probe);
  }

  SequentialProbe(torch::nn::AnyModulePlaceholder& inner, Recorder& recorder,
                  const Boundary& boundary)
      : torch::nn::AnyModulePlaceholder(inner.type_info),
        module_(inner.ptr(), dynamic_cast<void*>(inner.ptr().get())),
        recorder_(recorder),
        boundary_(boundary) {}

  torch::nn::AnyValue forward(std::vector<torch::nn::AnyValue>&& arguments) override {
    Boundary boundary = boundary_;
    boundary.stack_mark = LAYERPROF_STACK_MARK();
    recorder_.enter(boundary, tensors_in(arguments));
    std::optional<torch::nn::AnyValue> result;
    try {
      result = inner_->forward(std::move(arguments));
    } catch (...) {
      if (recorder_.observer().is_on_this_thread()) recorder_.unwind();
      throw;
    }
    recorder_.exit(tensors_in(result));
    return std::move(*result);
  }

  std::shared_ptr<torch::nn::Module> ptr() override { return inner_->ptr(); }

  [[nodiscard]] std::unique_ptr<torch::nn::AnyModulePlaceholder> copy() const override {
    return inner_->copy();
  }

  [[nodiscard]] std::unique_ptr<torch::nn::AnyModulePlaceholder> clone_module(
      std::optional<torch::Device> device) const override {
    return inner_->clone_module(device);
  }

 private:
  using Content = std::unique_ptr<torch::nn::AnyModulePlaceholder>;

  /// Must come first. Sequential::at<T> casts the content to AnyModuleHolder<T> unchecked, and
  /// reads the pointer to the module from this place.
  std::shared_ptr<void> module_;
  Content inner_;
  Recorder& recorder_;
  Boundary boundary_;
};

}  // namespace layerprof::detail
