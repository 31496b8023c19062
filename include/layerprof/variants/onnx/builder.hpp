#pragma once

// Adds nodes and constants to an ONNX graph.

#include <ATen/ATen.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <layerprof/observe/tensors.hpp>
#include <layerprof/runtime/onnx/read/file.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::onnx_export {

using onnx_file::AttributeProto;
using onnx_file::GraphProto;
using onnx_file::ModelProto;
using onnx_file::NodeProto;
using onnx_file::Setting;
using onnx_file::Settings;
using onnx_file::TensorProto;
using onnx_file::ValueInfoProto;

using Name = std::string;
using Names = std::vector<Name>;

/// A size at the recorded batch size, and how it grows with each further sample.
struct Size {
  std::int64_t value = 0;
  std::int64_t per_batch = 0;
};

/// Thrown by a lowering for a form of its operator that it does not cover.
struct Unsupported {
  std::string what;
};

inline std::int64_t code_of(c10::ScalarType dtype) {
  const int code = onnx_file::code_of(observe::dtype_name(dtype));
  if (code == 0 || c10::isComplexType(dtype)) throw Unsupported{"on " + observe::dtype_name(dtype)};
  return code;
}

/// Stores a tensor in a graph, and returns its name.
inline Name add_initializer(GraphProto& graph, Name name, const at::Tensor& value) {
  const at::Tensor plain = value.cpu().contiguous();
  TensorProto& tensor = *graph.add_initializer();
  tensor.set_name(name);
  tensor.set_data_type(static_cast<int>(code_of(plain.scalar_type())));
  for (const std::int64_t size : plain.sizes()) tensor.add_dims(size);
  tensor.set_raw_data(plain.const_data_ptr(), plain.nbytes());
  return name;
}

class Builder {
 public:
  GraphProto graph;
  int opset = 17;
  std::string scope;  ///< "/layer1.0.conv1/", before the names of nodes.
  Name extra_batch;   ///< The batch size less the recorded one, as a vector of one.
  /// A float32 weight that this dtype holds exactly is stored in it, and cast on loading.
  c10::ScalarType weight_dtype = at::kFloat;

  Name unique(const std::string& wanted) {
    Name name = wanted;
    // A numbered name may be somebody else's already.
    while (!uses_.try_emplace(name, 0).second)
      name = wanted + "_" + std::to_string(++uses_[wanted]);
    return name;
  }

  Names node_with(std::size_t results, const std::string& type, const Names& inputs,
                  const Settings& settings = {}) {
    const Name name = unique(scope + type);
    const auto output = [&](std::size_t at) {
      return unique(name + "_output_" + std::to_string(at));
    };
    NodeProto& node = onnx_file::add_node(graph, type, inputs, output(0), settings);
    node.set_name(name);
    for (std::size_t at = 1; at < results; ++at) node.add_output(output(at));
    return {node.output().begin(), node.output().end()};
  }

  Name node(const std::string& type, const Names& inputs, const Settings& settings = {}) {
    return node_with(1, type, inputs, settings).front();
  }

  Name constant(const at::Tensor& value, const std::string& name = "") {
    if (c10::elementSize(weight_dtype) < 4 && value.scalar_type() == at::kFloat &&
        value.dim() > 1 && value.to(weight_dtype).to(at::kFloat).equal(value))
      return cast(constant(value.to(weight_dtype), name), weight_dtype, at::kFloat);
    return add_initializer(graph, unique(name.empty() ? scope + "constant" : name), value);
  }

  /// A form of a weight that `make` computes, such as its transpose. It is stored once however
  /// often the weight is used.
  Name derived(const at::Tensor& source, const std::string& name,
               const std::function<at::Tensor()>& make) {
    const std::string role = name.substr(name.rfind('/') + 1);
    Name& known =
        derived_[{source.const_data_ptr(), source.sizes().vec(), source.strides().vec(), role}];
    return known.empty() ? known = constant(make(), name) : known;
  }

  Name scalar(const c10::Scalar& value, c10::ScalarType dtype) {
    return constant(at::scalar_tensor(value, dtype));
  }
  Name integers(const Shape& values) { return constant(at::tensor(values, at::kLong)); }

  Name sizes(const std::vector<Size>& list) {
    const Shape values = mapped(list, &Size::value);
    const Shape growth = mapped(list, &Size::per_batch);
    if (growth == Shape(growth.size())) return integers(values);
    return node("Add", {integers(values), node("Mul", {integers(growth), extra_batch})});
  }

  /// If only one size grows with the batch, it is written as -1, so that the shape is a constant.
  Name reshape(const Name& input, std::vector<Size> shape) {
    const auto grows = [](const Size& size) { return size.per_batch != 0; };
    const bool empty = std::ranges::count(shape, 0, &Size::value) > 0;
    if (!empty && std::ranges::count_if(shape, grows) == 1)
      *std::ranges::find_if(shape, grows) = {-1};
    return node("Reshape", {input, sizes(shape)}, empty ? Settings{{"allowzero", 1}} : Settings{});
  }

  Name flatten(const Name& input) { return node("Reshape", {input, integers({-1})}); }
  Name cast(const Name& input, c10::ScalarType from, c10::ScalarType to) {
    return from == to ? input : node("Cast", {input}, {{"to", code_of(to)}});
  }
  Name transpose(const Name& input, const Shape& order) {
    return node("Transpose", {input}, {{"perm", order}});
  }

  Name slice(const Name& input, std::int64_t dim, Size start, Size end, std::int64_t step = 1) {
    return node("Slice", {input, sizes({start}), sizes({end}), integers({dim}), integers({step})});
  }

  /// Empty `dims` reduce all dimensions. They became an input in opset 18, and for sums in 13.
  Name reduce(const std::string& type, const Name& input, const Shape& dims, bool keep) {
    Names inputs{input};
    Settings settings{{"keepdims", keep}};
    if (!dims.empty() && (opset >= 18 || type == "ReduceSum")) {
      inputs.push_back(integers(dims));
    } else if (!dims.empty()) {
      settings.emplace_back("axes", dims);
    }
    return node(type, inputs, settings);
  }

 private:
  std::unordered_map<std::string, int> uses_;
  std::map<std::tuple<const void*, Shape, Shape, std::string>, Name> derived_;
};

}  // namespace layerprof::detail::onnx_export
