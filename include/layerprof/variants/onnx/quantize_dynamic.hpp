#pragma once

// Dynamic int8: a product with a weight quantizes its input in each pass. ONNX Runtime fuses the
// nodes that say so into one integer kernel. An embedding picks its rows from an int8 table.

#include <map>
#include <string>
#include <utility>

#include <layerprof/variants/onnx/editor.hpp>
#include <layerprof/variants/selection.hpp>

namespace layerprof::detail::onnx_export {

class DynamicQuantizer : GraphEditor {
 public:
  /// `model` comes from ready_for_int8. Throws Error.
  static ModelProto apply(ModelProto model, const NodeChoice& chosen) {
    DynamicQuantizer quantizer(*model.mutable_graph(), chosen);
    quantizer.rewrite(*model.mutable_graph());
    if (quantizer.stored_.empty())
      throw variants::NothingToChange("the model has no float32 linear layer to quantize.");
    drop_unread_weights(*model.mutable_graph());
    return model;
  }

 private:
  using GraphEditor::GraphEditor;

  /// The names of a weight's integers, and of their scales.
  struct Stored {
    at::Tensor source{};  ///< Kept, so that no other tensor gets its address.
    std::string integers{};
    std::string scales{};
  };

  void rewrite(GraphProto& graph) {
    read_weights(graph);
    google::protobuf::RepeatedPtrField<NodeProto> old;
    old.Swap(graph.mutable_node());
    for (NodeProto& node : old) {
      for (GraphProto* body : onnx_file::bodies_of(node)) rewrite(*body);
      const auto axis = node.op_type() == "Conv" ? std::nullopt : channel_axis(node);
      if (axis && onnx_file::integer_of(node, "transA") == 0) {
        replace_product(graph, node, *axis);
      } else if (looks_up(node)) {
        replace_lookup(graph, node);
      } else {
        *graph.add_node() = std::move(node);
      }
    }
    // Another branch may use these names for other things.
    for (const TensorProto& tensor : graph.initializer()) floats_.erase(tensor.name());
  }

  NodeProto& add_for(const NodeProto& layer, GraphProto& graph, const char* type,
                     const Names& inputs, const Settings& settings = {}) {
    NodeProto& added = add_node(graph, type, layer.name(), inputs, settings);
    *added.mutable_metadata_props() = layer.metadata_props();
    return added;
  }

  /// Ends the layer with integers times their scales, and returns that node.
  NodeProto& add_reals(const NodeProto& layer, GraphProto& graph, const std::string& integers,
                       const std::string& scales) {
    const NodeProto& cast =
        add_for(layer, graph, "Cast", {integers}, {{"to", int{TensorProto::FLOAT}}});
    return add_for(layer, graph, "Mul", {cast.output(0), scales});
  }

  /// Each row has a scale. No sum can overflow here, so the values take all 8 bits.
  void replace_lookup(GraphProto& graph, const NodeProto& node) {
    const at::Tensor& table = floats_.at(node.input(0));
    Stored& stored = stored_[{table.const_data_ptr(), -1}];
    if (stored.integers.empty()) {
      const at::Tensor scales = scales_of(table, 0) * 63 / 127;
      stored = {table, store(integers_of(table, 0, scales)), store(scales.unsqueeze(1))};
    }
    const Name rows = add_for(node, graph, "Gather", {stored.integers, node.input(1)}).output(0);
    const Name scales = add_for(node, graph, "Gather", {stored.scales, node.input(1)}).output(0);
    add_reals(node, graph, rows, scales).set_output(0, node.output(0));
  }

  void replace_product(GraphProto& graph, const NodeProto& node, std::int64_t axis) {
    const at::Tensor& weight = floats_.at(node.input(1));
    Stored& stored = stored_[{weight.const_data_ptr(), axis}];
    if (stored.integers.empty()) {
      const at::Tensor scales = scales_of(weight, axis);
      stored = {weight, store(integers_of(weight, axis, scales).movedim(axis, 1)), store(scales)};
    }
    NodeProto& input = add_for(node, graph, "DynamicQuantizeLinear", {node.input(0)});
    input.add_output(new_name());
    input.add_output(new_name());
    const Name sums =
        add_for(node, graph, "MatMulInteger", {input.output(0), stored.integers, input.output(2)})
            .output(0);
    const Name scales = add_for(node, graph, "Mul", {input.output(1), stored.scales}).output(0);
    NodeProto* last = &add_reals(node, graph, sums, scales);
    if (!onnx_file::input_of(node, 2).empty())
      last = &add_for(node, graph, "Add", {last->output(0), node.input(2)});
    last->set_output(0, node.output(0));
  }

  /// By the weight's address and its axis of channels, which is -1 for a table.
  std::map<std::pair<const void*, std::int64_t>, Stored> stored_;
};

}  // namespace layerprof::detail::onnx_export
