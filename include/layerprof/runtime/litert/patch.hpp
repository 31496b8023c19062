#pragma once

// Changed copies of a .tflite file, for LiteRT to run. Throws InputError.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/runtime/litert/file.hpp>

namespace layerprof::detail::litert {

/// Where the tables end: at the first buffer that is stored after them, or with the file.
inline std::size_t end_of_tables(std::string_view bytes) {
  std::size_t end = bytes.size();
  for (const Table& buffer : Table::root_of(bytes).tables(schema::Model::buffers)) {
    if (const auto offset = offset_after_tables(buffer); offset != 0)
      end = std::min<std::size_t>(end, offset);
  }
  return end;
}

/// Edits a copy of the file. An offset in a table points only forward, and at most 2 GiB, so new
/// data goes right after the tables, and the buffers that were there move toward the end.
class Patch {
 public:
  explicit Patch(std::string_view bytes)
      : original_(bytes), end_(end_of_tables(bytes)), tables_(bytes.substr(0, end_)) {}

  void point(std::size_t field_place, std::size_t target) {
    store(field_place, static_cast<std::uint32_t>(target - field_place));
  }

  /// Gives a field that is present a new string, or a new vector of `count` elements.
  void replace(std::size_t field_place, std::size_t count, std::string_view content) {
    tables_.resize((tables_.size() + 3) / 4 * 4 + 4);
    point(field_place, tables_.size() - 4);
    store(tables_.size() - 4, static_cast<std::uint32_t>(count));
    tables_.append(content).push_back('\0');
  }

  std::string finish() {
    const std::size_t shift = (tables_.size() - end_ + 63) / 64 * 64;  // Keeps buffers aligned.
    tables_.resize(end_ + shift);
    for (const Table& buffer : Table::root_of(original_).tables(schema::Model::buffers)) {
      if (const auto offset = offset_after_tables(buffer); offset != 0)
        store(buffer.place_of(schema::Buffer::offset), offset + shift);
    }
    return std::move(tables_.append(original_.substr(end_)));
  }

 private:
  template <class Number>
  void store(std::size_t place, Number value) {
    check_intact(place != 0 && place + sizeof value <= tables_.size(),
                 "a field is missing, or lies among the buffers");
    std::memcpy(&tables_[place], &value, sizeof value);
  }

  std::string_view original_;
  std::size_t end_;
  std::string tables_;
};

/// A graph for `with_only`, without the outputs whose size a kernel may choose as it runs.
inline Graph without_loose_outputs(Graph graph) {
  graph.signature = 0;
  for (const FileOp& op : graph.ops) {
    if (op.callees.empty() && !is_one_of(op.type, "WHERE UNIQUE")) continue;
    std::erase_if(graph.outputs, [&](const Terminal& output) {
      return graph.tensors[output.tensor].is_open() &&
             std::ranges::count(op.outputs, output.tensor) > 0;
    });
  }
  return graph;
}

/// A copy of the file that runs only `graph`: that is its first subgraph, with the inputs and
/// outputs that `graph` lists, and there are no signatures.
inline std::string with_only(std::string_view bytes, const Graph& graph) {
  using enum schema::Model;
  const Table model = Table::root_of(bytes);
  const Table subgraph = model.tables(subgraphs).at(graph.subgraph);
  Patch patch(bytes);
  patch.point(model.place_of(model.bytes(subgraphs).data()), subgraph.place());
  for (const auto side : {schema::SubGraph::inputs, schema::SubGraph::outputs}) {
    std::vector<std::uint32_t> listed;
    for (const Terminal& terminal : side == schema::SubGraph::inputs ? graph.inputs : graph.outputs)
      listed.push_back(static_cast<std::uint32_t>(terminal.tensor));
    patch.replace(subgraph.place_of(side), listed.size(),
                  {reinterpret_cast<const char*>(listed.data()), 4 * listed.size()});
  }
  if (model.has(signature_defs)) patch.replace(model.place_of(signature_defs), 0, {});
  return patch.finish();
}

/// A copy of the file with other names for its files of weights. An empty name changes nothing.
inline std::string with_data_files(std::string_view bytes, const std::vector<std::string>& names) {
  const auto groups = Table::root_of(bytes).tables(schema::Model::external_buffer_groups);
  Patch patch(bytes);
  for (std::size_t at = 0; at < names.size(); ++at) {
    const std::size_t name = groups.at(at).place_of(schema::ExternalBufferGroup::name);
    if (!names[at].empty()) patch.replace(name, names[at].size(), names[at]);
  }
  return patch.finish();
}

}  // namespace layerprof::detail::litert
