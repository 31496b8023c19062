#pragma once

// The colours of charts and pages.

#include <fmt/format.h>

#include <array>
#include <string>
#include <string_view>

namespace layerprof::detail::report {

struct Colour {
  std::string_view name;
  std::string_view light;
  std::string_view dark;
};

inline constexpr auto colours = std::to_array<Colour>({
    {"paper", "#ffffff", "#15181d"},
    {"panel", "#f3f5f8", "#1f242c"},
    {"ink", "#1b222b", "#e4e8ee"},
    {"soft", "#586271", "#9ea8b6"},
    {"rule", "#d8dde4", "#343c48"},
    {"blue", "#2563b0", "#6ea8f0"},
    {"palb", "#cfe0f5", "#28405f"},
    {"gold", "#b4690e", "#e8ad55"},
    {"palo", "#f6e2c2", "#54401f"},
    {"red", "#c53a30", "#f0837a"},
    {"palr", "#f8cbc8", "#5e2c29"},
    {"green", "#25803b", "#66c57d"},
    {"palg", "#c6e8c8", "#234d2e"},
    {"grey", "#7a828e", "#9aa2ad"},
    {"paly", "#e2e2e2", "#3d434c"},
});

inline constexpr std::string_view chart_rules = R"(
.chart text{font:12px system-ui,"DejaVu Sans",sans-serif;fill:var(--ink);pointer-events:none}
.chart .soft{fill:var(--soft);font-size:11px}.chart .strong{font-weight:600}
.chart .middle{text-anchor:middle}.chart .end{text-anchor:end}
.chart .halo{paint-order:stroke;stroke:var(--paper);stroke-width:3px}
.chart .paper{fill:var(--paper)}.chart polyline{fill:none}
.chart .grid{stroke:var(--rule)}.chart .wire{stroke:var(--soft);stroke-width:1.2}
.chart .roof{stroke:var(--ink);stroke-width:2}.chart .dashed{stroke-dasharray:5 4}
.chart .first{stroke:var(--blue);stroke-width:2;fill:var(--blue)}
.chart .second{stroke:var(--gold);stroke-width:2;fill:var(--paper)}
.chart .curve{fill:none}.chart .ring{fill:none;stroke:var(--ink);stroke-width:2}
.chart .bin{fill:var(--blue)}.chart .area{fill:var(--palb)}.chart .head{fill:var(--soft)}
.chart .cell{stroke:var(--paper);fill:var(--palb)}.chart .node{stroke:var(--soft)}
.chart .cell.memory{fill:var(--palr)}.chart .cell.compute{fill:var(--palg)}
.chart .cell.balanced{fill:var(--paly)}.chart .cell.none{fill:var(--panel)}
.chart .mark{fill-opacity:.8;stroke:var(--paper);stroke-width:.6;fill:var(--grey)}
.chart .mark.memory{fill:var(--red)}.chart .mark.compute{fill:var(--green)}.chart .mark.none{fill:none}
)";

/// "--paper:#fff;..."
inline std::string colour_variables(std::string_view Colour::* theme) {
  std::string css;
  for (const Colour& colour : colours) css += fmt::format("--{}:{};", colour.name, colour.*theme);
  return css;
}

}  // namespace layerprof::detail::report
