#pragma once

// The waterfall of a recipe: what each cure takes off the time of a pass.

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/report/charts/axes.hpp>
#include <layerprof/result/diagnosis.hpp>

namespace layerprof::detail::report {

inline bool has_own_recipe_within_limit(const Diagnosis& diagnosis) {
  return diagnosis.best_within_limit.speedup > diagnosis.best.speedup;
}

/// The time of a pass before the first stage, and after each, by the stages' own speed-ups.
inline std::vector<double> waterfall_ms(const Diagnosis& diagnosis, const Recipe& recipe) {
  std::vector<double> times{diagnosis.p50_ms};
  for (const RecipeStage& stage : recipe.stages) times.push_back(times.back() / stage.speedup);
  return times;
}

inline Canvas waterfall_canvas(const Diagnosis& diagnosis, const Recipe& recipe, Canvas canvas) {
  constexpr double row = 30;
  const std::vector<double> times = waterfall_ms(diagnosis, recipe);
  canvas.caption =
      "Each cure was measured on top of those above it, and a variant against the best recipe. "
      "The last bar is a measurement of its own.";
  canvas.height = row * static_cast<double>(times.size() + 1) + 60;
  Axis x = linear_axis("A pass, in ms", std::ranges::max(times));
  x.start = 180;
  x.end = canvas.width - 150;
  for (const auto& [value, label] : x.ticks) {
    canvas.line({{x(value), 8}, {x(value), canvas.height - 48}}, "grid");
    canvas.text({x(value), canvas.height - 32}, label, "soft middle");
  }
  canvas.text({(x.start + x.end) / 2, canvas.height - 10}, x.title, "middle");
  double y = 12;
  const auto bar = [&](const std::string& name, double from, double to, const char* style,
                       const std::string& figure) {
    canvas.text({x.start - 10, y + 15}, fit_text(name, x.start - 14), "end");
    canvas.box({x(std::min(from, to)), y}, std::max(std::abs(x(from) - x(to)), 2.0), 21, style);
    canvas.text({x(std::max(from, to)) + 8, y + 15}, figure, "halo");
    y += row;
  };
  bar("As it is", 0, diagnosis.p50_ms, "bin", format_time(diagnosis.p50_ms));
  for (std::size_t at = 0; at < recipe.stages.size(); ++at) {
    const RecipeStage& stage = recipe.stages[at];
    bar(stage.cause, times[at], times[at + 1], stage.speedup < 1 ? "mark memory" : "mark compute",
        fmt::format("{:.2f}x", stage.speedup));
  }
  bar("All together", 0, recipe.p50_ms, "bin",
      fmt::format("{}, {:.2f}x", format_time(recipe.p50_ms), recipe.speedup));
  return canvas;
}

inline std::vector<Canvas> diagnosis_canvases(const Diagnosis& diagnosis) {
  std::vector<Canvas> canvases;
  if (!diagnosis.best.stages.empty())
    canvases.push_back(
        waterfall_canvas(diagnosis, diagnosis.best, {"waterfall", "With the same outputs"}));
  if (has_own_recipe_within_limit(diagnosis))
    canvases.push_back(waterfall_canvas(diagnosis, diagnosis.best_within_limit,
                                        {"waterfall-within-limit", "Within the error limit"}));
  return canvases;
}

}  // namespace layerprof::detail::report
