#pragma once

// Text as a terminal shows it: measured in columns, and free of control characters.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/text.hpp>

namespace layerprof::detail::report {

/// Text as fmt would write it between quotes: \xff for an invalid byte, \u202e for that character.
inline std::string escaped(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return quoted.substr(1, quoted.size() - 2);
}

/// These characters make the text after them run in another direction.
inline bool is_direction_override(std::string_view escape) {
  return is_one_of(escape, R"(\u202a \u202b \u202c \u202d \u202e \u2066 \u2067 \u2068 \u2069)");
}

/// False for invalid UTF-8, controls, direction overrides, and what XML forbids. fmt escapes more
/// than those: quotes, the joiners within emoji, no-break spaces and soft hyphens stay as typed.
inline bool is_safe(std::string_view character) {
  const std::string escape = escaped(character);
  if (escape.starts_with("\\x")) return is_one_of(character, "\xc2\xa0 \xc2\xad");
  return !is_one_of(escape, R"(\t \n \r \ufffe \uffff)") && !is_direction_override(escape);
}

/// Splits UTF-8 into characters. Each byte of an unsafe one becomes an escape such as \x1b, so that
/// a layer's name cannot steer the terminal.
inline std::vector<std::string> printable_characters(std::string_view text) {
  std::vector<std::string> characters;
  while (!text.empty()) {
    const auto lead = static_cast<unsigned char>(text.front());
    const std::string_view next = text.substr(0, std::max(std::countl_one(lead), 1));
    const bool safe = is_safe(next);
    characters.push_back(safe ? std::string(next) : fmt::format("\\x{:02x}", lead));
    text.remove_prefix(safe ? next.size() : 1);
  }
  return characters;
}

inline std::string printable(std::string_view text) {
  const bool plain = std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  return plain ? std::string(text) : join(printable_characters(text), "");
}

/// The columns that printable text takes. fmt knows which characters are wide, and pads by it.
inline std::size_t display_width(const std::string& text) {
  const std::size_t room = 2 * text.size();
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

/// Shortens printable text by cutting its middle, since a name's end tells the most.
inline std::string shorten(const std::string& text, std::size_t width) {
  if (display_width(text) <= width) return text;
  const std::vector<std::string> characters = printable_characters(text);
  const std::size_t room = width > 2 ? width - 2 : 0;
  std::string head;
  for (auto next = characters.begin(); display_width(head + *next) <= room / 3; ++next)
    head += *next;
  std::string tail;
  for (auto next = characters.rbegin(); display_width(head) + display_width(*next + tail) <= room;
       ++next) {
    tail.insert(0, *next);
  }
  return head + ".." + tail;
}

/// A paragraph broken at spaces, with later lines indented further, and a final newline.
inline std::string wrap(std::string_view text, std::size_t width, std::size_t indent = 0) {
  const std::string margin(indent, ' ');
  std::string result;
  std::string line;
  for (const std::string& whole : split(printable(text), " ")) {
    const std::string word = shorten(whole, width - indent - 2);
    if (line.empty()) {
      line = margin + word;
    } else if (display_width(line) + 1 + display_width(word) > width) {
      result += line + "\n";
      line = margin + "  ";
      line += word;
    } else {
      line += " " + word;
    }
  }
  return result + line + "\n";
}

}  // namespace layerprof::detail::report
