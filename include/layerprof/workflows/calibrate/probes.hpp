#pragma once

// Runs one synthetic operator as a model would: on inputs that were just written, and with weights
// that no cache holds.

#include <ATen/ATen.h>
#include <ATen/CPUGeneratorImpl.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include <layerprof/estimate/calibrated/probe_shapes.hpp>
#include <layerprof/measure/reading.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/memory.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof::detail::workflows {

class Probes {
 public:
  /// Weights come in turn from a pool of this size, which should exceed the caches.
  explicit Probes(std::int64_t pool_bytes) {
    constexpr auto most = static_cast<std::int64_t>(estimate::ProbeShapes::most_elements);
    const at::Tensor noise = at::randn({1 << 18}, at::detail::createCPUGenerator(1), at::kFloat);
    values_ = noise.repeat({2 * most / noise.numel() + 2});
    pool_ = (noise / 32).repeat({std::max<std::int64_t>(pool_bytes / 4 / noise.numel(), 1)});
  }

  /// Times the kernel once. With `again`, it reuses the weights of the previous call, which are
  /// then in the caches.
  measure::Reading run(const estimate::Kernel& kernel, bool again) {
    if (again) next_ = start_;
    start_ = next_;
    Call call = prepare(kernel);
    at::Tensor result;
    return measure::read_around([&] {
      result = call();
      call = nullptr;  // A layer's time includes freeing its input.
    });
  }

  /// The extra time of writing a MiB that was never touched, which is that of its page faults. The
  /// memory comes straight from the system, since malloc may hand out a used block.
  static double fresh_memory_ms_per_mib() {
    constexpr std::int64_t mib = 36;
    constexpr std::int64_t bytes = mib << 20U;
    std::shared_ptr<void> pages = fresh_pages(bytes);
    if (!pages) throw Error("there is too little memory to calibrate.");
    const at::Tensor block = at::from_blob(pages.get(), {bytes}, at::kByte);
    const double fresh_ms = measure::ms_taken_by([&] { block.fill_(1); });
    const double held_ms = measure::ms_taken_by([&] { block.fill_(2); });
    const double release_ms = measure::ms_taken_by([&] { pages.reset(); });
    return std::max(fresh_ms - held_ms + release_ms, 0.0) / mib;
  }

 private:
  using Family = estimate::Family;
  using Call = std::function<at::Tensor()>;

  [[nodiscard]] at::Tensor fresh(const Shape& shape) const {
    return values_.narrow(0, 0, numel(shape)).view(shape).clone();
  }

  [[nodiscard]] at::Tensor image(const Shape& s, std::int64_t channels_last) const {
    return channels_last == 0 ? fresh(s) : fresh({s[0], s[2], s[3], s[1]}).permute({0, 3, 1, 2});
  }

  /// Rows with gaps between them, which keep a kernel from treating them as one.
  [[nodiscard]] at::Tensor spaced(std::int64_t rows, std::int64_t width) const {
    if (rows < 4) return fresh({rows, width});
    return fresh({2, rows / 2, width}).transpose(0, 1);
  }

  at::Tensor weight(const Shape& shape) {
    const std::int64_t count = numel(shape);
    if (next_ + count > pool_.numel()) next_ = 0;
    const at::Tensor tensor = pool_.narrow(0, next_, count).view(shape);
    next_ += (count + 1023) / 1024 * 1024;
    return tensor;
  }

  Call prepare(const estimate::Kernel& kernel) {
    switch (estimate::facts_of(kernel.family).geometry) {
      case estimate::Geometry::convolution:
        return convolution(kernel);
      case estimate::Geometry::product:
        return product(kernel);
      case estimate::Geometry::attention:
        return attention(kernel);
      case estimate::Geometry::recurrent:
        return recurrent(kernel);
      case estimate::Geometry::window:
        return window(kernel);
      case estimate::Geometry::planes:
        return planes(kernel);
      case estimate::Geometry::rows:
        break;
    }
    return rows(kernel);
  }

