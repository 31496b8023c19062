#pragma once

// How far two models' outputs lie apart.

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/observe/tensors.hpp>
#include <layerprof/result/comparison.hpp>
#include <layerprof/runtime/resize_inputs.hpp>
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

/// The dimension that holds the classes: the channels of an image, and else the last.
inline std::int64_t class_dim(const at::Tensor& output) { return output.dim() > 3 ? 1 : -1; }

/// Whether each prediction has the same best class in both. Lone numbers are classes by their sign,
/// and integers by their value. Scores with a NaN among them, or an infinite best, have no class.
inline at::Tensor same_predictions(const at::Tensor& a, const at::Tensor& b) {
  if (!a.is_floating_point() || !b.is_floating_point()) return a.eq(b);
  const std::int64_t dim = class_dim(a);
  if (a.dim() == 0 || a.size(dim) < 2)
    return a.gt(0).eq(b.gt(0)).logical_and(a.isfinite()).logical_and(b.isfinite());
  return a.argmax(dim)
      .eq(b.argmax(dim))
      .logical_and(a.amax(dim).isfinite())
      .logical_and(b.amax(dim).isfinite());
}

/// The cosine of each pair of vectors. Lone numbers together are one vector. Two of zeros give 1.
inline at::Tensor cosines_of(const at::Tensor& a, const at::Tensor& b) {
  const std::int64_t dim = class_dim(a);
  if (a.dim() != 1 && (a.dim() == 0 || a.size(dim) < 2))
    return cosines_of(a.flatten(), b.flatten());
  const at::Tensor lengths = a.norm(2, dim) * b.norm(2, dim);
  return at::where(lengths.eq(0), a.eq(b).all(dim).to(at::kDouble), (a * b).sum(dim) / lengths)
      .clamp(-1, 1);
}

/// "NaN", "infinities", or "" for tensors that hold neither.
inline std::string oddities_in(const Tensors& tensors) {
  if (holds_nan(tensors)) return "NaN";
  const auto infinite = [](const at::Tensor& tensor) { return tensor.isinf().any().item<bool>(); };
  return std::ranges::any_of(tensors, infinite) ? "infinities" : "";
}

/// Evenly spread values of the tensors, about so many.
inline at::Tensor some_values(const Tensors& tensors, std::int64_t most = 1 << 18) {
  std::int64_t count = 0;
  for (const at::Tensor& tensor : tensors) count += tensor.numel();
  Tensors parts{at::zeros({0})};
  for (const at::Tensor& tensor : tensors)
    parts.push_back(tensor.flatten()
                        .slice(0, 0, tensor.numel(), count / most / 2 * 2 + 1)
                        .to(at::kCPU, at::kFloat));
  return at::cat(parts).nan_to_num(0, 0, 0);
}

/// A histogram from -`reach` to `reach`, by default wide enough for all but a thousandth.
inline Distribution distribution_of(const at::Tensor& values, double reach = 0) {
  if (values.numel() == 0) return {};
  if (reach == 0) reach = values.abs().quantile(0.999).item<double>();
  if (reach == 0) return {};
  const at::Tensor counts = values.clamp(-reach, reach).histc(41, -reach, reach).to(at::kLong);
  return {-reach,
          reach,
          {counts.const_data_ptr<std::int64_t>(),
           counts.const_data_ptr<std::int64_t>() + counts.numel()}};
}

/// A NaN in either model's outputs makes every difference NaN.
class FidelityMeter {
 public:
  std::int64_t predictions = 0;
  std::string fault;  ///< What the variant's outputs hold where the original's are finite.

  /// The outputs for one batch. Throws Error if they cannot be compared.
  void add(const Tensors& reference, const Tensors& outputs) {
    if (runtime::shapes_of(reference) != runtime::shapes_of(outputs)) {
      throw Error("its outputs are " + format_shapes(runtime::shapes_of(outputs)) +
                  ", and the original's " + format_shapes(runtime::shapes_of(reference)) + ".");
    }
    tallies_.resize(std::max(tallies_.size(), reference.size()));
    for (std::size_t at = 0; at < reference.size(); ++at) {
      if (reference[at].numel() == 0) continue;
      add(tallies_[at], reference[at], outputs[at]);
      if (at > 0) continue;
      const at::Tensor same = same_predictions(reference[at].cpu(), outputs[at].cpu());
      predictions += same.numel();
      agreeing_ += same.sum().item<std::int64_t>();
    }
  }

  [[nodiscard]] Fidelity result() const {
    Fidelity result;
    if (predictions > 0)
      result.agreement = static_cast<double>(agreeing_) / static_cast<double>(predictions);
    result.mean_abs_diff = sum_ / static_cast<double>(std::max<std::int64_t>(elements_, 1));
    for (const Tally& tally : tallies_) {
      result.max_abs_diff = std::max(result.max_abs_diff, tally.most);
      result.relative_error =
          std::max(result.relative_error, tally.most / std::max(tally.largest, 1e-30));
      const double cosine = tally.vectors > 0 ? tally.cosines / tally.vectors : 1;
      if (std::isnan(cosine) || cosine < result.cosine_similarity)
        result.cosine_similarity = cosine;
    }
    if (std::isnan(sum_) || (elements_ > 0 && !any_finite_)) {
      result.max_abs_diff = result.mean_abs_diff = result.relative_error =
          result.cosine_similarity = std::numeric_limits<double>::quiet_NaN();
    }
    return result;
  }

  [[nodiscard]] Distribution errors() const { return distribution_of(some_values(differences_)); }

 private:
  /// Of one output, over all batches.
  struct Tally {
    double most = 0;     ///< The largest difference.
    double largest = 0;  ///< The original's largest value.
    double cosines = 0;
    double vectors = 0;
  };

  void add(Tally& tally, const at::Tensor& reference, const at::Tensor& output) {
    const auto [wanted, got] = comparable(reference, output);
    if (fault != "NaN" && !got.isfinite().all().item<bool>()) {
      const std::string found = oddities_in({got.masked_select(wanted.isfinite())});
      if (!found.empty()) fault = found;
    }
    any_finite_ = any_finite_ || reference.isfinite().any().item<bool>();
    const at::Tensor difference = got - wanted;
    tally.most = std::max(tally.most, difference.abs().max().item<double>());
    tally.largest = std::max(tally.largest, wanted.nan_to_num(0, 0, 0).abs().max().item<double>());
    sum_ += difference.abs().sum().item<double>();
    elements_ += difference.numel();
    differences_.push_back(some_values({difference}, 1 << 12));
    const at::Tensor cosines = cosines_of(wanted, got);
    tally.cosines += cosines.sum().item<double>();
    tally.vectors += static_cast<double>(cosines.numel());
  }

  std::vector<Tally> tallies_;
  Tensors differences_;
  double sum_ = 0;
  std::int64_t elements_ = 0;
  std::int64_t agreeing_ = 0;
  bool any_finite_ = false;
};

}  // namespace layerprof::detail::variants
