#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/model.hpp>
#include <layerprof/support/platform/compiler.hpp>

namespace layerprof {

/// One call of a layer, as a hook sees it. The tensors are the model's own: a later layer may
/// overwrite them, so clone what you keep.
struct LayerCall {
  std::string name{};                 ///< The module's dotted path: "layer1.0.conv1".
  std::string type{};                 ///< As in "Conv2d".
  std::vector<at::Tensor> inputs{};   ///< A flat list. Before the layer has run, it may lack some.
  std::vector<at::Tensor> outputs{};  ///< Empty before the layer has run.
  bool inferred = false;  ///< The name, the extent, the outputs or their order is a guess.
};

/// What Hooks::before() and Hooks::after() call. Its own operators are not observed.
using Hook = std::function<void(const LayerCall&)>;

/// One call of a layer, as a backward hook sees it. A gradient that did not come is undefined.
struct LayerGradients {
  /// @{ As in LayerCall.
  std::string name{};
  std::string type{};
  /// @}
  std::vector<at::Tensor> output_gradients{};  ///< What comes in: one for each of its outputs.
  /// What goes out: for each of its inputs, the part of the gradient that went through this call.
  std::vector<at::Tensor> input_gradients{};
  bool inferred = false;  ///< As in LayerCall; or a gradient may hold other readers' parts too.
};

/// What Hooks::backward() calls. It must not change the gradients.
using BackwardHook = std::function<void(const LayerGradients&)>;

namespace detail::inline api {

using ReplacingHook = std::function<Tensors(const LayerCall&)>;

struct AttachedHook {
  Hook hook{};
  ReplacingHook replacing{};  ///< In place of `hook`.
  BackwardHook backward{};    ///< Likewise.
  std::vector<bool> modules{};
  bool after = false;
  std::int64_t calls = 0;
};

/// A hook lives as long as its handle.
using HookList = std::vector<std::weak_ptr<AttachedHook>>;

struct Selection {
  enum class By : std::uint8_t { name, type, leaves };

  By by = By::name;
  std::string text{};
};

}  // namespace detail::inline api

namespace detail::runtime {
class HookedPass;
}  // namespace detail::runtime

namespace detail::observe {
class ModelMap;
}  // namespace detail::observe

namespace detail::workflows {

/// Whether each module is picked. Throws UsageError if none is.
LAYERPROF_API std::vector<bool> pick_layers(const observe::ModelMap& model,
                                            const Selection& selection);

/// Throws UsageError if the model can have no hooks.
LAYERPROF_API std::shared_ptr<const observe::ModelMap> map_of(runtime::Runtime& runtime);

LAYERPROF_API std::shared_ptr<runtime::HookedPass> start_pass(runtime::Runtime& runtime,
                                                              const observe::ModelMap& model,
                                                              const HookList& hooks,
                                                              const Tensors& inputs,
                                                              std::uintptr_t stack_mark);
LAYERPROF_API void flush_pass(runtime::HookedPass& pass);
LAYERPROF_API void finish_pass(runtime::HookedPass& pass, const Tensors& outputs);

}  // namespace detail::workflows

/// Picks the layers for a hook: a dotted path, by_type() or all_leaves().
class LayerSelector {
 public:
  /// @{ The module with this dotted path, or for "" the model itself.
  LayerSelector(std::string name) : selection_{.text = std::move(name)} {}
  LayerSelector(const char* name) : selection_{.text = name} {}
  /// @}
  /// For layerprof's own use.
  explicit LayerSelector(detail::Selection selection) : selection_(std::move(selection)) {}

 private:
  template <class Forward>
  friend class Hooks;