  Call convolution(const estimate::Kernel& kernel) {
    const auto [batch, inputs, outputs, groups, height, width, high, wide, stride, last] =
        kernel.dims;
    const bool transposed = kernel.family == Family::conv_transposed;
    const Shape strides{height == 1 ? 1 : stride, stride};
    const auto pad = [](std::int64_t size, std::int64_t step) { return (size - step + 1) / 2; };
    const Shape padding{high == 1 ? 0 : pad(high, strides[0]), wide == 1 ? 0 : pad(wide, stride)};
    const at::Tensor x = transposed
                             ? image({batch, inputs, height / strides[0], width / stride}, last)
                             : image({batch, inputs, height * strides[0], width * stride}, last);
    const at::Tensor w = transposed ? weight({inputs, outputs, high, wide})
                                    : weight({outputs, inputs / groups, high, wide});
    return [x, w, strides, padding, transposed, count = groups] {
      return at::convolution(x, w, {}, strides, padding, {1, 1}, transposed, {0, 0}, count);
    };
  }

  Call product(const estimate::Kernel& kernel) {
    const auto [batch, rows, columns, depth, transposed, bias] = kernel.first<6>();
    if (batch > 1) {
      const at::Tensor b = transposed != 0 ? fresh({batch, columns, depth}).transpose(1, 2)
                                           : fresh({batch, depth, columns});
      return [a = fresh({batch, rows, depth}), b] { return at::bmm(a, b); };
    }
    const at::Tensor w = transposed != 0 ? weight({columns, depth}) : weight({depth, columns}).t();
    const at::Tensor b = bias != 0 ? weight({columns}) : at::Tensor();
    return [x = fresh({rows, depth}), w, b] { return at::linear(x, w, b); };
  }

  [[nodiscard]] Call attention(const estimate::Kernel& kernel) const {
    const auto [heads, queries, keys, width, masked] = kernel.first<5>();
    const auto mask = masked != 0 ? std::optional(fresh({1, 1, queries, keys})) : std::nullopt;
    return [q = fresh({1, heads, queries, width}), k = fresh({1, heads, keys, width}),
            v = fresh({1, heads, keys, width}),
            mask] { return at::scaled_dot_product_attention(q, k, v, mask); };
  }

  Call recurrent(const estimate::Kernel& kernel) {
    const auto [steps, batch, inputs, hidden] = kernel.first<4>();
    const bool lstm = kernel.family == Family::lstm;
    const std::int64_t gates = (lstm ? 4 : 3) * hidden;
    const std::vector<at::Tensor> weights{weight({gates, inputs}), weight({gates, hidden}),
                                          weight({gates}), weight({gates})};
    return [x = fresh({steps, batch, inputs}), h = fresh({1, batch, hidden}), weights, lstm] {
      return lstm ? std::get<0>(at::lstm(x, {h, h}, weights, true, 1, 0, false, false, false))
                  : std::get<0>(at::gru(x, h, weights, true, 1, 0, false, false, false));
    };
  }

  [[nodiscard]] Call window(const estimate::Kernel& kernel) const {
    const auto [batch, channels, height, width, size, stride, last] = kernel.first<7>();
    const Shape out{height, width};
    if (kernel.family == Family::upsample_nearest || kernel.family == Family::upsample_linear) {
      const at::Tensor x = image({batch, channels, height / stride, width / stride}, last);
      if (kernel.family == Family::upsample_nearest)
        return [=] { return at::upsample_nearest2d(x, out); };
      return [=] { return at::upsample_bilinear2d(x, out, false); };
    }
    // Pooling compares, so its time depends on its input, which mostly comes from a ReLU.
    const at::Tensor x = image({batch, channels, height * stride, width * stride}, last).relu_();
    const Shape sizes{size, size};
    const Shape strides{stride, stride};
    const Shape padding(2, (size - stride + 1) / 2);
    if (kernel.family == Family::max_pool)
      return [=] { return at::max_pool2d(x, sizes, strides, padding); };
    if (kernel.family == Family::avg_pool)
      return [=] { return at::avg_pool2d(x, sizes, strides, padding); };
    return [=] { return at::adaptive_avg_pool2d(x, out); };
  }

