#pragma once

// Says why a model is slow, and measures each cure.
//
//     const layerprof::Diagnosed result = layerprof::diagnose(model, image);
//     std::cout << layerprof::format_diagnosis(result);
//     torch::Tensor scores = result.best_model.forward(image).toTensor();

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
  int threads = 1;
  bool eval = false;  ///< False leaves the model in the mode that it is in.
  bool gradients = false;
  bool inference_mode = false;
  bool flush_denormals = false;
  bool contiguous_inputs = false;
  bool keeps_heap = false;             ///< See DiagnoseOptions::in_plain_heap.
  std::optional<Program> program{};    ///< Runs in place of the model.
  std::optional<LoadedModel> model{};  ///< Runs in place of both. It gets the tensors by position.
};

/// What a check may look at.
struct Examination {
  Profile profile{};  ///< In evaluation mode, and without gradients unless the model needs them.
  RunSetup setup{};   ///< As the caller runs the model.
  LoadedModel model{};
  Batch inputs{};
  std::vector<Batch> batches{};  ///< On which outputs are compared.
  std::vector<Batch> calibration{};
  double max_error = 0;
  bool holds_outputs = false;        ///< The model keeps a tensor that it returns.
  std::optional<Program> program{};  ///< Unset if the model cannot be recorded.
  double p50_ms = 0;                 ///< Of a pass as the caller runs it.
  double page_faults = 0;            ///< In such a pass. NaN, except on Linux.
  double seconds = 0;                ///< That a check may take for measurements of its own.
};

/// What a check suspects, and how to try the cure.
struct Remedy {
  Finding finding{};
  /// Empty leaves the finding as it is. If it throws, the finding stays a suspicion.
  std::function<void(RunSetup&)> apply{};
  CureKind kind = CureKind::setting;
  std::string rivals{};  ///< Of the remedies that share this name, a recipe has only one.
  bool hunch = false;    ///< Nothing points to it, so it is reported only if it was measured.
};

using DiagnosisCheck = std::function<std::vector<Remedy>(const Examination&)>;

/// The median time of a few passes, and the pages that each was the first to touch.
struct PassTime {
  double ms = 0;
  double page_faults = 0;  ///< NaN, except on Linux.
};

struct DiagnoseOptions {
  double max_seconds = 60;  ///< A slow model takes longer, since some passes cannot be left out.
  double max_error = 0.01;  ///< The largest difference in the outputs, over their largest value.
  std::optional<int> threads{};  ///< Unset: as many as the caller has set.
  std::vector<std::string>
      skip{};  ///< Causes of layerprof's own to leave alone, such as "threads".
  std::vector<DiagnosisCheck> checks{};  ///< Besides layerprof's own.
  /// To compare outputs on. Unset: the example, and up to seven random ones like it.
  std::vector<Batch> batches{};
  std::vector<Batch> calibration{};  ///< For static int8. Unset: the example.
  std::vector<std::optional<int>> batch_dims{0};
  std::function<void()> before_pass{};  ///< As in ProfileOptions.
  /// The allocator's settings cannot be taken back, so layerprof never changes them. To measure
  /// them, start this process with them, and have this call a `pass_timer` in one without.
  std::function<PassTime()> in_plain_heap{};
  ProgressCallback progress{};
};

/// A diagnosis, with its recipes as models. They take the original's tensors by position, and bring
/// their own modes. The thread count, the allocator and denormals are for the caller to set.
struct Diagnosed : Diagnosis {
  LoadedModel best_model{};
  LoadedModel model_within_limit{};
  RunSetup best_setup{};
  RunSetup setup_within_limit{};
};

/// Writes a recipe's model, such as that of `best_setup`, for torch::jit::load. Throws InputError
/// if its cures are only settings, or if it runs in another runtime.
LAYERPROF_API void save_torchscript(const RunSetup& setup, const std::filesystem::path& path);

namespace detail::workflows {

LAYERPROF_API Diagnosed run_diagnosis(const Workload& workload, const DiagnoseOptions& options);

LAYERPROF_API std::function<PassTime()> timer_of(const Workload& workload,
                                                 const DiagnoseOptions& options);

}  // namespace detail::workflows

/// It takes the models and the inputs that LayerProfiler does, with several inputs in a tuple. The
/// baseline is the model as the caller runs it: in its own mode, with the calling thread's gradient
/// mode and thread count. The model and the process are left as they were.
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
