#pragma once

// Opens the zip archives that PyTorch writes: TorchScript, torch.export's and AOTInductor's.

#include <torch/csrc/jit/serialization/import_read.h>

#include <filesystem>
#include <memory>
#include <string>

#include <layerprof/runtime/aot/runtime.hpp>
#include <layerprof/runtime/exported/runtime.hpp>
#include <layerprof/runtime/loaded_model.hpp>
#include <layerprof/runtime/torchscript/load.hpp>

namespace layerprof::detail::runtime {

/// torch.jit.trace saves the shapes and dtypes of its inputs beside the model, without values.
inline Arguments traced_inputs(const std::filesystem::path& path, const std::string& method) {
  Arguments arguments;
  try {
    caffe2::serialize::PyTorchStreamReader archive(path.string());
    if (!archive.hasRecord("traced_inputs.pkl")) return {};
    const auto inputs = torch::jit::readArchiveAndTensors("traced_inputs", "", "", std::nullopt,
                                                          std::nullopt, at::kCPU, archive)
                            .toGenericDict();
    if (!inputs.contains(method)) return {};
    std::uint64_t seed = 0;
    const TensorMap fill = [&](const at::Tensor& hollow) {
      return make_tensor(input(hollow.sizes().vec(), hollow.scalar_type()), seed++);
    };
    const c10::IValue values = inputs.at(method);
    for (const c10::IValue& value : values.toListRef())
      arguments.push_back({"", observe::map_ivalue(value, fill)});
  } catch (const c10::Error& error) {
    fail_to_load(path, "its example inputs are damaged, so describe the inputs: " +
                           observe::cause_of(error));
  }
  return arguments;
}

inline LoadedModel load_script_model(const std::filesystem::path& path, const std::string& method) {
  auto runtime = std::make_shared<torchscript::ScriptRuntime>(load_torchscript(path));
  LoadedModel model{{runtime, {ScriptForward{runtime, method}}}, path.filename().string()};
  const auto& parameters = runtime->method(method).getSchema().arguments();
  for (std::size_t i = 1; i < parameters.size(); ++i) {
    if (!parameters[i].default_value()) model.input_names.push_back(parameters[i].name());
  }
  model.example = [path, method] { return traced_inputs(path, method); };
  return model;
}

/// A graph's model, or a package's. `graph` may be null.
LoadedModel model_on(const auto& runtime, const std::filesystem::path& path,
                     const exported::ExportedRuntime* graph) {
  const auto call = [runtime](const Arguments& arguments) { return runtime->call(arguments); };
  LoadedModel model{{runtime, {call}}, path.filename().string()};
  if (graph == nullptr) return model;
  model.input_names = exported::input_names(graph->program());
  model.example = [owner = runtime, graph] { return graph->example_inputs(); };
  return model;
}

inline LoadedModel load_package(const std::filesystem::path& path,
                                const std::filesystem::path& source) {
  if (detect_format(path) != ModelFormat::aot_package)
    fail_to_load(path, "a source is only for an AOTInductor package, and this is none.");
  const auto runtime = std::make_shared<aot::AotRuntime>(path, source);
  return model_on(runtime, path, runtime->source());
}

inline LoadedModel load_pytorch_archive(const std::filesystem::path& path,
                                        const std::string& method) {
  const ModelFormat format = detect_format(path);
  if (format == ModelFormat::torchscript) return load_script_model(path, method);
  if (method != "forward")
    fail_to_load(path, "only TorchScript and LiteRT have other methods than forward.");
  if (format == ModelFormat::aot_package) return load_package(path, {});
  const auto runtime = std::make_shared<exported::ExportedRuntime>(path);
  return model_on(runtime, path, runtime.get());
}

}  // namespace layerprof::detail::runtime
