#pragma once

// What every page is made of. Parameters named `html` are markup, and all other text is escaped.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/report/charts/theme.hpp>
#include <layerprof/report/columns.hpp>
#include <layerprof/report/html/script.hpp>
#include <layerprof/report/html/style.hpp>
#include <layerprof/support/version.hpp>

namespace layerprof::detail::report {

inline std::string html_code(const std::string& text) {
  return "<code>" + xml_text(text) + "</code>";
}

inline std::string html_notes(const std::vector<std::string>& notes) {
  std::string html;
  for (const std::string& note : notes) html += R"(<p class="note">)" + xml_text(note) + "</p>";
  return html;
}

inline std::string html_tiles(const std::vector<Total>& totals) {
  std::string html = R"(<dl class="tiles">)";
  for (const auto& [title, value, unit, certainty] : totals) {
    html += fmt::format(
        "<div><dt>{}</dt><dd>{}{}</dd></div>", xml_text(title),
        certainty == Certainty::exact ? "" : "<small>" + qualified(certainty, "</small>"),
        format_value(number_in(value), unit));
  }
  return html + "</dl>";
}

inline std::string html_figures(const std::vector<Canvas>& canvases) {
  std::string html;
  for (const Canvas& canvas : canvases) {
    html += fmt::format(
        R"(<figure data-name="{}"><figcaption><span><b>{}.</b> <span class="quiet">{}</span></span>)"
        R"(<button>Save as SVG</button></figcaption><div class="{}">{}</div></figure>)",
        xml_text(canvas.name), xml_text(canvas.title), xml_text(canvas.caption),
        canvas.height > 640 ? "frame" : "", inline_svg(canvas));
  }
  return html;
}

struct HtmlRow {
  std::vector<std::string> cells{};
  const char* style = "";  ///< "good" or "bad".
};

/// A short table that needs no script. A title that starts with `>` stands over numbers.
inline std::string html_table(const std::vector<std::string>& titles,
                              const std::vector<HtmlRow>& rows) {
  const auto align = [&](std::size_t column) {
    return titles[column].starts_with('>') ? R"( class="number")" : "";
  };
  std::string html = R"(<div class="frame"><table class="prose"><thead><tr>)";
  for (std::size_t at = 0; at < titles.size(); ++at) {
    html += fmt::format("<th{}>{}</th>", align(at),
                        xml_text(titles[at].substr(titles[at].starts_with('>') ? 1 : 0)));
  }
  html += "</tr></thead><tbody>";
  for (const HtmlRow& row : rows) {
    html += fmt::format(R"(<tr class="{}">)", row.style);
    for (std::size_t at = 0; at < row.cells.size(); ++at)
      html += fmt::format("<td{}>{}</td>", align(at), xml_text(row.cells[at]));
    html += "</tr>";
  }
  return html + "</tbody></table></div>";
}

/// A table or a tree of any length, which the page's script sorts and filters.
class Grid {
 public:
  void add_column(const std::string& key, const std::string& title, std::optional<Unit> unit = {}) {
    constexpr std::array names{"count", "bytes", "ms", "percent", "plain"};
    columns_.push_back(fmt::format(R"({{"key":{},"title":{},"unit":"{}"}})", json_string(key),
                                   json_string(title),
                                   unit ? names.at(static_cast<std::size_t>(*unit)) : ""));
  }

  /// In a tree, `label` stands for the first cell. Rows come depth first. `marks` goes with
  /// `cells`, and may be shorter.
  void add_row(std::size_t depth, const std::string& label,
               const std::vector<std::optional<Cell>>& cells,
               const std::vector<Certainty>& marks = {}) {
    std::vector<std::string> signs;
    for (std::size_t at = 0; at < marks.size(); ++at) {
      if (marks[at] != Certainty::exact)
        signs.push_back(fmt::format(R"("{}":{})", at, json_string(marked(marks[at], ""))));
    }
    std::string row = fmt::format("[{},{},{{{}}}", depth, json_string(label), join(signs, ","));
    for (const std::optional<Cell>& cell : cells) {
      const auto* text = cell ? std::get_if<std::string>(&*cell) : nullptr;
      if (text != nullptr) {
        row += "," + json_string(*text);
      } else {
        const bool known = cell && std::isfinite(number_in(*cell));
        row += known ? fmt::format(",{:.{}g}", number_in(*cell), cell->index() == 1 ? 19 : 6)
                     : ",null";
      }
    }
    rows_.push_back(row + "]");
    tree_ |= depth > 0;
  }

  [[nodiscard]] std::string html() const {
    return fmt::format(
        R"(<div class="grid-table"><div class="tools"><input type="search" placeholder="Filter by any text in a row" aria-label="Filter">)"
        R"({}<output class="quiet"></output></div><div class="frame"><noscript>This table needs JavaScript.</noscript></div>)"
        R"(<script type="application/json">{{"columns":[{}],"rows":[{}]}}</script></div>)",
        tree_
            ? R"(<button data-do="toggleFlat">Show as a list</button><button data-do="toggleAll">Collapse all</button>)"
            : "",
        join(columns_, ","), join(rows_, ",\n"));
  }

 private:
  std::vector<std::string> columns_;
  std::vector<std::string> rows_;
  bool tree_ = false;
};

struct Section {
  std::string title{};
  std::string html{};  ///< Empty to leave the section out.
};

/// Its policy forbids every request, whatever the content.
inline std::string html_page(const std::string& title, const std::string& subtitle,
                             const std::string& lead_html, const std::vector<Section>& sections) {
  std::string links;
  std::string body;
  for (const Section& section : sections) {
    if (section.html.empty()) continue;
    const std::string id = lowercase(split(section.title, " ").front());
    links += fmt::format(R"(<a href="#{}">{}</a>)", id, section.title);
    body += fmt::format("<section id=\"{}\"><h2>{}</h2>{}</section>\n", id, section.title,
                        section.html);
  }
  return fmt::format(
      "<!doctype html>\n"
      R"(<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">)"
      R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">)"
      R"(<link rel="icon" href="data:,"><title>{0} - layerprof</title><style>:root{{color-scheme:light;{1}}})"
      R"(:root[data-theme=dark]{{color-scheme:dark;{2}}}@media (prefers-color-scheme:dark){{:root:not([data-theme=light]){{color-scheme:dark;{2}}}}})"
      R"({3}</style><style id="chart-style">{4}</style></head><body><main><header><div><h1>{0}</h1><p class="quiet">{5}</p></div>)"
      R"(<button id="theme">Light or dark</button></header>{6}<nav>{7}</nav>{8}<p class="quiet">Made by layerprof {9}.</p></main>)"
      "<script>{10}</script></body></html>\n",
      xml_text(title), colour_variables(&Colour::light), colour_variables(&Colour::dark),
      page_style, chart_rules, xml_text(subtitle), lead_html, links, body, version, page_script);
}

}  // namespace layerprof::detail::report
