#pragma once

// One function of one element is one FLOP, however long a processor takes over it.

#include <array>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// In evaluation dropout hands its input back, in place or not.
inline Cost dropout(const OpCall& op) {
  if (op.flag("train") && op.real("p") > 0) return flops_per_output(op, 2);
  return {.bytes = 0};
}

/// This form copies in evaluation, and takes None to mean training.
inline Cost copying_dropout(const OpCall& op) {
  return flops_per_output(op, !op.has("train") || op.flag("train") ? 2 : 0);
}

/// A tensor argument only gives the shape, or is overwritten.
inline Cost random_fill(const OpCall& op) {
  return {.elementwise = output_numel(op), .bytes = op.output_bytes()};
}

/// A complex divisor takes a product with its conjugate, its squared length and two divisions.
inline Cost division(const OpCall& op) {
  return flops_per_output(op, is_complex(op, 1) ? 11 : 1 + one_if(is_complex(op)));
}

inline constexpr auto elementwise_builtins = std::to_array<Builtin>({
    // Arithmetic
    {"add sub subtract rsub floor_divide remainder fmod neg "
     "negative abs absolute sign sgn signbit copysign reciprocal sqrt rsqrt pow float_power "
     "ceil floor round trunc fix frac frexp ldexp nextafter gcd lcm hypot heaviside nan_to_num "
     "clamp clamp_min clamp_max clip maximum minimum fmax fmin deg2rad rad2deg angle polar "
     "conj_physical _conj_physical diff _masked_scale quantized::add quantized::add_scalar "
     "quantized::add_out quantized::add_scalar_out quantized::mul quantized::mul_scalar "
     "quantized::mul_out quantized::mul_scalar_out quantized::clamp _quantized::add onednn::qadd "
     "onednn::qmul vander linalg_vander",
     per_output<1>},
    {"mul multiply square", multiplication, OpKind::computes, true},
    {"div divide true_divide", division, OpKind::computes, true},
    // Transcendental functions
    {"exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 logit xlogy sin cos tan asin acos "
     "atan atan2 sinh cosh asinh acosh atanh arcsin arccos arctan arctan2 arcsinh arccosh arctanh "
     "sinc erf erfc erfinv lgamma digamma polygamma mvlgamma igamma igammac i0 special_digamma "
     "special_entr special_erf special_erfc special_erfcx special_erfinv special_exp2 "
     "special_expit special_expm1 special_gammainc special_gammaincc special_gammaln special_i0 "
     "special_i0e special_i1 special_i1e special_log1p special_log_ndtr special_logit "
     "special_multigammaln special_ndtr special_ndtri special_polygamma special_psi special_round "
     "special_sinc special_xlog1py special_xlogy special_zeta special_airy_ai special_bessel_j0 "
     "special_bessel_j1 special_bessel_y0 special_bessel_y1 special_modified_bessel_i0 "
     "special_modified_bessel_i1 special_modified_bessel_k0 special_modified_bessel_k1 "
     "special_scaled_modified_bessel_k0 special_scaled_modified_bessel_k1 "
     "special_spherical_bessel_j0 special_chebyshev_polynomial_t special_chebyshev_polynomial_u "
     "special_chebyshev_polynomial_v special_chebyshev_polynomial_w "
     "special_shifted_chebyshev_polynomial_t special_shifted_chebyshev_polynomial_u "
     "special_shifted_chebyshev_polynomial_v special_shifted_chebyshev_polynomial_w "
     "special_hermite_polynomial_h special_hermite_polynomial_he special_laguerre_polynomial_l "
     "special_legendre_polynomial_p",
     per_output<1>},
    // Comparison, logic and selection
    {"eq ne lt le gt ge not_equal less less_equal greater greater_equal isclose isnan isinf "
     "isfinite isposinf isneginf isreal isin logical_and logical_or logical_xor logical_not "
     "bitwise_and bitwise_or bitwise_xor bitwise_not bitwise_left_shift bitwise_right_shift "
     "__and__ __or__ __xor__ __lshift__ __rshift__ where masked_fill",
     per_output<1>},
    // Activations
    {"relu relu6 leaky_relu prelu _prelu_kernel rrelu rrelu_with_noise rrelu_with_noise_functional "
     "elu selu celu gelu sigmoid tanh hardtanh hardsigmoid hardswish hardshrink softshrink "
     "softplus mish threshold log_sigmoid log_sigmoid_forward quantized::relu6 "
     "quantized::leaky_relu quantized::prelu quantized::elu quantized::celu quantized::sigmoid "
     "quantized::hardswish quantized::threshold quantized::cat_relu quantized::cat_relu_out",
     per_output<1>},
    // What TorchScript's optimize_for_inference puts in their place for oneDNN tensors
    {"prim::MKLDNNHardSwish prim::MKLDNNHardSigmoid prim::MKLDNNHardTanh prim::MKLDNNClamp "
     "prim::MKLDNNScalarMul",
     per_output<1>},
    // Two or three of the above in one operator
    {"silu glu _add_relu quantized::add_relu quantized::add_relu_out quantized::add_scalar_relu "
     "quantized::add_scalar_relu_out quantized::mul_relu quantized::mul_relu_out "
     "quantized::mul_scalar_relu quantized::mul_scalar_relu_out onednn::qadd_relu addcmul addcdiv",
     per_output<2>},
    {"lerp cross linalg_cross", per_output<3>},
    // A scale and a shift, one way or both
    {"quantize_per_tensor quantize_per_channel quantize_per_tensor_dynamic dequantize "
     "quantized_decomposed::quantize_per_tensor quantized_decomposed::quantize_per_channel "
     "quantized_decomposed::dequantize_per_tensor quantized_decomposed::dequantize_per_channel "
     "quantized_decomposed::quantize_per_token quantized_decomposed::dequantize_per_token "
     "quantized_decomposed::quantize_per_channel_group "
     "quantized_decomposed::dequantize_per_channel_group torchao::quantize_affine "
     "torchao::dequantize_affine torchao::quantize_affine_float8_non_decomposed "
     "torchao::dequantize_affine_float8_non_decomposed",
     per_output<2>},
    {"fake_quantize_per_tensor_affine fake_quantize_per_channel_affine "
     "fake_quantize_per_tensor_affine_cachemask fake_quantize_per_channel_affine_cachemask "
     "_fake_quantize_per_tensor_affine_cachemask_tensor_qparams "
     "_fake_quantize_learnable_per_tensor_affine _fake_quantize_learnable_per_channel_affine "
     "fused_moving_avg_obs_fake_quant _fused_moving_avg_obs_fq_helper "
     "_fused_moving_avg_obs_fq_helper_functional quantized_decomposed::fake_quant_per_channel",
     per_output<4>},
    // Random numbers
    {"rand rand_like randn randn_like randint randint_like randperm random uniform "
     "normal_functional log_normal exponential cauchy geometric _philox_normal _philox_uniform",
     random_fill},
    {"normal bernoulli poisson binomial _standard_gamma _sample_dirichlet", per_output<1>},
    {"dropout feature_dropout alpha_dropout feature_alpha_dropout", dropout, OpKind::maybe_view},
    {"native_dropout _fused_dropout", copying_dropout},
});

}  // namespace layerprof::detail::cost
