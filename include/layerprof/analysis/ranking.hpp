#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/analysis.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof {
namespace detail::analysis {

/// It goes on with the cause.
inline constexpr const char* not_run_warning =
    "speed and memory were not profiled, as the model cannot run: ";

inline void require_metric(const Profile& profile, Metric metric) {
  if (profile.has(metric)) return;
  for (const std::string& warning : profile.warnings) {
    if (warning.starts_with(not_run_warning)) throw UsageError(warning);
  }
  std::vector<std::string> names;
  names.reserve(profile.metrics.size());
  for (const Metric profiled : profile.metrics) names.push_back(to_string(profiled));
  throw UsageError(to_string(metric) + " was not profiled, only " + join(names) + ". Add " +
                   to_string(metric) + " to the metrics and profile again.");
}

/// What a provider of ONNX Runtime compiled hides its weights and its layers.
inline void refuse_compiled(const Profile& profile, const std::string& lack) {
  for (const Operation& operation : profile.dataflow.operations) {
    if (operation.name.ends_with("EPContext"))
      throw InputError("there is " + lack + ": the model is compiled code. Use its source.");
  }
}

/// The figure that a metric ranks by, and the one that breaks ties.
inline std::pair<double, double> rank_of(const Layer& layer, Metric metric) {
  switch (metric) {
    case Metric::speed:
      return {layer.speed_ms, 0};
    case Metric::memory:
      return {layer.output_bytes, layer.allocated_bytes};
    case Metric::size:
      return {layer.params, layer.weight_bytes};
    case Metric::compute:
      break;
  }
  return {layer.macs, layer.flops};
}

inline std::vector<std::size_t> ranked_rows(const Profile& profile, Metric metric,
                                            bool ascending = false) {
  require_metric(profile, metric);
  std::vector<std::size_t> order(profile.layers.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
    const auto first = rank_of(profile.layers[a], metric);
    const auto second = rank_of(profile.layers[b], metric);
    return first == second ? a < b : (first < second) == ascending;
  });
  return order;
}

}  // namespace detail::analysis

inline std::vector<Layer> top(const Profile& profile, Metric metric, std::size_t count,
                              bool ascending) {
  std::vector<std::size_t> order = detail::analysis::ranked_rows(profile, metric, ascending);
  order.resize(std::min(count, order.size()));
  std::vector<Layer> ranked;
  ranked.reserve(order.size());
  for (const std::size_t row : order) ranked.push_back(profile.layers[row]);
  return ranked;
}

}  // namespace layerprof
