#pragma once

// The time of any kernel of one family, from its probes: a sum of costs for each MAC, element and
// loop, corrected by how far that sum is off for the most similar probes.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <layerprof/estimate/calibrated/kernel.hpp>
#include <layerprof/estimate/calibrated/least_squares.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::estimate {

struct Probe {
  Kernel kernel{};
  double cold_ms = 0;   ///< After other operators, with weights that no cache holds.
  double warm_ms = 0;   ///< Straight after itself.
  double slowness = 1;  ///< The reference probe's time just then, over its median.
};

/// Rows that lie a multiple of 1 KiB apart share few sets of a cache. A BLAS takes another path for
/// them, whose time may differ by a factor of six.
inline bool has_round_stride(const Kernel& product) {
  return product.dims[2] % 256 == 0 || product.dims[3] % 256 == 0;
}

/// The things that a kernel pays for.
inline Numbers cost_terms(const Kernel& kernel) {
  const auto [macs, read, written, weights, loops] = work_of(kernel);
  const auto dim = [&](std::size_t at) { return static_cast<double>(kernel.dims.at(at)); };
  const auto beyond = [](double elements, double cached) {
    return std::max(elements - cached, 0.0);
  };
  const auto padding = [](double size) { return std::ceil(size / 8) * 8 / size; };
  const double moved = read + written;
  Numbers terms{
      1, macs, read, written, weights, loops, beyond(moved, 0x1p17), beyond(moved, 0x1p21)};
  switch (facts_of(kernel.family).geometry) {
    case Geometry::convolution: {
      const double padded = kernel.family == Family::conv_depthwise
                                ? padding(dim(1))
                                : padding(dim(1) / dim(3)) * padding(dim(2) / dim(3));
      terms.insert(terms.end(),
                   {macs * padded, macs / dim(5), read * dim(6) * dim(7) / (dim(8) * dim(8)),
                    dim(9) * weights, (1 - dim(9)) * moved, dim(9) * macs, dim(0),
                    dim(7) > 7 && dim(7) > dim(8) ? macs : 0});
      break;
    }
    case Geometry::product:
      terms.insert(terms.end(),
                   {written * dim(5), weights * dim(4), weights * std::ceil(dim(1) / 256),
                    dim(1) > 1 ? weights : 0, dim(1) > 1 ? beyond(weights, 0x1p21) : 0,
                    beyond(weights, 0x1p18), beyond(weights, 0x1p19)});
      if (kernel.family == Family::matmul_few_rows) {
        const double tiled = dim(1) > 3 ? weights * dim(4) : 0;
        terms.insert(terms.end(), {tiled, has_round_stride(kernel) ? 0 : tiled});
      }
      break;
    case Geometry::attention:
      terms.insert(terms.end(), {loops * dim(2), loops * dim(2) * dim(4)});
      break;
    case Geometry::recurrent:
      terms.push_back(weights * dim(0));
      break;
    case Geometry::window:
      terms.insert(terms.end(), {macs * (1 - dim(6)), written * (1 - dim(6))});
      break;
    case Geometry::planes:
      terms.push_back(dim(1));
      break;
    case Geometry::rows:
      break;
  }
  return terms;
}

/// Where a kernel lies among its family: the logarithms of its sizes, then how round they are.
using Place = std::array<float, 19>;
inline constexpr std::size_t sizes_in_place = 15;

inline Place place_of(const Kernel& kernel) {
  Place place{};
  std::size_t at = 0;
  const auto [macs, read, written, weights, loops] = work_of(kernel);
  for (const std::int64_t size : kernel.dims)
    place.at(at++) = std::log2(static_cast<float>(size) + 1);
  for (const double size : {macs, read, written, weights, loops})
    place.at(at++) = static_cast<float>(std::log2(size + 1));
  const bool product = facts_of(kernel.family).geometry == Geometry::product;
  for (const std::size_t dim : {1U, 2U, product ? 3U : 5U}) {
    place.at(at++) = static_cast<float>(
        std::min(std::countr_zero(static_cast<std::uint64_t>(kernel.dims.at(dim))), 7));
  }
  place.at(at) = product && has_round_stride(kernel) ? 1 : 0;
  return place;
}

struct KernelTime {
  double cold_ms = 0;
  double warm_ms = 0;
  bool outside = false;
  double scatter = 0;  ///< The standard deviation of the most similar probes' relative errors.
};

class FamilyModel {
 public:
  FamilyModel() = default;

  explicit FamilyModel(const std::vector<Probe>& probes) {
    if (probes.empty()) return;
    const auto terms = mapped(probes, [](const Probe& probe) { return cost_terms(probe.kernel); });
    count_ = probes.size();
    cold_ = fit(probes, terms, &Probe::cold_ms);
    warm_ = fit(probes, terms, &Probe::warm_ms);
    measure_places(mapped(probes, [](const Probe& probe) { return place_of(probe.kernel); }));
  }

  [[nodiscard]] bool empty() const { return count_ == 0; }

