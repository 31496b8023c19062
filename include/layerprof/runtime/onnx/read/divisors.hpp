#pragma once

// ONNX and ONNX Runtime divide by strides, groups and their like without looking, and an integer
// division by zero ends the process. So these are checked before either sees a node.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <layerprof/runtime/onnx/read/stored_data.hpp>

namespace layerprof::detail::onnx_file {

[[noreturn]] inline void fail_on_size(const NodeProto& node, std::string_view what,
                                      std::int64_t value, std::string_view rule) {
  throw InputError("the {} node '{}' has {} in its {}, which {}. Export it again.", node.op_type(),
                   label_of(node), value, what, rule);
}

inline void check_size_attributes(const NodeProto& node) {
  constexpr std::string_view sizes =
      "strides dilations group groups num_groups kernel_shape blocksize block_size "
      "sparse_block_size num_heads q_num_heads kv_num_heads hidden_size qkv_hidden_sizes "
      "num_outputs num_scan_inputs pooled_shape output_height output_width size bits "
      "expert_weight_bits K N k";
  // For these, 0 means that there are no blocks, or that the heads are a dimension.
  const std::int64_t least = is_op(node, "QuantizeLinear DequantizeLinear RotaryEmbedding") ? 0 : 1;
  for (const AttributeProto& attribute : node.attribute()) {
    const std::string& name = attribute.name();
    if (!is_one_of(name, sizes) || (name == "k" && !is_op(node, "MoE QMoE"))) continue;
    Integers values(attribute.ints().begin(), attribute.ints().end());
    if (values.empty() && attribute.type() != AttributeProto::INTS) values = {attribute.i()};
    const std::int64_t low = name == "block_size" && node.op_type() == "QMoE" ? 0 : least;
    for (const std::int64_t value : values) {
      if (value < low || value > INT32_MAX)
        fail_on_size(node, name, value, fmt::format("must be from {} to {}", low, INT32_MAX));
    }
  }
}

/// The inputs of a node that must hold no integer 0, each with what to call it.
inline std::vector<std::pair<std::string, std::string_view>> divisors_of(const NodeProto& node) {
  using Divisor = std::tuple<std::string_view, int, std::string_view>;
  constexpr auto all = std::to_array<Divisor>({{"Div Mod", 1, "divisor"},
                                               {"Range", 2, "step"},
                                               {"Slice", 4, "steps"},
                                               {"STFT", 1, "frame_step"},
                                               {"STFT", 3, "frame_length"},
                                               {"DFT", 1, "dft_length"},
                                               {"Col2Im", 2, "block_shape"}});
  std::vector<std::pair<std::string, std::string_view>> found;
  for (const auto& [types, place, what] : all) {
    if (is_op(node, types)) found.emplace_back(input_of(node, place), what);
  }
  return found;
}

inline bool holds_zero(const std::optional<Integers>& values) {
  return values && std::find(values->begin(), values->end(), 0) != values->end();
}

inline void check_size_operands(const NodeProto& node, const StoredByName& stored) {
  auto divisors = divisors_of(node);
  const TensorProto* second =
      mapped_or(stored, input_of(node, is_op(node, "QLinearConv") ? 3 : 1), nullptr);
  if (second != nullptr && is_op(node, "SplitToSequence") && second->dims().empty())
    divisors.emplace_back(node.input(1), "split");
  for (const auto& [name, what] : divisors) {
    if (stored.contains(name) && holds_zero(integers_of(*stored.at(name))))
      fail_on_size(node, what, 0, "is divided by");
  }
  if (second != nullptr && numel(shape_of(*second)) == 0 &&
      is_op(node, "Conv ConvTranspose ConvInteger FusedConv DeformConv QLinearConv"))
    fail_on_size(node, "weight's shape", 0, "is divided by");
}

/// The graph's tensors must have unique names, and have passed check_data. Throws InputError.
inline void check_divisors(const GraphProto& root) {
  const StoredByName stored = stored_by_name(root);
  for (const NodeProto* node : all_nodes(root)) {
    if (!is_standard(*node)) continue;
    check_size_attributes(*node);
    check_size_operands(*node, stored);
  }
}

}  // namespace layerprof::detail::onnx_file
