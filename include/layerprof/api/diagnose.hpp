#pragma once

// Says why a model is slow, and measures each cure.

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/binding/workload.hpp>
#include <layerprof/api/diagnosis_reports.hpp>
#include <layerprof/api/variants.hpp>
#include <layerprof/result/cure_kind.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// A way to run a model. A cure is a change to one.
struct RunSetup {
  int threads = 1;                 ///< LibTorch's thread count.
  bool eval = false;               ///< False leaves the model in the mode that it is in.
  bool gradients = false;          ///< Autograd records the pass, unless `inference_mode` is set.
  bool inference_mode = false;     ///< The pass runs under c10::InferenceMode.
  bool flush_denormals = false;    ///< The CPU takes denormal numbers as zero.
  bool contiguous_inputs = false;  ///< The inputs are made contiguous first.
  /// The allocator keeps freed memory: see DiagnoseOptions::in_plain_heap.
  bool keeps_heap = false;
  std::optional<Program> program{};  ///< If set, it runs in place of the original.
  /// If set, it runs in place of the original and of `program`. It gets the tensors by position.
  std::optional<LoadedModel> model{};
};

/// What a DiagnosisCheck may look at.
struct Examination {
  Profile profile{};    ///< In evaluation mode, and without gradients unless the model needs them.
  RunSetup setup{};     ///< How the caller runs the model.
  LoadedModel model{};  ///< The model under diagnosis.
  Batch inputs{};       ///< The example's tensors.
  std::vector<Batch> batches{};      ///< The inputs on which outputs are compared.
  std::vector<Batch> calibration{};  ///< The inputs that set static int8's ranges.
  double max_error = 0;              ///< As in DiagnoseOptions.
  bool holds_outputs = false;        ///< The model keeps a tensor that it returns.
  std::optional<Program> program{};  ///< A recorded pass. Unset if the model cannot be recorded.
  double p50_ms = 0;                 ///< The median time of a pass, as the caller runs it.
  double page_faults = 0;            ///< The pages that such a pass first touches. NaN off Linux.
  double seconds = 0;  ///< The time that a check may take for measurements of its own.
};

/// What a check suspects, and how to try the cure.
struct Remedy {
  Finding finding{};  ///< The suspicion in words. The diagnosis adds what it measures.
  /// Makes the change to try. If it is empty or throws, the finding stays a suspicion.
  std::function<void(RunSetup&)> apply{};
  CureKind kind = CureKind::setting;  ///< Decides when it is tried, and how its outputs are judged.
  std::string rivals{};  ///< Of the remedies that share this name, a recipe has only one.
  bool hunch = false;    ///< Nothing points to it, so it is reported only if it was measured.
};

/// A check of your own, for DiagnoseOptions::checks. It returns the cures to try, if any.
using DiagnosisCheck = std::function<std::vector<Remedy>(const Examination&)>;

/// What a few passes took, from pass_timer().
struct PassTime {
  double ms = 0;           ///< Their median time.
  double page_faults = 0;  ///< The pages that each was the first to touch. NaN, except on Linux.
};

/// What diagnose() tries, and for how long.
struct DiagnoseOptions {
  /// The time budget. A slow model takes longer, since some passes cannot be left out.
  double max_seconds = 60;
  /// The limit for Diagnosis::best_within_limit: the largest difference in the outputs, over their
  /// largest value.
  double max_error = 0.01;
  std::optional<int> threads{};     ///< The count to start from. Unset: LibTorch's present one.
  std::vector<std::string> skip{};  ///< Built-in causes to leave alone, such as "threads".
  std::vector<DiagnosisCheck> checks{};  ///< Your own, which run besides the built-in ones.
  /// The inputs to compare outputs on. Empty: the example, and up to seven random ones like it.
  std::vector<Batch> batches{};
  std::vector<Batch> calibration{};  ///< Inputs that set static int8's ranges. Empty: the example.
  std::vector<std::optional<int>> batch_dims{0};  ///< As in SweepOptions.
  std::function<void()> before_pass{};            ///< As in ProfileOptions.
  /// Times a pass in a process that has the allocator's default settings. The settings that keep
  /// freed memory cannot be taken back, so layerprof never changes them. To measure them, start
  /// this process with them, and have this function ask a pass_timer() in one without.
  std::function<PassTime()> in_plain_heap{};
  ProgressCallback progress{};  ///< Can end the search early, with what it has found.
};

/// A diagnosis, with its recipes as models. They take the original's tensors by position, and bring
/// their own modes. The thread count, the allocator and denormals are for the caller to set.
struct Diagnosed : Diagnosis {
  LoadedModel best_model{};          ///< The model with the cures of `best`.
  LoadedModel model_within_limit{};  ///< The model with the cures of `best_within_limit`.
  RunSetup best_setup{};             ///< How `best` is run, for save_torchscript().
  RunSetup setup_within_limit{};     ///< How `best_within_limit` is run.
};

/// Writes a recipe's model, such as that of `best_setup`, for torch::jit::load. Throws InputError
/// if its cures are only settings, or if it runs in another runtime.
LAYERPROF_API void save_torchscript(const RunSetup& setup, const std::filesystem::path& path);

namespace detail::workflows {

LAYERPROF_API Diagnosed run_diagnosis(const Workload& workload, const DiagnoseOptions& options);

LAYERPROF_API std::function<PassTime()> timer_of(const Workload& workload,
                                                 const DiagnoseOptions& options);

}  // namespace detail::workflows

/// Says why a model is slow, and measures each cure. It takes the models and the inputs that
/// LayerProfiler does, with several inputs in a tuple. The baseline is the model as the caller runs
/// it: in its own mode, with the calling thread's gradient mode and thread count. The model and the
/// process are left as they were.
///
///     const layerprof::Diagnosed result = layerprof::diagnose(model, image);
///     std::cout << layerprof::format_diagnosis(result);
///     torch::Tensor scores = result.best_model.forward(image).toTensor();
template <class Model, class Inputs>
Diagnosed diagnose(Model&& model, Inputs&& inputs, const DiagnoseOptions& options = {}) {
  return detail::workflows::run_diagnosis(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options);
}

/// A function that times the baseline of `diagnose`, for DiagnoseOptions::in_plain_heap in another
/// process. Gradients are off while it lives, and the model is restored when it ends.
template <class Model, class Inputs>
std::function<PassTime()> pass_timer(Model&& model, Inputs&& inputs,
                                     const DiagnoseOptions& options = {}) {
  return detail::workflows::timer_of(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), options);
}

}  // namespace layerprof
