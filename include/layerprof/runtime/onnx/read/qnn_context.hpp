#pragma once

// A bare QNN context binary, as an ONNX model of one EPContext node. QNN's system library tells its
// graph, inputs and outputs. The wheel has no headers, so these are the layouts of that interface.

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include <layerprof/runtime/onnx/read/shapes.hpp>
#include <layerprof/support/platform/library.hpp>

namespace layerprof::detail::onnx_file {
namespace qnn {

struct Tensor {
  std::uint64_t version;
  std::uint64_t id;
  const char* name;
  std::uint64_t role_and_layout;
  std::uint32_t dtype;
  std::array<std::uint64_t, 5> quantization;
  std::uint32_t rank;
  const std::uint32_t* sizes;
  std::array<std::uint64_t, 6> rest;
};

struct Graph {
  std::uint64_t version;
  const char* name;
  std::uint32_t input_count;
  const Tensor* inputs;
  std::uint32_t output_count;
  const Tensor* outputs;
};

struct Graphs {
  std::uint32_t count;
  const Graph* first;
};

/// The position of the graphs in this struct depends on `version`.
struct Binary {
  std::uint32_t version;
  std::array<std::uint64_t, 11> head;
  Graphs since_version_3;
  std::uint64_t between;
  Graphs before_version_3;
};

struct System {
  std::uint32_t backend;
  const char* name;
  std::array<std::uint32_t, 3> version;
  std::uint64_t (*create)(void**);
  std::uint64_t (*describe)(void*, void*, std::uint64_t, const Binary**, std::uint64_t*);
  void* unused;
  std::uint64_t (*free)(void*);
};

inline const System& open_system(const std::filesystem::path& folder) {
  void* list = load_library(folder / "libQnnSystem.so", "QNN", "QnnSystemInterface_getProviders");
  const System** systems = nullptr;
  std::uint32_t count = 0;
  using List = std::uint64_t (*)(const System***, std::uint32_t*);
  if (reinterpret_cast<List>(list)(&systems, &count) != 0 || count == 0 ||
      systems[0]->version[0] != 1)
    throw InputError("this QNN has a system interface that layerprof does not know.");
  return *systems[0];
}

/// QNN's 0x0232 is float32: the high byte is the kind, and the low one spells the bits. The two
/// fixed-point kinds become integers.
inline int onnx_type(std::uint32_t dtype) {
  constexpr std::array kinds{"int", "uint", "float", "int", "uint"};
  const std::size_t kind = dtype >> 8U;
  const int code = code_of(
      kind < kinds.size() ? fmt::format("{}{:x}", kinds.at(kind), dtype & 0xffU) : "unknown");
  if (code == 0 && kind != 5)
    throw InputError("it has a tensor of QNN's dtype {:#x}, which ONNX lacks.", dtype);
  return kind == 5 ? TensorProto::BOOL : code;
}

}  // namespace qnn

/// `name` is that of the binary within the session's folder. Throws InputError.
inline ModelProto wrap_qnn_context(std::string bytes, const std::string& name,
                                   const std::filesystem::path& qnn_folder) {
  const qnn::System& system = qnn::open_system(qnn_folder);
  void* handle = nullptr;
  if (system.create(&handle) != 0) throw InputError("QNN's system library does not start.");
  const std::unique_ptr<void, std::uint64_t (*)(void*)> owner(handle, system.free);
  const qnn::Binary* binary = nullptr;
  std::uint64_t size = 0;
  if (system.describe(handle, bytes.data(), bytes.size(), &binary, &size) != 0 || binary == nullptr)
    throw InputError("it is not a QNN context binary, or is truncated or damaged.");
  if (binary->version > 3) throw InputError("it is of a later QNN than layerprof knows.");
  const qnn::Graphs graphs =
      binary->version == 3 ? binary->since_version_3 : binary->before_version_3;
  if (graphs.count != 1) {
    throw InputError(
        "it holds {} graphs and not what joins them. Give the .onnx file that goes with it.",
        graphs.count);
  }

  ModelProto model;
  model.set_ir_version(8);
  model.add_opset_import()->set_version(17);
  import_domain(model, "com.microsoft");
  GraphProto& graph = *model.mutable_graph();
  graph.set_name("QNN");
  NodeProto& node = add_node(graph, "EPContext", {}, "",
                             {{"embed_mode", 0},
                              {"ep_cache_context", name},
                              {"partition_name", graphs.first->name},
                              {"source", qnn_name}});
  node.clear_output();
  node.set_name("context");
  node.set_domain("com.microsoft");
  const auto describe = [](ValueInfoProto& value, const qnn::Tensor& tensor) {
    describe_value(value, tensor.name, qnn::onnx_type(tensor.dtype),
                   Shape(tensor.sizes, tensor.sizes + tensor.rank));
    return value.name();
  };
  for (const qnn::Tensor& input : std::span(graphs.first->inputs, graphs.first->input_count))
    node.add_input(describe(*graph.add_input(), input));
  for (const qnn::Tensor& output : std::span(graphs.first->outputs, graphs.first->output_count))
    node.add_output(describe(*graph.add_output(), output));
  return model;
}

}  // namespace layerprof::detail::onnx_file
