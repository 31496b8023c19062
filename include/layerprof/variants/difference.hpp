#pragma once

// The one figure by which a copy, an export or a compiled model is held against its source.

#include <ATen/ATen.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include <layerprof/observe/tensors.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::variants {

/// Masks are filled with numbers such as -1e9, or the least that their dtype holds.
inline constexpr double filler_size = 1e8;

/// Both as doubles. Where both hold a mask's filler or the same infinity they are 0, so that it
/// sets no scale. In fp16 a filler is about -65504.
inline std::pair<at::Tensor, at::Tensor> comparable(const at::Tensor& reference,
                                                    const at::Tensor& other) {
  const auto real = [](const at::Tensor& x) {
    return (x.is_complex() ? at::view_as_real(x.resolve_conj()) : x).to(at::kCPU, at::kDouble);
  };
  const at::Tensor a = real(reference);
  const at::Tensor b = real(other);
  const at::Tensor filled =
      a.le(-filler_size).logical_and(b.le(-6e4)).logical_or(a.isinf().logical_and(a.eq(b)));
  return {a.masked_fill(filled, 0), b.masked_fill(filled, 0)};
}

inline bool holds_nan(const Tensors& tensors) {
  return std::ranges::any_of(
      tensors, [](const at::Tensor& tensor) { return tensor.isnan().any().item<bool>(); });
}

/// The largest difference, over the largest value of the reference. Infinite if they are not alike
/// in shape, or in where they hold NaN and infinities. A faithful copy repeats a NaN, so this is no
/// measure of accuracy until require_numbers has passed.
inline double relative_difference(const Tensors& reference, const Tensors& other) {
  constexpr double unlike = std::numeric_limits<double>::infinity();
  double worst = reference.size() == other.size() ? 0 : unlike;
  for (std::size_t at = 0; at < std::min(reference.size(), other.size()); ++at) {
    if (reference[at].sizes() != other[at].sizes()) return unlike;
    if (reference[at].numel() == 0) continue;
    const auto [a, b] = comparable(reference[at], other[at]);
    if (a.isinf().logical_or(b.isinf()).any().item<bool>() || !a.isnan().equal(b.isnan()))
      return unlike;
    const auto largest = [](const at::Tensor& x) {
      return x.nan_to_num(0).abs().max().item<double>();
    };
    worst = std::max(worst, largest(a - b) / std::max(largest(a), 1e-30));
  }
  return worst;
}

/// Throws Error if either holds NaN, which agrees with nothing. `made` is "the export" or the like.
inline void require_numbers(const Tensors& original, const Tensors& other,
                            const std::string& made) {
  if (holds_nan(original)) {
    throw Error("the model's own outputs hold NaN, so " + made +
                " cannot be checked against it. Give inputs on which the model works.");
  }
  if (holds_nan(other))
    throw Error("the outputs of " + made + " hold NaN where the model's are numbers.");
}

}  // namespace layerprof::detail::variants
