#pragma once

// A generation: its speed and memory in a few sentences, then each phase by layer.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/folding.hpp>
#include <layerprof/report/charts/generation.hpp>
#include <layerprof/report/views/common.hpp>
#include <layerprof/report/views/energy.hpp>
#include <layerprof/report/views/generation_findings.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

/// Some rows of a phase together.
struct PhasePart {
  analysis::Fold fold{};
  Figures figures{};
  double ms = 0;
  double cost = 0;  ///< Its time, or without times its traffic.
  Bound bound = Bound::none;
  analysis::Certainties sure{};
};

/// The costliest first. A prefill of many passes has the figures of the middle one.
inline std::vector<PhasePart> ranked_parts(const GenerationPhase& phase,
                                           const analysis::CaveatIndex& index,
                                           const std::vector<analysis::Fold>& folds) {
  const Profile& profile = phase.profile;
  std::vector<PhasePart> parts;
  for (const analysis::Fold& fold : folds) {
    PhasePart part{fold, analysis::sum_of(profile, fold.rows)};
    double most = 0;
    for (const std::size_t row : fold.rows) {
      const double ms =
          phase.estimate ? phase.estimate->layers[row].estimated_ms : profile.layers[row].speed_ms;
      const double cost = phase.ms > 0 ? ms : static_cast<double>(profile.layers[row].bytes);
      part.ms += ms;
      part.cost += cost;
      part.sure.add(index.rows[row]);
      if (cost <= most) continue;
      most = cost;
      part.bound = analysis::bound_at(profile, phase.estimate, row);
    }
    if (part.cost > 0) parts.push_back(std::move(part));
  }
  sort_by(parts, std::greater(), &PhasePart::cost);
  return parts;
}

/// Without repeated blocks, the parts are the layers.
inline std::vector<analysis::Fold> parts_of(const Profile& profile, bool unfold) {
  const analysis::Folding folding(profile);
  return unfold || !folding.has_repeats() ? analysis::single_rows(profile)
                                          : analysis::main_parts(folding);
}

inline double cost_of(const std::vector<PhasePart>& parts) {
  double all = 0;
  for (const PhasePart& part : parts) all += part.cost;
  return all;
}

inline Table phase_table(const GenerationPhase& phase, const std::vector<analysis::Fold>& folds,
                         std::size_t top) {
  Table table({name_column(),
               only_if(phase.ms > 0, number_column(phase.estimate ? "Estimate" : "Time")),
               number_column("Share"), number_column("MACs", 2),
               number_column("Bytes", phase.ms > 0 ? 1 : 0), text_column("Bound", 8)});
  const analysis::CaveatIndex index(phase.profile);
  const std::vector<PhasePart> parts = ranked_parts(phase, index, folds);
  const double all = cost_of(parts);
  const auto add = [&](const PhasePart& part) {
    table.add({analysis::with_times(part.fold.name, part.fold.times),
               time_cell(part.ms, part.sure.of(phase.estimate ? "estimated_ms" : "speed_ms")),
               percent_cell(analysis::percent(part.cost, all)),
               count_cell(part.figures.macs, part.sure.of("macs")),
               bytes_cell(part.figures.bytes, part.sure.of("bytes")),
               part.bound == Bound::none ? "" : to_string(part.bound)});
  };
  PhasePart rest;
  for (const PhasePart& part : parts) {
    if (table.rows.size() < top && part.cost >= all / 1000) {
      add(part);
      continue;
    }
    rest.figures.add(part.figures);
    rest.ms += part.ms;
    rest.cost += part.cost;
    rest.sure.add(part.sure);
  }
  rest.fold.name = "(" + format_plural(std::ssize(parts) - std::ssize(table.rows), "other") + ")";
  if (parts.size() > table.rows.size()) add(rest);
  return table;
}

/// "Of a step's time, the most goes to layers.*.mlp ×32 (75%), lm_head (7%)."
inline std::string cost_finding(const GenerationPhase& step) {
  const analysis::CaveatIndex index(step.profile);
  const std::vector<PhasePart> parts = ranked_parts(step, index, parts_of(step.profile, false));
  const auto words = [&](const PhasePart& part) {
    return fmt::format("{} ({:.0f}%)", analysis::with_times(part.fold.name, part.fold.times),
                       analysis::percent(part.cost, cost_of(parts)));
  };
  return fmt::format("Of a step's {}, the most goes to {}.", step.ms > 0 ? "time" : "traffic",
                     join(mapped(first_few(parts, 3), words)));
}

