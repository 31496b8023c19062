#pragma once

// Reads the tables of a .tflite file into a FileModel, and checks every index. Throws InputError.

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

/// `what` is the thing that there are `count` of: "tensor".
inline Index checked_index(std::int64_t index, std::size_t count, const char* what) {
  if (index < 0 || std::cmp_greater_equal(index, count))
    check_intact(false, fmt::format("it refers to {} {}, and has {}", what, index, count));
  return static_cast<Index>(index);
}

/// The default key, "forward", means the first signature unless one has that name.
inline std::size_t find_signature(const std::vector<Table>& signatures, const std::string& key) {
  const auto keys = mapped(
      signatures, [](const Table& each) { return each.text(schema::SignatureDef::signature_key); });
  const auto found = std::find(keys.begin(), keys.end(), key);
  if (found == keys.end() && key != "forward")
    throw InputError(keys.empty() ? "it has no signatures." : unknown_word("signature", key, keys));
  return found == keys.end() ? 0 : found - keys.begin();
}

inline std::vector<std::int64_t> read_option(const Table& options, const OptionField& option) {
  const schema::Options field{option.number};
  switch (option.encoding) {
    case Encoding::byte:
      return {options.number<std::uint8_t>(field)};
    case Encoding::int32:
      return {options.number<std::int32_t>(field)};
    case Encoding::int64:
      return {options.number<std::int64_t>(field)};
    case Encoding::int32_list:
      return options.integers(field, 1024);
    default:
      return options.integers<std::int64_t>(field, 16);
  }
}

/// The bytes of the segments and indices in a tensor's sparsity parameters.
inline std::int64_t index_bytes_of(const Table& sparsity) {
  using enum schema::DimensionMetadata;
  const std::vector<Table> dimensions = sparsity.tables(schema::SparsityParameters::dim_metadata);
  check_intact(dimensions.size() <= most_dimensions, "a sparse tensor has too many dimensions");
  std::int64_t bytes = 0;
  for (const Table& dimension : dimensions) {
    for (const auto& [type, list] : {std::pair(segments_type, segments), {indices_type, indices}}) {
      // The types 1, 2 and 3 are vectors of int32, uint16 and uint8.
      const unsigned kind = dimension.number<std::uint8_t>(type);
      if (kind < 1 || kind > 3) continue;
      bytes +=
          std::ssize(dimension.table(list).bytes(schema::SparseIndexVector::values, 8U >> kind));
    }
  }
  return bytes;
}

/// The tensors that hold the scales and zero points of a blockwise quantization, among `count`.
inline std::vector<Index> block_scales_of(const Table& quantization, std::size_t count) {
  using enum schema::QuantizationParameters;
  using enum schema::BlockwiseQuantization;
  if (quantization.number<std::uint8_t>(details_type) != schema::blockwise) return {};
  std::vector<Index> tensors;
  for (const auto field : {scales, zero_points}) {
    const auto tensor = quantization.table(details).number<std::int32_t>(field);
    if (tensor >= 0) tensors.push_back(checked_index(tensor, count, "tensor"));
  }
  return tensors;
}

/// Where a buffer's data starts if it follows the tables, or else 0. The schema reserves 1 too.
inline std::uint64_t offset_after_tables(const Table& buffer) {
  const auto offset = buffer.number<std::uint64_t>(schema::Buffer::offset);
  return offset > 1 ? offset : 0;
}

class ModelReader {
 public:
  ModelReader(std::string_view bytes, const std::string& signature)
      : size_(bytes.size()),
        root_(Table::root_of(bytes)),
        buffers_(root_.tables(schema::Model::buffers)),
        codes_(root_.tables(schema::Model::operator_codes)) {
    const std::vector<Table> signatures = root_.tables(schema::Model::signature_defs);
    const std::vector<Table> subgraphs = root_.tables(schema::Model::subgraphs);
    const std::size_t chosen = find_signature(signatures, signature);
    check_intact(subgraphs.size() <= most_operators, "it has too many subgraphs");
    model.subgraphs.resize(subgraphs.size());
    model.entry = checked_index(
        signatures.empty() ? 0 : signatures[chosen].number(schema::SignatureDef::subgraph_index),
        subgraphs.size(), "subgraph");
    read_data_files();
    for (Index at = 0; at < subgraphs.size(); ++at) read_subgraph(subgraphs[at], at);
    Graph& graph = model.subgraphs[model.entry];
    graph.signature = chosen;
    if (!signatures.empty()) {
      rename(graph.inputs, signatures[chosen].tables(schema::SignatureDef::inputs));
      rename(graph.outputs, signatures[chosen].tables(schema::SignatureDef::outputs));
    }
    heights_.resize(subgraphs.size(), none);
    check_calls(model.entry, 0);
  }