  detail::Selection selection_;
};

/// Every module of a type, such as "Conv2d".
inline LayerSelector by_type(std::string type) {
  return LayerSelector(detail::Selection{detail::Selection::By::type, std::move(type)});
}

/// Every module that has no children.
inline LayerSelector all_leaves() {
  return LayerSelector(detail::Selection{detail::Selection::By::leaves});
}

/// Keeps a hook attached. Destroying it, or `remove`, detaches the hook.
class [[nodiscard]] HookHandle {
 public:
  /// Holds no hook.
  HookHandle() = default;
  /// For layerprof's own use.
  explicit HookHandle(std::shared_ptr<detail::AttachedHook> hook) : hook_(std::move(hook)) {}
  /// @{ The hook goes with the move. Assigning detaches the hook that this handle had.
  HookHandle(HookHandle&&) = default;
  HookHandle& operator=(HookHandle&&) = default;
  /// @}
  /// Detaches the hook.
  ~HookHandle() = default;

  /// Detaches the hook now.
  void remove() { hook_.reset(); }

  /// How often the hook has been called, or 0 once it is removed.
  [[nodiscard]] std::int64_t calls() const { return hook_ ? hook_->calls : 0; }

 private:
  std::shared_ptr<detail::AttachedHook> hook_;
};

/// Hooks on the layers of a model that needs no change. They are called in the passes that go
/// through forward() or run(), or lie within a HookScope, on the calling thread.
///
///     layerprof::Hooks hooks(model);
///     Tensor features;
///     const auto handle = hooks.after("layer4", [&](const layerprof::LayerCall& call) {
///       features = call.outputs[0].clone();
///     });
///     const Tensor logits = hooks.forward(image);
///
/// No other thread may use the model during such a pass. The constructor throws UsageError for an
/// ONNX, LiteRT or AOTInductor model, whose operators LibTorch does not run.
template <class Forward>
class Hooks {
 public:
  /// Takes any model that LibTorch runs. Make a new one after adding or replacing modules.
  template <class Model>
    requires(!std::is_same_v<std::remove_cvref_t<Model>, Hooks>)
  explicit Hooks(Model&& model)
      : model_(detail::as_runnable(std::forward<Model>(model))),
        map_(detail::workflows::map_of(*model_.runtime)) {}

  /// Calls `hook` as each of these layers starts. Throws UsageError if the selector picks no layer.
  HookHandle before(const LayerSelector& layers, Hook hook) {
    detail::AttachedHook attached{.hook = std::move(hook)};
    return attach(layers, std::move(attached));
  }

  /// Calls `hook` as each of these layers ends. Throws UsageError if the selector picks no layer.
  HookHandle after(const LayerSelector& layers, Hook hook) {
    detail::AttachedHook attached{.hook = std::move(hook), .after = true};
    return attach(layers, std::move(attached));
  }

  /// As `after`, but the model goes on with what the hook returns: a tensor for each output, in a
  /// tuple or a vector if there are several. An undefined tensor leaves the outputs as they are.
  template <class Replace>
  HookHandle replace(const LayerSelector& layers, Replace hook) {
    static_assert(
        !std::is_void_v<std::invoke_result_t<Replace&, const LayerCall&>>,
        "layerprof: this hook must return the layer's new output. To only look, use after");
    auto replacing = [own = std::move(hook)](const LayerCall& call) mutable {
      return detail::tensors_in(own(call));
    };
    return attach(layers, {.replacing = std::move(replacing), .after = true});
  }

  /// The hook is called in a backward pass over what a hooked pass returned, once the layer's
  /// gradients are known. That may be after the pass has ended. What it throws comes out of there.
  HookHandle backward(const LayerSelector& layers, BackwardHook hook) {
    detail::AttachedHook attached{.backward = std::move(hook), .after = true};
    return attach(layers, std::move(attached));
  }

  /// Runs the model once and returns its result. What a hook throws comes out when the pass ends.
  template <class... Args>
  auto forward(Args&&... args) {
    if constexpr (detail::check_call<Forward, Args...>()) {
      detail::Tensors inputs;
      (detail::gather(args, inputs), ...);
      return observe(inputs, [&] { return model_.forward(std::forward<Args>(args)...); });
    } else {
      return at::Tensor();
    }
  }

