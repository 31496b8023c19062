#pragma once

// Measures a machine's peaks: the best that any round reached.

#include <ATen/ATen.h>
#include <ATen/Parallel.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <layerprof/estimate/target.hpp>
#include <layerprof/measure/reading.hpp>
#include <layerprof/observe/boxed.hpp>
#include <layerprof/support/platform/machine.hpp>

namespace layerprof::detail::workflows {

class RoofMeter {
 public:
  Peaks peaks;
  std::vector<CacheLevel> caches;
  double bandwidth_gbs = 0;

  RoofMeter() {
    for (const std::int64_t bytes : cache_sizes())
      caches.push_back({"L" + std::to_string(caches.size() + 1), bytes});
  }

  /// A number of bytes that is far more than the processor's caches hold.
  [[nodiscard]] std::int64_t beyond_caches() const {
    constexpr std::int64_t mib = 1 << 20;
    return std::clamp(8 * (caches.empty() ? 0 : caches.back().bytes), 256 * mib, 1024 * mib);
  }

  void measure_round() {
    raise(peaks.fp32, product_of(at::kFloat));
    raise(peaks.fp32, convolution);
    raise(peaks.fp16, product_of(at::kHalf));
    raise(peaks.bf16, product_of(at::kBFloat16));
    raise(peaks.int8, int8_product);

    const at::Tensor memory = at::ones({beyond_caches()}, at::kByte);
    for (CacheLevel& level : caches) {
      const bool shared = &level == &caches.back();
      const std::int64_t bytes = level.bytes / 2 * (shared ? 1 : at::get_num_threads());
      level.bandwidth_gbs =
          std::max(level.bandwidth_gbs, copy_gbs(memory, std::min(bytes, memory.numel())));
    }
    bandwidth_gbs = std::max(bandwidth_gbs, copy_gbs(memory, memory.numel()));
  }

 private:
  /// Makes a product of two square matrices with this side.
  using Product = std::function<std::function<void()>(std::int64_t)>;

  static Product product_of(c10::ScalarType dtype) {
    return [dtype](std::int64_t side) {
      return [x = at::full({side, side}, 0.5, dtype), w = at::full({side, side}, 0.25, dtype)] {
        at::linear(x, w);
      };
    };
  }

  /// A convolution with the MACs of a product of two square matrices of this side. It runs in
  /// oneDNN, which beats the BLAS on some processors.
  static std::function<void()> convolution(std::int64_t side) {
    const std::int64_t channels = side / 4;
    const auto last = at::MemoryFormat::ChannelsLast;
    return [x = at::full({1, channels, 17, side / 4 + 1}, 0.5, at::kFloat).contiguous(last),
            w = at::full({channels, channels, 2, 2}, 0.25, at::kFloat).contiguous(last)] {
      at::conv2d(x, w);
    };
  }

  static std::function<void()> int8_product(std::int64_t side) {
    return observe::int8_product(at::ones({side, side}, at::kByte),
                                 at::ones({side, side}, at::kChar));
  }

  /// Raises `peak` to the best rate of ever larger products. They grow only while they are quick,
  /// since a dtype that the processor lacks is very slow.
  static void raise(std::optional<double>& peak, const Product& make) {
    try {
      double ms = 0;
      for (std::int64_t side = 128; side <= 4096 && ms < 10; side *= 2) {
        const std::function<void()> product = make(side);
        product();
        ms = measure::ms_taken_by(product);
        peak = std::max(peak.value_or(0), 2e-9 * static_cast<double>(side * side * side) / ms);
      }
    } catch (const c10::Error&) {
      peak.reset();  // This LibTorch has no such kernel.
    }
  }

  /// Each thread copies half of its part to the other half, again and again.
  static double copy_gbs(const at::Tensor& memory, std::int64_t bytes) {
    const std::int64_t threads = at::get_num_threads();
    const std::int64_t half = bytes / threads / 2;
    const std::int64_t repeats = std::max<std::int64_t>((std::int64_t{256} << 20U) / bytes, 1);
    auto* start = memory.data_ptr<std::uint8_t>();
    // Called through a volatile pointer, so that the compiler cannot drop the repeats.
    void* (*volatile copy)(void*, const void*, std::size_t) = std::memcpy;
    const double ms = measure::ms_taken_by([&] {
      at::parallel_for(0, threads, 1, [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t turn = 0; turn < repeats * (last - first); ++turn) {
          std::uint8_t* part = start + 2 * half * (first + turn / repeats);
          copy(part + half, part, static_cast<std::size_t>(half));
        }
      });
    });
    return 1e-6 * static_cast<double>(2 * half * threads * repeats) / ms;
  }
};

}  // namespace layerprof::detail::workflows
