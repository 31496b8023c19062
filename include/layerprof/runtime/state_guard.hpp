#pragma once

// Sets a model up for measuring, and afterwards puts everything back.

#include <ATen/ATen.h>
#include <ATen/Parallel.h>
#include <c10/core/GradMode.h>

#include <functional>
#include <mutex>
#include <optional>
#include <unordered_set>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/training.hpp>
#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/runtime.hpp>

namespace layerprof::detail::runtime {

/// Sets the thread count, and checks that LibTorch took it.
inline void set_threads(int threads) {
  if (threads < 1) throw UsageError("threads must be at least 1, not {}.", threads);
  constexpr int most = 4096;
  if (threads > most) throw UsageError("threads must be at most {}, not {}.", most, threads);
  if (at::get_num_threads() != threads) at::set_num_threads(threads);
  if (at::get_num_threads() != threads) {
    throw UsageError("LibTorch keeps to {} threads when asked for {}.", at::get_num_threads(),
                     threads);
  }
}

/// Sets the thread count if one is given. Either way, `undo` restores the present one.
inline void use_threads(std::optional<int> threads, Undo& undo) {
  undo.add([before = at::get_num_threads()] { set_threads(before); });
  if (threads) set_threads(*threads);
}

inline void keep_random_state(c10::Device device, Undo& undo) {
  at::Generator generator = at::globalContext().defaultGenerator(device);
  const std::scoped_lock lock(generator.mutex());
  undo.add([generator, state = generator.get_state()]() mutable {
    const std::scoped_lock again(generator.mutex());
    generator.set_state(state);
  });
}

struct RunSettings {
  std::optional<c10::Device> device{};
  std::optional<int> threads{};
  bool eval = true;
  std::function<void()> before_pass{};
  bool user_scopes = false;
  bool may_need_gradients = false;  ///< They are turned on if the model fails for lack of them.
  bool backward = false;
  Loss loss{};
  torch::optim::Optimizer* optimizer = nullptr;
};

/// From the options of a profile, a benchmark or a sweep.
RunSettings settings_of(const auto& options) {
  const bool backward = options.backward || !options.loss.empty() || options.optimizer != nullptr;
  return {.device = options.device,
          .threads = options.threads,
          .eval = options.eval && !backward,
          .before_pass = options.before_pass,
          .may_need_gradients = true,
          .backward = backward,
          .loss = options.loss,
          .optimizer = options.optimizer};
}

class StateGuard {
 public:
  StateGuard(Runtime& runtime, const observe::ModelMap& model, const RunSettings& settings) {
    use_threads(settings.threads, undo_);
    runtime::keep_random_state(at::kCPU, undo_);
    if (settings.device && move_weights(model, observe::require_device(*settings.device)))
      runtime.settle_weights();
    runtime.prepare(settings.eval, undo_);
    // Batch norm changes its statistics without its schema saying so. Parameters are too large to
    // copy on suspicion, and their values are kept only when an operator is about to write to them.
    for (Index weight = 0; weight < model.weights.size(); ++weight) {
      const at::Tensor& tensor = model.weights[weight];
      model.tree.weights[weight].parameter ? keep_memory_of(tensor) : keep(tensor);
    }
  }

  /// Restores the random state of an accelerator too.
  void keep_random_state(c10::Device device) {
    if (!device.is_cpu() && !device.is_meta()) runtime::keep_random_state(device, undo_);
  }

  /// Has the tensor's shape and values restored when the guard ends. Autograd does not see it as
  /// changed then, so a graph that the user has built on it stays valid.
  void keep(const at::Tensor& tensor) {
    if (!has_memory(tensor)) return;
    const c10::NoGradGuard no_grad;
    keep_memory_of(tensor);
    if (!tensor.is_inference()) {
      undo_.add([counter = tensor.unsafeGetTensorImpl()->version_counter(),
                 version = tensor._version()]() mutable { counter.set_version(version); });
      keep_out_of_graphs(tensor.is_view() ? at::Tensor(tensor._base()) : tensor);
    }
    if (!kept_.insert(tensor.storage().unsafeGetStorageImpl()).second) return;
    const at::Tensor bytes =
        at::empty({0}, at::dtype(at::kByte).device(tensor.device())).set_(tensor.storage());
    undo_.add([bytes, saved = bytes.clone()] {
      if (!bytes.equal(saved)) bytes.copy_(saved);
    });
  }

 private:
  static bool has_memory(const at::Tensor& tensor) {
    return observe::has_plain_storage(tensor) && !tensor.is_nested() && !tensor.is_meta();
  }

  /// With gradients on, `cache.copy_(y)` ties the cache to the graph that made y.
  void keep_out_of_graphs(const at::Tensor& tensor) {
    if (tensor.requires_grad()) return;
    undo_.add([tensor] {
      if (tensor.grad_fn()) tensor.detach_();
    });
  }

  /// Takes back a `set_data`, a `resize_` and their like, which put a tensor on other memory.
  void keep_memory_of(const at::Tensor& tensor) {
    if (!has_memory(tensor)) return;
    undo_.add([tensor, alias = tensor.variable_data()] {
      if (!tensor.is_alias_of(alias) || tensor.sizes() != alias.sizes() ||
          tensor.strides() != alias.strides() ||
          tensor.storage_offset() != alias.storage_offset()) {
        tensor.set_data(alias);
      }
    });
  }

  /// Moves the weights to the device. Returns whether every one of them had to move.
  bool move_weights(const observe::ModelMap& model, c10::Device device) {
    bool all = true;
    for (const at::Tensor& weight : model.weights) {
      if (!weight.defined()) continue;
      all &= weight.device() != device;
      if (weight.device() != device) replace_data(weight, weight.variable_data().to(device));
    }
    for (const auto& [index, alias] : model.aliases) {
      const at::Tensor& weight = model.weights[index];
      if (alias.device() == device) continue;
      const bool alike = alias.sizes() == weight.sizes() && alias.strides() == weight.strides();
      replace_data(alias, alike ? weight.variable_data() : alias.variable_data().to(device));
    }
    return all;
  }

  void replace_data(const at::Tensor& tensor, const at::Tensor& data) {
    undo_.add([tensor, original = tensor.variable_data()] { tensor.set_data(original); });
    tensor.set_data(data);
  }

  // Not InferenceMode: a tensor that the model cached under it could not be trained with later.
  c10::NoGradGuard no_grad_;
  std::unordered_set<const void*> kept_;
  Undo undo_;
};

}  // namespace layerprof::detail::runtime
