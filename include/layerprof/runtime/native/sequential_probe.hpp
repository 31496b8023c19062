#pragma once

#include <torch/nn/modules/container/any.h>
#include <torch/nn/modules/linear.h>

#include <cstddef>
#include <cstring>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/observe/leaf_timer.hpp>
#include <layerprof/observe/private_access.hpp>
#include <layerprof/observe/threads/thread_recording.hpp>
#include <layerprof/support/undo.hpp>

namespace layerprof::detail::native {

using AnyArguments = std::vector<torch::nn::AnyValue>;

/// Runs a child of a Sequential, and tells a recorder of its call.
struct RecordedCall {
  observe::Recorder& recorder;
  observe::Boundary boundary;

  C10_NOINLINE torch::nn::AnyValue operator()(torch::nn::AnyModulePlaceholder& child,
                                              AnyArguments&& arguments) const {
    observe::Boundary here = boundary;
    here.stack_mark = LAYERPROF_STACK_MARK();
    recorder.enter(here, tensors_in(arguments));
    const auto elsewhere = observe::ThreadCalls::enter([&](observe::Recorder& other) {
      return &other.model() == &recorder.model() ? other.enter(here, tensors_in(arguments)) : 0;
    });
    std::optional<torch::nn::AnyValue> result;
    try {
      result = child.forward(std::move(arguments));
    } catch (...) {
      if (recorder.observer().is_on_this_thread()) recorder.unwind();
      if (elsewhere) elsewhere->exit({});
      throw;
    }
    Tensors outputs = tensors_in(result);
    if (elsewhere) elsewhere->exit(outputs);
    if (recorder.hand_back(outputs)) observe::replace_any(*result, outputs);
    return std::move(*result);
  }
};

/// Runs a child of a Sequential between two clock readings.
struct TimedCall {
  observe::LeafTimer& timer;
  Index module;

  torch::nn::AnyValue operator()(torch::nn::AnyModulePlaceholder& child,
                                 AnyArguments&& arguments) const {
    if (!timer.is_on_this_thread()) return child.forward(std::move(arguments));
    timer.enter(module);
    torch::nn::AnyValue result = child.forward(std::move(arguments));
    timer.exit();
    return result;
  }
};

/// Stands in for the content of one of a Sequential's AnyModules, and has `Call` run it.
template <class Call>
class SequentialProbe final : public torch::nn::AnyModulePlaceholder {
 public:
  static void install(torch::nn::AnyModule& slot, const Call& call, Undo& undo) {
    Content& content = observe::content_of(slot);
    auto probe = std::make_unique<SequentialProbe>(*content, call);
    undo.add([&content, &probe = *probe] { content = Content(std::move(probe.inner_)); });
    probe->inner_ = std::move(content);
    content = std::move(probe);
  }

  SequentialProbe(torch::nn::AnyModulePlaceholder& inner, const Call& call)
      : torch::nn::AnyModulePlaceholder(inner.type_info),
        module_(inner.ptr(), address_held_by(inner)),
        call_(call) {}

  torch::nn::AnyValue forward(AnyArguments&& arguments) override {
    return call_(*inner_, std::move(arguments));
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

  /// The T* of an AnyModuleHolder<T>. T may be any base of the module, so no cast can find it.
  /// Every standard library starts a shared_ptr with its pointer.
  static void* address_held_by(const torch::nn::AnyModulePlaceholder& holder) {
    void* address = nullptr;
    std::memcpy(static_cast<void*>(&address),
                reinterpret_cast<const std::byte*>(&holder) + sizeof holder, sizeof address);
    return address;
  }

  // A model may call Sequential::at<T> during the pass. LibTorch then casts this probe to
  // AnyModuleHolder<T>, unchecked, and reads its one member, a shared_ptr<T>. The probe cannot
  // derive from that class, since T is known only at run time. So it has the same member first.
  static_assert(sizeof(torch::nn::AnyModuleHolder<torch::nn::IdentityImpl>) ==
                    sizeof(torch::nn::AnyModulePlaceholder) + sizeof(std::shared_ptr<void>),
                "this LibTorch's AnyModuleHolder holds more than a pointer to its module");
  std::shared_ptr<void> module_;
  Content inner_;
  Call call_;
};

}  // namespace layerprof::detail::native
