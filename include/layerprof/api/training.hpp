#pragma once

// What makes a training step of a pass.

#include <concepts>
#include <functional>
#include <utility>
#include <vector>

#include <layerprof/api/binding/tensors.hpp>

namespace torch::optim {
class Optimizer;
}  // namespace torch::optim

namespace layerprof {

/// A function from what the model returns to one number. It takes the model's first output, or a
/// vector of all of them.
///
///     options.loss = [&](const Tensor& logits) { return cross_entropy(logits, labels); };
class Loss {
 public:
  /// No loss of your own: see empty().
  Loss() = default;

  /// Takes a callable of one tensor, or of a vector of them. An empty std::function gives no loss.
  template <class Function>
    requires(!std::same_as<Function, Loss> &&
             (std::invocable<Function&, const at::Tensor&> ||
              std::invocable<Function&, const std::vector<at::Tensor>&>))
  Loss(Function function) {
    if constexpr (requires { function.target_type(); }) {
      if (!function) return;
    }
    if constexpr (takes_all<Function>()) {
      function_ = std::move(function);
    } else {
      function_ = [own = std::move(function)](const std::vector<at::Tensor>& outputs) mutable {
        return own(outputs.front());
      };
    }
  }

  /// Whether no function was given. A backward pass then starts from the sum of the outputs.
  [[nodiscard]] bool empty() const { return !function_; }

  /// Calls the function on a model's outputs. The loss must not be empty.
  at::Tensor operator()(const std::vector<at::Tensor>& outputs) const { return function_(outputs); }

 private:
  /// A tensor converts to a TensorList too. A lambda whose parameter is `auto` takes one tensor.
  template <class Function>
  static constexpr bool takes_all() {
    if constexpr (requires(Function function) { std::function(function); }) {
      return std::invocable<Function&, const std::vector<at::Tensor>&>;
    } else {
      return !std::invocable<Function&, const at::Tensor&>;
    }
  }

  std::function<at::Tensor(const std::vector<at::Tensor>&)> function_;
};

}  // namespace layerprof
