#pragma once

// What each input of an operator is: a parameter, a table, a size.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include <layerprof/runtime/onnx/read/graph.hpp>

namespace layerprof::detail::onnx_file {

/// The operators whose output is their first input, or a part of it, in another form.
inline constexpr std::string_view rearrangements =
    "Gather GatherND Slice Cast Identity Reshape Squeeze Unsqueeze Expand Transpose";

/// Some inputs of some operators, by their positions.
struct Operands {
  std::string_view types{};
  std::vector<int> places{};
};

/// Whether a table lists this input. For an operator that it lacks, the answer is `otherwise`.
inline bool is_among(const std::vector<Operands>& table, const NodeProto& node, int place,
                     bool otherwise = false) {
  for (const auto& [types, places] : table) {
    if (is_op(node, types)) return std::ranges::count(places, place) > 0;
  }
  return otherwise;
}

inline bool is_rotary_table(const NodeProto& node, int place) {
  static const std::vector<Operands> table{{"GroupQueryAttention", {7, 8}},
                                           {"SparseAttention", {9, 10}}};
  return is_op(node, "RotaryEmbedding") ? place > 0 : is_among(table, node, place);
}

/// A convolution, a product, attention, a mixture of experts or a recurrent layer, in any
/// precision.
inline bool is_contraction(const NodeProto& node) {
  constexpr std::array families{"Conv", "MatMul", "Gemm", "Attention", "MoE", "LSTM"};
  return is_op(node, "Einsum GRU RNN CDist") || std::ranges::any_of(families, [&](auto family) {
           return contains(node.op_type(), family);
         });
}

/// Whether a constant at this input is a parameter, and not statistics, a scale, a mask or a size.
inline bool takes_parameter(const NodeProto& node, int place) {
  static const std::vector<Operands> table{
      {"QLinearConv", {3, 8}},
      {"QLinearMatMul", {3}},
      {"QLinearAdd QLinearMul", {0, 3}},
      {"QGemm", {3, 6}},
      {"QAttention Where", {1, 2}},
      {"BatchNormalization", {0, 1, 2}},
      {"ConvInteger MatMulInteger MatMulBnb4 MatMulFpQ4", {1}},
      {"MatMulIntegerToFloat", {1, 6}},
      {"DynamicQuantizeMatMul", {1, 4}},
      {"MatMulNBits", {1, 5}},
      {"GemmFloat8 Attention", {0, 1, 2}},
      {"MultiHeadAttention", {0, 1, 2, 3}},
      {"DecoderMaskedMultiHeadAttention", {0, 1, 2, 10}},
      {"GroupQueryAttention", {0, 1, 2, 11, 14, 15}},
      {"QMoE", {2, 4, 5, 7, 8, 10}},
      {"EmbedLayerNormalization QEmbedLayerNormalization", {2, 3, 4, 5, 6}},
      {"LSTM GRU RNN DynamicQuantizeLSTM", {1, 2, 3, 7}},
      {"Resize Upsample Pad Clip Pow STFT DFT RotaryEmbedding SparseAttention Gather "
       "GatherND GatherElements GatherBlockQuantized Slice Reshape Expand",
       {0}}};
  if (place == 0 && is_contraction(node)) return true;  // Learned queries.
  return is_among(table, node, place, place == 0 || !contains(node.op_type(), "Linear"));
}

/// The lengths and axes that a formula reads from a tensor.
inline bool formula_needs_values(const NodeProto& node, int place) {
  static const std::vector<Operands> table{{"GroupQueryAttention", {5}},
                                           {"Attention", {6}},
                                           {"MultiHeadAttention", {8}},
                                           {"DecoderMaskedMultiHeadAttention", {7}},
                                           {"LSTM GRU RNN DynamicQuantizeLSTM", {4}},
                                           {"STFT", {3}},
                                           {"MatMulFpQ4", {2}},
                                           {"DFT", {1, 2}}};
  return is_among(table, node, place);
}

/// Whether the values of this input decide a shape or an amount of work.
inline bool steers(const NodeProto& node, int place) {
  static const std::vector<Operands> table{
      {"If NonZero Unique ConstantOfShape HannWindow HammingWindow BlackmanWindow StringSplit "
       "StringNormalizer Tokenizer ImageDecoder DynamicTimeWarping",
       {0}},
      {"Reshape Expand Tile TopK OneHot Split SplitToSequence Squeeze Unsqueeze ExpandDims "
       "Upsample Compress CenterCropPad AffineGrid SequenceAt SequenceErase STFT",
       {1}},
      {"Loop MelWeightMatrix", {0, 1}},
      {"Range", {0, 1, 2}},
      {"Slice DynamicSlice", {1, 2, 3, 4}},
      {"Pad", {1, 3}},
      {"Resize", {1, 2, 3}},
      {"Col2Im", {1, 2}},
      {"MaxUnpool ConvTransposeWithDynamicPads", {2}},
      {"CropAndResize", {3}},
      {"GroupQueryAttention", {6}},
      {"NonMaxSuppression", {0, 1, 2, 3, 4}}};
  const bool axes = is_standard(node) && node.op_type().starts_with("Reduce") && place == 1;
  return axes || is_among(table, node, place) || formula_needs_values(node, place);
}

/// Compiled code, and operators such as those of ai.onnx.ml that have tables as attributes.
inline bool holds_own_weights(const NodeProto& node) {
  if (is_standard(node)) return node.op_type() == "EPContext";
  return std::ranges::any_of(node.attribute(), [](const AttributeProto& each) {
    return each.floats_size() > 1 || each.t().dims_size() > 0;
  });
}

/// The bits of each weight in an input that packs several into a byte, or 0.
inline std::int64_t packed_bits(const NodeProto& node, int place) {
  static const std::vector<Operands> table{{"MatMulNBits MatMulBnb4 MatMulFpQ4", {1}},
                                           {"GatherBlockQuantized", {0}},
                                           {"QMoE", {2, 5, 8}}};
  if (!is_among(table, node, place)) return 0;
  return integer_of(node, node.op_type() == "QMoE" ? "expert_weight_bits" : "bits", 4);
}

}  // namespace layerprof::detail::onnx_file
