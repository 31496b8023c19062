#pragma once

// What the quantizers of an ONNX graph share: reading its weights, and adding to it.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include <layerprof/runtime/onnx/run/runtime.hpp>
#include <layerprof/variants/onnx/builder.hpp>

namespace layerprof::detail::onnx_export {

/// Whether a node is to be changed.
using NodeChoice = std::function<bool(const NodeProto&)>;

/// Erases the items of a repeated field that `kept` rejects, in linear time and keeping the order.
template <class Items, class Test>
void keep_only(Items& items, const Test& kept) {
  items.erase(std::remove_if(items.begin(), items.end(), std::not_fn(kept)), items.end());
}

inline void drop_unread_weights(GraphProto& root) {
  onnx_file::NameSet read;
  for (const NodeProto* node : onnx_file::all_nodes(root))
    read.insert(node->input().begin(), node->input().end());
  for (GraphProto* graph : onnx_file::all_graphs(root)) {
    for (const ValueInfoProto& value : graph->output()) read.insert(value.name());
    keep_only(*graph->mutable_initializer(),
              [&](const TensorProto& tensor) { return read.contains(tensor.name()); });
  }
}

class GraphEditor {
 protected:
  /// The graph holds all its weights.
  GraphEditor(GraphProto& graph, NodeChoice chosen) : graph_(graph), chosen_(std::move(chosen)) {}

  void read_weights(const GraphProto& graph) {
    for (const TensorProto& tensor : graph.initializer()) {
      if (tensor.data_type() == TensorProto::FLOAT) floats_[tensor.name()] = values_of(tensor);
    }
  }

  /// The dimension of a layer's weight that has its output channels, or nothing for another node.
  [[nodiscard]] std::optional<std::int64_t> channel_axis(const NodeProto& node) const {
    if (!is_one_of(node.op_type(), "Conv Gemm MatMul") || !floats_.contains(node.input(1)) ||
        floats_.contains(node.input(0)) || floats_.at(node.input(1)).numel() == 0 || !chosen_(node))
      return std::nullopt;
    if (node.op_type() == "Conv") return 0;
    for (const AttributeProto& attribute : node.attribute()) {
      if (is_one_of(attribute.name(), "alpha beta") && attribute.f() != 1) return std::nullopt;
    }
    if (floats_.at(node.input(1)).dim() != 2) return std::nullopt;
    return onnx_file::integer_of(node, "transB") != 0 ? 0 : 1;
  }

  /// Whether it picks rows of a weight, as an embedding does.
  [[nodiscard]] bool looks_up(const NodeProto& node) const {
    constexpr std::int64_t least = 4096;  // A smaller table is not worth its error.
    if (node.op_type() != "Gather" || onnx_file::integer_of(node, "axis") != 0) return false;
    const auto table = floats_.find(node.input(0));
    return table != floats_.end() && table->second.dim() == 2 && table->second.numel() >= least &&
           table->second.size(1) >= 8 && chosen_(node);
  }

  /// A scale for each channel. Weights take 7 bits, since the 16-bit sums of an x86 processor
  /// without VNNI would overflow.
  static at::Tensor scales_of(const at::Tensor& weight, std::int64_t axis) {
    return (weight.movedim(axis, 0).flatten(1).abs().amax(1) / 63).clamp_min(1e-12);
  }

  static at::Tensor integers_of(const at::Tensor& weight, std::int64_t axis,
                                const at::Tensor& scales) {
    return (weight.movedim(axis, -1) / scales).round().movedim(-1, axis).to(at::kChar);
  }

  Name store(const at::Tensor& values) { return add_initializer(graph_, new_name(), values); }

  /// The node has one output. It is named within the layer that it serves, so that it joins that
  /// row.
  NodeProto& add_node(GraphProto& graph, const char* type, const std::string& layer,
                      const Names& inputs, const Settings& settings) {
    NodeProto& node = onnx_file::add_node(graph, type, inputs, new_name(), settings);
    node.set_name(fmt::format("{}_{}{}", layer, type, names_));
    return node;
  }

  std::string new_name() { return "int8::" + std::to_string(names_++); }

  GraphProto& graph_;
  std::map<std::string, at::Tensor> floats_;

 private:
  static at::Tensor values_of(const TensorProto& tensor) {
    at::Tensor values = at::zeros(onnx_file::shape_of(tensor));
    if (tensor.has_raw_data()) {
      tensor.raw_data().copy(static_cast<char*>(values.data_ptr()), values.nbytes());
    } else if (tensor.float_data_size() == values.numel()) {
      std::copy(tensor.float_data().begin(), tensor.float_data().end(), values.data_ptr<float>());
    }
    return values;
  }

  NodeChoice chosen_;
  std::size_t names_ = 0;
};

}  // namespace layerprof::detail::onnx_export