  Call planes(const estimate::Kernel& kernel) {
    const auto [outer, middle, inner, last] = kernel.first<4>();
    switch (kernel.family) {
      case Family::batch_norm:
        return [x = image({outer, middle, inner, 1}, last), w = weight({middle}),
                b = weight({middle}), mean = weight({middle}), spread = weight({middle})] {
          return at::batch_norm(x, w, b, mean, spread, false, 0.1, 1.0, false);
        };
      case Family::group_norm:
        return [x = image({outer, middle, inner, 1}, last), w = weight({middle}),
                b = weight({middle})] { return at::group_norm(x, 8, w, b); };
      case Family::reduce:
        return [x = fresh({outer, middle, inner})] { return x.mean(1); };
      case Family::concat: {
        std::vector<at::Tensor> parts(middle);
        for (at::Tensor& part : parts) part = fresh({outer, inner});
        return [parts] { return at::cat(parts, 1); };
      }
      case Family::transpose:
        return [x = fresh({outer, inner, middle}).transpose(1, 2)] { return x.contiguous(); };
      default:
        return [x = fresh({outer, middle, inner}),
                y = fresh({outer, inner, middle}).transpose(1, 2)] { return x + y; };
    }
  }

  Call rows(const estimate::Kernel& kernel) {
    const auto [count, width, flag] = kernel.first<3>();
    const bool in_place = flag != 0;
    const Shape shape{count, width};
    const auto add = [in_place](const at::Tensor& x, const at::Tensor& y) -> Call {
      return [=] { return in_place ? x.add_(y) : x + y; };
    };
    switch (kernel.family) {
      case Family::binary: {
        const at::Tensor other = spaced(count, width);
        return add(fresh(other.sizes().vec()), other);
      }
      case Family::scale_rows:
        return add(fresh(shape), fresh({count, 1}));
      case Family::add_row:
        return add(fresh(shape), fresh({width}));
      case Family::copy:
        return [x = spaced(count, width)] { return x.clone(at::MemoryFormat::Contiguous); };
      case Family::fill:
        return [shape] { return at::ones(shape, at::kFloat); };
      case Family::gather:
        return [table = weight(shape), ids = at::arange(count).flip(0)] {
          return at::embedding(table, ids);
        };
      case Family::index:
        return [x = fresh({width}), ids = at::arange(width)] { return x.index({ids}); };
      case Family::select:
        return
            [x = fresh(shape), mask = at::ones(shape, at::kBool)] { return at::where(mask, x, x); };
      case Family::layer_norm:
        return [x = fresh(shape), w = weight({width}), b = weight({width})] {
          return at::layer_norm(x, {x.size(1)}, w, b);
        };
      default:
        return [x = fresh(shape), family = kernel.family, in_place]() mutable {
          return apply(family, x, in_place);
        };
    }
  }

  static at::Tensor apply(Family family, at::Tensor& x, bool in_place) {
    switch (family) {
      case Family::unary:
        return in_place ? x.relu_() : x.relu();
      case Family::sigmoid:
        return in_place ? at::silu_(x) : at::silu(x);
      case Family::hardswish:
        return in_place ? at::hardswish_(x) : at::hardswish(x);
      case Family::softmax:
        return x.softmax(-1);
      case Family::tanh:
        return x.tanh();
      case Family::gelu:
        return at::gelu(x);
      case Family::gelu_tanh:
        return at::gelu(x, "tanh");
      case Family::exp:
        return x.exp();
      case Family::power:
        return at::pow(1.5, x);
      case Family::compare:
        return x > 0;
      default:
        return x.transpose(0, 1);
    }
  }

  at::Tensor values_;
  at::Tensor pool_;
  std::int64_t next_ = 0;
  std::int64_t start_ = 0;
};

}  // namespace layerprof::detail::workflows
