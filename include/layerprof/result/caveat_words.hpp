#pragma once

// How every report words a caveat, and marks the figures that it touches.

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::inline result {

/// For a sentence: "at least 1.81 G".
inline std::string qualified(Certainty certainty, const std::string& figure) {
  constexpr std::array words{"", "at least ", "at most ", "about "};
  return words.at(static_cast<std::size_t>(certainty)) + figure;
}

/// For a table's cell: "≥1.81 G". A tilde would pass for a minus sign in small type.
inline std::string marked(Certainty certainty, const std::string& figure) {
  constexpr std::array marks{"", "≥", "≤", "≈"};
  return marks.at(static_cast<std::size_t>(certainty)) + figure;
}

inline constexpr const char* marks_legend =
    "≥ marks at least, ≤ at most, and ≈ about. Shares and bounds take the figures as shown.";

/// "Caveat (loop): one round is counted. In body.fc, body/add."
inline std::string caveat_sentence(const Caveat& caveat) {
  return fmt::format("Caveat ({}): {}{}", to_string(caveat.kind), caveat.message,
                     caveat.layers.empty() ? "" : " In " + join_some(caveat.layers, 3) + ".");
}

/// A sentence for each, and then what the marks mean.
inline std::vector<std::string> caveat_notes(const std::vector<Caveat>& caveats) {
  std::vector<std::string> notes = mapped(caveats, caveat_sentence);
  if (!notes.empty()) notes.emplace_back(marks_legend);
  return notes;
}

/// A caveat's message is among a result's warnings or notes too, and a report gives it once.
inline std::vector<std::string> without_caveats(std::vector<std::string> warnings,
                                                const std::vector<Caveat>& caveats) {
  for (const Caveat& caveat : caveats) std::erase(warnings, caveat.message);
  return warnings;
}

/// "branch, loop"
inline std::string kinds_of(const std::vector<const Caveat*>& caveats) {
  std::vector<std::string> kinds;
  for (const Caveat* caveat : caveats) add_once(kinds, to_string(caveat->kind));
  return join(kinds);
}

/// What a chart of these figures adds to its caption, since it may be saved and shown alone.
inline std::string caveat_caption(const std::vector<Caveat>& caveats, std::string_view figures) {
  std::vector<const Caveat*> relevant;
  Certainty certainty = Certainty::exact;
  for (const std::string& figure : split(figures, " ")) {
    for (const Caveat& caveat : caveats) {
      if (!concerns(caveat, figure)) continue;
      relevant.push_back(&caveat);
      certainty = combined(certainty, caveat.certainty);
    }
  }
  if (relevant.empty()) return "";
  return fmt::format(" A caveat touches these figures ({}): read them as {}.", kinds_of(relevant),
                     qualified(certainty, "so much"));
}

}  // namespace layerprof::detail::inline result
