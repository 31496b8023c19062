#pragma once

#include <filesystem>
#include <vector>

#include <layerprof/api/diagnose.hpp>
#include <layerprof/workflows/export_onnx.hpp>

namespace layerprof {

/// For DiagnoseOptions::checks: tries the model in ONNX Runtime.
inline DiagnosisCheck onnx_check(const OnnxOptions& options = {}) {
  return [options](const Examination& examination) -> std::vector<Remedy> {
    if (!examination.program) return {};
    return {
        {.finding = {.cause = "onnx",
                     .summary = "ONNX Runtime in place of LibTorch.",
                     .cure = "`layerprof export` writes the model as an ONNX file.",
                     .code = {"const layerprof::LoadedModel other = layerprof::to_onnx(fast);"}},
         .apply =
             [options](RunSetup& setup) { setup.model = to_onnx(setup.program.value(), options); },
         .kind = CureKind::variant}};
  };
}

/// Writes the model of a recipe that runs in ONNX Runtime. Throws InputError for any other.
inline void save_onnx(const RunSetup& setup, const std::filesystem::path& path) {
  if (!setup.model)
    throw InputError("the recipe does not run in ONNX Runtime: use save_torchscript.");
  save_onnx(*setup.model, path);
}

}  // namespace layerprof
