#pragma once

// ONNX's operators, by the same conventions as their LibTorch counterparts. Those of ONNX Runtime's
// own domain are among them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/free.hpp>
#include <layerprof/cost/indexing.hpp>
#include <layerprof/cost/onnx_attention.hpp>
#include <layerprof/cost/onnx_signals.hpp>
#include <layerprof/cost/reduction.hpp>
#include <layerprof/cost/solver.hpp>

namespace layerprof::detail::cost {

inline Cost onnx_norm(const OpCall& op) {
  return flops_per_input(op,
                         standardize_flops + one_if(has_input(op, 1)) + one_if(has_input(op, 2)));
}

/// Each input after the first is an addition, a weight or a bias.
template <std::int64_t first>
Cost per_operand(const OpCall& op) {
  std::int64_t flops = first;
  for (std::size_t place = 1; place < 5 || has_input(op, place); ++place)
    flops += one_if(has_input(op, place));
  return flops_per_output(op, flops);
}

/// It reads the same share of the table, of its scales and of its zero points.
inline Cost onnx_quantized_gather(const OpCall& op) {
  const std::int64_t rows = op.size(0, integer_or(op, "gather_axis", 0));
  const std::int64_t stored = op.input_bytes() - op.tensor(1).bytes;
  Cost cost = flops_per_output(op, 2);
  cost.bytes = checked_sum({share(checked_product({stored, input_numel(op, 1)}), rows),
                            op.tensor(1).bytes, op.output_bytes()});
  return cost;
}

/// A table that is dequantized on the way is read as it is stored.
inline Cost onnx_gather(const OpCall& op) {
  const double stored = static_cast<double>(op.tensor(0).bytes) /
                        static_cast<double>(std::max<std::int64_t>(input_numel(op), 1));
  return {.bytes =
              traffic_reading(op, std::llround(stored * static_cast<double>(output_numel(op))))};
}

inline Cost onnx_scatter(const OpCall& op) {
  return {.elementwise =
              op.has("reduction") && op.text("reduction") != "none" ? input_numel(op, 2) : 0};
}

/// The names lack their `onnx::`.
inline constexpr auto onnx_builtins = std::to_array<Builtin>({
    {"Conv ConvTranspose FusedConv CausalConvWithState", onnx_convolution<1, 2>},
    {"ConvInteger", onnx_convolution<1, 4>},
    {"ConvTransposeWithDynamicPads", onnx_convolution<1, 3>},
    {"DeformConv", onnx_deformable_convolution},
    {"QLinearConv", onnx_convolution<3, 8>},
    {"MatMul MatMulInteger QLinearMatMul FusedMatMul TransposeMatMul MatMulInteger16 MatMulBnb4 "
     "MatMulFpQ4",
     onnx_product<0>},
    {"MatMulNBits", onnx_product<5>},
    {"MoE", onnx_experts<2>},
    {"QMoE", onnx_experts<3>},
    {"Gemm FusedGemm GemmFloat8", onnx_product<2>},
    {"DynamicQuantizeMatMul", onnx_product<4>},
    {"QGemm MatMulIntegerToFloat", onnx_product<6>},
    {"Einsum", onnx_einsum},
    {"LSTM GRU RNN DynamicQuantizeLSTM", onnx_recurrent},
    {"Attention QAttention",
     [](const OpCall& op) {
       return op.shape(1).size() == 2 ? onnx_projected_attention(op) : onnx_attention(op);
     }},
    {"MultiHeadAttention", onnx_multi_head_attention<4, 6, 3>},
    {"DecoderMaskedMultiHeadAttention", onnx_multi_head_attention<3, 5, 10>},
    {"GroupQueryAttention", onnx_grouped_attention},
    {"Add Sub Mul Div Mod Pow Neg Abs Sign Reciprocal Sqrt Exp Log Erf Sin Cos Tan Asin Acos Atan "
     "Sinh Cosh Asinh Acosh Atanh Floor Ceil Round Clip Equal Less LessOrEqual Greater "
     "GreaterOrEqual And Or Xor Not IsNaN IsInf Where BitShift BitwiseAnd BitwiseOr BitwiseXor "
     "BitwiseNot Relu LeakyRelu PRelu Elu Selu Celu Gelu Sigmoid Tanh HardSigmoid HardSwish Mish "
     "Softplus Softsign ThresholdedRelu Shrink Hardmax ScaledTanh ParametricSoftplus Scale "
     "RandomNormal RandomNormalLike RandomUniform RandomUniformLike Bernoulli QLinearAdd "
     "QLinearMul QLinearSigmoid QLinearLeakyRelu QLinearWhere",
     per_output<1>},
    {"Max Min Sum", per_operand<0>},
    {"Mean FastGelu BiasGelu", per_operand<1>},
    {"QuickGelu Swish Affine ImageScaler QuantizeLinear DequantizeLinear BatchNormalization",
     per_output<2>},
    {"RotaryEmbedding", onnx_rotary},
    {"DynamicQuantizeLinear RMSNormalization SimplifiedLayerNormalization", per_output<4>},
    {"MeanVarianceNormalization", per_output<standardize_flops>},
    {"SkipSimplifiedLayerNormalization", per_operand<3>},
    {"SkipLayerNormalization", per_operand<standardize_flops>},
    {"LayerNormalization InstanceNormalization GroupNormalization GroupNorm", onnx_norm},
    {"EmbedLayerNormalization QEmbedLayerNormalization",
     [](const OpCall& op) {
       return Cost{.elementwise = checked_product({output_numel(op), standardize_flops + 4}),
                   .bytes = checked_product({op.output_bytes(), 4})};
     }},
    {"LpNormalization", per_output<3>},
    {"LRN",
     [](const OpCall& op) { return flops_per_output(op, checked_sum({op.integer("size"), 5})); }},
    {"Softmax LogSoftmax QLinearSoftmax", per_input<softmax_flops>},
    {"MaxPool AveragePool LpPool QLinearAveragePool NhwcMaxPool MaxpoolWithMask", onnx_window},
    {"GlobalAveragePool GlobalMaxPool GlobalLpPool QLinearGlobalAveragePool ReduceSum ReduceMean "
     "ReduceMax ReduceMin ReduceProd "
     "ReduceLogSum ArgMax ArgMin CumSum CumProd Col2Im NonZero Multinomial",
     per_input<1>},
    {"ReduceL1 ReduceL2 ReduceSumSquare", per_input<2>},
    {"ReduceLogSumExp", per_input<4>},
    {"TopK", onnx_top},
    {"Unique",
     [](const OpCall& op) {
       return flops_per_input(
           op, ceil_log2(op.has("axis") ? op.size(0, op.integer("axis")) : input_numel(op)));
     }},
    {"NonMaxSuppression", onnx_suppression},
    {"STFT", onnx_short_time_transform},
    {"DFT", onnx_fourier_transform},
    {"Det", cubic_method<2>},
    {"Inverse", cubic_method<6>},
    {"CDist", all_distances},
    {"NegativeLogLikelihoodLoss", likelihood_loss},
    {"SoftmaxCrossEntropyLoss", cross_entropy},
    {"Resize Upsample GridSample", onnx_resample},
    {"AffineGrid", affine_grid},
    {"RoiAlign", onnx_roi_align},
    {"MaxRoiPool", roi_pool},
    {"CropAndResize", per_output<8>},
    {"GatherBlockQuantized", onnx_quantized_gather},
    {"Gather GatherElements GatherND Compress", onnx_gather, OpKind::free},
    {"ScatterND ScatterElements Scatter", onnx_scatter, OpKind::free},
    {"Slice DynamicSlice Crop CenterCropPad", copy_of_view, OpKind::free},
    {"Reshape Flatten Squeeze Unsqueeze ExpandDims Identity Dropout", no_traffic, OpKind::view},
    // The nodes within If, Loop and Scan are operators of their own.
    {"Shape Size SequenceLength Optional OptionalHasElement OptionalGetElement If Loop Scan",
     no_traffic, OpKind::free},
    {"ConstantOfShape Range EyeLike HannWindow HammingWindow BlackmanWindow MelWeightMatrix",
     writes_only, OpKind::free},
    // This one is ours: it joins what each round of a loop gave.
    {"StackRounds",
     [](const OpCall& op) { return Cost{.bytes = checked_product({2, op.output_bytes()})}; },
     OpKind::free},
    {"CastLike", reads_first_only, OpKind::free},
    {"Transpose Concat QLinearConcat Split Expand Tile Pad Cast BitCast Trilu OneHot TensorScatter "
     "DepthToSpace SpaceToDepth UnfoldTensor ReverseSequence MaxUnpool SplitToSequence SequenceAt "
     "SequenceConstruct SequenceEmpty SequenceInsert SequenceErase ConcatFromSequence "
     "MemcpyFromHost MemcpyToHost",
     no_arithmetic, OpKind::free},
});

}  // namespace layerprof::detail::cost
