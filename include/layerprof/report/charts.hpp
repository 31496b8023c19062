#pragma once

// The charts of the HTML reports, each as an SVG of its own.

#include <vector>

#include <layerprof/api/reports.hpp>
#include <layerprof/report/charts/comparison.hpp>
#include <layerprof/report/charts/flame.hpp>
#include <layerprof/report/charts/graph.hpp>
#include <layerprof/report/charts/memory.hpp>
#include <layerprof/report/charts/roofline.hpp>
#include <layerprof/report/charts/sweep.hpp>
#include <layerprof/report/charts/theme.hpp>

namespace layerprof {
namespace detail::report {

inline std::vector<Canvas> rooflines(const Profile& profile, const ReportOptions& options) {
  std::vector<Canvas> all;
  if (!profile.has(Metric::compute)) return all;
  if (profile.has(Metric::speed)) all.push_back(measured_roofline(profile));
  if (options.estimate) all.push_back(estimated_roofline(profile, *options.estimate));
  if (all.empty()) all.push_back(intensity_chart(profile));
  return all;
}

inline std::vector<Canvas> memory_charts(const Profile& profile) {
  if (!profile.has(Metric::memory)) return {};
  return {memory_timeline(profile), weights_and_outputs(profile)};
}

}  // namespace detail::report

inline std::vector<Chart> charts(const Profile& profile, const ReportOptions& options) {
  std::vector<detail::report::Canvas> all = detail::report::flames(profile, options);
  for (const auto& more :
       {detail::report::rooflines(profile, options), detail::report::memory_charts(profile)}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  all.push_back(detail::report::GraphChart::draw(profile, options));
  return detail::report::charts_of(all);
}

inline std::vector<Chart> charts(const Sweep& sweep) {
  return detail::report::charts_of(detail::report::sweep_canvases(sweep));
}

inline std::vector<Chart> charts(const Comparison& comparison) {
  return detail::report::charts_of(detail::report::comparison_canvases(comparison));
}

}  // namespace layerprof
