#pragma once

// Users' text, made safe for each format. In all of them, control characters, direction overrides
// and invalid bytes become escapes such as \x1b.

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include <layerprof/report/terminal_text.hpp>

namespace layerprof::detail::report {

inline std::string replace_each(std::string_view text,
                                std::initializer_list<std::pair<char, std::string_view>> escapes) {
  std::string result;
  for (const char c : printable(text)) {
    const auto* found = std::find_if(escapes.begin(), escapes.end(),
                                     [c](const auto& escape) { return escape.first == c; });
    result += found == escapes.end() ? std::string_view(&c, 1) : found->second;
  }
  return result;
}

/// For HTML too, in text and in quoted attributes.
inline std::string xml_text(std::string_view text) {
  return replace_each(
      text, {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}});
}

/// With its quotes. It cannot end a <script> element.
inline std::string json_string(std::string_view text) {
  return '"' + replace_each(text, {{'"', "\\\""}, {'\\', "\\\\"}, {'<', "\\u003c"}}) + '"';
}

/// Without its quotes. Graphviz reads backslashes and entities in labels.
inline std::string dot_text(std::string_view text) {
  return replace_each(shorten(printable(text), 120),
                      {{'"', "\\\""}, {'\\', "\\\\"}, {'&', "&amp;"}});
}

/// An apostrophe keeps a spreadsheet from taking it for a formula.
inline std::string csv_text(std::string_view text) {
  const bool formula = trim(text).find_first_of("=+-@") == 0;
  const std::string cell = (formula ? "'" : "") + replace_each(text, {{'"', "\"\""}});
  return cell.find_first_of(",;\"") == std::string::npos ? cell : '"' + cell + '"';
}

/// A code span, in which nothing is a link, a mention or markup.
inline std::string markdown_code(std::string_view text) {
  const std::string plain = printable(text);
  if (plain.empty()) return "";
  std::string fence = "`";
  while (plain.find(fence) != std::string::npos) fence += '`';
  const std::string pad = fence.size() > 1 ? " " : "";
  return fence + pad + plain + pad + fence;
}

/// Escapes the bars in a table's cell, since a bar ends the cell even within a code span.
inline std::string markdown_cell(std::string_view markdown) {
  std::string cell;
  for (const char c : markdown) {
    if (c == '|' && cell.ends_with('\\')) cell += "x5c";
    if (c == '|') cell += '\\';
    cell += c;
  }
  return cell;
}

}  // namespace layerprof::detail::report
