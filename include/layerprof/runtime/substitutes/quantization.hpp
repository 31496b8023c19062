// The affine quantization that PyTorch and torchao define in Python: q = round(x / scale) + zero.
// The operators differ only in which elements share a scale.
#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include <layerprof/runtime/substitutes/substitute.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof::detail::substitutes {

/// The input with each dimension split in two: which block, and the place within it.
struct Blocks {
  at::Tensor values;
  Shape of_scales{};    ///< Broadcasts against `values`.
  Shape within{};       ///< The dimensions of `values` that lie within a block.
  Shape block_count{};  ///< Along each dimension of the input.
};

inline Shape block_size_of(const Call& call, const at::Tensor& input) {
  if (!call["block_size"].isNone()) return call["block_size"].toIntVector();
  Shape block = input.sizes().vec();
  if (!call["axis"].isNone()) {
    block.at(c10::maybe_wrap_dim(call.integer("axis"), input.dim())) = 1;
  } else if (!call["scales"].isNone()) {  // For each token, or each group within a row.
    TORCH_CHECK(input.dim() > 0, "a tensor without dimensions has no tokens");
    std::fill(block.begin(), block.end() - 1, 1);
    if (!call["group_size"].isNone())
      block.back() = std::min(block.back(), call.integer("group_size"));
  }
  return block;
}

inline Blocks split_into_blocks(const at::Tensor& input, const Shape& block) {
  TORCH_CHECK(std::ssize(block) == input.dim(), "the block size must have the input's rank");
  Blocks blocks;
  Shape split;
  for (std::int64_t dim = 0; dim < input.dim(); ++dim) {
    const std::int64_t count = block[dim] < 1 ? 1 : input.size(dim) / block[dim];
    split.insert(split.end(), {count, block[dim]});
    blocks.of_scales.insert(blocks.of_scales.end(), {count, 1});
    blocks.within.push_back(2 * dim + 1);
    blocks.block_count.push_back(count);
  }
  blocks.values = input.reshape(split);
  return blocks;
}

/// A scale or a zero point, whose name is in the plural where there are many.
inline at::Tensor per_block(const Call& call, const std::string& name, const Blocks& blocks) {
  const c10::IValue value = call[name].isNone() ? call[name + "s"] : call[name];
  if (!value.isTensor() || !value.toTensor().defined() || value.toTensor().numel() == 0)
    return at::scalar_tensor(value.isScalar() ? value.toScalar() : 0, at::kDouble);
  const at::Tensor& given = value.toTensor();
  return given.numel() == 1 ? given.reshape({}) : given.reshape(blocks.of_scales);
}

inline std::pair<double, double> quantized_range(const Call& call, c10::ScalarType dtype) {
  const double steps = std::pow(256.0, static_cast<double>(c10::elementSize(dtype)));
  const double lowest = c10::isSignedType(dtype) ? -steps / 2 : 0;
  return {call.real("quant_min", lowest), call.real("quant_max", lowest + steps - 1)};
}

inline Tensors quantize(const Call& call) {
  const at::Tensor input = call.tensor("input");
  const Blocks blocks = split_into_blocks(input, block_size_of(call, input));
  const c10::ScalarType dtype = call.dtype("dtype", call.dtype("output_dtype"));
  const auto [low, high] = quantized_range(call, dtype);
  at::Tensor steps = blocks.values.to(at::kFloat) * per_block(call, "scale", blocks).reciprocal();
  if (!c10::isFloatingType(dtype)) steps.round_();
  return {steps.add_(per_block(call, "zero_point", blocks))
              .clamp_(low, high)
              .to(dtype)
              .reshape(input.sizes())};
}

inline Tensors dequantize(const Call& call) {
  const at::Tensor input = call.tensor("input");
  const Blocks blocks = split_into_blocks(input, block_size_of(call, input));
  const c10::ScalarType dtype = call.dtype("out_dtype", call.dtype("output_dtype"));
  return {blocks.values.to(dtype, /*non_blocking=*/false, /*copy=*/true)
              .sub_(per_block(call, "zero_point", blocks))
              .mul_(per_block(call, "scale", blocks))
              .reshape(input.sizes())};
}

