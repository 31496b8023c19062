#pragma once

// The parts of an .xlsx file, as XML.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/report/columns.hpp>
#include <layerprof/report/escape.hpp>

namespace layerprof::detail::report {

struct SheetCell {
  Cell value{};
  std::optional<Unit> unit{};
  Certainty certainty = Certainty::exact;  ///< Its mark is in its format, so it stays a number.
};

struct SheetRow {
  std::vector<SheetCell> cells{};
  Bound fill = Bound::none;
  bool heading = false;
};

struct Sheet {
  std::string name{};
  std::vector<SheetRow> rows{};
  bool table = false;  ///< Its first row is frozen, and filters the others.
};

inline constexpr const char* xml_head =
    R"(<?xml version="1.0" encoding="UTF-8" standalone="yes"?>)";
inline constexpr const char* schemas = "http://schemas.openxmlformats.org";

/// Of text, whole numbers, milliseconds, percentages and other fractions.
inline constexpr std::array number_formats{"@", "#,##0", "#,##0.0000", "0.0%", "#,##0.00"};

/// Each of those for each Certainty.
inline constexpr std::size_t formats_for_each_fill = 4 * number_formats.size();

inline std::size_t format_of(const SheetCell& cell) {
  if (!cell.unit) return 0;
  if (std::holds_alternative<std::int64_t>(cell.value)) return 1;
  if (cell.unit == Unit::ms) return 2;
  return cell.unit == Unit::percent ? 3 : 4;
}

/// After the default style: each format in each bound's colour, and then in a heading's.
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
  for (std::size_t fill = 0; fill < 5; ++fill) {
    fills += fmt::format(
        R"(<fill><patternFill patternType="solid"><fgColor rgb="FF{}"/></patternFill></fill>)",
        fill < 4 ? pale_colour_of(static_cast<Bound>(fill)) : "24405C");
    for (std::size_t at = 0; at < formats_for_each_fill; ++at) {
      styles += fmt::format(
          R"(<xf numFmtId="{}" fontId="{}" fillId="{}" borderId="0" xfId="0" applyNumberFormat="1" applyFont="1" applyFill="1"/>)",
          first_own_format + at, fill == 4 ? 1 : 0, fill == 0 ? 0 : fill + 2);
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
      xml_head, schemas, formats_for_each_fill, formats, fills, 1 + 5 * formats_for_each_fill,
      styles);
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

inline std::size_t width_of(const SheetCell& cell) {
  if (!cell.unit) return display_width(printable(std::get<std::string>(cell.value)));
  const std::size_t digits =
      format_exact(std::llround(std::min(number_in(cell.value), 9e18))).size();
  return display_width(marked(cell.certainty, "")) + digits + (format_of(cell) == 1 ? 0 : 5);
}

inline std::string cell_xml(const SheetRow& row, std::size_t number, std::size_t column) {
  const SheetCell& cell = row.cells[column];
  const std::size_t fill = row.heading ? 4 : static_cast<std::size_t>(row.fill);
  const std::size_t format =
      static_cast<std::size_t>(cell.certainty) * number_formats.size() + format_of(cell);
  const std::string start = fmt::format(R"(<c r="{}{}" s="{}")", column_letters(column), number,
                                        1 + fill * formats_for_each_fill + format);
  if (!cell.unit)
    return start + R"( t="inlineStr"><is><t xml:space="preserve">)" +
           cell_text(std::get<std::string>(cell.value)) + "</t></is></c>";
  const Cell value = cell.unit == Unit::percent ? Cell(number_in(cell.value) / 100) : cell.value;
  return start + "><v>" + std::visit([](const auto& each) { return fmt::to_string(each); }, value) +
         "</v></c>";
}

inline std::string sheet_xml(const Sheet& sheet) {
  std::vector<std::size_t> widths;
  std::string rows;
  std::size_t number = 0;
  for (const SheetRow& row : sheet.rows) {
    rows += fmt::format(R"(<row r="{}">)", ++number);
    widths.resize(std::max(widths.size(), row.cells.size()));
    for (std::size_t column = 0; column < row.cells.size(); ++column) {
      rows += cell_xml(row, number, column);
      // A heading is bold and has a filter's button. Text at the end of a short row runs on.
      const bool runs_on =
          !sheet.table && !row.heading && !row.cells[column].unit && column + 1 == row.cells.size();
      if (!runs_on)
        widths[column] =
            std::max(widths[column], width_of(row.cells[column]) + (row.heading ? 5 : 2));
    }
    rows += "</row>";
  }
  std::string columns;
  for (std::size_t at = 0; at < widths.size(); ++at) {
    columns += fmt::format(R"(<col min="{0}" max="{0}" width="{1}" customWidth="1"/>)", at + 1,
                           std::clamp<std::size_t>(widths[at], 8, 100));
  }
  return fmt::format(
      R"({}<worksheet xmlns="{}/spreadsheetml/2006/main"><sheetPr><pageSetUpPr fitToPage="1"/></sheetPr><sheetViews><sheetView workbookViewId="0">{}</sheetView></sheetViews>)"
      R"(<cols>{}</cols><sheetData>{}</sheetData>{}<pageSetup orientation="landscape" fitToHeight="0"/></worksheet>)",
      xml_head, schemas,
      sheet.table
          ? R"(<pane xSplit="1" ySplit="1" topLeftCell="B2" activePane="bottomRight" state="frozen"/>)"
          : "",
      columns, rows,
      sheet.table
          ? fmt::format(R"(<autoFilter ref="A1:{}{}"/>)", column_letters(widths.size() - 1), number)
          : "");
}

/// The name and content of each file in the archive.
inline std::vector<std::pair<std::string, std::string>> workbook_parts(
    const std::vector<Sheet>& sheets) {
  const auto type = [](const std::string& part, const char* kind) {
    return fmt::format(
        R"(<Override PartName="/xl/{}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{}+xml"/>)",
        part, kind);
  };
  const auto link = [](std::size_t id, const char* kind, const std::string& target) {
    return fmt::format(
        R"(<Relationship Id="rId{}" Type="{}/officeDocument/2006/relationships/{}" Target="{}"/>)",
        id, schemas, kind, target);
  };
  const auto links_xml = [](const std::string& links) {
    return fmt::format(
        R"({}<Relationships xmlns="{}/package/2006/relationships">{}</Relationships>)", xml_head,
        schemas, links);
  };
  std::vector<std::pair<std::string, std::string>> parts{
      {"[Content_Types].xml", ""},
      {"_rels/.rels", links_xml(link(1, "officeDocument", "xl/workbook.xml"))},
      {"xl/styles.xml", styles_xml()}};
  std::string types = type("workbook.xml", "sheet.main") + type("styles.xml", "styles");
  std::string links = link(sheets.size() + 1, "styles", "styles.xml");
  std::string names;
  std::string filters;
  for (std::size_t number = 1; number <= sheets.size(); ++number) {
    const Sheet& sheet = sheets[number - 1];
    const std::string part = fmt::format("worksheets/sheet{}.xml", number);
    parts.emplace_back("xl/" + part, sheet_xml(sheet));
    types += type(part, "worksheet");
    links += link(number, "worksheet", part);
    names += fmt::format(R"(<sheet name="{0}" sheetId="{1}" r:id="rId{1}"/>)", sheet.name, number);
    if (!sheet.table) continue;
    filters += fmt::format(
        R"(<definedName name="_xlnm._FilterDatabase" localSheetId="{}" hidden="1">'{}'!$A$1:${}${}</definedName>)",
        number - 1, sheet.name, column_letters(sheet.rows.front().cells.size() - 1),
        sheet.rows.size());
  }
  parts.emplace_back("xl/_rels/workbook.xml.rels", links_xml(links));
  parts.emplace_back(
      "xl/workbook.xml",
      fmt::format(
          R"({0}<workbook xmlns="{1}/spreadsheetml/2006/main" xmlns:r="{1}/officeDocument/2006/relationships"><bookViews><workbookView/></bookViews><sheets>{2}</sheets>{3}</workbook>)",
          xml_head, schemas, names,
          filters.empty() ? "" : "<definedNames>" + filters + "</definedNames>"));
  parts.front().second = fmt::format(
      R"({}<Types xmlns="{}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>)"
      R"(<Default Extension="xml" ContentType="application/xml"/>{}</Types>)",
      xml_head, schemas, types);
  return parts;
}

}  // namespace layerprof::detail::report
