#pragma once

// The kernels of copies, norms, reductions, pooling and elementwise operators.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <layerprof/estimate/calibrated/lowering/base.hpp>

namespace layerprof::detail::estimate {

class ElementwiseLowering : OpLowering {
 public:
  using OpLowering::OpLowering;

  /// False if it does not know the operation.
  bool lower() {
    return moves() || (numel(in().shape) > 0 && (normalizes() || reduces() || windows() || maps()));
  }

 private:
  /// Empty if the operation has no such attribute.
  [[nodiscard]] Shape integers(std::string_view name) const {
    const Attribute* found = op_.attribute(name);
    return found == nullptr ? Shape{} : found->integers;
  }

  bool moves() {
    const std::int64_t count = numel(out().shape);
    if (is("reshape reshape_as flatten ravel")) {
      add_copy(in());
    } else if (is("contiguous clone to _to_copy type_as copy")) {
      add_copy(in(name_ == "copy" ? op_.inputs.size() - 1 : 0), &out());
    } else if (is("cat concat concatenate stack hstack vstack")) {
      concatenate();
    } else if (is("embedding index_select")) {
      add({gather, {count / size_from_end(out(), 1), size_from_end(out(), 1)}});
    } else if (is("index _unsafe_index gather take take_along_dim index_put scatter tril triu")) {
      add_flat(index, count);
    } else if (contains(name_, "pad") || is("repeat tile flip repeat_interleave")) {
      if (contains(name_, "pad") && count > numel(in().shape)) add_flat(fill, count);
      const std::int64_t width = count == numel(in().shape) ? count : size_from_end(out(), 1);
      add({copy, {count / width, width}});
    } else if (is("roll")) {
      // One copy for each dimension that it rolls.
      const std::size_t copies = std::max<std::size_t>(integers("dims").size(), 1);
      for (std::size_t done = 0; done < copies; ++done) add_flat(copy, count);
    } else if (is("channel_shuffle pixel_shuffle pixel_unshuffle")) {
      add_flat(name_.starts_with("pixel") ? index : copy, count);
    } else {
      return false;
    }
    return true;
  }

  /// Splits a shape around some adjacent dimensions.
  static std::array<std::int64_t, 3> around(const Shape& shape,
                                            const std::vector<std::int64_t>& dims) {
    const auto rank = std::ssize(shape);
    std::array<std::int64_t, 3> sizes{1, 1, 1};
    std::size_t side = 0;
    for (std::int64_t dim = 0; dim < rank; ++dim) {
      const bool picked =
          dims.empty() || std::ranges::count(dims, dim) + std::ranges::count(dims, dim - rank) > 0;
      sizes.at(picked ? 1 : side) *= shape[dim];
      if (picked) side = 2;
    }
    return sizes;
  }

  void concatenate() {
    const auto [outer, middle, inner] = around(out().shape, {op_.integer("dim")});
    const auto parts = std::ssize(op_.inputs);
    const auto is_dense = [&](std::size_t input) { return flow_.tensors[input].strides.empty(); };
    if (std::ranges::all_of(op_.inputs, is_dense)) {
      add({concat, {outer, parts, std::max<std::int64_t>(middle * inner / parts, 1)}});
      return;
    }
    for (const std::size_t input : op_.inputs) add_copy(flow_.tensors[input], &out());
  }

  bool normalizes() {
    const std::int64_t count = numel(in().shape);
    const bool last = is_channels_last(in());
    if (contains(name_, "batch_norm") || contains(name_, "group_norm") || is("instance_norm")) {
      const auto [outer, middle, inner] = around(in().shape, {1});
      const bool stored = contains(name_, "batch_norm") && op_.integer("training") == 0;
      add({stored ? batch_norm : group_norm, {outer, middle, inner, last ? 1 : 0}});
    } else if (contains(name_, "layer_norm") || contains(name_, "rms_norm") ||
               contains(name_, "softmax")) {
      if (!in().strides.empty()) add_copy(in());
      const std::size_t normalized = integers("normalized_shape").size();
      std::int64_t width = around(in().shape, {op_.integer("dim", -1)})[1];
      for (std::size_t dim = 2; dim <= normalized; ++dim) width *= size_from_end(in(), dim);
      add({contains(name_, "softmax") ? softmax : layer_norm, {count / width, width}});
    } else {
      return false;
    }
    return true;
  }

