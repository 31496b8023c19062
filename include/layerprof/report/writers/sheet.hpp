#pragma once

// One sheet of a workbook, and the styles of its cells, as XML.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

#include <layerprof/report/document.hpp>
#include <layerprof/report/escape.hpp>

namespace layerprof::detail::report {

inline constexpr const char* xml_head =
    R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
inline constexpr const char* schemas = "http://schemas.openxmlformats.org";

/// Of text, whole numbers, milliseconds, percentages and other fractions.
inline constexpr std::array number_formats{"@", "#,##0", "#,##0.0000", "0.0%", "#,##0.00"};

/// Each of those for each Certainty: the mark is in the format, so that a cell stays a number.
inline constexpr std::size_t formats_for_each_fill = 4 * number_formats.size();

inline constexpr std::size_t heading_fill = fill_colours.size() - 1;

/// A workbook has no NaN and no infinity.
inline bool is_number(const Cell& cell) { return cell.value && std::isfinite(cell.number()); }

inline std::size_t format_of(const Cell& cell) {
  if (!is_number(cell)) return 0;
  if (cell.whole()) return 1;
  if (cell.unit == Unit::ms) return 2;
  return cell.unit == Unit::percent ? 3 : 4;
}

/// After the default style: each number format on each fill.
inline std::string styles_xml() {
  constexpr std::size_t first_own_format = 164;
  std::string formats;
  for (std::size_t at = 0; at < formats_for_each_fill; ++at) {
    const std::string mark = marked(static_cast<Certainty>(at / number_formats.size()), "");
    formats += fmt::format(R"(<numFmt numFmtId="{}" formatCode="{}{}"/>)", first_own_format + at,
                           mark.empty() ? "" : xml_text('"' + mark + '"'),
                           number_formats.at(at % number_formats.size()));
  }
  std::string fills;
  std::string styles;
  for (std::size_t fill = 0; fill < fill_colours.size(); ++fill) {
    fills += fmt::format(
        R"(<fill><patternFill patternType="solid"><fgColor rgb="FF{}"/></patternFill></fill>)",
        fill_colours.at(fill));
    for (std::size_t at = 0; at < formats_for_each_fill; ++at) {
      styles += fmt::format(
          R"(<xf numFmtId="{}" fontId="{}" fillId="{}" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1"/>)",
          first_own_format + at, fill == heading_fill ? 1 : 0, fill == 0 ? 0 : fill + 2);
    }
  }
  return fmt::format(
      R"({}<styleSheet xmlns="{}/spreadsheetml/2006/main"><numFmts count="{}">{})"
      R"(</numFmts><fonts count="2"><font><sz val="11"/><name val="Calibri"/></font>)"
      R"(<font><b/><sz val="11"/><color rgb="FFFFFFFF"/><name val="Calibri"/></font></fonts><fills count="7">)"
      R"(<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>{}</fills>)"
      R"(<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>)"
      R"(<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>)"
      R"(<cellXfs count="{}"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>{}</cellXfs>)"
      R"(<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>)",
      xml_head, schemas, formats_for_each_fill, formats, fills,
      1 + fill_colours.size() * formats_for_each_fill, styles);
}

inline std::string column_letters(std::size_t column) {
  const auto letter = static_cast<char>('A' + column % 26);
  return column < 26 ? std::string(1, letter) : column_letters(column / 26 - 1) + letter;
}

/// Excel holds 32,767 characters in a cell, and reads _x0041_ as a character's code.
inline std::string cell_text(const std::string& text) {
  std::string xml = xml_text(shorten(printable(text), 16'000));
  for (std::size_t at = xml.find("_x"); at != std::string::npos; at = xml.find("_x", at + 1)) {
    if (xml.find_first_not_of("0123456789abcdefABCDEF", at + 2) == at + 6 && xml[at + 6] == '_') {
      xml.insert(at + 1, "x005F_");
      at += 6;
    }
  }
  return xml;
}

inline std::size_t width_of(const Cell& cell) {
  if (!is_number(cell)) return display_width(printable(cell.words()));
  const std::size_t digits = format_exact(std::llround(std::min(cell.number(), 9e18))).size();
  return (cell.certainty == Certainty::exact ? 0 : 1) + digits + (cell.whole() ? 0 : 5);
}

struct Sheet {
  std::string name{};
  bool filtered = false;  ///< Its first row is frozen, and filters the others.
  std::size_t row_count = 0;
  std::vector<std::size_t> widths{};
  std::string rows_xml{};

  /// `fill` is a place in `fill_colours`.
  void add_row(const std::vector<Cell>& cells, std::size_t fill = 0) {
    rows_xml += fmt::format(R"(<row r="{}">)", ++row_count);
    widths.resize(std::max(widths.size(), cells.size()));
    const bool heading = fill == heading_fill;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      add_cell(cells[at], at, fill);
      // A heading is bold and has a filter's button. Text at the end of a short row runs on.
      const bool runs_on = !filtered && !heading && !cells[at].value && at + 1 == cells.size();
      if (!runs_on) widths[at] = std::max(widths[at], width_of(cells[at]) + (heading ? 5 : 2));
    }
    rows_xml += "</row>";
  }

  void add_cell(const Cell& cell, std::size_t column, std::size_t fill) {
    const std::size_t format =
        static_cast<std::size_t>(cell.certainty) * number_formats.size() + format_of(cell);
    fmt::format_to(std::back_inserter(rows_xml), R"(<c r="{}{}" s="{}")", column_letters(column),
                   row_count, 1 + fill * formats_for_each_fill + format);
    if (!is_number(cell)) {
      rows_xml += R"( t="inlineStr"><is><t xml:space="preserve">)" + cell_text(cell.words()) +
                  "</t></is></c>";
      return;
    }
    const bool share = cell.unit == Unit::percent && !cell.whole();
    rows_xml += "><v>" + (share ? fmt::to_string(cell.number() / 100) : cell.digits()) + "</v></c>";
  }

  [[nodiscard]] std::string xml() const {
    std::string columns;
    for (std::size_t at = 0; at < widths.size(); ++at) {
      columns += fmt::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1"/>)", at + 1,
                             std::clamp<std::size_t>(widths[at], 8, 100));
    }
    return fmt::format(
        R"({}<worksheet xmlns="{}/spreadsheetml/2006/main"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews><sheetView workbookViewId="0">{}</sheetView></sheetViews>)"
        R"({}<sheetData>{}</sheetData>{}<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>)",
        xml_head, schemas,
        filtered
            ? R"(<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>)"
            : "",
        columns.empty() ? "" : "<cols>" + columns + "</cols>", rows_xml,
        filtered ? fmt::format(R"(<autoFilter ref="A1:{}{}"/>)", column_letters(widths.size() - 1),
                               row_count)
                 : "");
  }
};

}  // namespace layerprof::detail::report
