#pragma once

// Turns a LibTorch model into an ONNX model.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/compare.hpp>
#include <layerprof/api/diagnose.hpp>
#include <layerprof/api/linkage.hpp>
#include <layerprof/api/onnx_models.hpp>
#include <layerprof/api/variants.hpp>

namespace layerprof {

/// How export_onnx() writes and checks a model.
struct OnnxExportOptions {
  int opset = 17;                          ///< From 17 to 21.
  std::vector<std::string> input_names{};  ///< Unset: a file's own, "input", or "input0" and so on.
  std::vector<std::string> output_names{};  ///< Unset: "output", or "output0" and so on.
  bool dynamic_batch = false;               ///< The batch size may vary. All other sizes are fixed.
  /// The most `relative_error` to accept, beyond what a model in half precision loses by itself.
  double max_error = 1e-3;
  std::vector<std::optional<int>> batch_dims{0};  ///< As in RecordOptions.
};

/// What export_onnx() wrote, and how near it is to the model.
struct OnnxExport {
  std::int64_t size_bytes = 0;  ///< The size of the file.
  std::int64_t nodes = 0;       ///< The nodes of its graph.
  /// The largest difference from the original's outputs, over their largest value.
  double relative_error = 0;
  std::vector<std::string> notes{};  ///< Where the export may differ from the model.
};

namespace detail::workflows {

LAYERPROF_API OnnxExport export_workload(const Workload& workload,
                                         const std::filesystem::path& path,
                                         OnnxExportOptions options);

}  // namespace detail::workflows

/// Records a pass, lowers it, checks it, and runs it against the model; only then is the file
/// written. It takes the models and the inputs that LayerProfiler does, with several inputs in a
/// tuple. Throws Error, which lists every operator that has no lowering.
template <class Model, class Inputs>
OnnxExport export_onnx(Model&& model, Inputs&& inputs, const std::filesystem::path& path,
                       const OnnxExportOptions& options = {}) {
  return detail::workflows::export_workload(
      detail::make_workload(std::forward<Model>(model), std::forward<Inputs>(inputs)), path,
      options);
}

/// The program in ONNX Runtime, without a file, and with a dynamic batch if it takes any.
LAYERPROF_API LoadedModel to_onnx(const Program& program, const OnnxOptions& options = {});

/// Writes the graph of a model that runs in ONNX Runtime, as `to_onnx` or a diagnosis gives one.
/// Throws InputError for any other model, and for one whose weights lie in files of their own.
LAYERPROF_API void save_onnx(const LoadedModel& model, const std::filesystem::path& path);

/// For CompareOptions::variants: the model in ONNX Runtime, after any steps such as "prune".
LAYERPROF_API Variant onnx_variant(const OnnxOptions& options = {}, const std::string& steps = "");

/// For DiagnoseOptions::checks: tries the model in ONNX Runtime.
LAYERPROF_API DiagnosisCheck onnx_check(const OnnxOptions& options = {});

/// Writes the model of a recipe that runs in ONNX Runtime. Throws InputError for any other.
LAYERPROF_API void save_onnx(const RunSetup& setup, const std::filesystem::path& path);

}  // namespace layerprof
