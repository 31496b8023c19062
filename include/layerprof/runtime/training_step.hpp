#pragma once

// What follows the forward pass in training: the loss, the backward pass and the optimizer's step.

#include <ATen/ATen.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/optim/optimizer.h>

#include <algorithm>
#include <exception>
#include <memory>
#include <string>
#include <utility>

#include <layerprof/api/region.hpp>
#include <layerprof/observe/failure.hpp>
#include <layerprof/observe/recorder.hpp>
#include <layerprof/runtime/state_guard.hpp>

namespace layerprof::detail::runtime {

/// A failure after the model has returned, for which no layer is to blame.
class LAYERPROF_VISIBLE StepError : public ForwardError {
 public:
  using ForwardError::ForwardError;
};

class TrainingStep {
 public:
  /// The optimizer works on a copy of its state until `undo` ends. The tensors in that are still
  /// its own, which `guard` restores as it does any that a pass changes.
  TrainingStep(const RunSettings& settings, StateGuard& guard, Undo& undo)
      : loss_(settings.loss), optimizer_(settings.optimizer) {
    if (optimizer_ == nullptr) return;
    for (const at::Tensor& parameter : optimized()) guard.keep(parameter);
    auto& state = optimizer_->state();
    const auto other = std::make_shared<std::remove_reference_t<decltype(state)>>();
    for (const auto& [parameter, own] : state) (*other)[parameter] = copy_of(own.get());
    state.swap(*other);
    undo.add([&state, other] { state.swap(*other); });
  }

  [[nodiscard]] Tensors optimized() const {
    Tensors all;
    if (optimizer_ == nullptr) return all;
    for (const auto& group : optimizer_->param_groups()) gather(group.params(), all);
    return all;
  }

  /// Throws StepError, unless it is the model that fails.
  void run(const Pass& forward, PassResult* wanted) const {
    PassResult own;
    PassResult& result = wanted == nullptr ? own : *wanted;
    forward(&result);
    observe::Observer::for_each_listener([](observe::OpListener& listener) {
      if (auto* recorder = dynamic_cast<observe::Recorder*>(&listener)) recorder->model_returned();
    });
    at::Tensor loss;
    at::Tensor seed;
    attempt("the loss", [&] {
      const Region region("loss");
      loss = loss_of(result.tensors);
      seed = at::ones_like(loss);
    });
    attempt("the backward pass", [&] { torch::autograd::backward({loss}, {seed}); });
    if (optimizer_ == nullptr) return;
    attempt("the optimizer", [&] {
      const Region region("optimizer");
      optimizer_->step();
    });
  }

 private:
  static std::unique_ptr<torch::optim::OptimizerParamState> copy_of(
      const torch::optim::OptimizerParamState* state) {
    try {
      return state == nullptr ? nullptr : state->clone();
    } catch (const c10::Error&) {
      throw UsageError(
          "the optimizer's state cannot be copied, so it could not be restored. Derive its class "
          "from torch::optim::OptimizerCloneableParamState.");
    }
  }

  template <class Part>
  static void attempt(const std::string& name, const Part& part) {
    try {
      part();
    } catch (const StepError&) {
      throw;
    } catch (const std::exception& error) {
      std::throw_with_nested(StepError(name + " failed: " + observe::cause_of(error)));
    }
  }

  [[nodiscard]] at::Tensor loss_of(const Tensors& outputs) const {
    if (outputs.empty()) {
      throw StepError(
          "the model returns no tensor to take a loss of. If it returns a struct, return its "
          "tensors from the callable of layerprof::with_forward(model, callable).");
    }
    const at::Tensor loss = loss_.empty() ? sum_of(outputs) : loss_(outputs);
    if (loss.defined() && loss.numel() != 1) {
      throw StepError("the loss must be one number, and is of shape " +
                      format_shape(loss.sizes().vec()) + ".");
    }
    if (loss.defined() && loss.requires_grad()) return loss;
    throw StepError(
        std::ranges::any_of(outputs, &at::Tensor::requires_grad)
            ? "the loss does not depend on the model's outputs in a way that has a gradient."
            : "there is no backward pass to run, as none of the model's outputs has a gradient. "
              "Its "
              "parameters may all be frozen, quantized or made constants, or it may detach its "
              "outputs, turn gradients off, or return only integers.");
  }

  static at::Tensor sum_of(const Tensors& outputs) {
    at::Tensor total;
    for (const at::Tensor& output : outputs) {
      if (!output.requires_grad()) continue;
      const at::Tensor sum = (output.is_complex() ? at::real(output) : output).sum();
      total = total.defined() ? total + sum : sum;
    }
    return total;
  }

  Loss loss_;
  torch::optim::Optimizer* optimizer_;
};

}  // namespace layerprof::detail::runtime