  bool reduces() {
    const std::int64_t count = numel(in().shape);
    const bool last = is_channels_last(in());
    // Pooling to one element for each channel is a mean.
    const bool reduction =
        is("mean sum amax amin argmax argmin norm linalg_vector_norm var std all any cumsum") ||
        (is("max min") && op_.inputs.size() == 1) ||
        (contains(name_, "adaptive_avg_pool") &&
         numel(out().shape) == around(in().shape, {0, 1})[1]);
    if (!reduction) return false;
    auto [outer, middle, inner] = around(in().shape, integers("dim"));
    if (contains(name_, "pool")) {
      outer = numel(out().shape);
      middle = count / outer;
    }
    if (last && inner == 1 && outer % in().shape[1] == 0) outer /= inner = in().shape[1];
    add({reduce, {outer, std::max<std::int64_t>(middle, 1), inner}});
    result_.exact = is("mean sum") || contains(name_, "pool") || count < 1 << 15;
    return true;
  }

  bool windows() {
    const bool grows = contains(name_, "upsample");
    if ((!grows && !contains(name_, "_pool")) || out().shape.size() < 3) return false;
    const bool line = contains(name_, "1d");
    const std::int64_t height = line ? 1 : size_from_end(out(), 2);
    const std::int64_t width = size_from_end(out(), 1);
    const std::int64_t channels = out().shape[out().shape.size() > (line ? 2U : 3U) ? 1 : 0];
    const double ratio = static_cast<double>(size_from_end(in(), 1)) / static_cast<double>(width);
    const std::int64_t stride = std::max<std::int64_t>(std::llround(grows ? 1 / ratio : ratio), 1);
    Family family = contains(name_, "max") ? max_pool : avg_pool;
    if (contains(name_, "adaptive_avg")) family = adaptive_pool;
    if (grows) family = contains(name_, "nearest") ? upsample_nearest : upsample_linear;
    add({family,
         {numel(out().shape) / channels / height / width, channels, height, width,
          std::clamp<std::int64_t>(op_.integer("kernel_size", stride), 1, 1024), stride,
          is_channels_last(in()) ? 1 : 0}});
    result_.exact = !contains(name_, "1d") && !contains(name_, "3d") && !contains(name_, "cubic");
    return true;
  }

  bool maps() {
    static constexpr auto by_name = std::to_array<std::pair<Family, std::string_view>>({
        {unary,
         "relu relu6 hardtanh clamp clamp_min clamp_max clip threshold leaky_relu prelu neg "
         "abs square sqrt rsqrt reciprocal floor ceil round sign"},
        {power, "remainder fmod floor_divide"},
        {sigmoid, "sigmoid silu glu elu selu celu"},
        {hardswish, "hardswish hardsigmoid"},
        {tanh, "tanh erf mish softplus log_sigmoid"},
        {exp, "exp log log2 log1p sin cos"},
        {select, "where masked_fill"},
        {compare,
         "eq ne lt le gt ge logical_and logical_or logical_not bitwise_and bitwise_or "
         "bitwise_not and or invert isnan isinf"},
    });
    const std::int64_t count = numel(out().shape);
    const bool in_place = op_.name.ends_with('_');
    for (const auto& [family, names] : by_name) {
      if (!is(names)) continue;
      add_flat(family, count,
               in_place && (family == unary || family == sigmoid || family == hardswish));
      return true;
    }
    if (is("gelu")) {
      const Attribute* form = op_.attribute("approximate");
      add_flat(form != nullptr && form->text == "tanh" ? gelu_tanh : gelu, count);
    } else if (is("pow")) {
      // Small powers are multiplications or roots.
      const Attribute* by = op_.attribute("exponent");
      const bool is_small =
          by != nullptr && (by->reals.empty() || std::abs(by->reals.front()) <= 3);
      add_flat(is_small ? unary : power, count);
    } else if (is("add sub rsub mul div true_divide maximum minimum max min addcmul lerp")) {
      arithmetic(count, in_place);
    } else {
      return false;
    }
    return true;
  }

  void arithmetic(std::int64_t count, bool in_place) {
    std::vector<const FlowTensor*> operands;
    for (const std::size_t input : op_.inputs) {
      if (numel(flow_.tensors[input].shape) > 1) operands.push_back(&flow_.tensors[input]);
    }
    const InnerLoop loop = inner_loop(out(), operands);
    if (loop.longest_step > 1) {
      add_strided(add_transposed, count, loop);
    } else if (operands.size() < 2 && loop.length == count) {
      add_flat(unary, count, in_place);
    } else {
      const Family whole = loop.repeats_one || operands.size() < 2 ? add_row : binary;
      add({loop.holds_one ? scale_rows : whole,
           {count / loop.length, loop.length, in_place ? 1 : 0}});
    }
  }
};

}  // namespace layerprof::detail::estimate
