#pragma once

// One spelling for each layer with weights, `convolution` or `linear`, so that the variants and the
// export need to know no other. Fused attention is taken apart to show its linear maps.

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <utility>

#include <layerprof/variants/rewriter.hpp>

namespace layerprof::detail::variants {

inline bool respell_convolution(Rewriter& rewriter, const Node& node) {
  const std::string name = name_of(node);
  if (!is_one_of(
          name,
          "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d _convolution"))
    return false;
  const auto get = [&](const char* argument, const Given& otherwise = {}) -> Given {
    const Operand* found = find_argument(node, argument);
    return found == nullptr ? otherwise : Given(*found);
  };
  Given padding = get("padding");
  Given input = node.arguments[0];
  const at::Tensor weight = rewriter.weight(node.arguments[1]).tensor;
  if (padding.constant.isString()) {
    if (!weight.defined()) return false;
    const Shape dilation = integers_in(get("dilation"));
    Shape sizes;
    Shape extra;
    for (std::size_t dim = 0; dim + 2 < weight.sizes().size(); ++dim) {
      const std::int64_t reach = (weight.sizes()[dim + 2] - 1) * dilation[dim % dilation.size()];
      const std::int64_t total = padding.constant.toStringRef() == "same" ? reach : 0;
      sizes.push_back(total / 2);
      extra.insert(extra.begin(), {0, total % 2});
    }
    if (extra != Shape(extra.size())) input = rewriter.emit("constant_pad_nd", {input, extra});
    padding = sizes;
  }
  const auto rank_of = [&](const Operand& operand) {
    return rewriter.program.graph.slots[operand.slot].tensor->shape.size();
  };
  const bool lone = rank_of(node.arguments[0]) < rank_of(node.arguments[1]);
  if (lone) input = rewriter.emit("unsqueeze", {input, 0});
  const Operand output =
      rewriter.emit("convolution",
                    {input, node.arguments[1], get("bias"), get("stride"), padding, get("dilation"),
                     get("transposed", contains(name, "transpose")),
                     get("output_padding", Shape{0}), get("groups")},
                    lone ? Operand{} : node.results[0]);
  if (lone) rewriter.emit("squeeze.dim", {output, 0}, node.results[0]);
  return true;
}

/// C++'s Linear runs `t` and `addmm`, or `t`, `matmul` and `add_`.
inline bool respell_linear(Rewriter& rewriter, const Node& node) {
  const std::string name = name_of(node);
  if (!is_one_of(name, "addmm matmul mm") || node.op->schema().is_mutable()) return false;
  const bool adds = name == "addmm";
  const Operand& right = node.arguments[adds ? 2 : 1];
  const at::Tensor weight = rewriter.weight(right).tensor;
  if (!weight.defined() || weight.dim() != 2) return false;
  const auto is_bias = [&](const Node& adder, const Operand& operand) {
    const at::Tensor tensor = rewriter.weight(operand).tensor;
    const auto is_one = [&](const char* factor) {
      const Operand* found = find_argument(adder, factor);
      return found == nullptr || found->constant.toScalar().toDouble() == 1;
    };
    return tensor.defined() && tensor.sizes() == Shape{weight.size(1)} &&
           tensor.dtype() == weight.dtype() && is_one("alpha") && is_one("beta");
  };
  if (adds && !is_bias(node, node.arguments[0])) return false;
  Given bias = adds ? Given(node.arguments[0]) : Given();
  Operand result = node.results[0];
  const Node* next = adds ? nullptr : rewriter.only_reader(result, "add");
  if (next != nullptr && rewriter.program.constants.contains(next->arguments[1].slot) &&
      is_bias(*next, next->arguments[1])) {
    bias = next->arguments[1];
    result = rewriter.absorb(*next);
  }
  const Node* transposer = rewriter.producer(right);
  const bool undone = transposer != nullptr && name_of(*transposer) == "t";
  rewriter.emit("linear",
                {node.arguments[adds ? 1 : 0],
                 undone ? transposer->arguments[0] : rewriter.emit("t", {right}), bias},
                result);
  return true;
}

/// The attention of a fused node on these batch x length x width inputs, into `result`.
inline Operand emit_attention(Rewriter& r, const Node& node, const std::array<Operand, 3>& sources,
                              const Operand& result) {
  const auto argument = [&](const char* name) { return *find_argument(node, name); };
  const std::int64_t width = argument("embed_dim").constant.toInt();
  const std::int64_t heads =
      argument(name_of(node) == "_native_multi_head_attention" ? "num_head" : "num_heads")
          .constant.toInt();
  std::vector<Given> parts;
  for (const Operand& source : sources) {
    const auto rows = [&, start = std::ssize(parts) * width](const char* name) {
      return r.emit("narrow", {argument(name), 0, start, width});
    };
    const Operand projected = r.emit("linear", {source, rows("qkv_weight"), rows("qkv_bias")});
    parts.emplace_back(
        r.emit("transpose.int",
               {r.emit("unflatten.int", {projected, -1, Shape{heads, width / heads}}), 1, 2}));
  }
  if (is_given(find_argument(node, "mask"))) {
    // True hides. Type 1 is batch x keys; the others broadcast as they are.
    Operand mask = r.emit("logical_not", {argument("mask")});
    if (integers_in(argument("mask_type")) == Shape{1})
      mask = r.emit("unsqueeze", {r.emit("unsqueeze", {mask, 1}), 1});
    parts.emplace_back(mask);
  }
  const Operand mixed =
      r.emit("transpose.int", {r.emit("scaled_dot_product_attention", parts), 1, 2});
  return r.emit(
      "linear",
      {r.emit("flatten.using_ints", {mixed, 2}), argument("proj_weight"), argument("proj_bias")},
      result);
}

inline bool respell_attention(Rewriter& r, const Node& node) {
  const auto argument = [&](const std::string& name) { return *find_argument(node, name); };
  if (name_of(node) == "_native_multi_head_attention") {
    if (node.results[1].slot != none && !r.readers(node.results[1]).empty()) return false;
    emit_attention(r, node, {node.arguments[0], node.arguments[1], node.arguments[2]},
                   node.results[0]);
    return true;
  }
  if (name_of(node) != "_transformer_encoder_layer_fwd") return false;
  const bool norm_first = argument("norm_first").constant.toBool();
  Operand x = node.arguments[0];
  for (const std::string half : {"1", "2"}) {
    const auto norm = [&](const Operand& input, const Operand& result) {
      return r.emit("layer_norm",
                    {input, integers_in(argument("embed_dim")), argument("norm_weight_" + half),
                     argument("norm_bias_" + half), argument("eps")},
                    result);
    };
    Operand y = norm_first ? norm(x, {}) : x;
    if (half == "1") {
      y = emit_attention(r, node, {y, y, y}, {});
    } else {
      y = r.emit("linear", {y, argument("ffn_weight_1"), argument("ffn_bias_1")});
      y = r.emit(argument("use_gelu").constant.toBool() ? "gelu" : "relu", {y});
      y = r.emit("linear", {y, argument("ffn_weight_2"), argument("ffn_bias_2")});
    }
    const Operand result = half == "2" ? node.results[0] : Operand{};
    x = norm_first ? r.emit("add.Tensor", {x, y}, result)
                   : norm(r.emit("add.Tensor", {x, y}), result);
  }
  return true;
}

inline ProgramData canonical(ProgramData program) {
  Rewriter rewriter(std::move(program));
  // With nested tensors the fused nodes stay: their parts would need masks, and none is given.
  const bool nested = std::ranges::any_of(
      rewriter.nodes(), [](const Node& node) { return contains(name_of(node), "nested"); });
  return rewriter.run([&](Node& node) {
    return respell_convolution(rewriter, node) || respell_linear(rewriter, node) ||
           (!nested && respell_attention(rewriter, node));
  });
}

}  // namespace layerprof::detail::variants
