#pragma once

// A recipe's model as a TorchScript file.

#include <filesystem>
#include <sstream>

#include <layerprof/api/diagnose.hpp>
#include <layerprof/variants/variants.hpp>

namespace layerprof {

inline void save_torchscript(const RunSetup& setup, const std::filesystem::path& path) {
  if (!setup.model) {
    if (!setup.program)
      throw InputError("no cure of the recipe changes the model, so there is none to save.");
    save_torchscript(*setup.program, path);
    return;
  }
  const auto* script =
      dynamic_cast<const detail::torchscript::ScriptRuntime*>(setup.model->runtime.get());
  if (script == nullptr)
    throw InputError(
        "the recipe's model is no TorchScript. If it runs in ONNX Runtime, use save_onnx.");
  std::ostringstream bytes;
  script->module().save(bytes);
  write_file(path, bytes.str());
}

}  // namespace layerprof
