#pragma once

// Changes one part of an ONNX model and keeps the file well formed. Changing bytes at random mostly
// gives files that protobuf refuses.

#include <onnx/defs/schema.h>

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <layerprof/runtime/onnx/read/graph.hpp>

namespace fuzz {

namespace file = layerprof::detail::onnx_file;

class OnnxMutator {
 public:
  explicit OnnxMutator(unsigned seed) : random_(seed) {}

  void change(file::ModelProto& model) {
    file::GraphProto& graph = *one_of(file::all_graphs(*model.mutable_graph()));
    const int part = below(8);
    if (part == 0 && !model.opset_import().empty()) {
      one_of(*model.mutable_opset_import()).set_version(below(26));
    } else if (part <= 2 && !graph.input().empty()) {
      change_input(graph);
    } else if (part == 3 && !graph.node().empty()) {
      hide_type(model, graph, one_of(*graph.mutable_node()));
    } else if (!graph.node().empty()) {
      change_node(one_of(*graph.mutable_node()), one_of(graph.node()));
    }
  }

 private:
  int below(int end) { return std::uniform_int_distribution(0, end - 1)(random_); }

  template <class List>
  auto one_of(List&& list) -> decltype(list[0]) {  // NOLINT(*-missing-std-forward)
    return list[below(static_cast<int>(list.size()))];
  }

  std::int64_t integer() {
    constexpr std::array<std::int64_t, 5> edges{INT32_MAX, INT32_MIN, 1LL << 32, INT64_MAX,
                                                INT64_MIN};
    return below(5) == 0 ? one_of(edges) : below(12) - 4;
  }

  /// A stored input has values, which shapes may follow from.
  void change_input(file::GraphProto& graph) {
    file::ValueInfoProto& input = one_of(*graph.mutable_input());
    auto& type = *input.mutable_type()->mutable_tensor_type();
    auto& dims = *type.mutable_shape()->mutable_dim();
    const int way = below(5);
    if (way == 0) {
      type.set_elem_type(below(26));
    } else if (way == 1) {
      file::TensorProto& stored = *graph.add_initializer();
      stored.set_name(input.name());
      stored.set_data_type(file::TensorProto::INT64);
      if (below(4) > 0) stored.add_dims(below(5));
      for (auto left = layerprof::numel({stored.dims().begin(), stored.dims().end()}); left > 0;
           --left)
        stored.add_int64_data(integer());
    } else if (way == 2 || dims.empty()) {
      dims.Add()->set_dim_value(integer());
    } else if (way == 3) {
      dims.RemoveLast();
    } else {
      one_of(dims).set_dim_value(integer());
    }
  }

  /// Nothing is known of the output of a custom operator.
  void hide_type(file::ModelProto& model, file::GraphProto& graph, file::NodeProto& node) {
    if (node.input().empty()) return;
    std::string& input = one_of(*node.mutable_input());
    file::add_node(graph, "Custom", {input}, input + "?").set_domain("my");
    file::import_domain(model, "my");
    input += "?";
  }

  void change_node(file::NodeProto& node, const file::NodeProto& other) {
    static const auto schemas = ONNX_NAMESPACE::OpSchemaRegistry::get_all_schemas();
    const int way = below(8);
    if (way == 0) {
      node.set_op_type(one_of(schemas).Name());
    } else if (way == 1 && !node.input().empty()) {
      node.mutable_input()->RemoveLast();
    } else if (way == 2 && !node.input().empty() && !other.input().empty()) {
      one_of(*node.mutable_input()) = below(4) == 0 ? "" : one_of(other.input());
    } else if (way == 3 && !node.output().empty()) {
      node.mutable_output()->RemoveLast();
    } else if (way == 4 && !node.attribute().empty()) {
      node.mutable_attribute()->RemoveLast();
    } else if (!node.attribute().empty()) {
      change_attribute(one_of(*node.mutable_attribute()));
    }
  }

  void change_attribute(file::AttributeProto& attribute) {
    auto& values = *attribute.mutable_ints();
    if (attribute.type() != file::AttributeProto::INTS) {
      attribute.set_i(integer());
    } else if (values.empty() || below(4) == 0) {
      values.Add(integer());
    } else if (below(3) == 0) {
      values.RemoveLast();
    } else {
      one_of(values) = integer();
    }
  }

  std::mt19937 random_;
};

}  // namespace fuzz
