#pragma once

#include <string>

#include <layerprof/api/onnx_export.hpp>
#include <layerprof/variants/onnx/variants.hpp>
#include <layerprof/workflows/compare/compare.hpp>
#include <layerprof/workflows/export_onnx.hpp>

namespace layerprof {
namespace detail::workflows {

/// A PyTorch model is exported. An ONNX file is only opened again, with these options.
inline variants::BuiltVariant build_onnx_variant(variants::VariantBuilder& builder,
                                                 const OnnxOptions& options,
                                                 const std::string& steps) {
  variants::BuiltVariant source = builder.build(steps);
  if (!source.program) {
    const auto& file = dynamic_cast<const onnx_file::OnnxRuntime&>(*source.workload.runtime);
    onnx_file::SessionSettings settings = onnx_file::settings_of(options);
    settings.folder = file.settings_now().folder;
    return builder.from_model(onnx_file::loaded_model_of(file.proto(), settings, ""), source.notes);
  }
  const onnx_export::VerifiedExport made = export_program(*source.program, options);
  source.notes.insert(source.notes.end(), made.notes.begin(), made.notes.end());
  variants::BuiltVariant built = builder.from_model(made.model, source.notes);
  built.pruned = source.pruned;
  return built;
}

}  // namespace detail::workflows

inline Variant onnx_variant(const OnnxOptions& options, const std::string& steps) {
  return {steps.empty() ? "onnx" : steps + "+onnx",
          {[options, steps](detail::variants::VariantBuilder& builder) {
            return detail::workflows::build_onnx_variant(builder, options, steps);
          }}};
}

}  // namespace layerprof