  /// Runs code that calls the model itself, and returns its result.
  template <class Code>
  auto run(Code&& code) {
    detail::runtime::expect_direct_calls(*model_.runtime);
    return observe({}, std::forward<Code>(code));
  }

 private:
  friend class HookScope;

  HookHandle attach(const LayerSelector& layers, detail::AttachedHook hook) {
    if (!hook.hook && !hook.replacing && !hook.backward)
      throw UsageError("the hook is an empty function.");
    hook.modules = detail::workflows::pick_layers(*map_, layers.selection_);
    auto attached = std::make_shared<detail::AttachedHook>(std::move(hook));
    std::erase_if(hooks_, [](const auto& weak) { return weak.expired(); });
    hooks_.push_back(attached);
    return HookHandle(std::move(attached));
  }

  template <class Code>
  C10_NOINLINE auto observe(const detail::Tensors& inputs, Code&& code) {
    const auto pass = detail::workflows::start_pass(*model_.runtime, *map_, hooks_, inputs,
                                                    LAYERPROF_STACK_MARK());
    if constexpr (std::is_void_v<std::invoke_result_t<Code>>) {
      std::forward<Code>(code)();
      detail::workflows::finish_pass(*pass, {});
    } else {
      auto result = std::forward<Code>(code)();
      detail::workflows::finish_pass(*pass, detail::tensors_in(result));
      return result;
    }
  }

  Runnable<Forward> model_;
  std::shared_ptr<const detail::observe::ModelMap> map_;
  detail::HookList hooks_;
};

/// Deduces the type from the model: `layerprof::Hooks hooks(model)`.
template <class Model>
Hooks(Model&&) -> Hooks<decltype(detail::as_runnable(std::declval<Model>()).forward)>;

/// While it lives, plain calls of the model on this thread call the hooks that were attached before
/// it began.
///
///     layerprof::HookScope scope(hooks);
///     const Tensor logits = model->forward(image);
///     scope.flush();  // Only if the last layer's hook must run before the scope ends.
///
/// `hooks` must outlive it. What a hook throws comes out of `flush`, or at the end of the scope.
class HookScope {
 public:
  /// Throws UsageError if a hook would replace the output of the model itself.
  template <class Forward>
  [[nodiscard]] C10_NOINLINE explicit HookScope(Hooks<Forward>& hooks) {
    for (const auto& weak : hooks.hooks_) {
      if (const auto hook = weak.lock(); hook && hook->replacing && hook->modules.front()) {
        throw UsageError(
            "within a HookScope, a hook cannot replace the output of the model itself. Call "
            "hooks.forward(...).");
      }
    }
    detail::runtime::expect_direct_calls(*hooks.model_.runtime);
    pass_ = detail::workflows::start_pass(*hooks.model_.runtime, *hooks.map_, hooks.hooks_, {},
                                          LAYERPROF_STACK_MARK());
  }
  HookScope(const HookScope&) = delete;
  HookScope& operator=(const HookScope&) = delete;

  /// Calls any hook that is still due, and throws what a hook threw.
  // NOLINTNEXTLINE(performance-noexcept-destructor): it throws only if nothing else is thrown.
  ~HookScope() noexcept(false) {
    if (!failed_ && std::uncaught_exceptions() == exceptions_)
      detail::workflows::finish_pass(*pass_, {});
  }

  /// Calls the last layer's hook now. A layer's end shows only at the next operator, so that hook
  /// may still be due when the model returns.
  void flush() {
    failed_ = true;
    detail::workflows::flush_pass(*pass_);
    failed_ = false;
  }

 private:
  std::shared_ptr<detail::runtime::HookedPass> pass_;
  int exceptions_ = std::uncaught_exceptions();
  bool failed_ = false;  ///< `flush` has thrown what a hook threw.
};

/// The type of the hooks of a model, as for a member of a class: `HooksOf<torch::jit::Module>`.
template <class Model>
using HooksOf = decltype(Hooks(std::declval<Model&>()));

}  // namespace layerprof
