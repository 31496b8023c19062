#pragma once

// Fourier transforms, by the usual convention of 5 N log2 N FLOPs, or half that for real data.
// They have no MACs: a fast transform is not a contraction.

#include <array>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// For `points` in all, in transforms of this `length`.
inline std::int64_t fourier_flops(std::int64_t points, std::int64_t length, bool real) {
  return checked_product({5, points, ceil_log2(length)}) / (real ? 2 : 1);
}

inline bool has_real_side(const OpCall& op) {
  return !op.tensor(0).dtype.starts_with("complex") ||
         !op.output_tensor().dtype.starts_with("complex");
}

/// With no `dim`, the last dimensions that `s` has sizes for, or else all.
inline Shape transformed_dims(const OpCall& op) {
  if (op.has("dim")) return op.integers("dim");
  Shape dims;
  const std::size_t count = op.has("s") ? op.integers("s").size() : op.shape(0).size();
  for (auto dim = -static_cast<std::int64_t>(count); dim < 0; ++dim) dims.push_back(dim);
  return dims;
}

/// The length that the call gives its last transformed dimension. Negative means the input's.
inline std::int64_t asked_length(const OpCall& op) {
  if (op.has("n")) return op.integer("n");
  return op.has("s") ? op.integers("s").back() : -1;
}

inline Cost fourier_transform(const OpCall& op) {
  const Shape dims = transformed_dims(op);
  // The output reflects any padding or trimming of the signal.
  Shape signal = op.output();
  const auto size = [&](std::int64_t dim) -> std::int64_t& {
    const auto rank = static_cast<std::int64_t>(signal.size());
    if (dim < -rank || dim >= rank) op.fail("it transforms a dimension that does not exist");
    return signal[static_cast<std::size_t>(dim < 0 ? dim + rank : dim)];
  };
  // A one-sided output holds only half of the last dimension.
  const bool one_sided =
      name_contains(op, "_rfft") || name_contains(op, "_ihfft") || name_contains(op, "_r2c");
  if (one_sided && !dims.empty()) {
    const std::int64_t asked = asked_length(op);
    size(dims.back()) = asked < 0 ? op.size(0, dims.back()) : asked;
  }
  std::int64_t length = 1;
  for (const std::int64_t dim : dims) length = checked_product({length, size(dim)});
  return {.elementwise = fourier_flops(checked_numel(signal), length, has_real_side(op))};
}

/// A transform and a window for each frame; `spectrum` is [batch x] frequencies x frames.
inline Cost short_time_cost(const OpCall& op, const Shape& spectrum, bool batched,
                            std::int64_t flops_per_point) {
  if (spectrum.size() < (batched ? 3U : 2U)) op.fail("its spectrum has too few dimensions");
  const std::int64_t length = op.integer("n_fft");
  const std::int64_t points =
      checked_product({batched ? spectrum[0] : 1, spectrum[batched ? 2 : 1], length});
  return {.elementwise = checked_sum({fourier_flops(points, length, has_real_side(op)),
                                      checked_product({points, flops_per_point})})};
}

inline Cost short_time_transform(const OpCall& op) {
  return short_time_cost(op, op.output(), op.shape(0).size() > 1, one_if(op.has("window")));
}

/// The frames are also added where they overlap.
inline Cost inverse_short_time_transform(const OpCall& op) {
  return short_time_cost(op, op.shape(0), op.output().size() > 1, 1 + one_if(op.has("window")));
}

inline constexpr auto fourier_builtins = std::to_array<Builtin>({
    {"_fft_c2c _fft_r2c _fft_c2r fft_fft fft_fft2 fft_fftn fft_ifft fft_ifft2 fft_ifftn fft_rfft "
     "fft_rfft2 fft_rfftn fft_irfft fft_irfft2 fft_irfftn fft_hfft fft_hfft2 fft_hfftn fft_ihfft "
     "fft_ihfft2 fft_ihfftn",
     fourier_transform, OpKind::computes, true},
    {"stft", short_time_transform, OpKind::computes, true},
    {"istft", inverse_short_time_transform, OpKind::computes, true},
});

}  // namespace layerprof::detail::cost
