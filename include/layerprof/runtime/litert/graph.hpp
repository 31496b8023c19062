#pragma once

// What a .tflite file holds, as plain data.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/runtime/litert/schema.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::litert {

/// Where a stored tensor's data is. Tensors that share it are one weight.
struct Extent {
  Index file = none;  ///< Among the model's other files; none for its own.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct FileTensor {
  std::string name{};
  Shape shape{};
  Shape stated{};  ///< With -1 for a size that is free, which `shape` has as 1; or empty.
  ElementType type{};
  Extent data{};
  bool unranked = false;
  bool sparse = false;
  std::int64_t index_bytes = 0;  ///< Of a sparse one.
  std::vector<Index> scales{};   ///< The tensors with its blocks' scales and zero points.

  [[nodiscard]] bool stored() const { return data.size > 0; }
  [[nodiscard]] bool is_open() const { return unranked || std::ranges::count(stated, -1) > 0; }
  [[nodiscard]] std::int64_t bytes() const { return (numel(shape) * type.bits + 7) / 8; }
  [[nodiscard]] std::int64_t stored_bytes() const {
    return sparse || type.bits == 0 ? static_cast<std::int64_t>(data.size) + index_bytes : bytes();
  }
};

struct FileOp {
  std::string type{};
  std::vector<Index> inputs{};  ///< None for one that is left out.
  std::vector<Index> outputs{};
  std::vector<trace::Argument> options{};
  std::vector<Index> callees{};  ///< The subgraphs that it runs.
  std::string variable{};        ///< The one that a VAR_HANDLE stands for.
};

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

  [[nodiscard]] std::vector<Shape> shapes_of(const std::vector<Terminal>& side) const {
    std::vector<Shape> shapes;
    shapes.reserve(side.size());
    for (const Terminal& terminal : side) shapes.push_back(tensors[terminal.tensor].shape);
    return shapes;
  }
};

/// A file of weights beside the model.
struct DataFile {
  std::string name{};
  std::uint64_t needed_bytes = 0;
};

struct FileModel {
  std::vector<Graph> subgraphs{};
  Index entry = 0;  ///< That of the chosen signature.
  std::vector<DataFile> files{};
  bool has_control_flow = false;  ///< A branch or a loop can be reached from the entry.

  [[nodiscard]] const Graph& graph() const { return subgraphs[entry]; }
};

inline void check_shape(const Shape& shape) {
  double count = 1;
  for (const std::int64_t size : shape) {
    count *= static_cast<double>(std::max<std::int64_t>(size, 1));
    if (size < 0 || count > 1e13)
      throw InputError("a tensor has the impossible shape " + format_shape(shape) + ".");
  }
}

}  // namespace layerprof::detail::litert
