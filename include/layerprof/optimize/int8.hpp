#pragma once

// Int8 weights, symmetric with a scale for each output channel, on real int8 kernels.

#include <ATen/CPUGeneratorImpl.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <layerprof/capture/boxed.hpp>
#include <layerprof/optimize/layouts.hpp>
#include <layerprof/optimize/selection.hpp>

namespace layerprof::detail {

inline void require_cpu(const at::Tensor& weight) {
  if (!weight.is_cpu()) throw Error("the int8 kernels are for the CPU.");
}

/// The integers, from -`largest` to `largest`, and their scales.
inline Tensors quantize_weight(const at::Tensor& weight, double largest) {
  require_cpu(weight);
  const at::Tensor rows = weight.flatten(1);
  const at::Tensor scales = (rows.abs().amax(1) / largest).clamp_min(1e-12);
  return {(rows / scales.unsqueeze(1)).round().to(at::kChar).contiguous().view(weight.sizes()),
          scales};
}

/// Without VNNI, x86 adds pairs of products in 16 bits, which 255 x 127 overflows. One side then
/// has to do with 7 bits.
inline bool int8_products_overflow() {
  static const bool overflows = [] {
    constexpr std::int64_t side = 64;
    const c10::IValue packed =
        call_operator("onednn::qlinear_prepack", "", {at::full({side, side}, 127, at::kChar)});
    const c10::IValue sums =
        call_operator("onednn::qlinear_pointwise", "",
                      {at::full({side, side}, 255, at::kByte), 1.0, 0, packed,
                       at::ones({side}, at::kFloat), at::zeros({side}, at::kLong), c10::IValue(),
                       1.0, 0, at::kFloat, "none", no_scalars(), ""});
    return sums.toTensor().ne(255.0 * 127 * side).any().item<bool>();
  }();
  return overflows;
}

/// LibTorch warns that its quantized dtypes are deprecated, which is nothing that the user chose.
struct Unwarned final : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
  c10::WarningUtils::WarningHandlerGuard guard{this};
};

inline ProgramData dynamically_quantized(ProgramData program, const LayerChoice& choice) {
  check_choice(program, choice);
  Rewriter rewriter(std::move(program));
  std::map<std::pair<Index, Index>, Operand> packed;
  Unwarned quiet;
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
      if (bias.defined()) parts.push_back(bias.clone());
      operand = rewriter.replace_weight(
          weight,
          call_operator("quantized::linear_prepack", "",
                        {quantized, bias.defined() ? parts[2] : c10::IValue()}),
          "_int8", parts);
    }
    // The kernel takes no lone vector.
    const Operand rows = rewriter.emit("unsqueeze", {node.arguments[0], 0});
    rewriter.emit("squeeze.dim",
                  {rewriter.emit("quantized::linear_dynamic", {rows, operand, true}), 0},
                  node.results[0]);
    return true;
  });
  if (packed.empty()) throw NothingToChange("the model has no float32 linear layer to quantize.");
  return result;
}

/// Real values as uint8: (integer - zero) x scale.
struct Grid8 {
  double scale = 1;
  std::int64_t zero = 0;
};

/// The grid that loses least of these samples: clipping a few large ones makes it finer for the
/// rest.
inline Grid8 best_grid(const at::Tensor& samples) {
  const double low = std::min(samples.min().item<double>(), 0.0);
  const double high = std::max(samples.max().item<double>(), 0.0);
  if (!std::isfinite(high - low))
    throw Error("a calibration batch gives values that are not finite.");
  Grid8 best;
  double least = INFINITY;
  for (int step = 0; step < 12; ++step) {
    const double scale = std::max((high - low) * std::pow(0.87, step) / 255, 1e-12);
    const double zero = high > low ? std::round(255 * -low / (high - low)) : 0;
    const auto loss = ((samples / scale).round().clamp(-zero, 255 - zero) * scale - samples)
                          .square()
                          .mean()
                          .item<double>();
    if (loss >= least) continue;
    least = loss;
    best = {scale, static_cast<std::int64_t>(zero)};
  }
  return best;
}

class StaticQuantizer {
 public:
  static ProgramData apply(ProgramData program, const std::vector<Tensors>& batches,
                           const LayerChoice& choice) {
    check_choice(program, choice);
    if (batches.empty()) throw UsageError("static int8 needs at least one calibration batch.");
    StaticQuantizer quantizer(folded(std::move(program)), batches, choice);
    return quantizer.rewriter_.run([&](Node& node) {
      return quantizer.replace(node) || loosen_view(quantizer.rewriter_, node);
    });
  }

