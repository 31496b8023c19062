#pragma once

// ONNX's shape inference, which ONNX Runtime uses too, trusts a node to have the inputs that its
// operator needs, and indexes and allocates by its attributes. A damaged node would end the
// process.

#include <onnx/defs/schema.h>

#include <cstdint>

#include <layerprof/runtime/onnx/read/divisors.hpp>

namespace layerprof::detail::onnx_file {

inline void check_counts(const NodeProto& node) {
  const std::int64_t outputs = integer_of(node, "num_outputs", node.output_size());
  if (is_op(node, "Split") && outputs != node.output_size())
    fail_on_size(node, "num_outputs", outputs, "must be the number of its outputs");
  const std::int64_t scanned = integer_of(node, "num_scan_inputs");
  if (scanned > node.input_size())
    fail_on_size(node, "num_scan_inputs", scanned, "is more than its inputs");
  constexpr std::int64_t largest_axis = 4096;  // Far above any rank: ONNX itself sets no limit.
  const std::int64_t axis = integer_of(node, "axis");
  if (axis < -largest_axis || axis > largest_axis)
    fail_on_size(node, "axis", axis, "no tensor has");
}

inline void check_required_inputs(const NodeProto& node, const ONNX_NAMESPACE::OpSchema& schema) {
  int place = 0;
  for (const auto& input : schema.inputs()) {
    if (input.GetOption() == ONNX_NAMESPACE::OpSchema::Single && input_of(node, place).empty())
      throw InputError("the {} node '{}' lacks its input {}. Export it again.", node.op_type(),
                       label_of(node), input.GetName());
    ++place;
  }
}

/// Throws InputError.
inline void check_nodes(const ModelProto& model) {
  std::int64_t version = 0;
  for (const auto& opset : model.opset_import()) {
    if (opset.domain().empty() || (opset.domain() == "ai.onnx" && version == 0))
      version = opset.version();
  }
  for (const NodeProto* node : all_nodes(model.graph())) {
    if (!is_standard(*node)) continue;
    check_counts(*node);
    const auto* schema =
        ONNX_NAMESPACE::OpSchemaRegistry::Schema(node->op_type(), static_cast<int>(version),
                                                 node->domain() == "ai.onnx" ? "" : node->domain());
    if (schema != nullptr) check_required_inputs(*node, *schema);
  }
}

}  // namespace layerprof::detail::onnx_file
