#pragma once

#include <torch/version.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include <layerprof/analysis/steering.hpp>
#include <layerprof/measure/energy_meter.hpp>
#include <layerprof/measure/reading.hpp>
#include <layerprof/observe/failure.hpp>
#include <layerprof/observe/made_up.hpp>
#include <layerprof/observe/operator_limit.hpp>
#include <layerprof/observe/substituted.hpp>
#include <layerprof/observe/timeline.hpp>
#include <layerprof/observe/write_watcher.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/runtime/gradients.hpp>
#include <layerprof/runtime/needs.hpp>
#include <layerprof/runtime/state_guard.hpp>
#include <layerprof/runtime/workload.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/platform/build_type.hpp>
#include <layerprof/support/platform/cores.hpp>
#include <layerprof/support/platform/machine.hpp>

namespace layerprof::detail::runtime {

inline Context context_of(c10::Device device) {
  return {.device = device.str(),
          .cpu = cpu_name(),
          .threads = at::get_num_threads(),
          .libtorch = TORCH_VERSION,
          .build = build_type(),
          .gpu = device.is_cuda() ? gpu_name(device.index()) : "",
          .cores = usable_cores()};
}

/// Sets a model up to be run and measured, and opens its probe. When the runner ends, the model is
/// as it was.
class ModelRunner {
 public:
  ModelRunner(const Workload& workload, const RunSettings& settings)
      : workload_(std::make_shared<const Workload>(workload)),
        model_(runtime().describe()),
        settings_(settings),
        turned_training_off_(settings.eval && runtime().is_training()),
        turned_gradients_off_(c10::GradMode::is_enabled() && needs_gradients()),
        guard_(runtime(), model_, settings),
        gradients_(workload, model_, settings, guard_),
        input_device_(settings.device),
        device_(find_device()),
        timeline_(device_),
        probe_(runtime().open_probe(*this)) {
    // The meta device works out shapes and nothing else, which is enough for counting.
    if (device_.is_meta()) input_device_ = device_;
    guard_.keep_random_state(device_);
  }

  [[nodiscard]] Runtime& runtime() const { return *workload_->runtime; }
  [[nodiscard]] Probe& probe() const { return *probe_; }
  [[nodiscard]] const observe::ModelMap& model() const { return model_; }
  [[nodiscard]] const std::string& model_name() const {
    return workload_->name.empty() ? model_.tree.modules.front().type : workload_->name;
  }
  [[nodiscard]] const RunSettings& settings() const { return settings_; }
  [[nodiscard]] c10::Device device() const { return device_; }
  [[nodiscard]] Context context() const {
    Context context = context_of(device_);
    context.engine = runtime().engine();
    context.dtype = dtypes();
    context.turned_training_off = turned_training_off_;
    context.gradients = gradients_.ran_backward();
    context.turned_gradients_off =
        turned_gradients_off_ && !gradients_.are_on() && !context.gradients;
    context.added_backward = settings_.backward;
    context.added_optimizer = settings_.optimizer != nullptr;
    context.training_mode = settings_.backward && runtime().is_training();
    return context;
  }

  [[nodiscard]] std::vector<std::string> warnings() const { return gradients_.warnings(); }

  /// Makes the next pass ready, which the caller then runs once.
  [[nodiscard]] BoundPass bind() {
    if (settings_.before_pass) {
      const double start_ms = measure::steady_ms();
      settings_.before_pass();
      untimed_ms_ += measure::steady_ms() - start_ms;
    }
    return gradients_.bind(*workload_, input_device_);
  }

  /// A plan that warms up for at least as long as the runtime asks, and knows of `before_pass`.
  [[nodiscard]] measure::SamplingPlan adapted(measure::SamplingPlan plan) const {
    plan.min_warmup = runtime().min_warmup();
    plan.untimed_ms = [this] { return std::exchange(untimed_ms_, 0); };
    return plan;
  }

  [[nodiscard]] measure::Sampler sampler(measure::SamplingPlan plan) const {
    return measure::Sampler(adapted(std::move(plan)));
  }

  /// What runs the passes: "cpu", "cuda:0", or a plug-in's "NPU".
  [[nodiscard]] std::string hardware() const {
    return runtime().other_unit().empty() ? device_.str() : runtime().other_unit();
  }

