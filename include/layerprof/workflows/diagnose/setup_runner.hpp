#pragma once

// Runs a model as a RunSetup says, and puts each setting back after each turn.

#include <c10/core/InferenceMode.h>

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/api/diagnose.hpp>
#include <layerprof/observe/denormals.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/support/platform/threads.hpp>
#include <layerprof/variants/variants.hpp>

namespace layerprof::detail::workflows {

inline RunSetup setup_of_caller(const DiagnoseOptions& options) {
  return {.threads = options.threads.value_or(at::get_num_threads()),
          .gradients = c10::GradMode::is_enabled(),
          .inference_mode = c10::InferenceMode::is_enabled(),
          .flush_denormals = observe::flushes_denormals()};
}

/// What runs in a setup, bound to these tensors.
inline Workload workload_in(const RunSetup& setup, const Workload& original, Tensors inputs) {
  if (setup.contiguous_inputs) {
    for (at::Tensor& input : inputs) input = input.contiguous();
  }
  if (setup.model) return make_workload(*setup.model, variants::by_position(inputs));
  if (setup.program) return make_workload(*setup.program, variants::by_position(inputs));
  return runtime::with_inputs(original, inputs);
}

/// The modes of the model and of this thread, for as long as it lives.
class Modes {
 public:
  Modes(const RunSetup& setup, runtime::Runtime& model)
      : inference_(setup.inference_mode), gradients_(setup.gradients && !setup.inference_mode) {
    if (setup.eval && model.is_training()) model.prepare(true, undo_);
  }

 private:
  c10::InferenceMode inference_;
  c10::AutoGradMode gradients_;
  Undo undo_;
};

/// When it ends, the model is as it was.
class SetupRunner {
 public:
  bool holds_outputs = false;  ///< After `outputs`: the model has kept one of them.

  SetupRunner(RunSetup setup, const Workload& original, const Tensors& inputs,
              std::function<void()> before_pass)
      : setup_(std::move(setup)),
        runner_(
            workload_in(setup_, original, inputs),
            {.eval = false, .before_pass = std::move(before_pass), .may_need_gradients = true}) {}

  /// `cold` says that the turn before left other threads running, or the kernels' caches empty.
  PassTime turn(bool cold) {
    Undo undo;
    enter(undo);
    const Modes modes(setup_, runner_.runtime());
    if (last_ms_ < 0) warm_up();
    // A short pass is slower after another model's, so an untimed one goes before it.
    if (cold || last_ms_ < 20) runner_.time_bare();
    // An engine's threads sleep between passes, and one that wakes on the caller's core makes that
    // pass several times as slow. That is most likely just after a pause.
    const double fewest =
        runner_.runtime().engine().empty() ? 1 : std::clamp(200 / last_ms_, 3.0, 9.0);
    std::vector<double> times(static_cast<std::size_t>(std::clamp(4 / last_ms_, fewest, 25.0)));
    const std::int64_t faults = page_faults();
    for (double& ms : times) ms = runner_.time_bare();
    last_ms_ = std::max(measure::median(times), 1e-6);
    if (!uses_linux) return {last_ms_, std::numeric_limits<double>::quiet_NaN()};
    return {last_ms_,
            static_cast<double>(page_faults() - faults) / static_cast<double>(times.size())};
  }

  /// The outputs, and then the inputs, to which a pass may write; or nothing if it returns no
  /// tensor. `differentiates` is for a model that needs gradients, which only a first pass turns
  /// on.
  Tensors outputs(bool differentiates) {
    Undo undo;
    enter(undo);
    PassResult result;
    Tensors inputs;
    {
      const Modes modes(setup_, runner_.runtime());
      if (differentiates) runner_.time_bare();
      const runtime::BoundPass pass = runner_.bind();
      const observe::WriteWatcher watcher(runner_.keeper());
      runtime::ModelRunner::run(pass, &result);
      if (!result.tensors.empty()) inputs = variants::cloned(pass.inputs);
    }
    result.value.reset();
    holds_outputs = std::ranges::any_of(result.tensors, [&](const at::Tensor& output) {
      const auto is_it = [&](const at::Tensor& other) { return other.is_same(output); };
      return std::cmp_greater(output.use_count(), std::ranges::count_if(result.tensors, is_it));
    });
    Tensors all = variants::cloned(result.tensors);
    all.insert(all.end(), inputs.begin(), inputs.end());
    return all;
  }

 private:
  /// Idle threads are ended or put to sleep, so that they neither spin nor keep an old setting.
  void enter(Undo& undo) const {
    const bool flushes = observe::flushes_denormals();
    if (setup_.threads == at::get_num_threads() && setup_.flush_denormals == flushes) return;
    rest_openmp_threads();
    undo.add(rest_openmp_threads);
    runtime::use_threads(setup_.threads, undo);
    if (setup_.flush_denormals == flushes) return;
    if (!at::Context::setFlushDenormal(setup_.flush_denormals))
      throw Error("LibTorch cannot flush denormals on this processor.");
    undo.add([flushes] { at::Context::setFlushDenormal(flushes); });
  }

  /// TorchScript and the engines settle on their plans in their first three calls.
  void warm_up() {
    const int wanted = runner_.runtime().min_warmup();
    const bool engine = !runner_.runtime().engine().empty();
    double spent_ms = 0;
    for (int pass = 0; pass < (wanted > 0 || engine ? 3 : 1) || (pass < 10 && spent_ms < 50);
         ++pass)
      spent_ms += last_ms_ = std::max(runner_.time_bare(), 1e-6);
  }

  RunSetup setup_;
  runtime::ModelRunner runner_;
  double last_ms_ = -1;
};

/// A setup as a model that brings its own modes. It is always in evaluation mode.
inline LoadedModel runnable_in(RunSetup setup, const Workload& original, std::string name) {
  setup.eval = true;
  const Tensors example = runtime::inputs_of(original);
  LoadedModel model;
  model.runtime = workload_in(setup, original, example).runtime;
  model.name = std::move(name);
  model.example = [example] { return variants::by_position(variants::cloned(example)); };
  model.forward = {[setup, original](const Arguments& arguments) {
    const Workload workload = workload_in(setup, original, tensors_in(arguments));
    const Modes modes(setup, *workload.runtime);
    PassResult result;
    workload.bind(std::identity())(&result);
    return runtime::as_result(result.tensors);
  }};
  return model;
}

inline std::function<PassTime()> timer_of(const Workload& workload,
                                          const DiagnoseOptions& options) {
  const RunSetup setup = setup_of_caller(options);
  const auto undo = std::make_shared<Undo>();
  runtime::use_threads(setup.threads, *undo);
  const auto runner = std::make_shared<SetupRunner>(setup, workload, runtime::inputs_of(workload),
                                                    options.before_pass);
  return [state = std::pair(undo, runner)] {
    const PassTime time = state.second->turn(false);
    rest_openmp_threads();
    return time;
  };
}

}  // namespace layerprof::detail::workflows
