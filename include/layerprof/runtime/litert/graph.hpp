#pragma once

// What a .tflite file holds, as plain data.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/runtime/litert/schema.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::litert {

/// Where a stored tensor's data is. Tensors that share it are one weight.
struct Extent {
  Index file = none;  ///< An index into FileModel::files, or none for the model's own file.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct FileTensor {
  std::string name{};
  Shape shape{};
  Shape stated{};  ///< Empty, or the shape with -1 for each free size, where `shape` has 1.
  ElementType type{};
  Extent data{};
  bool unranked = false;
  bool sparse = false;
  std::int64_t index_bytes = 0;  ///< The size of a sparse tensor's indices.
  std::vector<Index> scales{};   ///< The tensors with its blocks' scales and zero points.

  [[nodiscard]] bool stored() const { return data.size > 0; }
  [[nodiscard]] bool is_open() const { return unranked || std::ranges::count(stated, -1) > 0; }
  [[nodiscard]] std::int64_t bytes() const { return type.bytes_for(numel(shape)); }
  [[nodiscard]] std::int64_t stored_bytes() const {
    return sparse || type.bits == 0 ? static_cast<std::int64_t>(data.size) + index_bytes : bytes();
  }
};

struct FileOp {
  std::string type{};
  std::vector<Index> inputs{};  ///< `none` for an optional input that is left out.
  std::vector<Index> outputs{};
  std::vector<trace::Argument> options{};
  std::vector<Index> callees{};  ///< The subgraphs that it runs.
  std::string variable{};        ///< The name of the variable that a VAR_HANDLE refers to.
};

/// An input or an output of a graph.
struct Terminal {
  std::string name{};
  Index tensor = 0;
};

struct Graph {
  std::size_t signature = 0;
  std::size_t subgraph = 0;
  std::string name{};
  std::vector<FileTensor> tensors{};
  std::vector<FileOp> ops{};
  std::vector<Terminal> inputs{};
  std::vector<Terminal> outputs{};

  [[nodiscard]] std::vector<Shape> input_shapes() const {
    return mapped(inputs, [&](const Terminal& input) { return tensors[input.tensor].shape; });
  }
};

/// A file of weights beside the model.
struct DataFile {
  std::string name{};
  std::uint64_t needed_bytes = 0;
};

struct FileModel {
  std::vector<Graph> subgraphs{};
  Index entry = 0;  ///< The subgraph of the chosen signature.
  std::vector<DataFile> files{};
  bool has_control_flow = false;  ///< A branch or a loop can be reached from the entry.

  [[nodiscard]] const Graph& graph() const { return subgraphs[entry]; }
};

inline void check_shape(const Shape& shape) { runtime::check_shape(shape, 1e13); }

}  // namespace layerprof::detail::litert
