#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include <layerprof/report/charts/axes.hpp>
#include <layerprof/report/columns.hpp>

namespace layerprof::detail::report {

/// The figures that decide where a layer's mark stands.
inline constexpr const char* roofline_figures = "flops bytes speed_ms";

struct RoofPoint {
  std::string name;
  double intensity;
  double rate;
  double share;  ///< Of the time, from 0 to 1.
  Bound bound;
  std::string caveats{};  ///< Their kinds, if any touch its place.
};

/// Either may be unknown.
struct Roof {
  std::optional<double> gflops{};
  std::optional<double> gbs{};
};

inline void add_bound_legend(Canvas& canvas, double start = 84) {
  Legend legend(canvas, start);
  for (const Bound bound : {Bound::memory, Bound::balanced, Bound::compute})
    canvas.marker(legend.add(label_of(bound)), 5, bound);
}

inline void draw_roof(Canvas& canvas, const Plot& plot, const Roof& roof,
                      const std::string& style) {
  const double top = roof.gflops.value_or(plot.y.high);
  const double ridge = std::min(roof.gbs ? top / *roof.gbs : plot.x.low, plot.x.high);
  if (roof.gbs) {
    const double first = std::max(plot.x.low, plot.y.low / *roof.gbs);
    canvas.line({plot(first, first * *roof.gbs), plot(ridge, ridge * *roof.gbs)}, style);
    const double middle = std::sqrt(first * ridge);
    canvas.text({plot.x(middle) - 10, plot.y(middle * *roof.gbs) - 6},
                fmt::format("{:.4g} GB/s", *roof.gbs), "halo end");
  }
  if (!roof.gflops) return;
  canvas.line({plot(ridge, top), plot(plot.x.high, top)}, style);
  canvas.text({plot.x.end - 4, plot.y(top) - 7},
              fmt::format("{:.6g} GFLOP/s", top < 10 ? top : std::round(top)), "halo end");
}

/// At the estimated times if there are some, and else at the measured ones. With no times at all,
/// a point's rate is its work in MFLOP, and its share is of the work.
inline std::vector<RoofPoint> roof_points(const Profile& profile,
                                          const std::optional<Estimate>& estimate) {
  const analysis::CaveatIndex index(profile);
  const bool timed = estimate || profile.has(Metric::speed);
  const double total_ms = estimate ? estimate->latency_ms : profile.totals.speed_ms;
  std::vector<RoofPoint> points;
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    const Layer& layer = profile.layers[row];
    const double ms = estimate ? estimate->layers[row].estimated_ms : layer.speed_ms;
    if (layer.flops == 0 || layer.bytes == 0 || (timed && ms < 1e-12)) continue;
    const auto flops = static_cast<double>(layer.flops);
    const double share = timed ? ms / total_ms : flops / static_cast<double>(profile.totals.flops);
    points.push_back({layer.name, layer.flops_per_byte(), flops / (timed ? ms : 1) / 1e6,
                      std::min(share, 1.0), analysis::bound_at(profile, estimate, row)});
    if (!index.rows[row].list(roofline_figures).empty())
      points.back().caveats = kinds_of(index.rows[row].caveats);
  }
  return points;
}

inline Canvas roofline(Canvas canvas, std::vector<RoofPoint> points, const Roof& roof,
                       const std::string& roof_style, const char* rate = "GFLOP/s") {
  canvas.height = 430;
  std::stable_sort(points.begin(), points.end(),
                   [](const RoofPoint& a, const RoofPoint& b) { return a.share > b.share; });
  const double ridge = roof.gflops && roof.gbs ? *roof.gflops / *roof.gbs : 10;
  Point low{ridge, roof.gflops.value_or(1e18)};
  Point high{ridge, roof.gflops.value_or(0) * 1.3};
  for (const RoofPoint& point : points) {
    low = {std::min(low.x, point.intensity), std::min(low.y, point.rate)};
    high = {std::max(high.x, point.intensity), std::max(high.y, point.rate)};
  }
  const Plot plot(canvas, log_axis("FLOP/byte", low.x, high.x), log_axis(rate, low.y, high.y));
  add_bound_legend(canvas);
  draw_roof(canvas, plot, roof, roof_style);
  // A point that a larger one hides is left out, which bounds their number.
  std::set<std::tuple<long, long, Bound>> taken;
  for (const RoofPoint& point : points) {
    const Point at = plot(point.intensity, point.rate);
    if (!taken.emplace(std::lround(at.x / 3), std::lround(at.y / 3), point.bound).second) continue;
    canvas.marker(at, 3 + 14 * std::sqrt(point.share), point.bound,
                  fmt::format("{}: {:.3g} FLOP/byte, {:.4g} {}, {}{}", point.name, point.intensity,
                              point.rate, rate, label_of(point.bound),
                              point.caveats.empty() ? "" : "; caveat: " + point.caveats));
    if (!point.caveats.empty())
      canvas.dot(at, 7 + 18 * std::sqrt(point.share), "wire curve dashed");
  }
  if (points.empty()) return canvas;
  const Point largest = plot(points[0].intensity, points[0].rate);
  plot.label(canvas, {largest.x, largest.y + 30}, points[0].name);
  return canvas;
}

/// Under the best rates that any layer reached, since the machine's own are not known.
inline Canvas measured_roofline(const Profile& profile) {
  const std::vector<RoofPoint> points = roof_points(profile, {});
  Roof roof;
  for (const RoofPoint& point : points) {
    roof.gflops = std::max(roof.gflops.value_or(0), point.rate);
    roof.gbs = std::max(roof.gbs.value_or(0), point.rate / point.intensity);
  }
  return roofline(
      {"roofline", "Roofline, as measured",
       "A mark for each layer, larger for more time. The dashed roof is the best that any "
       "layer reached, not the machine's peak."},
      points, roof, "roof dashed");
}

inline Canvas estimated_roofline(const Profile& profile, const Estimate& estimate) {
  const std::optional<double> tops = std::max(estimate.tops, estimate.tf32_tops);
  return roofline({"roofline-estimate", "Roofline, as estimated on " + estimate.target,
                   "A mark for each layer, larger for more estimated time, at the FLOP/byte that "
                   "it was profiled with. It lies above the slope if it fits in SRAM, or if the "
                   "estimate shrinks its bytes."},
                  roof_points(profile, estimate),
                  {tops ? std::optional(*tops * 1000) : std::nullopt, estimate.bandwidth_gbs},
                  "roof");
}

inline std::vector<Canvas> rooflines(const Profile& profile, const ReportOptions& options) {
  std::vector<Canvas> all;
  if (!profile.has(Metric::compute)) return all;
  if (profile.has(Metric::speed)) all.push_back(measured_roofline(profile));
  if (options.estimate) all.push_back(estimated_roofline(profile, *options.estimate));
  if (all.empty()) {
    all.push_back(roofline(
        {"intensity", "Work and intensity",
         "A mark for each layer. A roofline needs times: profile speed, or give a target."},
        roof_points(profile, {}), {}, "", "MFLOP"));
  }
  if (analysis::CaveatIndex(profile).total.list(roofline_figures).empty()) return all;
  for (Canvas& canvas : all) {
    canvas.caption +=
        " A layer with a caveat has a dashed ring, or no mark if none of its work was counted.";
  }
  return all;
}

}  // namespace layerprof::detail::report