 private:
  StaticQuantizer(const ProgramData& program, const std::vector<Tensors>& batches,
                  const LayerChoice& choice)
      : rewriter_(program), choice_(choice) {
    std::map<Index, Tensors> samples;
    for (const Node& node : rewriter_.nodes()) {
      const at::Tensor weight = weight_of(node).tensor;
      if (!weight.defined()) continue;
      require_cpu(weight);
      samples[node.arguments[0].slot];
    }
    if (samples.empty())
      throw NothingToChange(
          "the model has no float32 2-D convolution or linear layer to quantize.");
    const c10::NoGradGuard no_grad;
    const at::Generator generator = at::detail::createCPUGenerator(0);
    const std::int64_t most = std::max<std::int64_t>((1 << 18) / std::ssize(batches), 256);
    for (const Tensors& batch : batches) {
      exported::Interpreter interpreter = interpreter_for(program, cloned(batch));
      for (const Node& node : program.graph.nodes) {
        const auto wanted = samples.find(
            is_one_of(name_of(node), "convolution linear") ? node.arguments[0].slot : none);
        if (wanted != samples.end()) {
          const at::Tensor values = interpreter.get(wanted->first).toTensor().flatten();
          wanted->second.push_back(values.numel() <= most
                                       ? values.clone()
                                       : values.index_select(0, at::randint(values.numel(), {most},
                                                                            generator, at::kLong)));
          wanted->second.push_back(at::stack({values.min(), values.max()}));
        }
        interpreter.execute(node);
      }
    }
    for (const auto& [slot, values] : samples) grids_[slot] = best_grid(at::cat(values));
  }

  [[nodiscard]] WeightView weight_of(const Node& node) const {
    WeightView weight = chosen_weight(rewriter_, node, "convolution linear", choice_);
    if (!weight.tensor.defined() || name_of(node) == "linear") return weight;
    return weight.tensor.dim() == 4 && !node.arguments[6].constant.toBool() ? weight : WeightView{};
  }

  /// Adding a half makes the cast round.
  Operand integers_of(const Operand& real) {
    Operand& integers = quantized_[real.slot];
    if (integers.slot != none) return integers;
    const Grid8& grid = grids_.at(real.slot);
    const Operand zero = rewriter_.program.add_constant(
        {at::scalar_tensor(static_cast<double>(grid.zero) + 0.5, at::kFloat)});
    const Operand moved = rewriter_.emit("add.Tensor", {zero, real, 1 / grid.scale});
    return integers =
               rewriter_.emit("to.dtype", {rewriter_.emit("clamp_", {moved, 0, 255}), at::kByte});
  }

  /// Whether only int8 kernels read a value, so that it need never be a float.
  [[nodiscard]] bool stays_int8(const Operand& value) const {
    const std::vector<Index>& readers = rewriter_.readers(value);
    return grids_.contains(value.slot) &&
           std::all_of(readers.begin(), readers.end(), [&](Index at) {
             return at != none && rewriter_.nodes()[at].arguments[0].slot == value.slot &&
                    weight_of(rewriter_.nodes()[at]).tensor.defined();
           });
  }

  bool replace(const Node& node) {
    // A write may reach, through a view, a value that was quantized before.
    if (node.op->schema().is_mutable())
      std::erase_if(quantized_, [](const auto& entry) { return entry.first != entry.second.slot; });
    const WeightView weight = weight_of(node);
    if (!weight.tensor.defined()) return false;
    const bool convolves = name_of(node) == "convolution";
    const Grid8& grid = grids_.at(node.arguments[0].slot);
    const Tensors parts = quantize_weight(weight.tensor, int8_products_overflow() ? 63 : 127);
    std::vector<c10::IValue> geometry;
    for (std::size_t at = 3; convolves && at < 6; ++at) {
      const Shape sizes = integers_in(node.arguments[at]);
      geometry.emplace_back(Shape{sizes.front(), sizes.back()});
    }
    if (convolves) geometry.push_back(node.arguments[8].constant);
    std::vector<c10::IValue> packing{parts[0]};
    if (convolves) packing.insert(packing.end(), {parts[1], grid.scale, grid.zero});
    packing.insert(packing.end(), geometry.begin(), geometry.end());
    const c10::IValue packed =
        call_operator(convolves ? "onednn::qconv_prepack" : "onednn::qlinear_prepack", "", packing);

    const Node* relu = rewriter_.only_reader(node.results[0], "relu");
    const Operand result = relu != nullptr ? rewriter_.absorb(*relu) : node.results[0];
    const bool narrow = stays_int8(result);
    const Grid8 output = narrow ? grids_.at(result.slot) : Grid8{};
    // The scales are saved with the weight, and zero points of 0 need no saving.
    std::vector<Given> arguments{integers_of(node.arguments[0]),
                                 grid.scale,
                                 grid.zero,
                                 rewriter_.replace_weight(weight, packed, "_int8", parts),
                                 parts[1],
                                 at::zeros(parts[1].sizes(), at::kLong),
                                 node.arguments[2]};
    arguments.insert(arguments.end(), geometry.begin(), geometry.end());
    arguments.insert(arguments.end(),
                     {output.scale, output.zero, narrow ? Given() : Given(at::kFloat),
                      relu != nullptr ? "relu" : "none", no_scalars(), ""});
    rewriter_.emit(convolves ? "onednn::qconv2d_pointwise" : "onednn::qlinear_pointwise", arguments,
                   result);
    if (narrow) quantized_[result.slot] = result;
    return true;
  }

  Rewriter rewriter_;
  const LayerChoice& choice_;
  std::map<Index, Grid8> grids_;
  std::map<Index, Operand> quantized_;
};

}  // namespace layerprof::detail
