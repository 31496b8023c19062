#pragma once

// Turns gradients on for the passes that need them, and leaves every `.grad` as it was.

#include <ATen/ATen.h>
#include <c10/core/InferenceMode.h>

#include <cstdint>
#include <exception>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/gradient_watcher.hpp>
#include <layerprof/observe/hidden_references.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/runtime/state_guard.hpp>
#include <layerprof/runtime/training_step.hpp>
#include <layerprof/runtime/workload.hpp>

namespace layerprof::detail::runtime {

class Gradients {
 public:
  /// `guard` must outlive it. Throws UsageError if the settings ask for what the model cannot have.
  Gradients(const Workload& workload, const observe::ModelMap& model, const RunSettings& settings,
            StateGuard& guard)
      : model_(model),
        may_turn_on_(settings.may_need_gradients && workload.runtime->instrumentation() != nullptr),
        marked_(mapped(inputs_of(workload), &at::Tensor::requires_grad)) {
    for (const at::Tensor& weight : model.weights) keep(weight);
    for (const auto& [index, alias] : model.aliases) keep(alias);
    if (!settings.backward) return;
    require_autograd(*workload.runtime);
    turn_on();
    step_.emplace(settings, model, guard, undo_);
    for (const at::Tensor& parameter : step_->optimized()) keep(parameter);
  }
  Gradients(const Gradients&) = delete;
  Gradients& operator=(const Gradients&) = delete;
  ~Gradients() {
    set_gradients([](const at::Tensor& own) { return own; });
  }

  [[nodiscard]] bool are_on() const { return level_ != Level::off; }
  [[nodiscard]] bool ran_backward() const { return ran_backward_ || step_; }

  /// What the user should know of how the passes went.
  [[nodiscard]] std::vector<std::string> warnings() const {
    std::vector<std::string> all;
    if (level_ == Level::for_inputs) {
      all.emplace_back(
          "the model differentiates by an input, so each floating-point input was given "
          "requires_grad.");
    }
    if (step_ && step_->has_diverged()) {
      all.emplace_back(
          "the loss became infinite or NaN as the optimizer stepped, and such values may take "
          "another time. Give a loss that has a minimum, or a lower learning rate.");
    }
    return all;
  }

  /// A pass on copies of the inputs. Each starts from the same `.grad`, or in training from none.
  BoundPass bind(const Workload& workload, std::optional<c10::Device> device) {
    if (ran_backward() || are_on())
      set_gradients([&](const at::Tensor& own) { return step_ ? at::Tensor() : for_a_pass(own); });
    if (!are_on()) return bind_copies(workload, device);
    const c10::InferenceMode ordinary_tensors(false);
    const c10::NoGradGuard leaves;
    BoundPass pass = bind_copies(workload, device);
    for (std::size_t at = 0; at < pass.inputs.size(); ++at) {
      if (marked_[at] || (level_ == Level::for_inputs && pass.inputs[at].is_floating_point()))
        pass.inputs[at].set_requires_grad(true);
    }
    pass.run = [this, forward = std::move(pass.run)](PassResult* result) {
      const bool threads = c10::AutogradState::get_tls_state().get_multithreading_enabled();
      // This turns gradients on. It would also hand the backward pass back to other threads.
      const c10::InferenceMode recorded(false);
      c10::AutogradState::get_tls_state().set_multithreading_enabled(threads);
      step_ ? step_->run(forward, result) : forward(result);
    };
    return pass;
  }

  /// Runs a model's first pass, which shows what needs restoring. If it fails for lack of
  /// gradients, this turns them on and runs it again.
  template <class Attempt>
  auto first_pass(const Attempt& attempt) {
    while (true) {
      try {
        observe::GradientWatcher watcher([this](const at::Tensor& leaf) { keep(leaf); });
        auto result = attempt();
        ran_backward_ |= watcher.saw_backward();
        may_turn_on_ = false;
        return result;
      } catch (const StepError&) {
        throw;
      } catch (const ForwardError& error) {
        if (!try_more(first_cause(error))) throw;
      }
    }
  }

 private:
  enum class Level : std::uint8_t { off, on, for_inputs };

  struct Kept {
    observe::WeakTensor tensor;
    at::Tensor gradient;
  };

  /// A pass may add to a gradient in place. StateGuard takes that back, but not for a sparse one.
  static at::Tensor for_a_pass(const at::Tensor& gradient) {
    return gradient.defined() && gradient.is_sparse() ? gradient.clone() : gradient;
  }

  void keep(const at::Tensor& tensor) {
    if (!tensor.defined() || tensor.is_inference() || !tensor.is_leaf()) return;
    const Kept kept{observe::WeakTensor(tensor.getIntrusivePtr()), tensor.grad()};
    if (kept_.try_emplace(tensor.unsafeGetTensorImpl(), kept).second && kept.gradient.defined())
      tensor.mutable_grad() = for_a_pass(kept.gradient);
  }

  /// `pick` is given each tensor's own gradient.
  template <class Pick>
  void set_gradients(const Pick& pick) {
    std::erase_if(kept_, [](const auto& entry) { return entry.second.tensor.expired(); });
    for (const auto& [address, kept] : kept_) {
      const at::Tensor tensor(kept.tensor.lock());
      if (!tensor.defined() || !tensor.is_leaf()) continue;
      at::Tensor wanted = pick(kept.gradient);
      if (!tensor.grad().is_same(wanted)) tensor.mutable_grad() = std::move(wanted);
    }
  }

  /// LibTorch's own words, without the names of layers.
  static std::string first_cause(const std::exception& error) {
    try {
      std::rethrow_if_nested(error);
    } catch (const std::exception& inner) {
      return first_cause(inner);
    }
    return observe::cause_of(error);
  }

  bool try_more(const std::string& error) {
    if (!may_turn_on_) return false;
    const bool lacks_gradient = contains(error, "require grad");
    const bool needs_them = lacks_gradient || contains(error, "requires_grad") ||
                            contains(error, "grad_fn") || contains(error, "differentiated Tensor");
    if (level_ == Level::off && needs_them) {
      turn_on();
      return true;
    }
    // The caller of a force field usually marks the positions, which a file's inputs cannot be.
    if (level_ != Level::on || !lacks_gradient) return false;
    level_ = Level::for_inputs;
    return true;
  }

  /// The weights of a .pt2 file are read as plain tensors.
  void turn_on() {
    const auto prepare = [&](Index index, const at::Tensor& tensor) {
      const trace::Weight& weight = model_.tree.weights[index];
      if (!tensor.defined() || !weight.parameter) return;
      if (tensor.is_inference()) {
        const std::string& path = model_.tree.modules[weight.module].path;
        throw UsageError(
            "this takes gradients, but '{}' was made in InferenceMode, so it can have none. Make "
            "or load the model outside of that mode.",
            path.empty() ? weight.name : path + "." + weight.name);
      }
      if (!weight.trainable || tensor.requires_grad()) return;
      undo_.add([tensor] { tensor.set_requires_grad(false); });
      tensor.set_requires_grad(true);
    };
    for (Index index = 0; index < model_.weights.size(); ++index)
      prepare(index, model_.weights[index]);
    for (const auto& [index, alias] : model_.aliases) prepare(index, alias);
    level_ = Level::on;
  }

  const observe::ModelMap& model_;
  Level level_ = Level::off;
  bool may_turn_on_;
  bool ran_backward_ = false;
  std::vector<bool> marked_;  ///< Of each input: the user has said that it needs a gradient.
  std::unordered_map<const void*, Kept> kept_;
  Undo undo_;
  std::optional<TrainingStep> step_;
};

}  // namespace layerprof::detail::runtime