/// The scale and zero point that map each block's range, with 0 in it, onto `low` to `high`.
inline Tensors fit_range(const Blocks& blocks, std::pair<double, double> range, double least_scale,
                         const std::string& mapping) {
  const auto [low, high] = range;
  const at::Tensor least = blocks.values.amin(blocks.within).clamp_max(0);
  const at::Tensor most = blocks.values.amax(blocks.within).clamp_min(0);
  if (mapping == "ASYMMETRIC") {
    const at::Tensor scale = ((most - least) / (high - low)).clamp_min(least_scale);
    return {scale, (low - (least / scale).round()).clamp(low, high)};
  }
  const at::Tensor scale = mapping == "SYMMETRIC" ? at::maximum(-least, most) / ((high - low) / 2)
                                                  : at::maximum(least / low, most / high);
  return {scale.clamp_min(least_scale), at::full_like(scale, std::trunc((low + high + 1) / 2))};
}

template <bool symmetric>
Tensors choose_per_tensor(const Call& call) {
  const at::Tensor input = call.tensor("input").flatten();
  const Tensors fit = fit_range(split_into_blocks(input, {input.numel()}),
                                quantized_range(call, call.dtype("dtype")), call.real("eps"),
                                symmetric ? "SYMMETRIC" : "ASYMMETRIC");
  return {fit[0].to(at::kDouble), fit[1].to(at::kLong)};
}

inline Tensors choose_per_token(const Call& call) {
  const at::Tensor most = call.tensor("input").abs().amax(-1, /*keepdim=*/true);
  const at::Tensor scale =
      (most.scalar_type() == at::kHalf ? most.to(at::kFloat) : most).clamp_min(1e-5) / 127;
  return {scale, at::zeros_like(scale)};
}

inline Tensors choose_per_token_asymmetric(const Call& call) {
  const at::Tensor input = call.tensor("input");
  TORCH_CHECK(input.dim() > 0, "a tensor without dimensions has no tokens");
  Shape block(input.dim() - 1, 1);
  block.push_back(input.size(-1));
  const Tensors fit = fit_range(split_into_blocks(input, block), {-128, 127},
                                std::numeric_limits<float>::epsilon(), "ASYMMETRIC");
  return {fit[0].to(at::kDouble), fit[1].to(at::kLong)};
}

inline Tensors choose_affine(const Call& call) {
  const at::Tensor input = call.tensor("input");
  const Shape block = block_size_of(call, input);
  const Blocks blocks = split_into_blocks(input, block);
  const std::string mapping = call["mapping_type"].toStringRef();
  const Tensors fit = fit_range(blocks, quantized_range(call, call.dtype("target_dtype")),
                                call.real("eps", std::numeric_limits<float>::min()), mapping);
  // Without keepdim, a dimension that is one whole block is dropped.
  Shape shape;
  for (std::size_t dim = 0; dim < block.size(); ++dim) {
    if (call.flag("keepdim") || block[dim] == 1 || blocks.block_count[dim] > 1)
      shape.push_back(blocks.block_count[dim]);
  }
  return {fit[0].reshape(shape).to(call.dtype("scale_dtype", input.scalar_type())),
          fit[1].reshape(shape).to(call.dtype(
              "zero_point_dtype", mapping == "ASYMMETRIC" ? at::kInt : input.scalar_type()))};
}

inline Tensors convert(const Call& call) { return {call.tensor("input").to(call.dtype("dtype"))}; }

inline Tensors fake_quantize(const Call& call) {
  const at::Tensor input = call.tensor("input");
  return {at::fake_quantize_per_channel_affine(
      input, call.tensor("scales").to(at::kFloat), call.tensor("zero_points").to(at::kInt),
      call.integer("axis"), call.integer("quant_min"), call.integer("quant_max"))};
}

