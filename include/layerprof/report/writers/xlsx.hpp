#pragma once

// A Document as an .xlsx file: a zip archive of XML parts, one for each sheet.

#include <fmt/format.h>
#include <zip.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include <layerprof/report/writers/sheet.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::report {

inline std::string title_with_unit(const std::string& title, std::optional<Unit> unit) {
  if (unit == Unit::bytes && !contains(lowercase(title), "bytes")) return title + " (bytes)";
  return unit == Unit::ms ? title + " (ms)" : title;
}

/// A figure's unit follows its column's title, or where a column mixes units, its row's name.
inline void add_table(Sheet& sheet, const Table& table) {
  sheet.filtered = sheet.row_count == 0 && table.layout == Layout::sortable;
  if (sheet.row_count > 0) sheet.add_row({});
  std::vector<Cell> titles;
  std::optional<std::size_t> mixed;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    const std::optional<Unit> unit = table.unit_of(at);
    if (!unit && !mixed && table.columns[at].content == Content::numbers) mixed = at;
    titles.emplace_back(title_with_unit(table.columns[at].title, unit));
  }
  if (!titles.front().text.empty()) sheet.add_row(titles, heading_fill);
  for (const Row& row : table.rows) {
    std::vector<Cell> named = mixed ? row.cells : std::vector<Cell>{};
    if (mixed) named[0].text = title_with_unit(named[0].text, named[*mixed].unit);
    sheet.add_row(mixed ? named : row.cells, static_cast<std::size_t>(row.tone));
  }
  for (const std::string& remark : table.remarks()) sheet.add_row({"Note", remark});
}

/// Excel wants unique names of at most 31 characters, and refuses some characters in them.
inline std::string sheet_name(std::string name, const std::vector<Sheet>& others) {
  name = name.substr(0, 26);
  for (char& c : name) {
    if (!contains(" 0123456789abcdefghijklmnopqrstuvwxyz", lowercase({&c, 1}))) c = '_';
  }
  const bool taken = std::ranges::any_of(
      others, [&](const Sheet& other) { return lowercase(other.name) == lowercase(name); });
  return taken ? fmt::format("{}.{}", name, others.size()) : name;
}

/// A sheet for each named section. Whatever precedes the first name goes on a sheet "Report".
inline std::vector<Sheet> sheets_of(const Document& document) {
  std::vector<Sheet> sheets{{"Report"}};
  if (!document.title.empty()) sheets[0].add_row({spell(document.title), document.subtitle});
  for (const Section& section : document.sections) {
    if (!section.name.empty()) sheets.push_back({sheet_name(section.name, sheets)});
    for (const Block& block : section.blocks) {
      if (const auto* table = std::get_if<Table>(&block)) add_table(sheets.back(), *table);
      const auto* sentence = std::get_if<Sentence>(&block);
      if (sentence == nullptr) continue;
      std::vector<Cell> cells{Cell(spell(sentence->phrase))};
      if (sentence->role == Role::note) cells.insert(cells.begin(), "Note");
      sheets.back().filtered = false;
      sheets.back().add_row(cells);
    }
  }
  std::erase_if(sheets, [](const Sheet& sheet) { return sheet.row_count == 0; });
  if (sheets.empty()) sheets.push_back({"Report"});
  return sheets;
}

/// The name and content of each file in the archive.
inline std::vector<std::pair<std::string, std::string>> workbook_parts(const Document& document) {
  const std::vector<Sheet> sheets = sheets_of(document);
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
    parts.emplace_back("xl/" + part, sheet.xml());
    types += type(part, "worksheet");
    links += link(number, "worksheet", part);
    names += fmt::format(R"(<sheet name="{0}" sheetId="{1}" r:id="rId{1}"/>)", sheet.name, number);
    if (!sheet.filtered) continue;
    filters += fmt::format(
        R"(<definedName name="_xlnm._FilterDatabase" localSheetId="{}" hidden="1">'{}'!$A$1:${}${}</definedName>)",
        number - 1, sheet.name, column_letters(sheet.widths.size() - 1), sheet.row_count);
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

/// The same Document always gives the same bytes.
inline std::string write_xlsx(const Document& document) {
  const auto parts = workbook_parts(document);
  const auto check = [](bool done) {
    if (!done) throw Error("libzip could not pack the workbook.");
  };
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> memory(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  check(memory != nullptr);
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(memory.get(), ZIP_TRUNCATE, nullptr), zip_discard);
  check(archive != nullptr);
  zip_source_keep(memory.get());
  for (const auto& [name, content] : parts) {
    zip_source_t* source = zip_source_buffer(archive.get(), content.data(), content.size(), 0);
    const zip_int64_t index =
        source == nullptr ? -1 : zip_file_add(archive.get(), name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    constexpr zip_uint16_t first_day_of_1980 = 33;
    check(index >= 0 && zip_file_set_dostime(archive.get(), index, 0, first_day_of_1980, 0) == 0);
    check(zip_set_file_compression(archive.get(), index, ZIP_CM_DEFLATE, 6) == 0);
  }
  zip_t* closing = archive.release();
  const bool closed = zip_close(closing) == 0;
  if (!closed) zip_discard(closing);
  zip_stat_t facts;
  check(closed && zip_source_stat(memory.get(), &facts) == 0 && zip_source_open(memory.get()) == 0);
  std::string bytes(facts.size, '\0');
  check(zip_source_read(memory.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  return bytes;
}

}  // namespace layerprof::detail::report
