#pragma once

// What layerprof needs of TFLite's schema (schema.fbs in LiteRT's source): the numbers of fields,
// operators and dtypes.

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/runtime/element_type.hpp>

namespace layerprof::detail::litert {

// The fields that are read of each table. A field's number is its position in the table's
// declaration, where a union takes two: the type of its member, and then the member.
namespace schema {

enum class Model {
  operator_codes = 1,
  subgraphs = 2,
  buffers = 4,
  signature_defs = 7,
  external_buffer_groups = 8,
  external_buffers = 9,
};
enum class SubGraph { tensors, inputs, outputs, operators, name };
enum class Operator {
  opcode_index = 0,
  inputs = 1,
  outputs = 2,
  builtin_options = 4,
  builtin_options_2 = 12,  ///< Those of the StableHLO operators.
};
enum class OperatorCode { deprecated_builtin_code = 0, custom_code = 1, builtin_code = 3 };
enum class VarHandleOptions { container, shared_name };
enum class Tensor {
  shape = 0,
  type = 1,
  buffer = 2,
  name = 3,
  quantization = 4,
  sparsity = 6,
  shape_signature = 7,
  has_rank = 8,
  external_buffer = 10,
};
enum class Buffer { data, offset, size };
enum class ExternalBuffer { id, group, offset, length };
enum class ExternalBufferGroup { name };
enum class SignatureDef { inputs = 0, outputs = 1, signature_key = 2, subgraph_index = 4 };
enum class TensorMap { name, tensor_index };
enum class QuantizationParameters { details_type = 4, details = 5 };
enum class BlockwiseQuantization { scales, zero_points };
enum class SparsityParameters { dim_metadata = 2 };
enum class DimensionMetadata { segments_type = 2, segments = 3, indices_type = 4, indices = 5 };
enum class SparseIndexVector { values };
/// Each operator has a table of its own for its options. `option_fields` names their fields.
enum class Options {};

/// The `details_type` of a BlockwiseQuantization.
inline constexpr int blockwise = 2;

}  // namespace schema

inline std::string operator_name(std::int64_t code) {
  static const std::vector<std::string> names = split(
      "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
      "EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
      "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU "
      "RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH "
      "CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD "
      "UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB "
      "DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP "
      "TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX "
      "MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV "
      "SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN "
      "FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK "
      "REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE "
      "RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
      "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE "
      "MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 "
      "SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES "
      "CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE HASHTABLE_FIND "
      "HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE "
      "ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL "
      "GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX "
      "UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT "
      "STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM "
      "STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM "
      "STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS "
      "STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG "
      "STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER "
      "STABLEHLO_RSQRT STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER "
      "STABLEHLO_COMPARE STABLEHLO_CONVERT STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE "
      "STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT "
      "STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR "
      "REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE",
      " ");
  return code >= 0 && code < std::ssize(names) ? names[code] : "BUILTIN_" + std::to_string(code);
}

enum class Encoding : std::uint8_t { byte, int32, int64, int32_list, int64_list };

/// An option of some operators, which their cost formula reads by `name`. An option called
/// "subgraph" is for the tracer instead: it is the index of a subgraph that the operator runs.
struct OptionField {
  std::string_view operators;
  const char* name;
  int number;
  Encoding encoding = Encoding::byte;
};

inline constexpr std::string_view pools = "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D";

inline constexpr auto option_fields = std::to_array<OptionField>({
    {"ADD SUB MUL DIV FULLY_CONNECTED", "activation", 0},
    {"CONV_2D TRANSPOSE_CONV", "activation", 3},
    {"DEPTHWISE_CONV_2D CONV_3D CONV_3D_TRANSPOSE", "activation", 4},
    {pools, "width", 3, Encoding::int32},
    {pools, "height", 4, Encoding::int32},
    {pools, "activation", 5},
    {"BATCH_MATMUL", "adj_x", 0},
    {"LOCAL_RESPONSE_NORMALIZATION", "radius", 0, Encoding::int32},
    {"SVDF", "activation", 1},
    {"STABLEHLO_DOT_GENERAL", "contracted", 2, Encoding::int64_list},
    {"STABLEHLO_CONVOLUTION", "features", 9, Encoding::int64},
    {"STABLEHLO_REDUCE_WINDOW", "window", 0, Encoding::int64_list},
    {"STABLEHLO_SORT", "dim", 0, Encoding::int64},
    {"IF WHILE STABLEHLO_WHILE CALL CALL_ONCE", "subgraph", 0, Encoding::int32},
    {"IF WHILE STABLEHLO_WHILE STABLEHLO_COMPOSITE", "subgraph", 1, Encoding::int32},
    {"STABLEHLO_CASE", "subgraph", 0, Encoding::int32_list},
});

/// A loop has two subgraphs: the condition, and then the body.
inline bool is_loop(const std::string& type) { return is_one_of(type, "WHILE STABLEHLO_WHILE"); }
/// A branch's first input picks one of its subgraphs, which gets the other inputs.
inline bool is_branch(const std::string& type) { return is_one_of(type, "IF STABLEHLO_CASE"); }
/// A composite only calls one subgraph, whose operators LiteRT inlines.
inline bool is_composite(const std::string& type) {
  return is_one_of(type, "STABLEHLO_COMPOSITE CALL");
}

using runtime::ElementType;

inline ElementType element_type(std::size_t code) {
  static const std::vector<std::string> names = split(
      "float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 "
      "uint64 resource variant uint32 uint16 int4 bfloat16 int2 uint4 float8_e4m3fn float8_e5m2",
      " ");
  return code < names.size() ? ElementType::called(names[code]) : ElementType{};
}

}  // namespace layerprof::detail::litert
