#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/report/charts/canvas.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::report {

/// From values to pixels.
struct Axis {
  std::string title{};
  double low = 0;
  double high = 1;
  bool logarithmic = false;
  std::vector<std::pair<double, std::string>> ticks{};
  double start = 0;  ///< The pixels of `low` and `high`.
  double end = 1;

  double operator()(double value) const {
    const double within = std::clamp(value, low, high);
    return std::lerp(start, end,
                     logarithmic ? std::log(within / low) / std::log(high / low)
                                 : (within - low) / (high - low));
  }
};

inline std::string tick_label(double value) {
  if (value >= 1e5 && value < 1e10) return format_exact(std::llround(value));
  return value >= 1e5 || (value != 0 && std::abs(value) < 1e-3) ? fmt::format("{:.3g}", value)
                                                                : fmt::format("{:g}", value);
}

/// From 0 to a round number that is at least `most`.
inline Axis linear_axis(std::string title, double most) {
  most = most > 1e-30 ? std::min(most, 1e30) : 1;
  double step = std::pow(10.0, std::floor(std::log10(most / 5)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= most / step > 6 ? factor : 1;
  const auto steps = static_cast<int>(std::ceil(most / step));
  Axis axis{std::move(title), 0, step * steps};
  for (int tick = 0; tick <= steps; ++tick)
    axis.ticks.emplace_back(tick * step, tick_label(tick * step));
  return axis;
}

/// Whole powers of ten around the values.
inline Axis log_axis(std::string title, double least, double most) {
  const auto first = static_cast<int>(std::floor(std::log10(std::clamp(least / 1.2, 1e-9, 1e18))));
  const int last = std::max(
      static_cast<int>(std::ceil(std::log10(std::clamp(most * 1.2, 1e-9, 1e19)))), first + 1);
  Axis axis{std::move(title), std::pow(10.0, first), std::pow(10.0, last), true};
  for (int power = first; power <= last; power += 1 + (last - first) / 12)
    axis.ticks.emplace_back(std::pow(10.0, power), tick_label(std::pow(10.0, power)));
  return axis;
}

/// Two axes on a canvas, under a line for the legend.
struct Plot {
  Axis x;
  Axis y;

  Plot(Canvas& canvas, Axis across, Axis up) : x(std::move(across)), y(std::move(up)) {
    x.start = 76;
    x.end = canvas.width - 24;
    y.start = canvas.height - 48;
    y.end = 34;
    for (const auto& [value, label] : x.ticks) {
      canvas.line({{x(value), y.start}, {x(value), y.end}}, "grid");
      canvas.text({x(value), y.start + 16}, label, "soft middle");
    }
    for (const auto& [value, label] : y.ticks) {
      canvas.line({{x.start, y(value)}, {x.end, y(value)}}, "grid");
      canvas.text({x.start - 8, y(value) + 4}, label, "soft end");
    }
    canvas.text({(x.start + x.end) / 2, y.start + 38}, x.title, "middle");
    canvas.text({18, (y.start + y.end) / 2}, y.title, "middle", true);
  }

  Point operator()(double across, double up) const { return {x(across), y(up)}; }

  /// Beside a point, on the side that has room.
  void label(Canvas& canvas, Point at, const std::string& text) const {
    const bool left = at.x > (x.start + x.end) / 2;
    canvas.text({at.x + (left ? -12 : 12), std::max(at.y - 9, y.end + 8)}, fit_text(text, 330),
                left ? "halo end" : "halo");
  }
};

/// Entries along the top of a canvas.
class Legend {
 public:
  explicit Legend(Canvas& canvas, double start = 84) : canvas_(canvas), x_(start) {}

  /// Returns where to draw its symbol.
  Point add(const std::string& text) {
    canvas_.text({x_ + 14, 18}, text, "soft");
    const double width = letter_width * static_cast<double>(display_width(printable(text))) + 36;
    return {std::exchange(x_, x_ + width), 14};
  }

  void add_line(const std::string& text, const std::string& style) {
    const Point at = add(text);
    canvas_.line({{at.x - 9, at.y}, {at.x + 9, at.y}}, style);
  }

 private:
  Canvas& canvas_;
  double x_;
};

}  // namespace layerprof::detail::report