  [[nodiscard]] KernelTime predict(const Kernel& kernel) const {
    const Place place = place_of(kernel);
    const std::vector<std::size_t> nearest = nearest_to(place);
    const Numbers terms = cost_terms(kernel);
    const Numbers warm_errors = warm_.errors_of(nearest);
    // The scatter is large where the library changes its method between neighbours.
    return {cold_.time(terms, cold_.errors_of(nearest)), warm_.time(terms, warm_errors),
            is_outside(place),
            (measure::quantile(warm_errors, 0.84) - measure::quantile(warm_errors, 0.16)) / 2};
  }

 private:
  struct Fit {
    Numbers costs{};
    Numbers errors{};  ///< For each probe, the logarithm of its time over the sum of its costs.

    /// In rising order.
    [[nodiscard]] Numbers errors_of(const std::vector<std::size_t>& probes) const {
      return measure::sorted(mapped(probes, [&](std::size_t probe) { return errors[probe]; }));
    }

    /// The middle half of the neighbours' errors leaves out those that were disturbed.
    [[nodiscard]] double time(const Numbers& terms, const Numbers& nearby) const {
      const auto cut = std::ssize(nearby) / 4;
      const double sum = std::accumulate(nearby.begin() + cut, nearby.end() - cut, 0.0);
      return dot(terms, costs) * std::exp(sum / static_cast<double>(std::ssize(nearby) - 2 * cut));
    }
  };

  /// It goes by column, which a compiler turns into vector instructions.
  [[nodiscard]] std::vector<std::size_t> nearest_to(const Place& place) const {
    std::vector<float> distances(count_);
    for (std::size_t at = 0; at < place.size(); ++at) {
      const float own = place[at];
      const float scale = scales_[at];
      const float* column = columns_[at].data();
      for (std::size_t probe = 0; scale != 0 && probe < count_; ++probe) {
        const float step = (own - column[probe]) * scale;
        distances[probe] += step * step;
      }
    }
    // A distance's bits rise with it, so one integer orders by distance and then by probe.
    std::vector<std::uint64_t> keys(count_);
    for (std::size_t probe = 0; probe < count_; ++probe)
      keys[probe] = (std::uint64_t{std::bit_cast<std::uint32_t>(distances[probe])} << 32U) | probe;
    const auto count = std::min<std::ptrdiff_t>(std::ssize(keys), 16);
    std::nth_element(keys.begin(), keys.begin() + count - 1, keys.end());
    keys.resize(count);
    return mapped(keys, [](std::uint64_t key) -> std::size_t { return key & UINT32_MAX; });
  }

  /// Each round takes out more of the machine's drift, and trusts the outliers less.
  static Fit fit(const std::vector<Probe>& probes, const std::vector<Numbers>& terms,
                 double Probe::* time) {
    Fit fitted{.errors = Numbers(probes.size())};
    const auto drifts = mapped(probes, [](const Probe& probe) { return std::log(probe.slowness); });
    Numbers times(probes.size());
    Numbers scales(probes.size());
    double sensitivity = 0;
    for (int round = 0; round < 4; ++round) {
      // The 1 keeps a steady machine, which has no drift to learn from, from dividing by 0.
      sensitivity = std::clamp(sensitivity + dot(drifts, fitted.errors) / (dot(drifts, drifts) + 1),
                               0.0, 1.0);
      for (std::size_t at = 0; at < probes.size(); ++at) {
        const double error = fitted.errors[at];
        times[at] = probes[at].*time * std::exp(-sensitivity * drifts[at]);
        scales[at] = times[at] * std::exp(-error / 2) * std::hypot(1.0, 4 * error);
      }
      fitted.costs = fit_non_negative(terms, times, scales);
      for (std::size_t at = 0; at < probes.size(); ++at)
        fitted.errors[at] = std::log(times[at] / std::max(dot(terms[at], fitted.costs), 1e-9));
    }
    return fitted;
  }

  void measure_places(const std::vector<Place>& places) {
    const auto count = static_cast<float>(count_);
    for (std::size_t at = 0; at < scales_.size(); ++at) {
      float mean = 0;
      float variance = 0;
      for (const Place& place : places) mean += place[at] / count;
      for (const Place& place : places) {
        columns_[at].push_back(place[at]);
        variance += (place[at] - mean) * (place[at] - mean) / count;
        highest_[at] = std::max(highest_[at], place[at]);
      }
      scales_[at] = variance > 1e-6F ? 1 / std::sqrt(variance) : 0;
    }
  }

  /// Costs scale well, so a size may be 8 times the largest that was probed, and the work 32 times.
  [[nodiscard]] bool is_outside(const Place& place) const {
    for (std::size_t at = 0; at < sizes_in_place; ++at) {
      if (place[at] > highest_[at] + (at < Kernel().dims.size() ? 3.0F : 5.0F)) return true;
    }
    return count_ < 16;
  }

  std::size_t count_ = 0;
  std::array<std::vector<float>, Place().size()> columns_;  ///< Of the probes' places.
  Place scales_{};
  Place highest_{};
  Fit cold_;
  Fit warm_;
};

}  // namespace layerprof::detail::estimate
