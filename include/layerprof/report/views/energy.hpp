#pragma once

// The energy of one result, or of several in a table.

#include <fmt/format.h>

#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/report/views/common.hpp>
#include <layerprof/result/energy.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

/// "41.25 mJ", in the unit that suits.
inline std::string format_joules(double joules) {
  if (std::abs(joules) >= 1) return fmt::format("{:.2f} J", joules);
  if (std::abs(joules) >= 1e-3) return fmt::format("{:.2f} mJ", joules * 1e3);
  return fmt::format("{:.2f} uJ", joules * 1e6);
}

/// `pass` and `sample` are what the reader calls them.
inline std::string energy_sentence(const Energy& energy, const char* pass = "pass",
                                   const char* sample = "sample") {
  if (!energy.failure.empty()) return "Energy was not measured: " + energy.failure;
  return fmt::format(
      "Energy: {} a {} ({} above idle) and {} a {}, at {:.1f} W. Idle: {:.1f} W. From {}.",
      format_joules(energy.joules_per_pass), pass, format_joules(energy.joules_above_idle),
      format_joules(energy.joules_per_sample), sample, energy.watts, energy.idle_watts,
      join(mapped(energy.counters, &EnergyCounter::name)));
}

inline void add_energy(Document& document, const std::optional<Energy>& energy,
                       const char* pass = "pass", const char* sample = "sample") {
  if (!energy) return;
  document.say(energy_sentence(*energy, pass, sample));
  document.add_notes(energy->warnings, "Warning: ");
}

/// A section for those `rows` that have an `energy`, if any has. `label_of` names one.
void add_energy_table(Document& document, const char* title, const auto& rows,
                      const auto& label_of) {
  const auto cell = [](double joules) {
    return Cell(joules, Unit::plain, Certainty::exact, format_joules(joules));
  };
  Table table({text_column(title, 14), number_column("Energy a pass"), number_column("A sample"),
               number_column("Above idle", 1), number_column("Power"), number_column("Idle", 2)});
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
  for (const auto& row : rows) {
    if (!row.energy) continue;
    const Energy& energy = *row.energy;
    if (!energy.failure.empty()) {
      add_once(notes, energy_sentence(energy));
      continue;
    }
    table.add({label_of(row), cell(energy.joules_per_pass), cell(energy.joules_per_sample),
               cell(energy.joules_above_idle), plain_cell(energy.watts, "{:.1f} W"),
               plain_cell(energy.idle_watts, "{:.1f} W")});
    add_once(notes, "The energy is from " + join(mapped(energy.counters, &EnergyCounter::name)) +
                        ". Above idle is for a pass.");
    for (const std::string& warning : energy.warnings)
      warnings.push_back(label_of(row) + ": " + warning);
  }
  if (notes.empty()) return;
  document.section("Energy");
  if (!table.rows.empty()) document.add(std::move(table));
  for (const std::string& note : notes) document.say(note, Role::note);
  document.add_notes(warnings, "Warning, ");
}

}  // namespace layerprof::detail::report
