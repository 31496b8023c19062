#pragma once

#include <filesystem>
#include <vector>

#include <layerprof/api/diagnose.hpp>
#include <layerprof/api/onnx_export.hpp>
#include <layerprof/workflows/export_onnx.hpp>

namespace layerprof {

inline DiagnosisCheck onnx_check(const OnnxOptions& options) {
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

inline void save_onnx(const RunSetup& setup, const std::filesystem::path& path) {
  if (!setup.model)
    throw InputError("the recipe does not run in ONNX Runtime: use save_torchscript.");
  save_onnx(*setup.model, path);
}

}  // namespace layerprof