  FileModel model;

 private:
  void read_data_files() {
    using enum schema::ExternalBuffer;
    for (const Table& file : root_.tables(schema::Model::external_buffer_groups))
      model.files.push_back({file.text(schema::ExternalBufferGroup::name)});
    for (const Table& entry : root_.tables(schema::Model::external_buffers)) {
      const Extent data{checked_index(entry.number(group), model.files.size(), "file of weights"),
                        entry.number<std::uint64_t>(offset), entry.number<std::uint64_t>(length)};
      check_intact(std::max(data.offset, data.size) <= std::uint64_t{1} << 40U,
                   "a file of weights would be larger than 1 TiB");
      external_.try_emplace(entry.number(id), data);
      std::uint64_t& needed = model.files[data.file].needed_bytes;
      needed = std::max(needed, data.offset + data.size);
    }
  }

  /// A tensor's data lies among the tables, after them, or in another file.
  [[nodiscard]] Extent data_of(const Table& tensor) const {
    if (const auto id = tensor.number(schema::Tensor::external_buffer); id != 0) {
      check_intact(external_.contains(id), "a tensor's external buffer is not listed");
      return external_.at(id);
    }
    const Table& buffer =
        buffers_[checked_index(tensor.number(schema::Tensor::buffer), buffers_.size(), "buffer")];
    const std::uint64_t start = offset_after_tables(buffer);
    const Extent after{none, start,
                       start == 0 ? 0 : buffer.number<std::uint64_t>(schema::Buffer::size)};
    check_intact(start <= size_ && after.size <= size_ - start,
                 "a buffer runs past the end of the file");
    const std::string_view among = buffer.bytes(schema::Buffer::data);
    return among.empty() ? after : Extent{none, buffer.place_of(among.data()), among.size()};
  }

  void read_tensors(const std::vector<Table>& entries, Graph& graph) const {
    using enum schema::Tensor;
    // Older converters never set has_rank, so it counts only if some tensor has it.
    const auto is_ranked = [](const Table& entry) {
      return entry.number<std::uint8_t>(has_rank) != 0;
    };
    const bool tells_ranks = std::ranges::any_of(entries, is_ranked);
    for (const Table& entry : entries) {
      FileTensor tensor{entry.text(name), entry.integers(shape, 16),
                        entry.integers(shape_signature, 16),
                        element_type(entry.number<std::uint8_t>(type)), data_of(entry)};
      check_shape(tensor.shape);
      tensor.unranked = tells_ranks && !is_ranked(entry) && tensor.shape.empty() &&
                        !tensor.stored() && tensor.type.bits > 0;
      tensor.sparse = entry.has(sparsity) && tensor.stored();
      tensor.index_bytes = index_bytes_of(entry.table(sparsity));
      tensor.scales = block_scales_of(entry.table(quantization), entries.size());
      graph.tensors.push_back(std::move(tensor));
    }
  }

