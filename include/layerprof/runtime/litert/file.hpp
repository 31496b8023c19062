#pragma once

// Reads a .tflite file. Throws InputError.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/flatbuffer.hpp>
#include <layerprof/runtime/litert/graph.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::litert {

inline Index checked_index(std::int64_t index, std::size_t count) {
  if (index < 0 || std::cmp_greater_equal(index, count)) fail_damaged();
  return static_cast<Index>(index);
}

/// "forward" is the first, unless one has that name.
inline std::size_t find_signature(const std::vector<Table>& signatures, const std::string& key) {
  std::vector<std::string> keys;
  keys.reserve(signatures.size());
  for (const Table& signature : signatures) keys.push_back(signature.text(2));
  const auto found = std::find(keys.begin(), keys.end(), key);
  if (found == keys.end() && key != "forward")
    throw InputError(keys.empty() ? "it has no signatures." : unknown_word("signature", key, keys));
  return found == keys.end() ? 0 : found - keys.begin();
}

inline std::vector<std::int64_t> read_option(const Table& options, const OptionField& option) {
  switch (option.encoding) {
    case Encoding::byte:
      return {options.number<std::uint8_t>(option.field)};
    case Encoding::int32:
      return {options.number<std::int32_t>(option.field)};
    case Encoding::int64:
      return {options.number<std::int64_t>(option.field)};
    case Encoding::int32_list:
      return options.integers(option.field, 1024);
    default:
      return options.integers<std::int64_t>(option.field, 16);
  }
}

/// The bytes of the segments and indices in a tensor's sparsity parameters.
inline std::int64_t index_bytes_of(const Table& sparsity) {
  const std::vector<Table> dimensions = sparsity.tables(2);
  if (dimensions.size() > 32) fail_damaged();
  std::int64_t bytes = 0;
  for (const Table& dimension : dimensions) {
    for (const std::size_t field : {2, 4}) {
      // The kinds 1, 2 and 3 have elements of 4, 2 and 1 bytes.
      const unsigned kind = dimension.number<std::uint8_t>(field);
      if (kind >= 1 && kind <= 3)
        bytes += std::ssize(dimension.table(field + 1).bytes(0, 8U >> kind));
    }
  }
  return bytes;
}

class ModelReader {
 public:
  ModelReader(std::string_view bytes, const std::string& signature)
      : size_(bytes.size()),
        root_(Table::root_of(bytes)),
        buffers_(root_.tables(4)),
        codes_(root_.tables(1)) {
    const std::vector<Table> signatures = root_.tables(7);
    const std::vector<Table> subgraphs = root_.tables(2);
    const std::size_t chosen = find_signature(signatures, signature);
    if (subgraphs.size() > most_operators) fail_damaged();
    model.subgraphs.resize(subgraphs.size());
    model.entry = checked_index(
        signatures.empty() ? 0 : signatures[chosen].number<std::uint32_t>(4), subgraphs.size());
    read_data_files();
    for (Index at = 0; at < subgraphs.size(); ++at) read_subgraph(subgraphs[at], at);
    model.subgraphs[model.entry].signature = chosen;
    if (!signatures.empty()) name_terminals(signatures[chosen]);
    heights_.resize(subgraphs.size(), none);
    check_calls(model.entry, 0);
  }

  FileModel model;

 private:
  void read_data_files() {
    for (const Table& group : root_.tables(8)) model.files.push_back({group.text(0)});
    for (const Table& entry : root_.tables(9)) {
      const Extent data{checked_index(entry.number<std::uint32_t>(1), model.files.size()),
                        entry.number<std::uint64_t>(2), entry.number<std::uint64_t>(3)};
      if (std::max(data.offset, data.size) > std::uint64_t{1} << 40U) fail_damaged();
      external_.try_emplace(entry.number<std::uint32_t>(0), data);
      std::uint64_t& needed = model.files[data.file].needed_bytes;
      needed = std::max(needed, data.offset + data.size);
    }
  }

  /// It lies among the tables, after them, or in another file.
  [[nodiscard]] Extent data_of(const Table& tensor) const {
    if (const auto id = tensor.number<std::uint32_t>(10); id != 0) {
      if (!external_.contains(id)) fail_damaged();
      return external_.at(id);
    }
    const Table& buffer = buffers_[checked_index(tensor.number<std::uint32_t>(2), buffers_.size())];
    const Extent after{none, buffer.number<std::uint64_t>(1), buffer.number<std::uint64_t>(2)};
    if (after.offset > size_ || (after.offset > 1 && after.size > size_ - after.offset))
      fail_damaged();
    if (const std::string_view own = buffer.bytes(0); !own.empty())
      return {none, buffer.offset_of(own), own.size()};
    return after.offset > 1 ? after : Extent{};
  }

  void read_tensors(const std::vector<Table>& entries, Graph& graph) const {
    // Older converters say of no tensor that it has a rank.
    const auto has_rank = [](const Table& entry) { return entry.number<std::uint8_t>(8) != 0; };
    const bool tells_ranks = std::ranges::any_of(entries, has_rank);
    for (const Table& entry : entries) {
      FileTensor tensor{entry.text(3), entry.integers(0, 16), entry.integers(7, 16),
                        element_type(entry.number<std::uint8_t>(1)), data_of(entry)};
      check_shape(tensor.shape);
      tensor.unranked = tells_ranks && !has_rank(entry) && tensor.shape.empty() &&
                        !tensor.stored() && tensor.type.bits > 0;
      tensor.sparse = entry.place_of(6) != 0 && tensor.stored();
      tensor.index_bytes = index_bytes_of(entry.table(6));
      constexpr int blockwise = 2;
      for (const std::size_t field : {0, 1}) {
        if (entry.table(4).number<std::uint8_t>(4) != blockwise) break;
        const auto scales = entry.table(4).table(5).number<std::int32_t>(field);
        if (scales >= 0) tensor.scales.push_back(checked_index(scales, entries.size()));
      }
      graph.tensors.push_back(std::move(tensor));
    }
  }

