#pragma once

#include <utility>

#include <layerprof/analysis/parameters.hpp>
#include <layerprof/api/complexity.hpp>
#include <layerprof/workflows/profile.hpp>

namespace layerprof::detail::workflows {

inline Complexity count_once(const Workload& workload, const CostTable& costs) {
  Profile profile =
      run_profile(workload, {.metrics = {Metric::size, Metric::compute}, .costs = costs});
  const Totals totals = profile.totals;
  const auto text = [&](const char* figure, std::int64_t count, const char* unit) {
    return qualified(certainty_of(profile.caveats, figure), format_count(count, unit));
  };
  return {totals.macs,
          totals.flops,
          totals.params,
          text("macs", totals.macs, "Mac"),
          text("flops", totals.flops, "FLOP"),
          text("params", totals.params, ""),
          std::move(profile)};
}

inline ParameterReport parameters_of(const runtime::Runtime& runtime) {
  runtime::require_layers(runtime);
  const observe::LayerTree tree = runtime.layers();
  ParameterReport report = analysis::list_weights(tree.modules, tree.weights);
  for (const trace::Doubt& doubt : tree.doubts) analysis::add_caveat(report, doubt);
  if (!tree.weights_as_used)
    analysis::add_caveat(report, analysis::doubt_integer_matrices(tree.weights));
  report.serialized_bytes = runtime.serialized_bytes();
  return report;
}

}  // namespace layerprof::detail::workflows
