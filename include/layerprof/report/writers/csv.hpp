#pragma once

// A Document as CSV, for programs.

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include <layerprof/report/document.hpp>
#include <layerprof/report/escape.hpp>

namespace layerprof::detail::report {

/// A mark in a figure's own cell would make it text, so a last column says "at least macs".
inline std::string csv_table(const Table& table) {
  const auto key_of = [](const Column& each) { return each.key.empty() ? each.title : each.key; };
  const std::vector<std::string> keys = mapped(table.columns, key_of);
  std::string text = join(mapped(keys, csv_text), ",");
  text += table.has_caveats ? ",inexact\r\n" : "\r\n";
  for (const Row& row : table.rows) {
    std::vector<std::string> inexact;
    for (std::size_t at = 0; at < row.cells.size(); ++at) {
      const Cell& cell = row.cells[at];
      if (at > 0) text += ',';
      text += cell.value ? cell.digits() : csv_text(cell.text);
      if (cell.certainty != Certainty::exact)
        inexact.push_back(qualified(cell.certainty, keys[at]));
    }
    if (table.has_caveats) text += "," + csv_text(join(inexact, "; "));
    text += "\r\n";
  }
  return text;
}

/// The tables, with an empty line between two. A Document with none gives a line for each sentence.
inline std::string write_csv(const Document& document) {
  std::vector<std::string> tables;
  std::string sentences;
  for (const Section& section : document.sections) {
    for (const Block& block : section.blocks) {
      if (const auto* table = std::get_if<Table>(&block)) tables.push_back(csv_table(*table));
      if (const auto* sentence = std::get_if<Sentence>(&block))
        sentences += csv_text(spell(sentence->phrase)) + "\r\n";
    }
  }
  return tables.empty() ? sentences : join(tables, "\r\n");
}

}  // namespace layerprof::detail::report
