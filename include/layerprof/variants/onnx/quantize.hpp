#pragma once

// Static int8 in ONNX's QDQ form, which ONNX Runtime and NPUs fuse into integer kernels.

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/variants/onnx/editor.hpp>
#include <layerprof/variants/selection.hpp>

namespace layerprof::detail::onnx_export {

class QdqQuantizer : GraphEditor {
 public:
  /// `model` comes from ready_for_int8. Throws Error.
  static ModelProto apply(
      ModelProto model, const std::vector<Tensors>& calibration,
      const NodeChoice& chosen = [](const NodeProto& /*any*/) { return true; }) {
    QdqQuantizer quantizer(*model.mutable_graph(), chosen);
    quantizer.choose();
    quantizer.measure(model, calibration);
    quantizer.rewrite();
    return model;
  }

 private:
  struct Range {
    double low = 0;
    double high = 0;

    [[nodiscard]] double scale() const { return std::max((high - low) / 255, 1e-12); }
  };

  QdqQuantizer(GraphProto& graph, const NodeChoice& chosen) : GraphEditor(graph, chosen) {
    read_weights(graph);
    for (const NodeProto& node : graph.node()) {
      for (const std::string& input : node.input()) readers_[input].push_back(&node);
    }
    for (const ValueInfoProto& output : graph.output()) outputs_.insert(output.name());
  }

  /// Picks the tensors to quantize: each layer's input and output, and the results of joining or
  /// pooling those. A ReLU counts as part of the layer before it.
  void choose() {
    for (const NodeProto& node : graph_.node()) {
      const bool layer = channel_axis(node).has_value();
      const bool follows =
          is_one_of(node.op_type(), "Add Concat MaxPool AveragePool GlobalAveragePool") &&
          std::ranges::all_of(node.input(),
                              [&](const Name& name) { return ranges_.contains(name); });
      if (layer) ranges_[node.input(0)];
      if (!layer && !follows) continue;
      std::string end = node.output(0);
      const std::vector<const NodeProto*>& next = readers_[end];
      if (node.op_type() == "MaxPool") {
        same_as_[end] = node.input(0);
      } else if (next.size() == 1 && is_one_of(next[0]->op_type(), "Relu Clip")) {
        end = next[0]->output(0);
      }
      ranges_[end];
    }
    if (ranges_.empty())
      throw variants::NothingToChange(
          "the model has no float32 convolution or linear layer, outside If, Loop and Scan.");
  }

  void measure(ModelProto probe, const std::vector<Tensors>& calibration) {
    probe.mutable_graph()->clear_output();
    for (const auto& entry : ranges_) probe.mutable_graph()->add_output()->set_name(entry.first);
    const onnx_file::OnnxRuntime runtime(std::move(probe),
                                         {.optimization = OnnxOptimization::none});
    for (const Tensors& batch : calibration) {
      auto entry = ranges_.begin();
      for (const at::Tensor& values : runtime.run(batch)) {
        auto& [name, range] = *entry++;
        if (values.numel() == 0) continue;
        if (!values.isfinite().all().item<bool>())
          throw Error("the calibration gives '{}' NaN or infinities.", name);
        range = {std::min(range.low, values.min().item<double>()),
                 std::max(range.high, values.max().item<double>())};
      }
    }
  }

  Name convert(const char* type, const std::string& layer, const Names& inputs,
               const Settings& settings = {}) {
    return add_node(graph_, type, layer, inputs, settings).output(0);
  }

  /// Adds a QuantizeLinear and a DequantizeLinear after a tensor. If that is an output of the
  /// model, the DequantizeLinear takes over its name.
  void pass_through_int8(std::string& tensor, const std::string& layer) {
    const auto found = ranges_.find(tensor);
    if (found == ranges_.end()) return;
    if (same_as_.contains(tensor)) found->second = ranges_.at(same_as_[tensor]);
    const Range range = found->second;
    const std::string scale = store(at::scalar_tensor(range.scale(), at::kFloat));
    const std::string zero =
        store(at::scalar_tensor(std::round(-range.low / range.scale()), at::kByte));
    const std::string name = tensor;
    if (outputs_.contains(name)) tensor = "float::" + name;
    const std::string narrow = convert("QuantizeLinear", layer, {tensor, scale, zero});
    renamed_[name] = convert("DequantizeLinear", layer, {narrow, scale, zero});
    if (outputs_.contains(name))
      graph_.mutable_node()->rbegin()->set_output(0, renamed_[name] = name);
  }

  void quantize_weights(NodeProto& node, std::int64_t axis) {
    const at::Tensor& weight = floats_.at(node.input(1));
    const double input_scale = ranges_.at(node.input(0)).scale();
    at::Tensor scales = scales_of(weight, axis);
    const auto bias = floats_.find(onnx_file::input_of(node, 2));
    if (bias != floats_.end() && bias->second.sizes() == scales.sizes()) {
      // The quantized bias must fit an int32.
      scales = at::maximum(scales, bias->second.abs() / (input_scale * 1e9));
      const at::Tensor own = scales * input_scale;
      node.set_input(2, convert("DequantizeLinear", node.name(),
                                {store((bias->second / own).round().to(at::kInt)), store(own)},
                                {{"axis", 0}}));
    }
    node.set_input(1, convert("DequantizeLinear", node.name(),
                              {store(integers_of(weight, axis, scales)), store(scales),
                               store(at::zeros(scales.sizes(), at::kChar))},
                              {{"axis", axis}}));
  }

  void rewrite() {
    const auto old = graph_.node();
    for (const ValueInfoProto& input : graph_.input()) renamed_[input.name()];
    graph_.clear_node();
    for (NodeProto node : old) {
      for (std::string input : node.input()) {
        if (renamed_.contains(input) && renamed_[input].empty())
          pass_through_int8(input, node.name());
      }
      if (const auto axis = channel_axis(node)) quantize_weights(node, *axis);
      for (std::string& input : *node.mutable_input()) {
        if (renamed_.contains(input) && !renamed_[input].empty()) input = renamed_[input];
      }
      NodeProto& added = *graph_.add_node() = node;
      for (std::string& output : *added.mutable_output()) pass_through_int8(output, node.name());
    }
    drop_unread_weights(graph_);
  }

  std::map<std::string, std::vector<const NodeProto*>> readers_;
  std::set<std::string> outputs_;
  std::map<std::string, Range> ranges_;
  std::map<std::string, std::string> same_as_;
  std::map<std::string, std::string> renamed_;  ///< Empty for an input that is yet to be read.
};

}  // namespace layerprof::detail::onnx_export