  [[nodiscard]] FileOp read_op(const Table& entry, std::size_t tensors) const {
    using enum schema::Operator;
    using enum schema::OperatorCode;
    using enum schema::VarHandleOptions;
    const Table& code =
        codes_[checked_index(entry.number(opcode_index), codes_.size(), "operator code")];
    // Older files have only the deprecated code, which stops at 127.
    FileOp op{
        operator_name(std::max<std::int64_t>(code.number<std::uint8_t>(deprecated_builtin_code),
                                             code.number<std::int32_t>(builtin_code)))};
    if (op.type == "CUSTOM") op.type = "custom_" + code.text(custom_code);
    for (const std::int64_t input : entry.integers(inputs, 1024))
      op.inputs.push_back(input == -1 ? none : checked_index(input, tensors, "tensor"));
    for (const std::int64_t output : entry.integers(outputs, 1024)) {
      if (output != -1) op.outputs.push_back(checked_index(output, tensors, "tensor"));
    }
    const Table options =
        entry.table(op.type.starts_with("STABLEHLO_") ? builtin_options_2 : builtin_options);
    if (op.type == "VAR_HANDLE") op.variable = options.text(container) + options.text(shared_name);
    for (const OptionField& option : option_fields) {
      if (!is_one_of(op.type, option.operators)) continue;
      std::vector<std::int64_t> values = read_option(options, option);
      if (std::string_view(option.name) == "subgraph") {
        for (const std::int64_t callee : values)
          op.callees.push_back(checked_index(callee, model.subgraphs.size(), "subgraph"));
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
    graph.name = subgraph.text(schema::SubGraph::name);
    const std::vector<Table> tensors = subgraph.tables(schema::SubGraph::tensors);
    const std::vector<Table> ops = subgraph.tables(schema::SubGraph::operators);
    check_operator_count(operators_ += ops.size());
    count_tensors(tensors.size());
    read_tensors(tensors, graph);
    for (const Table& entry : ops) graph.ops.push_back(read_op(entry, tensors.size()));
    for (const auto side : {schema::SubGraph::inputs, schema::SubGraph::outputs}) {
      auto& terminals = side == schema::SubGraph::inputs ? graph.inputs : graph.outputs;
      for (const std::int64_t listed : subgraph.integers(side, 10 * most_operators)) {
        count_tensors(1);
        const Index tensor = checked_index(listed, tensors.size(), "tensor");
        terminals.push_back({graph.tensors[tensor].name, tensor});
      }
    }
  }

  void count_tensors(std::size_t more) {
    tensors_ += more;
    check_intact(tensors_ <= 10 * most_operators, "it has too many tensors");
  }

  /// Gives inputs or outputs their names in a signature. Their order stays the graph's, which is
  /// the one that LiteRT uses.
  static void rename(std::vector<Terminal>& terminals, const std::vector<Table>& tensor_maps) {
    std::map<Index, std::string> names;
    for (const Table& entry : tensor_maps)
      names[entry.number(schema::TensorMap::tensor_index)] = entry.text(schema::TensorMap::name);
    for (Terminal& terminal : terminals)
      terminal.name = names.try_emplace(terminal.tensor, terminal.name).first->second;
  }

  /// Returns how deep the calls below a subgraph go. The limit on that also stops a recursion.
  std::size_t check_calls(Index subgraph, std::size_t depth) {
    if (depth + (heights_[subgraph] == none ? 0 : heights_[subgraph]) > most_graph_nesting)
      throw InputError("its subgraphs are nested more than {} deep.", most_graph_nesting);
    if (heights_[subgraph] != none) return heights_[subgraph];
    std::size_t height = 0;
    for (const FileOp& op : model.subgraphs[subgraph].ops) {
      model.has_control_flow |= is_loop(op.type) || is_branch(op.type);
      check_intact(!is_branch(op.type) || !op.callees.empty(), "a branch has no subgraphs");
      for (const Index callee : op.callees) {
        if (op.type != "CALL_ONCE") check_terminals(op, callee);
        height = std::max(height, 1 + check_calls(callee, depth + 1));
      }
    }
    return heights_[subgraph] = height;
  }

  void check_terminals(const FileOp& op, Index callee) const {
    const Graph& graph = model.subgraphs[callee];
    const bool is_condition = is_loop(op.type) && callee != op.callees[1];
    check_intact(graph.inputs.size() + (is_branch(op.type) ? 1 : 0) == op.inputs.size() &&
                     graph.outputs.size() == (is_condition ? 1 : op.outputs.size()) &&
                     std::ranges::count(op.inputs, none) == 0 &&
                     (!is_loop(op.type) || op.inputs.size() == op.outputs.size()),
                 "the inputs or outputs of a subgraph do not match those of its caller");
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