inline constexpr auto quantization = std::to_array<Substitute>({
    {"quantized_decomposed::_choose_qparams_per_token_asymmetric_impl",
     "(Tensor input, ScalarType dtype) -> (Tensor, Tensor)", choose_per_token_asymmetric},
    {"quantized_decomposed::choose_qparams.tensor",
     "(Tensor input, int quant_min, int quant_max, float eps, ScalarType dtype) -> (Tensor, "
     "Tensor)",
     choose_per_tensor<false>},
    {"quantized_decomposed::choose_qparams_per_token",
     "(Tensor input, ScalarType dtype) -> (Tensor, Tensor)", choose_per_token},
    {"quantized_decomposed::choose_qparams_per_token_asymmetric",
     "(Tensor input, ScalarType dtype) -> (Tensor, Tensor)", choose_per_token_asymmetric},
    {"quantized_decomposed::choose_qparams_symmetric.tensor",
     "(Tensor input, int quant_min, int quant_max, float eps, ScalarType dtype) -> (Tensor, "
     "Tensor)",
     choose_per_tensor<true>},
    {"quantized_decomposed::convert_element_type.no_fuse",
     "(Tensor input, ScalarType dtype) -> Tensor", convert},
    {"quantized_decomposed::dequantize_per_channel",
     "(Tensor input, Tensor scales, Tensor? zero_points, int axis, int quant_min, int quant_max, "
     "ScalarType dtype, *, ScalarType? out_dtype=None) -> Tensor",
     dequantize},
    {"quantized_decomposed::dequantize_per_channel_group",
     "(Tensor input, Tensor scales, Tensor? zero_points, int quant_min, int quant_max, ScalarType "
     "dtype, int group_size, ScalarType output_dtype) -> Tensor",
     dequantize},
    {"quantized_decomposed::dequantize_per_tensor",
     "(Tensor input, float scale, int zero_point, int quant_min, int quant_max, ScalarType dtype, "
     "*, ScalarType? out_dtype=None) -> Tensor",
     dequantize},
    {"quantized_decomposed::dequantize_per_tensor.tensor",
     "(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, ScalarType "
     "dtype, *, ScalarType? out_dtype=None) -> Tensor",
     dequantize},
    {"quantized_decomposed::dequantize_per_tensor.tensor2",
     "(Tensor input, Tensor scale, Tensor zero_point, Tensor quant_min, Tensor quant_max, "
     "ScalarType dtype, *, ScalarType? out_dtype=None) -> Tensor",
     dequantize},
    {"quantized_decomposed::dequantize_per_token",
     "(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, ScalarType "
     "dtype, ScalarType output_dtype) -> Tensor",
     dequantize},
    {"quantized_decomposed::fake_quant_per_channel",
     "(Tensor input, Tensor scales, Tensor zero_points, int axis, int quant_min, int quant_max) -> "
     "Tensor",
     fake_quantize},
    {"quantized_decomposed::quantize_per_channel",
     "(Tensor input, Tensor scales, Tensor zero_points, int axis, int quant_min, int quant_max, "
     "ScalarType dtype) -> Tensor",
     quantize},
    {"quantized_decomposed::quantize_per_channel_group",
     "(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, ScalarType "
     "dtype, int group_size) -> Tensor",
     quantize},
    {"quantized_decomposed::quantize_per_tensor",
     "(Tensor input, float scale, int zero_point, int quant_min, int quant_max, ScalarType dtype) "
     "-> Tensor",
     quantize},
    {"quantized_decomposed::quantize_per_tensor.tensor",
     "(Tensor input, Tensor scale, Tensor zero_point, int quant_min, int quant_max, ScalarType "
     "dtype) -> Tensor",
     quantize},
    {"quantized_decomposed::quantize_per_tensor.tensor2",
     "(Tensor input, Tensor scale, Tensor zero_point, Tensor quant_min, Tensor quant_max, "
     "ScalarType dtype) -> Tensor",
     quantize},
    {"quantized_decomposed::quantize_per_token",
     "(Tensor input, Tensor scales, Tensor zero_points, int quant_min, int quant_max, ScalarType "
     "dtype) -> Tensor",
     quantize},
    {"torchao::choose_qparams_affine",
     "(Tensor? input, str mapping_type, SymInt[] block_size, ScalarType target_dtype, Scalar? "
     "quant_min=None, Scalar? quant_max=None, float? eps=None, ScalarType? scale_dtype=None, "
     "ScalarType? zero_point_dtype=None, bool keepdim=False) -> (Tensor, Tensor)",
     choose_affine},
    {"torchao::dequantize_affine",
     "(Tensor input, SymInt[] block_size, Tensor scale, Tensor? zero_point, ScalarType "
     "input_dtype, Scalar? quant_min=None, Scalar? quant_max=None, ScalarType output_dtype=6) -> "
     "Tensor",
     dequantize},
    {"torchao::quantize_affine",
     "(Tensor input, SymInt[] block_size, Tensor scale, Tensor? zero_point, ScalarType "
     "output_dtype, Scalar? quant_min=None, Scalar? quant_max=None) -> Tensor",
     quantize},
});

}  // namespace layerprof::detail::substitutes
