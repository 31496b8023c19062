#pragma once

// Opens ONNX models and what a provider compiled from them, and with those a file of any format.

#include <filesystem>
#include <optional>
#include <string>
#include <system_error>
#include <utility>

#include <layerprof/api/onnx_models.hpp>
#include <layerprof/runtime/load_model.hpp>
#include <layerprof/runtime/onnx/read/qnn_context.hpp>
#include <layerprof/runtime/onnx/run/runtime.hpp>

namespace layerprof {

namespace detail::onnx_file {

inline SessionSettings settings_of(const OnnxOptions& options,
                                   const std::filesystem::path& file = {}) {
  SessionSettings settings{.optimization = options.optimization};
  if (!file.empty()) settings.folder = std::filesystem::absolute(file).parent_path();
  if (options.provider) settings.plugin = open_plugin(*options.provider);
  return settings;
}

}  // namespace detail::onnx_file

inline std::optional<OnnxProvider> parse_provider(
    const std::string& name, const std::map<std::string, std::string>& options) {
  if (name.empty() && !options.empty()) throw InputError("a provider's options need a provider.");
  if (name.empty()) return std::nullopt;
  return detail::lowercase(name) == "qnn" ? qnn_provider(options) : OnnxProvider{name, options};
}

inline LoadedModel load_onnx(const std::filesystem::path& path, OnnxOptions options) {
  namespace file = detail::onnx_file;
  std::error_code ignored;
  const auto parse = [&](const std::string& bytes) {
    file::ModelProto model = file::parse_model(bytes, absolute(path).parent_path(),
                                               weakly_canonical(path, ignored).parent_path());
    const std::string compiler = file::compiled_for(model);
    if (options.provider || compiler.empty()) return model;
    if (!detail::lowercase(compiler).starts_with("qnn"))
      throw InputError("it was compiled by " + compiler + ". Give that provider's library.");
    options.provider = qnn_provider();
    return model;
  };
  file::ModelProto model = detail::parse_file(path, parse, detail::most_graph_bytes);
  file::SessionSettings settings = file::settings_of(options, path);
  settings.folder = file::follow_data_links(model, settings.folder);
  return file::loaded_model_of(std::move(model), settings, path.filename().string());
}

inline LoadedModel load_qnn_context(const std::filesystem::path& path, OnnxOptions options) {
  namespace file = detail::onnx_file;
  if (!options.provider) options.provider = qnn_provider();
  const auto wrap = [&](std::string bytes) {
    return file::wrap_qnn_context(std::move(bytes), path.filename().string(),
                                  options.provider->library.parent_path());
  };
  return file::loaded_model_of(detail::parse_file(path, wrap, SIZE_MAX),
                               file::settings_of(options, path), path.filename().string());
}

inline LoadedModel load_any_model(const std::filesystem::path& path, const LoadOptions& options,
                                  const OnnxOptions& onnx) {
  const std::string ending = detail::lowercase(path.extension().string());
  // A .bin file may also be one of PyTorch's.
  const bool context = ending == ".bin" && detail::is_qnn_context(detail::naming_file(
                                               path, [&] { return detail::read_head(path); }));
  if (!context && ending != ".onnx") {
    if (onnx.provider) throw InputError("a provider runs only ONNX models. Export this one first.");
    return load_model(path, options);
  }
  if (options.method != "forward") throw InputError("an ONNX model has only forward.");
  if (!options.source.empty()) throw InputError("a source is only for an AOTInductor package.");
  return context ? load_qnn_context(path, onnx) : load_onnx(path, onnx);
}

}  // namespace layerprof
