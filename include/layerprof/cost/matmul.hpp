#pragma once

// Each output element of a matrix product takes one MAC per contracted element. The output's
// shape already reflects broadcasting and vector operands, and no weight layout matters.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail {

inline std::int64_t product_macs(const OpCall& op, ArgumentKey left) {
  return checked_product({output_numel(op), op.size(left, -1)});
}

inline Cost linear_map(const OpCall& op) {
  return {.macs = product_macs(op, 0), .elementwise = epilogue_flops(op, 1)};
}

inline Cost matrix_product(const OpCall& op) {
  if (op.has("nested_lengths")) op.fail("the trace does not hold a nested tensor's matrices");
  return {.macs = product_macs(op, 0)};
}

/// With `beta` zero the first argument is ignored, and serves only to give a shape.
inline std::int64_t addend_flops(const OpCall& op) {
  return op.has("beta") && op.real("beta") == 0 ? 0 : output_numel(op);
}

inline Cost product_plus_addend(const OpCall& op) {
  return {.macs = product_macs(op, 1), .elementwise = addend_flops(op)};
}

inline Cost product_with_activation(const OpCall& op) {
  return {.macs = product_macs(op, 1),
          .elementwise = checked_sum({addend_flops(op), output_numel(op)})};
}

inline Cost product_summed_over_batch(const OpCall& op) {
  return {.macs = checked_product({product_macs(op, 1), op.size(1, 0)}),
          .elementwise = addend_flops(op)};
}

/// With two matrices the groups split the contracted dimension, and each has an output of its own.
inline Cost grouped_product(const OpCall& op) {
  const bool split = op.shape(0).size() == 2 && op.shape(1).size() == 2;
  return {.macs = split ? checked_product({input_numel(op), op.size(1, -1)}) : product_macs(op, 0),
          .elementwise = epilogue_flops(op, 1)};
}

inline Cost inner_product(const OpCall& op) {
  if (op.shape(0).empty() || op.shape(1).empty()) return flops_per_output(op, 1);
  return {.macs = product_macs(op, 0)};
}

inline Cost vector_dot(const OpCall& op) {
  // `dim` refers to the broadcast shape, so it is counted from the end, where the two align.
  const auto rank = static_cast<std::int64_t>(std::max(op.shape(0).size(), op.shape(1).size()));
  const std::int64_t dim = op.integer("dim") < 0 ? op.integer("dim") : op.integer("dim") - rank;
  std::int64_t length = 1;
  for (const int operand : {0, 1}) {
    const bool present = -dim <= static_cast<std::int64_t>(op.shape(operand).size());
    if (present && op.size(operand, dim) != 1) length = op.size(operand, dim);
  }
  return {.macs = checked_product({output_numel(op), length})};
}

/// LibTorch multiplies a chain in its cheapest order, which this finds the same way.
inline Cost matrix_chain(const OpCall& op) {
  const std::size_t count = op.tensor_count(0);
  Shape sizes{op.shape(0).size() == 1 ? 1 : op.size(0, 0)};
  for (std::size_t item = 0; item < count; ++item) {
    const Shape& shape = op.shape(0, item);
    if (shape.empty()) op.fail("a scalar is not a matrix");
    sizes.push_back(item > 0 && shape.size() == 1 ? 1 : shape.back());
  }
  std::vector<Shape> cheapest(count, Shape(count, 0));
  for (std::size_t span = 1; span < count; ++span) {
    for (std::size_t first = 0, last = span; last < count; ++first, ++last) {
      cheapest[first][last] = largest_count;
      for (std::size_t cut = first; cut < last; ++cut) {
        const std::int64_t macs =
            checked_sum({cheapest[first][cut], cheapest[cut + 1][last],
                         checked_product({sizes[first], sizes[cut + 1], sizes[last + 1]})});
        cheapest[first][last] = std::min(cheapest[first][last], macs);
      }
    }
  }
  return {.macs = cheapest.front().back()};
}

/// By repeated squaring. A negative power needs an inverse, which has no formula.
inline Cost matrix_power(const OpCall& op) {
  if (op.integer("n") < 0) op.fail("a negative power inverts the matrix");
  std::int64_t products = 0;
  for (std::int64_t rest = op.integer("n"); rest > 1; rest /= 2) products += 1 + rest % 2;
  return {.macs = checked_product({product_macs(op, 0), products})};
}

inline constexpr auto matmul_builtins = std::to_array<Builtin>({
    {"linear mkldnn_linear mkldnn::_linear_pointwise mkl::_mkl_linear prepacked::linear_clamp_run "
     "_mixed_dtypes_linear _scaled_mm _scaled_mm_v2 _weight_int8pack_mm _weight_int4pack_mm "
     "_weight_int4pack_mm_for_cpu _weight_int4pack_mm_with_scales_and_zeros "
     "_dyn_quant_matmul_4bit fbgemm_linear_fp16_weight fbgemm_linear_fp16_weight_fp32_activation "
     "fbgemm_linear_int8_weight fbgemm_linear_int8_weight_fp32_activation "
     "onednn::qlinear_pointwise onednn::linear_dynamic_fp16 onednn::linear_relu_dynamic_fp16 "
     "quantized::linear quantized::linear_relu quantized::linear_leaky_relu "
     "quantized::linear_tanh quantized::linear_dynamic quantized::linear_relu_dynamic "
     "quantized::linear_dynamic_fp16 quantized::linear_relu_dynamic_fp16 "
     "quantized::linear_dynamic_fp16_unpacked_weight quantized::int4mm_packed_weight_cpu "
     "_quantized::linear _quantized::linear_dynamic _quantized::wrapped_quantized_linear "
     "_quantized::wrapped_fbgemm_linear_fp16_weight",
     linear_map},
    {"quantized::linear_with_input_q_dq_qweight_dq_output_fp32 "
     "quantized::linear_with_input_q_dq_qweight_dq_relu_output_fp32",
     [](const OpCall& op) {
       return Cost{.macs = product_macs(op, 0), .elementwise = epilogue_flops(op, "W_prepack")};
     }},
    {"matmul linalg_matmul mm bmm mv dot vdot _int_mm quantized::matmul", matrix_product},
    {"addmm addmv baddbmm", product_plus_addend},
    {"_addmm_activation", product_with_activation},
    {"addbmm", product_summed_over_batch},
    {"_grouped_mm _scaled_grouped_mm _scaled_grouped_mm_v2", grouped_product},
    {"inner", inner_product},
    {"linalg_vecdot", vector_dot},
    {"linalg_multi_dot chain_matmul", matrix_chain},
    {"matrix_power linalg_matrix_power", matrix_power},
    // These contract nothing, and LibTorch runs them as broadcast multiplications.
    {"outer ger kron", per_output<1>},
    {"addr", per_output<2>},
});

}  // namespace layerprof::detail
