#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <string>
#include <vector>

#include <layerprof/report/charts/canvas.hpp>
#include <layerprof/result/caveat_words.hpp>
#include <layerprof/result/comparison.hpp>

namespace layerprof::detail::report {

inline Canvas variant_bars(const std::vector<VariantResult>& variants, bool speed) {
  Canvas canvas{
      speed ? "speed" : "size", speed ? "Speed-up" : "Size",
      speed ? "Over the original, with its interval. Longer is faster." : "Of the saved weights."};
  constexpr double left = 200;
  const auto value_of = [&](const VariantResult& variant) {
    return speed ? variant.speedup : static_cast<double>(variant.size_bytes);
  };
  double most = 1e-9;
  for (const VariantResult& variant : variants) most = std::max(most, value_of(variant));
  const auto x_of = [&](double value) { return left + 480 * std::min(value / most, 1.1); };
  double y = 10;
  for (const VariantResult& variant : variants) {
    canvas.text({left - 10, y + 13}, fit_text(variant.name, left - 14), "end");
    canvas.box({left, y}, x_of(value_of(variant)) - left, 17,
               variant.within_limits ? "first" : "second", variant.name);
    if (speed)
      canvas.line({{x_of(variant.speedup_low), y + 8.5}, {x_of(variant.speedup_high), y + 8.5}},
                  "roof");
    const std::string figure =
        speed ? fmt::format("{:.2f}x, {}", variant.speedup, format_time(variant.p50_ms))
              : format_bytes(variant.size_bytes);
    canvas.text({x_of(speed ? variant.speedup_high : value_of(variant)) + 8, y + 13},
                figure + (variant.within_limits ? "" : ", past the limits"), "soft halo");
    y += 26;
  }
  if (speed) canvas.line({{x_of(1), 4}, {x_of(1), y}}, "wire dashed");
  canvas.height = y + 4;
  return canvas;
}

/// The top left corner of one of several small charts, four to a line.
inline Point panel_at(Canvas& canvas, std::size_t place, double height, const std::string& name) {
  const std::size_t line = place / 4;
  const Point corner{225 * static_cast<double>(place % 4), height * static_cast<double>(line)};
  canvas.text({corner.x + 112, corner.y + 16}, fit_text(name, 205), "middle strong");
  canvas.height = corner.y + height;
  return corner;
}

/// A radar for each variant, since several outlines on one could be told apart only by colour.
inline Canvas variant_radars(const std::vector<VariantResult>& variants) {
  Canvas canvas{"radar", "Trade-offs",
                "Each against the best on that axis; further out is better. Aligned is the cosine. "
                "The dashed outline is the original."};
  constexpr std::array axes{"fast", "small", "lean", "agrees", "aligned", "exact"};
  // fmax gives 0 for a figure that is NaN.
  const auto scores_of = [](const VariantResult& v) {
    return std::array{v.speedup,
                      v.compression,
                      v.peak_memory_bytes > 0 ? 1 / static_cast<double>(v.peak_memory_bytes) : 0,
                      v.agreement,
                      std::fmax(v.cosine_similarity, 0.0),
                      std::fmax(1 / (1 + 10 * v.relative_error), 0.0)};
  };
  std::array<double, axes.size()> best{};
  for (const VariantResult& variant : variants) {
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      best.at(axis) = std::max({best.at(axis), scores_of(variant).at(axis), 1e-30});
  }
  for (std::size_t at = 0; at < variants.size(); ++at) {
    const Point corner = panel_at(canvas, at, 190, variants[at].name);
    const auto point = [&](std::size_t axis, double radius) {
      const double angle = 2 * std::numbers::pi * static_cast<double>(axis) / axes.size();
      return Point{corner.x + 112 + 58 * radius * std::sin(angle),
                   corner.y + 108 - 58 * radius * std::cos(angle)};
    };
    const auto outline = [&](const std::array<double, axes.size()>& scores,
                             const std::string& style) {
      std::vector<Point> points;
      for (std::size_t axis = 0; axis <= axes.size(); ++axis)
        points.push_back(point(axis, scores.at(axis % axes.size()) / best.at(axis % axes.size())));
      canvas.line(points, style);
    };
    outline(scores_of(variants[at]), "area");
    outline(best, "grid");
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      canvas.line({point(axis, 0), point(axis, 1)}, "grid");
      canvas.text({point(axis, 1.36).x, point(axis, 1.2).y + 4}, axes.at(axis), "soft middle");
    }
    outline(scores_of(variants[at]), "first curve");
    outline(scores_of(variants.front()), "wire dashed");
  }
  return canvas;
}

inline void draw_histograms(Canvas& canvas, const std::vector<VariantResult>& variants,
                            Distribution VariantResult::* which) {
  canvas.height = 0;
  std::size_t place = 0;
  for (const VariantResult& variant : variants) {
    const auto& [low, high, counts] = variant.*which;
    if (counts.empty()) continue;
    const Point corner = panel_at(canvas, place++, 140, variant.name);
    const double step = 190 / static_cast<double>(counts.size());
    const double most = std::sqrt(std::max(static_cast<double>(std::ranges::max(counts)), 1.0));
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
      const double bar = 84 * std::sqrt(static_cast<double>(counts[bin])) / most;
      canvas.box({corner.x + 17 + step * static_cast<double>(bin), corner.y + 112 - bar},
                 step - 0.8, bar, "bin", format_exact(counts[bin]));
    }
    canvas.line({{corner.x + 17, corner.y + 112}, {corner.x + 207, corner.y + 112}}, "wire");
    canvas.text({corner.x + 17, corner.y + 126}, fmt::format("{:.2g}", low), "soft");
    canvas.text({corner.x + 112, corner.y + 126}, "0", "soft middle");
    canvas.text({corner.x + 207, corner.y + 126}, fmt::format("{:.2g}", high), "soft end");
  }
}

inline std::vector<Canvas> comparison_canvases(const Comparison& comparison) {
  std::vector<VariantResult> variants = comparison.variants;
  std::erase_if(variants, [](const VariantResult& variant) { return !variant.failure.empty(); });
  std::vector<Canvas> all{
      variant_bars(variants, false),
      variant_bars(variants, true),
      variant_radars(variants),
      {"weights", "Weights",
       "Of convolutions and linear layers. Heights are square roots of the counts."},
      {"errors", "Output error",
       "A variant's outputs less the original's, each on its own scale. Heights are square roots "
       "of the counts."}};
  all[1].caption += caveat_caption(comparison.caveats, "latency_ms");
  all[2].caption += caveat_caption(comparison.caveats, "latency_ms needed_bytes");
  draw_histograms(all[3], variants, &VariantResult::weights);
  draw_histograms(all[4], variants, &VariantResult::errors);
  std::erase_if(all, [](const Canvas& canvas) { return canvas.height == 0; });
  return all;
}

}  // namespace layerprof::detail::report