  [[nodiscard]] measure::EnergyMeter energy_meter(ProgressCallback progress) const {
    if (hardware() != "cpu" && !hardware().starts_with("cuda"))
      return measure::EnergyMeter(
          {.failure = "layerprof reads no counter of the " + hardware() + "."});
    const auto gpu = device_.is_cuda() ? std::optional<int>(device_.index()) : std::nullopt;
    return measure::EnergyMeter(measure::energy_sources(gpu), std::move(progress));
  }

  /// What to call before an operator writes to a tensor, to have it restored at the end.
  std::function<void(const at::Tensor&)> keeper() {
    return [this](const at::Tensor& tensor) { guard_.keep(tensor); };
  }

  /// Goes on with other inputs for the same model.
  void use(std::shared_ptr<const Workload> workload) { workload_ = std::move(workload); }

  /// Runs one pass, and returns its milliseconds. Nothing watches it, unless it is the model's very
  /// first, which shows the tensors that need restoring. Throws ForwardError.
  double time_bare() {
    if (device_.is_meta())
      throw InputError("cannot run the model: " + runtime().why_it_cannot_run());
    if (std::exchange(has_run_, true)) return time_pass(false);
    return gradients_.first_pass([&] { return time_pass(true); });
  }

  /// Runs a pass that is not recorded. Throws ForwardError.
  static void run(const BoundPass& pass, PassResult* result = nullptr) {
    try {
      pass.run(result);
    } catch (const StepError&) {
      throw;
    } catch (const std::exception& error) {
      std::throw_with_nested(ForwardError("the model failed: " + observe::cause_of(error)));
    }
  }

  /// Records one pass. Throws ForwardError, which names the layer.
  trace::Trace record(const RecordSettings& settings = {}) {
    // What an accelerator's libraries allocate once is no part of a pass. Nor is an optimizer's
    // making of its state.
    const bool sets_up =
        (settings.allocator && !device_.is_cpu()) || settings_.optimizer != nullptr;
    if (sets_up && !has_run_ && !device_.is_meta()) time_bare();
    has_run_ = true;
    observe::SubstituteLog substitutes;
    trace::Trace trace = gradients_.first_pass([&] { return probe_->record(settings); });
    observe::doubt_substitutes(trace, substitutes);
    analysis::doubt_steering(trace, mapped(inputs_of(*workload_), observe::is_made_up));
    return trace;
  }

 private:
  double time_pass(bool watched) {
    const BoundPass pass = bind();
    std::optional<observe::WriteWatcher> watcher;
    std::optional<observe::OperatorLimit> limit;
    if (watched) {
      watcher.emplace(keeper());
      limit.emplace();
    }
    runtime().get_ready(pass.inputs);
    timeline_.restart();
    try {
      run(pass);
    } catch (const ForwardError&) {
      if (limit) limit->refuse_if_reached();
      limit.reset();
      watcher.reset();
      probe_->locate_failure();
      throw;
    }
    const double ms = timeline_.stop().back();
    if (limit) limit->refuse_if_reached();
    return ms;
  }

  [[nodiscard]] bool needs_gradients() const {
    return std::ranges::any_of(model_.tree.weights, &trace::Weight::trainable) ||
           std::ranges::any_of(inputs_of(*workload_), &at::Tensor::requires_grad);
  }

  /// Those of the parameters, or without any, of the inputs.
  [[nodiscard]] std::string dtypes() const {
    std::vector<std::string> names;
    for (const trace::Weight& weight : model_.tree.weights) {
      if (weight.parameter) add_once(names, weight.dtype);
    }
    if (!names.empty() || !runtime().engine().empty() || !shows_layers(runtime()))
      return join(names);
    for (const at::Tensor& input : inputs_of(*workload_))
      add_once(names, observe::dtype_name(input.scalar_type()));
    return join(names);
  }

  [[nodiscard]] c10::Device find_device() const {
    if (input_device_) return observe::require_device(*input_device_);
    const std::optional<c10::Device> of_weights = observe::device_of(model_.weights);
    if (of_weights && of_weights->is_meta()) return *of_weights;
    return observe::require_device(
        of_weights.value_or(observe::device_of(inputs_of(*workload_)).value_or(at::kCPU)));
  }

  std::shared_ptr<const Workload> workload_;
  observe::ModelMap model_;
  RunSettings settings_;
  bool turned_training_off_;
  bool turned_gradients_off_;
  StateGuard guard_;
  Gradients gradients_;
  std::optional<c10::Device> input_device_;
  c10::Device device_;
  observe::Timeline timeline_;
  std::unique_ptr<Probe> probe_;
  bool has_run_ = false;
  mutable double untimed_ms_ = 0;
};

}  // namespace layerprof::detail::runtime
