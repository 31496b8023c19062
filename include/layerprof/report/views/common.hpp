#pragma once

// What the views share.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/shares.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/report/document.hpp>

namespace layerprof::detail::report {

/// How much a view says: what suits a terminal, or all that a page has room for, with the charts.
enum class Extent : std::uint8_t { brief, full };

inline Column name_column() { return text_column("Layer"); }

inline Column type_column(int spare) { return text_column("Type", 11, spare); }

inline std::string marked_name(const std::string& name, bool inferred) {
  return inferred ? name + " ?" : name;
}

inline Cell time_cell(double ms, Certainty certainty = Certainty::exact) {
  return {ms, Unit::ms, certainty};
}

inline Cell bytes_cell(std::int64_t bytes, Certainty certainty = Certainty::exact) {
  return {bytes, Unit::bytes, certainty};
}

inline Cell count_cell(std::int64_t count, Certainty certainty = Certainty::exact) {
  return {count, Unit::count, certainty};
}

inline Cell percent_cell(double share, Certainty certainty = Certainty::exact) {
  return {share, Unit::percent, certainty};
}

inline Cell whole_cell(std::int64_t number) { return {number, Unit::plain}; }

/// A figure that has no unit of ours, with its words: `plain_cell(2, "{:.2f}x")`.
inline Cell plain_cell(double value, fmt::format_string<double&> words,
                       Certainty certainty = Certainty::exact) {
  return {value, Unit::plain, certainty, fmt::format(words, value)};
}

/// A count with all its digits: "11,689,512".
inline Cell exact_cell(std::int64_t count) {
  return {count, Unit::plain, Certainty::exact, format_exact(count)};
}

/// `legend` explains the marks ≥, ≤ and ≈. A report that says "at least" in words needs none.
inline void add_caveats(Document& document, const std::vector<Caveat>& caveats,
                        const TextOptions& options, bool legend = true) {
  if (!options.caveats || caveats.empty()) return;
  std::vector<std::string> notes = caveat_notes(caveats);
  if (!legend) notes.pop_back();
  document.add_notes(notes);
}

/// The caveats, and then the warnings that repeat none of them.
inline void add_warnings(Document& document, const std::vector<Caveat>& caveats,
                         const std::vector<std::string>& warnings, const TextOptions& options,
                         const std::string& prefix = "Warning: ") {
  add_caveats(document, caveats, options);
  document.add_notes(without_caveats(warnings, caveats), prefix);
}

/// "ResNet18 on 1x3x224x224: 69 rows, cpu, 2 threads"
inline Document heading_view(const Profile& profile) {
  const std::string inputs = format_shapes(profile.input_shapes);
  std::string setting = format_plural(std::ssize(profile.layers), "row");
  if (profile.mode != Mode::raw) setting += " (" + to_string(profile.mode) + ")";
  if (profile.context.threads > 0)
    setting +=
        ", " + profile.context.device + ", " + format_plural(profile.context.threads, "thread");
  return Document(profile.model + (profile.input_shapes.empty() ? "" : " on " + inputs), setting);
}

/// The loss and the optimizer are regions too, whose rows say all about them.
inline bool has_own_regions(const Profile& profile) {
  const Context& context = profile.context;
  return std::ssize(profile.regions) >
         (context.added_backward ? 1 : 0) + (context.added_optimizer ? 1 : 0);
}

/// The wall time of each region, with the layers and the regions within it.
inline Table region_table(const Profile& profile) {
  Table table({text_column("Region"), number_column("Calls"), number_column("With all within"),
               number_column("Of a pass")});
  for (const RegionTime& region : profile.regions) {
    table.add({region.name, whole_cell(region.calls), time_cell(region.total_ms),
               percent_cell(analysis::percent(region.total_ms, profile.latency.p50_ms))});
  }
  return table;
}

/// "In float32. layerprof turned gradients off while it measured."
inline void add_modes(Document& document, const Context& context) {
  const std::string text =
      (context.dtype.empty() ? "" : "In " + context.dtype + ". ") + changed_modes(context);
  if (!text.empty()) document.say(std::string(trim(text)));
}

/// Ends a view of a profile's rows with a section on how far to trust them.
inline Document with_notes(Document document, const Profile& profile, const TextOptions& options) {
  document.section();
  if (const auto inferred = std::ranges::count(profile.layers, true, &Layer::inferred)) {
    document.say(
        fmt::format("? marks an inferred name ({}): another layer was possible too. "
                    "A layerprof::LayerScope makes it exact.",
                    format_plural(inferred, "row")));
  }
  std::map<std::string, std::int64_t> providers;
  for (const Layer& layer : profile.layers) providers[layer.provider] += 1;
  providers.erase("");
  const char* verb = profile.has(Metric::speed) ? " ran " : " takes ";
  for (const auto& [provider, rows] : providers)
    document.say(provider + verb + format_plural(rows, "row") + ".");
  add_warnings(document, analysis::caveats_of(profile), profile.warnings, options);
  return document;
}

}  // namespace layerprof::detail::report