inline void add_phase(Document& document, const GenerationPhase& phase, const std::string& what,
                      std::size_t top, Extent extent, bool unfold) {
  const analysis::CaveatIndex index(phase.profile);
  std::string text = fmt::format("{}: {}; {} moved", what,
                                 index.total.qualify("macs", format_count(phase.macs, "Mac")),
                                 index.total.qualify("bytes", format_bytes(phase.bytes)));
  if (phase.copied_bytes > phase.bytes / 50)
    text += ", " + format_bytes(phase.copied_bytes) + " of it by pure copies";
  if (phase.passes > 1)
    text +=
        fmt::format(", in {} passes. The table is of the middle one", format_exact(phase.passes));
  document.say(text + ".").add(phase_table(phase, parts_of(phase.profile, unfold), top));
  if (extent == Extent::brief) return;
  document.say("The same by layer.")
      .add(phase_table(phase, analysis::folded_rows(phase.profile), SIZE_MAX));
}

inline Table curve_table(const Generation& result) {
  const bool timed = result.times != TimeSource::none;
  const Certainty time = time_certainty(result, result.decode);
  Table table({number_column("Context"), only_if(timed, number_column("A token")),
               only_if(timed, number_column("Tokens a second")), number_column("Cache")});
  for (const ContextPoint& point : result.curve) {
    const double rate =
        point.ms_per_token > 0 ? 1000 * static_cast<double>(result.batch) / point.ms_per_token : 0;
    table.add({exact_cell(point.context), time_cell(point.ms_per_token, time),
               Cell(rate, Unit::plain, reversed(time), rate_words(rate)),
               bytes_cell(point.cache_bytes)});
  }
  return table;
}

inline Table side_by_side(const std::vector<Generation>& all) {
  Table table({text_column("Target", 16), number_column("First token"), number_column("A token"),
               number_column("Tokens a second"), text_column("Fits", 4, 0, Content::words),
               number_column("Longest context", 1)});
  for (const Generation& each : all) {
    const Certainty time = time_certainty(each, each.decode);
    const auto& fit = each.fit;
    const char* verdict = fit && fit->fits ? "yes" : "no";
    table.add({label_of(each), time_cell(each.prefill.ms, time_certainty(each, each.prefill)),
               time_cell(each.decode.ms, time),
               Cell(each.decode.tokens_per_second, Unit::plain, reversed(time),
                    rate_words(each.decode.tokens_per_second)),
               fit ? verdict : "-",
               fit && fit->longest_context ? exact_cell(*fit->longest_context) : "-"});
    if (lacks_peak(each.prefill)) table.rows.back().remarks = {no_peak_words};
  }
  return table;
}

inline Document generation_view(const std::vector<Generation>& all, std::size_t top, Extent extent,
                                const TextOptions& options) {
  if (all.empty()) throw UsageError("there is no generation to report.");
  const Generation& result = all.front();
  Document document(
      result.model,
      fmt::format("batch {}, a prompt of {} and {} more", format_exact(result.batch),
                  format_plural(result.prompt, "token"), format_exact(result.tokens)));
  if (all.size() > 1) document.section().add(side_by_side(all)).section();
  for (const std::string& sentence : generation_findings(result))
    document.say(sentence, Role::finding);
  add_energy(document, result.energy, "generation", "new token");
  std::vector<std::string> warnings;
  for (const Generation& each : all) {
    for (const std::string& warning : each.warnings) add_once(warnings, warning);
  }
  if (extent == Extent::full) {
    document.say(cost_finding(result.decode), Role::finding);
    add_warnings(document, result.caveats, warnings, options, "Note: ");
    document.section("Curves").add(Charts{generation_canvases(all)});
  }
  const std::string step =
      fmt::format("A step at a context of {}", format_exact(result.decode.context));
  add_phase(document.section("Decode"), result.decode, step, top, extent, options.unfold);
  add_phase(document.section("Prefill"), result.prefill, "The prefill", top, extent,
            options.unfold);
  if (!result.curve.empty()) document.section("Context").add(curve_table(result));
  if (extent == Extent::brief)
    add_warnings(document.section(), result.caveats, warnings, options, "Note: ");
  return document;
}

}  // namespace layerprof::detail::report
