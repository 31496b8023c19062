#pragma once

// LiteRT's operators, by the same conventions as their LibTorch counterparts. Inputs are arguments
// by position, and options follow by name. Images have their channels last.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/fourier.hpp>
#include <layerprof/cost/onnx.hpp>
#include <layerprof/cost/recurrent.hpp>

namespace layerprof::detail::cost {

inline std::int64_t tflite_activation(const OpCall& op) { return one_if(is_set(op, "activation")); }

inline std::int64_t tflite_epilogue(const OpCall& op, std::size_t bias) {
  return checked_product({output_numel(op), one_if(has_input(op, bias)) + tflite_activation(op)});
}

/// Each weight applies once at each position of the output, whose last dimension is its channels.
inline Cost tflite_weighted(const OpCall& op) {
  const std::int64_t positions = share(output_numel(op), output_size(op, -1));
  return {checked_product({positions, elements_of(op.tensor(1))}), tflite_epilogue(op, 2)};
}

/// A transposed convolution, whose inputs are the output's shape, the weight, the image and the
/// bias.
inline Cost tflite_transposed(const OpCall& op) {
  return {.macs = checked_product({share(input_numel(op, 2), op.size(2, -1)), input_numel(op, 1)}),
          .elementwise = tflite_epilogue(op, 3)};
}

inline Cost tflite_product(const OpCall& op) {
  return {.macs = checked_product({output_numel(op), op.size(0, op.flag("adj_x") ? -2 : -1)})};
}

inline Cost tflite_window(const OpCall& op) {
  return flops_per_output(
      op, checked_product({op.integer("width"), op.integer("height")}) + tflite_activation(op));
}

/// One direction of an LSTM. Its inputs from `first` on are 8 matrices, 3 peepholes, 4 biases and
/// the projection.
inline Cost tflite_lstm(const OpCall& op, std::size_t first) {
  const std::int64_t weights =
      checked_sum({numel_of_inputs(op, first, first + 7), numel_if_given(op, first + 15)});
  const std::int64_t units = checked_product({op.size(first + 3, 0), lstm_unit_flops});
  const std::int64_t flops = checked_sum({units, numel_of_inputs(op, first + 8, first + 14)});
  return times(recurrent_steps(op), {weights, flops});
}

/// The basic cell has five inputs, with all of its weights in the third. The full one may end in
/// the scales of its gates' layer norms.
inline Cost tflite_one_lstm(const OpCall& op) {
  const std::int64_t steps = recurrent_steps(op);
  if (!has_input(op, 6))
    return times(steps,
                 {input_numel(op, 2), checked_product({op.size(2, 0) / 4, lstm_unit_flops + 4})});
  const std::int64_t norms = checked_product({numel_of_inputs(op, 20, 23), standardize_flops + 1});
  return sum_of(tflite_lstm(op, 1), times(steps, {.elementwise = norms}));
}

/// The inputs from 40 on are the matrices for an auxiliary input.
inline Cost tflite_both_lstms(const OpCall& op) {
  const Cost auxiliary = times(recurrent_steps(op), {.macs = numel_of_inputs(op, 40, 47)});
  return sum_of(sum_of(tflite_lstm(op, 1), tflite_lstm(op, 18)), auxiliary);
}

inline Cost tflite_rnn(const OpCall& op) {
  return {.macs = checked_product({recurrent_steps(op), numel_of_inputs(op, 1, 2)}),
          .elementwise = checked_product({output_numel(op), plain_unit_flops + 1})};
}

/// Each direction has two matrices, a bias and a state, and then each one for an auxiliary input.
inline Cost tflite_both_rnns(const OpCall& op) {
  const std::int64_t weights = checked_sum(
      {numel_of_inputs(op, 1, 2), numel_of_inputs(op, 5, 6), numel_of_inputs(op, 10, 11)});
  const std::int64_t flops = checked_product({op.size(1, 0) + op.size(5, 0), plain_unit_flops + 1});
  return times(recurrent_steps(op), {weights, flops});
}

/// SVDF applies one filter over the features, and another over time.
inline Cost tflite_svdf(const OpCall& op) {
  return {checked_product({op.size(0, 0), numel_of_inputs(op, 1, 2)}), tflite_epilogue(op, 3)};
}

/// A real transform of n points has n / 2 + 1 outputs, so the width is worked out from the output.
inline Cost tflite_fourier(const OpCall& op) {
  const std::int64_t frequencies = output_size(op, -1);
  const std::int64_t width = std::max<std::int64_t>(2 * (frequencies - 1), 1);
  const std::int64_t points = checked_product({share(output_numel(op), frequencies), width});
  const std::int64_t length = checked_product({output_size(op, -2), width});
  return {.elementwise = fourier_flops(points, length, true)};
}

/// The indices come first. The table may be quantized where the output is not.
inline Cost tflite_lookup(const OpCall& op) {
  const std::int64_t rows =
      checked_product({input_numel(op), share(op.tensor(1).bytes, op.size(1, 0))});
  return {.bytes = checked_sum({op.tensor(0).bytes, rows, op.output_bytes()})};
}

inline Cost stablehlo_product(const OpCall& op) {
  Cost cost{.macs = output_numel(op)};
  for (const std::int64_t dim : op.integers("contracted"))
    cost.macs = checked_product({cost.macs, op.size(0, dim)});
  return op.has("contracted") ? cost : flops_per_output(op, 1);
}

inline Cost stablehlo_convolution(const OpCall& op) {
  return convolution_cost(op, 1, op.output(), op.size(1, op.integer("features")));
}

/// The names lack their `tflite::`.
inline constexpr auto tflite_builtins = std::to_array<Builtin>({
    {"CONV_2D CONV_3D DEPTHWISE_CONV_2D FULLY_CONNECTED", tflite_weighted},
    {"TRANSPOSE_CONV CONV_3D_TRANSPOSE", tflite_transposed},
    {"BATCH_MATMUL", tflite_product},
    {"LSTM UNIDIRECTIONAL_SEQUENCE_LSTM", tflite_one_lstm},
    {"BIDIRECTIONAL_SEQUENCE_LSTM", tflite_both_lstms},
    {"RNN UNIDIRECTIONAL_SEQUENCE_RNN", tflite_rnn},
    {"BIDIRECTIONAL_SEQUENCE_RNN", tflite_both_rnns},
    {"SVDF", tflite_svdf},
    {"RFFT2D", tflite_fourier},
    {"ADD_N", per_operand<0>},
    {"NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5", non_maximum_suppression},
    {"FAKE_QUANT", per_output<4>},
    // The squares, the sum over the window, and a scale, a shift, a power and a product.
    {"LOCAL_RESPONSE_NORMALIZATION",
     [](const OpCall& op) { return flops_per_output(op, 2 * op.integer("radius") + 6); }},
    {"UNIQUE STABLEHLO_SORT", sorting},
    {"STABLEHLO_DOT_GENERAL", stablehlo_product},
    {"STABLEHLO_CONVOLUTION", stablehlo_convolution},
    {"STABLEHLO_REDUCE_WINDOW",
     [](const OpCall& op) { return flops_per_output(op, checked_numel(op.integers("window"))); }},
    {"STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM "
     "STABLEHLO_CLAMP STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL "
     "STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR "
     "STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT "
     "STABLEHLO_TANH STABLEHLO_COMPARE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT",
     per_output<1>},
    {"ADD SUB MUL DIV",
     [](const OpCall& op) { return flops_per_output(op, 1 + tflite_activation(op)); }},
    {"FLOOR CEIL ROUND LOGISTIC RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 TANH EXP LOG PRELU LEAKY_RELU "
     "ELU GELU HARD_SWISH MAXIMUM MINIMUM NEG ABS SIGN SIN COS ATAN2 SQRT RSQRT SQUARE POW "
     "FLOOR_DIV FLOOR_MOD LESS LESS_EQUAL GREATER GREATER_EQUAL EQUAL NOT_EQUAL LOGICAL_OR "
     "LOGICAL_AND LOGICAL_NOT BITWISE_XOR RIGHT_SHIFT SELECT SELECT_V2 COMPLEX_ABS RANDOM_UNIFORM "
     "RANDOM_STANDARD_NORMAL",
     per_output<1>},
    {"SQUARED_DIFFERENCE QUANTIZE DEQUANTIZE", per_output<2>},
    {"L2_NORMALIZATION", per_output<3>},
    {"SOFTMAX LOG_SOFTMAX", per_input<softmax_flops>},
    {"AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", tflite_window},
    {"MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL ARG_MAX ARG_MIN CUMSUM "
     "WHERE SEGMENT_SUM UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX "
     "UNSORTED_SEGMENT_MIN MULTINOMIAL STABLEHLO_REDUCE",
     per_input<1>},
    {"TOPK_V2",
     [](const OpCall& op) {
       return flops_per_input(op, op.output().empty() ? 0 : ceil_log2(op.output().back() + 1));
     }},
    {"RESIZE_BILINEAR", [](const OpCall& op) { return interpolation_cost(op, 2, 2); }},
    {"GATHER GATHER_ND STABLEHLO_GATHER", gather, OpKind::free},
    {"EMBEDDING_LOOKUP", tflite_lookup, OpKind::free},
    {"SLICE STRIDED_SLICE STABLEHLO_SLICE STABLEHLO_DYNAMIC_SLICE", copy_of_view, OpKind::free},
    {"RESHAPE SQUEEZE EXPAND_DIMS BITCAST STABLEHLO_RESHAPE", no_traffic, OpKind::view},
    // The operators of their subgraphs stand before them in a trace.
    {"IF WHILE STABLEHLO_CASE STABLEHLO_WHILE", no_traffic, OpKind::view},
    {"SHAPE RANK BROADCAST_ARGS VAR_HANDLE CALL_ONCE HASHTABLE HASHTABLE_SIZE", no_traffic,
     OpKind::free},
    {"FILL ZEROS_LIKE RANGE STABLEHLO_IOTA", writes_only, OpKind::free},
    {"CONCATENATION PACK UNPACK SPLIT SPLIT_V TRANSPOSE PAD PADV2 MIRROR_PAD TILE BROADCAST_TO "
     "DEPTH_TO_SPACE SPACE_TO_DEPTH BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND RESIZE_NEAREST_NEIGHBOR "
     "CAST REVERSE_V2 REVERSE_SEQUENCE ONE_HOT SCATTER_ND SPARSE_TO_DENSE DYNAMIC_UPDATE_SLICE "
     "MATRIX_DIAG MATRIX_SET_DIAG REAL IMAG DENSIFY READ_VARIABLE ASSIGN_VARIABLE HASHTABLE_FIND "
     "HASHTABLE_IMPORT DILATE STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVERT "
     "STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_TRANSPOSE",
     no_arithmetic, OpKind::free},
});

}  // namespace layerprof::detail::cost
