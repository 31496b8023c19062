#pragma once

// The graph that ONNX Runtime makes of a model, as a model of its own.

#include <onnx/shape_inference/implementation.h>
#include <onnx/version_converter/convert.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <string>

#include <layerprof/support/scratch_folder.hpp>
#include <layerprof/variants/onnx/editor.hpp>

namespace layerprof::detail::onnx_export {

inline void take_in_data(TensorProto& tensor, const std::string& data) {
  if (tensor.data_location() != TensorProto::EXTERNAL) return;
  tensor.set_raw_data(data.substr(
      parse_number<std::size_t>(onnx_file::external_entry(tensor, "offset")).value_or(0),
      onnx_file::bytes_of(onnx_file::shape_of(tensor), tensor.data_type())));
  tensor.clear_external_data();
  tensor.clear_data_location();
}

/// Older exporters list the weights among the inputs, where ONNX Runtime cannot fold them.
inline void fix_weights(ModelProto& model) {
  onnx_file::NameSet stored;
  for (const TensorProto& tensor : model.graph().initializer()) stored.insert(tensor.name());
  keep_only(*model.mutable_graph()->mutable_input(),
            [&](const ValueInfoProto& input) { return !stored.contains(input.name()); });
  model.set_ir_version(std::max<std::int64_t>(model.ir_version(), 7));
}

/// The result holds all its weights. Up to `extended`, it runs on any processor. Throws InputError.
inline ModelProto optimized(ModelProto model, const std::filesystem::path& folder,
                            OnnxOptimization level) {
  fix_weights(model);
  const ScratchFolder scratch;
  const onnx_file::Session session(
      model, {.optimization = level, .folder = folder, .optimized_path = scratch / "model.onnx"});
  ModelProto result =
      onnx_file::parse_model(read_bytes(scratch / "model.onnx", most_graph_bytes), scratch / "");
  if (!exists(scratch / "weights.bin")) return result;
  if (file_size(scratch / "weights.bin") + result.ByteSizeLong() >= INT32_MAX)
    throw InputError("its weights take over 2 GiB, which one ONNX file cannot hold.");
  const std::string data = read_bytes(scratch / "weights.bin", most_graph_bytes);
  for (TensorProto* tensor : onnx_file::stored_tensors(*result.mutable_graph()))
    take_in_data(*tensor, data);
  return result;
}

/// A copy with its batch norms folded, its weights in float32 and in no other file, and an opset
/// that allows a scale for each channel. Throws InputError.
inline ModelProto ready_for_int8(const ModelProto& source, const std::filesystem::path& folder) {
  constexpr int least_opset = 13;
  ModelProto model = optimized(source, folder, OnnxOptimization::basic);
  // The first round puts a cast after each float16 weight, and the second folds it.
  if (std::ranges::count(model.graph().initializer(), TensorProto::FLOAT16,
                         &TensorProto::data_type) > 0)
    model = optimized(model, folder, OnnxOptimization::basic);
  if (!onnx_file::has_opset_before(model, least_opset)) return model;
  try {
    ONNX_NAMESPACE::shape_inference::InferShapes(model);
    return ONNX_NAMESPACE::version_conversion::ConvertVersion(model, least_opset);
  } catch (const std::exception& error) {
    throw InputError("int8 needs opset 13, so export the model with that. Converting it failed: " +
                     observe::cause_of(error));
  }
}

}  // namespace layerprof::detail::onnx_export
