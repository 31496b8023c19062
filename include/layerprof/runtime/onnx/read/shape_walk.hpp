#pragma once

// Finds the shapes that ONNX's inference left open. It goes node by node, and gives each node's
// rule the values of the small tensors before it.

#include <ATen/ATen.h>
#include <ATen/record_function.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>
#include <exception>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/runtime/onnx/read/course.hpp>
#include <layerprof/runtime/onnx/read/operands.hpp>
#include <layerprof/runtime/onnx/read/shape_rules.hpp>
#include <layerprof/runtime/onnx/read/size_values.hpp>
#include <layerprof/runtime/onnx/run/session.hpp>

namespace layerprof::detail::onnx_file {

inline void describe_value(ValueInfoProto& value, const std::string& name, int type,
                           const Shape& shape) {
  value.set_name(name);
  describe_type(*value.mutable_type(), type, shape);
}

class ShapeWalk {
 public:
  /// `flat` has no bodies that are followed.
  static void complete(const ModelProto& flat, const std::vector<RawTensor>& inputs, Facts& facts) {
    const at::DisableRecordFunctionGuard unobserved;
    ShapeWalk walk(flat, facts);
    for (const auto& [name, known] : facts) {
      const auto dtype = scalar_type_for(known.type);
      if (dtype && known.shape && known.values && numel(*known.shape) == std::ssize(*known.values))
        walk.values_[name] = at::tensor(*known.values).to(*dtype).reshape(*known.shape);
    }
    for (const TensorProto& stored : flat.graph().initializer())
      walk.values_[stored.name()] = values_in(stored);
    for (const RawTensor& input : inputs) {
      const auto dtype = scalar_type_for(input.type);
      if (input.data == nullptr || !dtype || !c10::isIntegralType(*dtype, true)) continue;
      at::Tensor& values = walk.values_[input.name] = at::empty(input.shape, *dtype);
      if (values.numel() > 0) std::memcpy(values.data_ptr(), input.data, values.nbytes());
    }
    for (const NodeProto& node : flat.graph().node()) walk.take(node);
  }

 private:
  ShapeWalk(const ModelProto& flat, Facts& facts) : facts_(facts) {
    single_.set_ir_version(flat.ir_version());
    *single_.mutable_opset_import() = flat.opset_import();
  }

  /// A node that no rule fits, such as one of a branch that cannot be taken, stays unknown.
  void take(const NodeProto& node) {
    const auto lacks_shape = [&](const std::string& name) {
      return !name.empty() && !facts_about(facts_, name).shape;
    };
    if (std::ranges::any_of(node.input(), lacks_shape) || !bodies_of(node).empty()) return;
    try {
      if (std::ranges::any_of(node.output(), lacks_shape)) infer(node);
      if (node.output_size() == 1 && !lacks_shape(node.output(0)) && is_standard(node))
        compute(node);
    } catch (const std::exception&) {
      return;
    }
  }

  void state(const std::string& name, GraphProto& graph) {
    const TensorFacts& facts = facts_about(facts_, name);
    const at::Tensor values = mapped_or(values_, name, {});
    if (!values.defined() || values.numel() > 64) {
      describe_value(*graph.add_input(), name, facts.type, facts.shape.value());
      return;
    }
    TensorProto& stored = *graph.add_initializer();
    stored.set_name(name);
    stored.set_data_type(facts.type);
    stored.mutable_dims()->Add(values.sizes().begin(), values.sizes().end());
    stored.set_raw_data(
        std::string(static_cast<const char*>(values.const_data_ptr()), values.nbytes()));
  }

  void infer(const NodeProto& node) {
    GraphProto& graph = *single_.mutable_graph();
    graph.Clear();
    *graph.add_node() = node;
    for (auto name = node.input().begin(); name != node.input().end(); ++name) {
      if (!name->empty() && std::find(node.input().begin(), name, *name) == name)
        state(*name, graph);
    }
    ONNX_NAMESPACE::shape_inference::InferShapes(single_, &ShapeRules::instance());
    for (const ValueInfoProto& value : graph.value_info()) {
      const auto& tensor = value.type().tensor_type();
      TensorFacts& facts = facts_[value.name()];
      if (facts.shape || !tensor.has_shape()) continue;
      facts.type = tensor.elem_type();
      facts.shape = fixed_shape(tensor.shape());
    }
  }

  [[nodiscard]] at::Tensor result_of(const NodeProto& node, const Shape& shape) const {
    if (is_op(node, "Shape Size")) {
      const Shape sizes = shape_called(facts_, input_of(node, 0));
      if (node.op_type() == "Size") return at::tensor(Integers{numel(sizes)});
      return at::tensor(sizes).slice(0, integer_of(node, "start"),
                                     integer_of(node, "end", INT32_MAX));
    }
    const auto found = small_operators().find(node.op_type());
    if (found == small_operators().end()) return {};
    SmallNode small{node, {}, shape};
    for (const std::string& name : node.input()) {
      if (!small.in.emplace_back(mapped_or(values_, name, {})).defined() && !name.empty())
        return {};
    }
    return found->second(small);
  }

  void compute(const NodeProto& node) {
    TensorFacts& facts = facts_[node.output(0)];
    const Shape& shape = facts.shape.value();
    const auto dtype = scalar_type_for(facts.type);
    if (!dtype || bytes_of(shape, facts.type) > 8 * most_known_values) return;
    const at::Tensor result = result_of(node, shape);
    if (!result.defined()) return;
    const at::Tensor& kept = values_[node.output(0)] =
        result.to(*dtype).reshape(shape).contiguous();
    if (!kept.is_floating_point() && kept.numel() <= most_known_values) facts.values = listed(kept);
  }

  Facts& facts_;
  std::unordered_map<std::string, at::Tensor> values_;
  ModelProto single_;  ///< A model of one node.
};

}  // namespace layerprof::detail::onnx_file
