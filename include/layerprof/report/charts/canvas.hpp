#pragma once

// Drawing in SVG. Colours come from classes, so that one drawing serves both themes.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/report/escape.hpp>
#include <layerprof/result/bound.hpp>

namespace layerprof::detail::report {

struct Point {
  double x = 0;
  double y = 0;
};

struct Canvas {
  std::string name{};  ///< Of its file.
  std::string title{};
  std::string caption{};
  double width = 900;
  double height = 360;
  std::string body{};

  /// `tip` shows under the pointer.
  void element(const char* tag, const std::string& attributes, const std::string& style,
               const std::string& tip = "") {
    body += fmt::format(R"(<{} class="{}" {})", tag, style, attributes);
    body += tip.empty() ? "/>" : fmt::format("><title>{}</title></{}>", xml_text(tip), tag);
  }

  void box(Point at, double wide, double high, const std::string& style,
           const std::string& tip = "") {
    element("rect",
            fmt::format(R"(x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}")", at.x, at.y,
                        std::max(wide, 0.0), std::max(high, 0.0)),
            style, tip);
  }

  void line(const std::vector<Point>& points, const std::string& style,
            const std::string& tip = "") {
    std::string list;
    for (const Point& point : points) list += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
    element("polyline", "points=\"" + list + "\"", style, tip);
  }

  void dot(Point at, double radius, const std::string& style, const std::string& tip = "") {
    element("circle", fmt::format(R"(cx="{:.1f}" cy="{:.1f}" r="{:.1f}")", at.x, at.y, radius),
            style, tip);
  }

  /// The style may hold "middle" or "end", and "soft" or "strong".
  void text(Point at, const std::string& words, const std::string& style = "",
            bool upright = false) {
    const std::string turn =
        upright ? fmt::format(R"x( transform="rotate(-90 {:.1f} {:.1f})")x", at.x, at.y) : "";
    body += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" class="{}"{}>{}</text>)", at.x, at.y, style,
                        turn, xml_text(words));
  }

  /// Each bound has a shape as well as a colour.
  void marker(Point at, double size, Bound bound, const std::string& tip = "") {
    const std::string style = "mark " + to_string(bound);
    if (bound == Bound::memory) {
      line({{at.x - 1.2 * size, at.y - size},
            {at.x + 1.2 * size, at.y - size},
            {at.x, at.y + 1.2 * size}},
           style, tip);
    } else if (bound == Bound::compute) {
      box({at.x - size, at.y - size}, 2 * size, 2 * size, style, tip);
    } else {
      dot(at, size, style, tip);
    }
  }
};

inline constexpr double letter_width = 7;

/// Shortened to so many pixels; empty if hardly anything would be left.
inline std::string fit_text(const std::string& text, double room) {
  const std::string plain = printable(text);
  const auto letters = static_cast<std::size_t>(std::max(room, 0.0) / letter_width);
  return letters < 6 && display_width(plain) > letters ? "" : shorten(plain, letters);
}

}  // namespace layerprof::detail::report
