#pragma once

// Int8 weights, symmetric with a scale for each output channel, on real int8 kernels.

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/observe/boxed.hpp>
#include <layerprof/observe/failure.hpp>
#include <layerprof/variants/selection.hpp>

namespace layerprof::detail::variants {

inline void require_cpu(const at::Tensor& weight) {
  if (!weight.is_cpu()) throw Error("the int8 kernels are for the CPU.");
}

/// The integers, from -`largest` to `largest`, and their scales.
inline Tensors quantize_weight(const at::Tensor& weight, double largest) {
  require_cpu(weight);
  const at::Tensor rows = weight.flatten(1).to(at::kFloat);
  const at::Tensor scales = (rows.abs().amax(1) / largest).clamp_min(1e-12);
  return {(rows / scales.unsqueeze(1)).round().to(at::kChar).contiguous().view(weight.sizes()),
          scales};
}

/// Without VNNI, x86 adds pairs of products in 16 bits, which 255 x 127 overflows. One side then
/// has to do with 7 bits.
inline bool int8_products_overflow() {
  static const bool overflows = [] {
    constexpr std::int64_t side = 64;
    const auto sums = observe::int8_product(at::full({side, side}, 255, at::kByte),
                                            at::full({side, side}, 127, at::kChar));
    return sums().ne(255.0 * 127 * side).any().item<bool>();
  }();
  return overflows;
}

/// The same for the dynamic kernel, which is another library's and needs VNNI with AVX-512.
inline bool dynamic_products_overflow() {
  static const bool overflows = [] {
    constexpr std::int64_t side = 64;
    const observe::WarningsSilenced quiet;
    const c10::IValue packed = observe::call_operator(
        "quantized::linear_prepack", "",
        {at::quantize_per_tensor(at::full({side, side}, 127, at::kFloat), 1, 0, at::kQInt8)});
    const c10::IValue sums = observe::call_operator(
        "quantized::linear_dynamic", "", {at::full({side, side}, 255, at::kFloat), packed, false});
    return sums.toTensor().ne(255.0 * 127 * side).any().item<bool>();
  }();
  return overflows;
}

/// The int8 kernels take and give float32, so a layer of another dtype has a cast on each side.
inline Operand as_float32(Rewriter& rewriter, const Operand& value, const WeightView& weight) {
  return weight.tensor.scalar_type() == at::kFloat || !is_given(&value)
             ? value
             : rewriter.emit("to.dtype", {value, at::kFloat});
}

inline void emit_from_float32(Rewriter& rewriter, const std::string& name,
                              const std::vector<Given>& arguments, const Operand& result,
                              c10::ScalarType dtype) {
  const Operand made = rewriter.emit(name, arguments, dtype == at::kFloat ? result : Operand{});
  if (dtype != at::kFloat) rewriter.emit("to.dtype", {made, dtype}, result);
}

/// The inputs take 7 bits, or with `full_range` 8.
inline ProgramData dynamically_quantized(ProgramData program, const LayerChoice& choice,
                                         bool full_range = false) {
  if (full_range && dynamic_products_overflow())
    throw Error("inputs of 8 bits need AVX-512 with VNNI, which this processor lacks.");
  check_choice(weighted_layers(program), choice);
  Rewriter rewriter(std::move(program));
  std::map<std::pair<Index, Index>, Operand> packed;
  // LibTorch warns that its quantized dtypes are deprecated, which the user can do nothing about.
  observe::WarningsSilenced quiet;
  ProgramData result = rewriter.run([&](Node& node) {
    const WeightView weight = chosen_weight(rewriter, node, "linear", choice);
    const at::Tensor bias =
        weight.tensor.defined() ? rewriter.weight(node.arguments[2]).tensor : at::Tensor();
    if (!weight.tensor.defined() || bias.defined() != is_given(&node.arguments[2])) return false;
    Operand& operand = packed[{node.arguments[1].slot, node.arguments[2].slot}];
    if (operand.slot == none) {
      Tensors parts = quantize_weight(weight.tensor, 127);
      const at::Tensor quantized = at::_make_per_channel_quantized_tensor(
          parts[0], parts[1].to(at::kDouble), at::zeros(parts[1].sizes(), at::kLong), 0);
      if (bias.defined()) parts.push_back(bias.to(at::kFloat, false, true));
      operand = rewriter.replace_weight(
          weight,
          observe::call_operator("quantized::linear_prepack", "",
                                 {quantized, bias.defined() ? parts[2] : c10::IValue()}),
          "_int8", parts);
    }
    // The kernel takes no lone vector.
    const Operand rows =
        rewriter.emit("unsqueeze", {as_float32(rewriter, node.arguments[0], weight), 0});
    emit_from_float32(rewriter, "squeeze.dim",
                      {rewriter.emit("quantized::linear_dynamic", {rows, operand, !full_range}), 0},
                      node.results[0], weight.tensor.scalar_type());
    return true;
  });
  if (packed.empty()) throw NothingToChange("the model has no linear layer to quantize.");
  return result;
}

}  // namespace layerprof::detail::variants
