#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/sweep_advice.hpp>
#include <layerprof/report/charts/axes.hpp>
#include <layerprof/result/caveat_words.hpp>

namespace layerprof::detail::report {

inline std::string label_of(const SweepPoint& point, SweepKind kind) {
  const std::string batch = "batch " + std::to_string(point.batch_size);
  const std::string threads = format_plural(point.threads, "thread");
  if (kind == SweepKind::dim) return point.dim.name + "=" + std::to_string(point.dim.size);
  if (kind == SweepKind::shape) return format_shapes(point.input_shapes);
  if (kind == SweepKind::batch_and_threads) return batch + ", " + threads;
  return kind == SweepKind::batch ? batch : threads;
}

inline std::string estimate_words(const Sweep& sweep) {
  return "Estimated on " + sweep.target +
         (sweep.calibrated ? " from measurements of it" : " by its roofline, a lower bound");
}

/// A point's figure with its interval.
struct Span {
  double value = 0;
  double low = 0;
  double high = 0;
};

inline void draw_span(Canvas& canvas, const Plot& plot, double place, const Span& span,
                      const std::string& style, const std::string& label) {
  const auto [value, low, high] = span;
  const double x = plot.x(place);
  canvas.line({{x - 5, plot.y(low)},
               {x + 5, plot.y(low)},
               {x, plot.y(low)},
               {x, plot.y(high)},
               {x - 5, plot.y(high)},
               {x + 5, plot.y(high)}},
              "wire");
  canvas.dot(plot(place, value), 3, style,
             fmt::format("{}: {:.4g} ({:.4g} to {:.4g})", label, value, low, high));
}

/// What orders a point along the axis, and its label there.
inline std::pair<double, std::string> key_along(const SweepPoint& point, SweepKind along) {
  if (along == SweepKind::shape) return {analysis::input_elements(point), label_of(point, along)};
  if (along == SweepKind::dim)
    return {static_cast<double>(point.dim.size), format_exact(point.dim.size)};
  const std::int64_t count = along == SweepKind::threads ? point.threads : point.batch_size;
  return {static_cast<double>(count), label_of(point, along)};
}

/// The points stand evenly apart, from the smallest. A sweep of both has a curve for each thread
/// count.
inline void draw_sweep(Canvas& canvas, const Sweep& sweep, const std::string& quantity,
                       Span (*span_of)(const SweepPoint&)) {
  const bool both = sweep.kind == SweepKind::batch_and_threads;
  const SweepKind along = both ? SweepKind::batch : sweep.kind;
  const auto key_of = [&](const SweepPoint& point) { return key_along(point, along); };
  std::map<std::pair<double, std::string>, double> places;
  std::map<int, std::map<double, const SweepPoint*>> curves;
  double most = 0;
  for (const SweepPoint& point : sweep.points) places[key_of(point)];
  Axis across{.high = std::max(static_cast<double>(places.size()), 1.0)};
  if (!sweep.points.empty()) across.title = sweep.points.front().dim.name;
  for (auto& [key, place] : places) {
    place = static_cast<double>(across.ticks.size()) + 0.5;
    across.ticks.emplace_back(place, fit_text(key.second, 800 / across.high));
  }
  for (const SweepPoint& point : sweep.points) {
    if (!point.failure.empty()) continue;
    curves[both ? point.threads : 0][places[key_of(point)]] = &point;
    most = std::max(most, span_of(point).high);
  }
  const Plot plot(canvas, across, linear_axis(quantity, 1.1 * most));
  for (const SweepPoint& point : sweep.points) {
    if (!point.failure.empty())
      canvas.text({plot.x(places[key_of(point)]), plot.y.start - 8}, "failed", "middle halo");
  }
  int count = 0;
  for (const auto& [threads, points] : curves) {
    const std::string style = count % 2 == 0 ? "first" : "second";
    std::vector<Point> line;
    for (const auto& [place, point] : points) line.push_back(plot(place, span_of(*point).value));
    canvas.line(line, style + (count++ % 4 > 1 ? " curve dashed" : " curve"));
    if (both)
      canvas.text({line.back().x + 14, line.back().y + 4}, format_plural(threads, "thread"),
                  "soft halo");
    for (const auto& [place, point] : points)
      draw_span(canvas, plot, place, span_of(*point), style, label_of(*point, sweep.kind));
  }
  const auto advised = sweep.advice.enough ? sweep.advice.enough : sweep.advice.best;
  if (!advised) return;
  const SweepPoint& point = sweep.points[*advised];
  const Point at = plot(places[key_of(point)], span_of(point).value);
  canvas.dot(at, 9, "ring");
  plot.label(canvas, at, "recommended: " + label_of(point, sweep.kind));
}

inline std::vector<Canvas> sweep_canvases(const Sweep& sweep) {
  const bool measured = sweep.target.empty();
  const std::string caption =
      measured ? "Medians, with their 95% intervals." + caveat_caption(sweep.caveats, "latency_ms")
               : estimate_words(sweep) + "." + caveat_caption(sweep.caveats, "estimated_ms");
  std::vector<Canvas> all{{"throughput", "Throughput", caption}, {"latency", "Latency", caption}};
  draw_sweep(all[0], sweep, "Samples a second", [](const SweepPoint& point) {
    const auto rate_at = [&](double ms) {
      return ms > 0 ? point.throughput_s * point.p50_ms / ms : point.throughput_s;
    };
    return Span{point.throughput_s, rate_at(point.p50_high_ms), rate_at(point.p50_low_ms)};
  });
  draw_sweep(all[1], sweep, "ms a pass", [](const SweepPoint& point) {
    return Span{point.p50_ms, point.p50_low_ms, point.p50_high_ms};
  });
  if (std::any_of(sweep.points.begin(), sweep.points.end(),
                  [](const SweepPoint& point) { return point.peak_memory_bytes > 0; })) {
    draw_sweep(all.emplace_back(Canvas{"memory", "Memory",
                                       std::string("Weights, inputs and the ") +
                                           (measured ? "allocator's" : "activations'") + " peak." +
                                           caveat_caption(sweep.caveats, "needed_bytes")}),
               sweep, "MiB", [](const SweepPoint& point) {
                 const double mib = static_cast<double>(point.peak_memory_bytes) / 0x1p20;
                 return Span{mib, mib, mib};
               });
  }
  return all;
}

}  // namespace layerprof::detail::report