  [[nodiscard]] FileOp read_op(const Table& entry, std::size_t tensors) const {
    const Table& code = codes_[checked_index(entry.number<std::uint32_t>(0), codes_.size())];
    // Older files have only the first, which stops at 127.
    FileOp op{operator_name(
        std::max<std::int64_t>(code.number<std::uint8_t>(0), code.number<std::int32_t>(3)))};
    if (op.type == "CUSTOM") op.type = "custom_" + code.text(1);
    for (const std::int64_t input : entry.integers(1, 1024))
      op.inputs.push_back(input == -1 ? none : checked_index(input, tensors));
    for (const std::int64_t output : entry.integers(2, 1024)) {
      if (output != -1) op.outputs.push_back(checked_index(output, tensors));
    }
    const Table options = entry.table(op.type.starts_with("STABLEHLO_") ? 12 : 4);
    if (op.type == "VAR_HANDLE") op.variable = options.text(0) + options.text(1);
    for (const OptionField& option : option_fields) {
      if (!is_one_of(op.type, option.operators)) continue;
      std::vector<std::int64_t> values = read_option(options, option);
      if (std::string_view(option.name) == "subgraph") {
        for (const std::int64_t callee : values)
          op.callees.push_back(checked_index(callee, model.subgraphs.size()));
      } else {
        for (std::int64_t& value : values) value = std::clamp<std::int64_t>(value, 0, INT32_MAX);
        op.options.push_back({.name = option.name, .integers = std::move(values)});
      }
    }
    return op;
  }

  void read_subgraph(const Table& subgraph, Index index) {
    Graph& graph = model.subgraphs[index];
    graph.subgraph = index;
    graph.name = subgraph.text(4);
    const std::vector<Table> tensors = subgraph.tables(0);
    const std::vector<Table> ops = subgraph.tables(3);
    check_operator_count(operators_ += ops.size());
    count_tensors(tensors.size());
    read_tensors(tensors, graph);
    for (const Table& entry : ops) graph.ops.push_back(read_op(entry, tensors.size()));
    for (const std::size_t side : {0, 1}) {
      for (const std::int64_t listed : subgraph.integers(1 + side, 10 * most_operators)) {
        count_tensors(1);
        const Index tensor = checked_index(listed, tensors.size());
        (side == 0 ? graph.inputs : graph.outputs).push_back({graph.tensors[tensor].name, tensor});
      }
    }
  }

  void count_tensors(std::size_t more) {
    tensors_ += more;
    if (tensors_ > 10 * most_operators) fail_damaged();
  }

  /// LiteRT takes them in the graph's order, whatever that of the signature.
  void name_terminals(const Table& signature) {
    Graph& graph = model.subgraphs[model.entry];
    for (const std::size_t side : {0, 1}) {
      std::map<Index, std::string> names;
      for (const Table& entry : signature.tables(side))
        names[entry.number<std::uint32_t>(1)] = entry.text(0);
      for (Terminal& terminal : side == 0 ? graph.inputs : graph.outputs)
        terminal.name = names.try_emplace(terminal.tensor, terminal.name).first->second;
    }
  }

  /// Returns how deep the calls below a subgraph go. One that calls itself has no end to them.
  std::size_t check_calls(Index subgraph, std::size_t depth) {
    if (depth + (heights_[subgraph] == none ? 0 : heights_[subgraph]) > most_graph_nesting)
      throw InputError(
          fmt::format("its subgraphs are nested more than {} deep.", most_graph_nesting));
    if (heights_[subgraph] != none) return heights_[subgraph];
    std::size_t height = 0;
    for (const FileOp& op : model.subgraphs[subgraph].ops) {
      model.has_control_flow |= is_loop(op.type) || is_branch(op.type);
      if (is_branch(op.type) && op.callees.empty()) fail_damaged();
      for (const Index callee : op.callees) {
        if (op.type != "CALL_ONCE") check_terminals(op, callee);
        height = std::max(height, 1 + check_calls(callee, depth + 1));
      }
    }
    return heights_[subgraph] = height;
  }

  void check_terminals(const FileOp& op, Index callee) const {
    const Graph& graph = model.subgraphs[callee];
    const bool tests = is_loop(op.type) && callee != op.callees[1];
    if (graph.inputs.size() + (is_branch(op.type) ? 1 : 0) != op.inputs.size() ||
        graph.outputs.size() != (tests ? 1 : op.outputs.size()) ||
        std::ranges::count(op.inputs, none) > 0 ||
        (is_loop(op.type) && op.inputs.size() != op.outputs.size()))
      fail_damaged();
  }

  std::size_t size_;
  Table root_;
  std::vector<Table> buffers_;
  std::vector<Table> codes_;
  std::map<std::uint32_t, Extent> external_;
  std::vector<std::size_t> heights_;
  std::size_t operators_ = 0;
  std::size_t tensors_ = 0;
};

inline FileModel read_model(std::string_view bytes, const std::string& signature = "forward") {
  return std::move(ModelReader(bytes, signature).model);
}

}  // namespace layerprof::detail::litert
