#pragma once

#include <string>
#include <utility>

#include <layerprof/analysis/parameters.hpp>
#include <layerprof/api/complexity.hpp>
#include <layerprof/entry/profiler.hpp>

namespace layerprof::detail {

inline Complexity count_once(const Workload& workload, const CostTable& costs) {
  Profile profile =
      run_profile(workload, {.metrics = {Metric::size, Metric::compute}, .costs = costs});
  const Totals totals = profile.totals;
  const std::string bound = profile.uncounted_ops.empty() ? "" : "at least ";
  return {totals.macs,
          totals.flops,
          totals.params,
          bound + format_count(totals.macs, "Mac"),
          bound + format_count(totals.flops, "FLOP"),
          format_count(totals.params),
          std::move(profile)};
}

inline ParameterReport parameters_of(const Runtime& runtime) {
  if (runtime.is_opaque()) throw UsageError(opaque_model_message);
  const LayerTree tree = runtime.layers();
  ParameterReport report = list_weights(tree.modules, tree.weights);
  report.serialized_bytes = runtime.serialized_bytes();
  return report;
}

}  // namespace layerprof::detail
