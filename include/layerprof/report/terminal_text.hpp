#pragma once

// Text as a terminal shows it: measured in columns, and free of control characters.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/range.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::report {

/// Splits UTF-8 into characters. Control characters and stray bytes become escapes such as \x1b,
/// so that a layer's name cannot steer the terminal.
inline std::vector<std::string> printable_characters(std::string_view text) {
  const auto byte = [&](std::size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
  };
  std::vector<std::string> characters;
  for (std::size_t at = 0; at < text.size();) {
    const unsigned lead = byte(at);
    const std::size_t length = 1U + (lead >= 0xc2) + (lead >= 0xe0) + (lead >= 0xf0);
    bool valid = length > 1 ? lead <= 0xf4 : lead >= 0x20 && lead < 0x7f;
    for (std::size_t next = 1; next < length; ++next) valid &= (byte(at + next) & 0xc0U) == 0x80;
    // More controls, overlong forms, surrogates, what lies past Unicode, and what XML forbids.
    const unsigned pair = lead * 0x100 + byte(at + 1);
    valid &= !in_range(pair, 0xc280, 0xc29f) && !in_range(pair, 0xe080, 0xe09f) &&
             !in_range(pair, 0xeda0, 0xedff) && !in_range(pair, 0xf080, 0xf08f) && pair < 0xf490 &&
             (pair != 0xefbf || byte(at + 2) < 0xbe);
    characters.push_back(valid ? std::string(text.substr(at, length))
                               : fmt::format("\\x{:02x}", lead));
    at += valid ? length : 1;
  }
  return characters;
}

inline std::string printable(std::string_view text) {
  const bool plain =
      std::all_of(text.begin(), text.end(), [](char c) { return c >= ' ' && c <= '~'; });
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
  for (auto next = characters.begin(); display_width(head + *next) <= room / 3; ++next) {
    head += *next;
  }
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
