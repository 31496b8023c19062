#pragma once

// Lowerings of products, convolutions, pooling, norms and attention.

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include <layerprof/variants/onnx/call.hpp>

namespace layerprof::detail::onnx_export {

inline Shape twice(Shape values) {
  const Shape once = values;
  values.insert(values.end(), once.begin(), once.end());
  return values;
}

/// ONNX wants a batch dimension where PyTorch can do without.
Name batched(const Call& c, std::int64_t spatial, const auto& lower) {
  if (c.in().rank() > spatial + 1) return lower(c.x());
  return c.op("Squeeze", {lower(c.op("Unsqueeze", {c.x(), c.b.integers({0})})), c.b.integers({0})});
}

/// The input, the weight and any bias.
inline Names with_weights(const Call& c) {
  return c.has("bias") ? Names{c.x(), c.x(1), c.x(2)} : Names{c.x(), c.x(1)};
}

inline Name convolution(const Call& c) {
  const std::int64_t spatial = c.in(1).rank() - 2;
  Shape kernel;
  for (std::int64_t dim = 0; dim < spatial; ++dim) kernel.push_back(c.in(1).fixed_size(dim + 2));
  Settings settings{{"kernel_shape", kernel},
                    {"strides", c.integers("stride", spatial)},
                    {"pads", twice(c.integers("padding", spatial))},
                    {"dilations", c.integers("dilation", spatial)},
                    {"group", c.integer("groups")}};
  if (c.flag("transposed"))
    settings.emplace_back("output_padding", c.integers("output_padding", spatial));
  return c.op(c.flag("transposed") ? "ConvTranspose" : "Conv", with_weights(c), settings);
}

inline Name linear(const Call& c) {
  if (c.in().rank() == 2) return c.op("Gemm", with_weights(c), {{"transB", 1}});
  const at::Tensor known = c.values.known(c.operand(1).slot);
  const Name product = c.op(
      "MatMul",
      {c.x(), known.defined() ? c.b.derived(known, c.b.scope + "weight", [&] { return known.t(); })
                              : c.b.transpose(c.x(1), {1, 0})});
  return c.has("bias") ? c.op("Add", {product, c.x(2)}) : product;
}

inline Name product_and_sum(const Call& c) {
  Name product = c.op("MatMul", {c.x(1), c.x(2)});
  if (c.real("alpha") != 1) product = c.op("Mul", {product, c.like_out("alpha")});
  if (c.real("beta") == 0) return product;
  return c.op("Add",
              {product, c.real("beta") == 1 ? c.x() : c.op("Mul", {c.x(), c.like_out("beta")})});
}

inline std::int64_t spatial_rank(const Call& c) {
  return c.name[c.name.rfind('d', c.name.find("_with")) - 1] - '0';
}

inline Name pooled(const Call& c) {
  if (c.has("divisor_override")) throw Unsupported{"with a divisor"};
  const std::int64_t spatial = spatial_rank(c);
  const bool most = contains(c.name, "max");
  Settings settings{
      {"kernel_shape", c.integers("kernel_size", spatial)},
      {"strides", c.integers(c.integers("stride").empty() ? "kernel_size" : "stride", spatial)},
      {"pads", twice(c.integers("padding", spatial))},
      {"ceil_mode", c.flag("ceil_mode")}};
  settings.push_back(most ? Setting{"dilations", c.integers("dilation", spatial)}
                          : Setting{"count_include_pad", c.flag("count_include_pad")});
  return batched(c, spatial, [&](const Name& x) {
    return c.op(most ? "MaxPool" : "AveragePool", {x}, settings);
  });
}

/// Uneven windows are a product with a matrix of their shares, along each dimension in turn.
inline Name averaged_unevenly(const Call& c, std::int64_t spatial) {
  Name x = c.x();
  for (std::int64_t dim = c.in().rank() - spatial; dim < c.in().rank(); ++dim) {
    const std::int64_t size = c.in().fixed_size(dim);
    const at::Tensor shares =
        at::adaptive_avg_pool1d(at::eye(size, c.out().dtype), c.out().fixed_size(dim));
    Shape order = axes_from(0, c.in().rank());
    std::swap(order[dim], order.back());
    x = c.b.transpose(c.op("MatMul", {c.b.transpose(x, order), c.b.constant(shares)}), order);
  }
  return x;
}

inline Name adaptively_pooled(const Call& c) {
  const std::int64_t spatial = spatial_rank(c);
  const bool most = contains(c.name, "max");
  Shape kernel;
  bool global = true;
  for (std::int64_t dim = -spatial; dim < 0; ++dim) {
    const bool even = c.in().fixed_size(dim) % c.out().fixed_size(dim) == 0;
    if (!even && most) throw Unsupported{"with uneven windows"};
    if (!even) return averaged_unevenly(c, spatial);
    kernel.push_back(c.in().fixed_size(dim) / c.out().fixed_size(dim));
    global &= c.out().fixed_size(dim) == 1;
  }
  const std::string type = most ? "MaxPool" : "AveragePool";
  return batched(c, spatial, [&](const Name& x) {
    return global ? c.op("Global" + type, {x})
                  : c.op(type, {x}, {{"kernel_shape", kernel}, {"strides", kernel}});
  });
}

inline Name resized_image(const Call& c) {
  const bool nearest = contains(c.name, "nearest");
  const char* mode = contains(c.name, "cubic") ? "cubic" : "linear";
  const char* mapping = c.flag("align_corners") ? "align_corners" : "half_pixel";
  return c.op("Resize", {c.x(), "", "", c.b.sizes(c.out().shape)},
              {{"mode", nearest ? "nearest" : mode},
               {"nearest_mode", "floor"},
               {"cubic_coeff_a", -0.75},
               {"coordinate_transformation_mode", nearest ? "asymmetric" : mapping}});
}

/// A norm's weight or bias, or ones or zeros if it has none.
inline Name affine(const Call& c, const char* name, const Shape& shape) {
  if (c.has(name)) return c.x(name);
  return c.b.constant(at::full(shape, name == std::string("weight") ? 1 : 0, c.out().dtype));
}

inline Name group_norm(const Call& c, std::int64_t groups) {
  const Name grouped = c.op("Reshape", {c.x(), c.b.integers({0, groups, -1})});
  const Names plain{grouped, c.b.constant(at::ones({groups}, c.out().dtype)),
                    c.b.constant(at::zeros({groups}, c.out().dtype))};
  Name x = c.b.reshape(c.op("InstanceNormalization", plain, {{"epsilon", c.real("eps")}}),
                       c.out().shape);
  if (c.has("weight")) x = c.op("Mul", {x, c.per_channel("weight")});
  return c.has("bias") ? c.op("Add", {x, c.per_channel("bias")}) : x;
}

inline Name channel_norm(const Call& c) {
  const Shape channels{c.in().fixed_size(1)};
  if (c.flag("use_input_stats")) return group_norm(c, channels[0]);
  if (c.flag("training")) throw Unsupported{"in training"};
  return c.op("BatchNormalization",
              {c.x(), affine(c, "weight", channels), affine(c, "bias", channels),
               c.x("running_mean"), c.x("running_var")},
              {{"epsilon", c.real("eps")}});
}

inline Name rms_norm(const Call& c) {
  const Name squares = c.b.reduce("ReduceMean", c.op("Mul", {c.x(), c.x()}),
                                  axes_from(-std::ssize(c.integers("normalized_shape")), 0), true);
  const double eps = c.real("eps", std::numeric_limits<float>::epsilon());
  const Name x = c.op("Div", {c.x(), c.op("Sqrt", {c.op("Add", {squares, c.number(eps)})})});
  return c.has("weight") ? c.op("Mul", {x, c.x("weight")}) : x;
}

/// Keys and values that several heads share are repeated for each.
inline Name for_each_head(const Call& c, int place) {
  if (!c.flag("enable_gqa") || c.in(place).size(-3).value == c.in().size(-3).value)
    return c.x(place);
  const std::int64_t heads = c.in().fixed_size(-3);
  const std::int64_t each = heads / c.in(place).fixed_size(-3);
  const at::Tensor sources = at::arange(heads, at::kLong).floor_divide(each);
  return c.op("Gather", {c.x(place), c.b.constant(sources)}, {{"axis", -3}});
}

inline Name attention(const Call& c) {
  if (c.real("dropout_p") > 0) throw Unsupported{"with dropout"};
  constexpr double hidden = -std::numeric_limits<double>::infinity();
  Shape order = axes_from(0, c.in(1).rank());
  std::swap(order.back(), order[order.size() - 2]);
  const double scale = c.real("scale", 1 / std::sqrt(static_cast<double>(c.in().fixed_size(-1))));
  Name scores = c.op(
      "Mul", {c.op("MatMul", {c.x(), c.b.transpose(for_each_head(c, 1), order)}), c.number(scale)});
  if (c.flag("is_causal")) {
    const Name all =
        c.op("Expand", {c.number(hidden), c.b.sizes({c.in().size(-2), c.in(1).size(-2)})});
    scores = c.op("Add", {scores, c.op("Trilu", {all, c.b.scalar(1, at::kLong)})});
  }
  const bool flags = c.has("attn_mask") && c.in("attn_mask").dtype == at::kBool;
  if (c.has("attn_mask"))
    scores = c.op("Add",
                  {scores, flags ? c.op("Where", {c.x("attn_mask"), c.number(0), c.number(hidden)})
                                 : c.like_out("attn_mask")});
  Name weights = c.op("Softmax", {scores}, {{"axis", -1}});
  // A query that may see no key gives zeros in PyTorch.
  if (c.has("attn_mask")) weights = c.op("Where", {c.op("IsNaN", {weights}), c.number(0), weights});
  return c.op("MatMul", {weights, for_each_head(c, 2)});
}

inline std::vector<Rule> layer_rules() {
  return {
      {"convolution", convolution},
      {"linear", linear},
      {"matmul mm bmm mv dot", [](const Call& c) { return c.op("MatMul", {c.x(0), c.x(1)}); }},
      {"addmm baddbmm addmv", product_and_sum},
      {"einsum",
       [](const Call& c) {
         const auto typed = [&](const graph::Operand& item) { return c.as(item, c.out().dtype); };
         return c.op("Einsum", mapped(c.operand(1).items, typed), {{"equation", c.text(0)}});
       }},
      {"max_pool1d max_pool2d max_pool3d max_pool2d_with_indices avg_pool1d avg_pool2d avg_pool3d",
       pooled},
      {"adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d _adaptive_avg_pool2d "
       "adaptive_max_pool1d adaptive_max_pool2d",
       adaptively_pooled},
      {"upsample_nearest1d upsample_nearest2d upsample_nearest3d upsample_linear1d "
       "upsample_bilinear2d upsample_trilinear3d upsample_bicubic2d",
       resized_image},
      {"batch_norm native_batch_norm _native_batch_norm_legit_no_training instance_norm",
       channel_norm},
      {"group_norm", [](const Call& c) { return group_norm(c, c.integer("num_groups")); }},
      {"layer_norm native_layer_norm",
       [](const Call& c) {
         const Shape shape = c.integers("normalized_shape");
         return c.op("LayerNormalization",
                     {c.x(), affine(c, "weight", shape), affine(c, "bias", shape)},
                     {{"axis", -std::ssize(shape)}, {"epsilon", c.real("eps")}});
       }},
      {"rms_norm", rms_norm},
      {"scaled_dot_product_attention", attention},
  };
}

}  // namespace layerprof::detail::onnx_export
