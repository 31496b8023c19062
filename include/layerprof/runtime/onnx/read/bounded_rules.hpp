#pragma once

// libonnx takes any vector for a list of sizes whose values it does not know yet, and allocates a
// message for each. For an hour of sound that is gigabytes, so its rules here leave long ones
// alone.

#include <onnx/defs/schema.h>
#include <onnx/defs/shape_inference.h>

#include <cstddef>
#include <map>
#include <string>

#include <layerprof/runtime/onnx/read/dtypes.hpp>

namespace layerprof::detail::onnx_file {

/// Of the node's inputs from `first` on.
bool has_long_vector(const auto& node, std::size_t first) {
  for (std::size_t place = first; place < node.getNumInputs(); ++place) {
    const ONNX_NAMESPACE::TypeProto* type = node.getInputType(place);
    if (type == nullptr) continue;
    const auto& dims = type->tensor_type().shape().dim();
    if (dims.size() == 1 && dims[0].dim_value() > most_known_values) return true;
  }
  return false;
}

inline ONNX_NAMESPACE::OpSchema bounded(ONNX_NAMESPACE::OpSchema schema) {
  // Shape looks at no values.
  if (schema.has_data_propagation_function() && schema.Name() != "Shape") {
    schema.PartialDataPropagationFunction(
        [rule = schema.GetDataPropagationFunction()](ONNX_NAMESPACE::DataPropagationContext& node) {
          if (!has_long_vector(node, 0)) rule(node);
        });
  }
  // The input from which each of these takes its output's shape.
  static const std::map<std::string, std::size_t> shape_inputs{
      {"ConstantOfShape", 0}, {"Expand", 1}, {"Reshape", 1}, {"AffineGrid", 1}, {"Resize", 3}};
  if (const auto found = shape_inputs.find(schema.Name()); found != shape_inputs.end()) {
    schema.TypeAndShapeInferenceFunction(
        [rule = schema.GetTypeAndShapeInferenceFunction(),
         place = found->second](ONNX_NAMESPACE::InferenceContext& node) {
          if (!has_long_vector(node, place)) rule(node);
        });
  }
  // This one does not look whether its input has a type, which a custom operator's output has not.
  if (schema.Name() == "RegexFullMatch") {
    schema.TypeAndShapeInferenceFunction(
        [rule = schema.GetTypeAndShapeInferenceFunction()](ONNX_NAMESPACE::InferenceContext& node) {
          if (node.getInputType(0) != nullptr) rule(node);
        });
  }
  return schema;
}

}  // namespace layerprof::detail::onnx_file
