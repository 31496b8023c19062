#pragma once

// The kernels that a software stack runs for a pass, and the time that they take.

#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include <layerprof/estimate/stacks/costs.hpp>

namespace layerprof::detail::estimate {

struct Term {
  Cost cost = Cost::kernel;
  double ms = 0;  ///< With a factor of 1.

  auto operator<=>(const Term&) const = default;
};

struct PlannedKernel {
  std::vector<Term> terms{};
  std::size_t op = 0;
  double count = 1;
  std::optional<Cost> scale{};     ///< It multiplies the whole kernel.
  bool known = true;               ///< False if it only resembles its operation.
  std::optional<Cost> backward{};  ///< It multiplies a forward kernel, to make its backward one.
};

using Plan = std::vector<PlannedKernel>;

/// Equal kernels as one, for a fit that times the same plan many times.
inline Plan merged(const Plan& plan) {
  using Scale = std::optional<Cost>;
  std::map<std::tuple<std::vector<Term>, Scale, Scale, bool>, std::size_t> places;
  Plan distinct;
  for (const PlannedKernel& kernel : plan) {
    const auto [place, is_new] = places.try_emplace(
        {kernel.terms, kernel.scale, kernel.backward, kernel.known}, distinct.size());
    if (is_new) {
      distinct.push_back(kernel);
    } else {
      distinct[place->second].count += kernel.count;
    }
  }
  return distinct;
}

/// Times, with the part of them that each cost accounts for. That part is also the time's slope
/// over the cost's logarithm.
struct Timed {
  double device_ms = 0;
  double host_ms = 0;
  Factors parts{};

  void add(const PlannedKernel& kernel, const Factors& factors) {
    const auto limit_of = [](const Term& term) { return all_costs.at(place_of(term.cost)).limit; };
    std::array<double, limit_count> sums{};
    for (const Term& term : kernel.terms)
      sums.at(static_cast<std::size_t>(limit_of(term))) +=
          term.ms * factors.at(place_of(term.cost));
    const auto [compute, memory, power, delay, host, unused] = sums;
    // Like the largest of the three, but a kernel that is near two roofs reaches neither.
    const double busy = std::cbrt(compute * compute * compute + memory * memory * memory +
                                  power * power * power + 1e-60);
    const std::array scales{kernel.scale, kernel.backward};
    double scale = kernel.count;
    for (const std::optional<Cost>& cost : scales) scale *= cost ? factors.at(place_of(*cost)) : 1;
    device_ms += scale * (busy + delay);
    host_ms += kernel.count * host;
    for (const std::optional<Cost>& cost : scales) {
      if (cost) parts.at(place_of(*cost)) += scale * (busy + delay);
    }
    for (const Term& term : kernel.terms) {
      const Limit limit = limit_of(term);
      const double share =
          limit < Limit::delay ? sums.at(static_cast<std::size_t>(limit)) / busy : 1;
      parts.at(place_of(term.cost)) += (limit == Limit::host ? kernel.count : scale) * share *
                                       share * term.ms * factors.at(place_of(term.cost));
    }
  }

  /// The host launches kernels while the device runs earlier ones, so the slower of them counts.
  [[nodiscard]] double total_ms() const {
    return std::sqrt(std::hypot(device_ms * device_ms, host_ms * host_ms));
  }

  /// How much of a millisecond on the device, or on the host, shows in the total.
  [[nodiscard]] double weight_of(bool host) const {
    return std::pow((host ? host_ms : device_ms) / (total_ms() + 1e-30), 3);
  }

  /// Of the total, from 0 to 1.
  [[nodiscard]] Factors shares() const {
    const std::array weights{weight_of(false), weight_of(true)};
    const double total = total_ms() + 1e-30;
    Factors result = parts;
    for (std::size_t at = 0; at < result.size(); ++at)
      result.at(at) *= weights.at(all_costs.at(at).limit == Limit::host ? 1 : 0) / total;
    return result;
  }
};

inline Timed time_plan(const Plan& plan, const Factors& factors) {
  Timed timed;
  for (const PlannedKernel& kernel : plan) timed.add(kernel, factors);
  return timed;
}

}  // namespace layerprof::detail::estimate
