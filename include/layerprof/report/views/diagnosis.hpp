#pragma once

// The findings of a diagnosis with their cures, and then its recipes.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <layerprof/report/charts/diagnosis.hpp>
#include <layerprof/report/views/common.hpp>

namespace layerprof::detail::report {

inline std::string speedup_words(double speedup, double low, double high) {
  return fmt::format("{:.2f} times as fast ({:.2f} to {:.2f})", speedup, low, high);
}

inline std::string error_words(double error) {
  if (!std::isfinite(error)) return "in shape, or by a NaN";
  return error < 0.001 ? fmt::format("by {:.1g}", error) : fmt::format("by {:.3g}%", 100 * error);
}

inline void add_code(Document& document, const std::vector<std::string>& lines) {
  if (lines.empty()) return;
  document.add(
      Sentence{mapped(lines, [](const std::string& line) { return Words{line}; }), Role::code, 2});
}

inline void add_finding(Document& document, const Finding& finding) {
  const std::string verdict =
      finding.speedup ? speedup_words(*finding.speedup, finding.speedup_low, finding.speedup_high)
                      : "a suspicion, not measured";
  document.add(Sentence{{{finding.cause, true}, {": " + verdict}}, Role::heading});
  document.say(std::string(trim(finding.summary + " " + finding.evidence)), Role::plain, 1);
  if (!finding.layers.empty())
    document.say(
        (finding.layers.size() == 1 ? "Layer: " : "Layers: ") + join_some(finding.layers, 3) + ".",
        Role::plain, 1);
  if (!finding.remark.empty())
    document.say((finding.speedup ? "But " : "Not measured: ") + finding.remark, Role::plain, 1);
  std::string cure = finding.cure.empty() ? "" : "Cure: " + finding.cure;
  if (const std::optional<double> error = finding.relative_error)
    cure += *error == 0 ? " The outputs stay." : " The outputs change " + error_words(*error) + ".";
  if (!cure.empty()) document.say(std::string(trim(cure)), Role::plain, 1);
  add_code(document, finding.code);
}

inline void add_variants(Document& document, const Diagnosis& diagnosis) {
  if (diagnosis.variants.empty()) return;
  document.section("Variants").say("Other precisions and runtimes, against the best recipe");
  Table table({text_column("Variant", 14), number_column("Speed-up"), number_column("Interval"),
               number_column("Error")});
  for (const Finding& variant : diagnosis.variants) {
    if (!variant.speedup) {
      table.add({variant.cause, "not built"}).remarks = {variant.remark};
      continue;
    }
    const double error = variant.relative_error.value_or(0);
    const bool within = error <= diagnosis.max_error;
    auto& row =
        table.add({variant.cause, plain_cell(*variant.speedup, "{:.2f}x"),
                   fmt::format("{:.2f}-{:.2f}", variant.speedup_low, variant.speedup_high),
                   fmt::format("{:.2f}%{}", 100 * error, within ? "" : ", over the limit")});
    if (*variant.speedup > 1 && !variant.remark.empty()) row.remarks = {variant.remark};
  }
  document.add(std::move(table));
}

inline void add_recipe(Document& document, const Diagnosis& diagnosis, const Recipe& recipe,
                       const std::string& title, Extent extent) {
  const std::vector<double> times = waterfall_ms(diagnosis, recipe);
  Table table({text_column("Cure", 14), number_column("Speed-up"), number_column("A pass"),
               only_if(extent == Extent::brief, text_column("", 30, 1, Content::words))});
  const auto add = [&](const std::string& name, const Cell& speedup, double ms) {
    const double length = 30 * ms / std::max(std::ranges::max(times), recipe.p50_ms);
    table.add({name, speedup, time_cell(ms), std::string(std::lround(length), '#')});
  };
  add("As it is", "", diagnosis.p50_ms);
  for (std::size_t at = 0; at < recipe.stages.size(); ++at)
    add(recipe.stages[at].cause, plain_cell(recipe.stages[at].speedup, "{:.2f}x"), times[at + 1]);
  add("Measured together", plain_cell(recipe.speedup, "{:.2f}x"), recipe.p50_ms);
  document.add(Sentence{{{title}}, Role::heading}).add(std::move(table));
  add_code(document, recipe.code);
  for (const std::string& note : recipe.notes) document.say(note, Role::plain, 1);
}

inline void add_recipes(Document& document, const Diagnosis& diagnosis, Extent extent) {
  document.section("Recipes");
  if (extent == Extent::full) document.add(Charts{diagnosis_canvases(diagnosis)});
  if (!diagnosis.best.stages.empty())
    add_recipe(document, diagnosis, diagnosis.best, "The best with the same outputs", extent);
  if (has_own_recipe_within_limit(diagnosis))
    add_recipe(document.section(), diagnosis, diagnosis.best_within_limit,
               "The best within the error limit", extent);
}

inline std::string same_outputs(const Diagnosis& diagnosis) {
  const Recipe& best = diagnosis.best;
  std::string words = "With the same outputs";
  if (std::ranges::count(best.stages, "training-mode", &RecipeStage::cause) > 0)
    words = "With the outputs of evaluation mode";
  if (best.relative_error > 1e-4) words += ", but for rounding " + error_words(best.relative_error);
  return best.condition.empty() ? words : words + ", " + best.condition;
}

inline void add_verdicts(Document& document, const Diagnosis& diagnosis) {
  const auto words = [&](const Recipe& recipe) {
    return fmt::format("{}, from {} to {}.",
                       speedup_words(recipe.speedup, recipe.speedup_low, recipe.speedup_high),
                       format_time(diagnosis.p50_ms), format_time(recipe.p50_ms));
  };
  document.section().say(
      diagnosis.best.stages.empty()
          ? fmt::format("With the same outputs, nothing that was tried is faster than its {}.",
                        format_time(diagnosis.p50_ms))
          : same_outputs(diagnosis) + ": " + words(diagnosis.best),
      Role::finding);
  const Recipe& loose = diagnosis.best_within_limit;
  document.say(
      fmt::format("Within an error of {:g}% on the inputs compared: ", 100 * diagnosis.max_error) +
          (has_own_recipe_within_limit(diagnosis)
               ? words(loose) + " The outputs change " + error_words(loose.relative_error) + "."
               : "nothing faster than that."),
      Role::finding);
}

/// Text ends with the recipes, where a terminal shows them. A page opens with them.
inline Document diagnosis_view(const Diagnosis& diagnosis, Extent extent,
                               const TextOptions& options) {
  Document document(diagnosis.model + " on " + format_shapes(diagnosis.input_shapes),
                    describe(diagnosis.context));
  const auto add_notes = [&] {
    add_caveats(document.section(), diagnosis.caveats, options, /*legend=*/false);
    document.add_notes(diagnosis.warnings, "Warning: ");
  };
  if (extent == Extent::full) add_notes();
  if (extent == Extent::full && diagnosis.best_within_limit.speedup > 1)
    add_recipes(document, diagnosis, extent);
  document.section("Findings");
  for (const Finding& finding : diagnosis.findings) add_finding(document.section(), finding);
  const auto tried = mapped(diagnosis.cleared, [](const Finding& finding) {
    return fmt::format("{} ({:.2f}x)", finding.cause, finding.speedup.value_or(1));
  });
  if (!tried.empty()) document.section().say("Tried, with no sure gain: " + join(tried) + ".");
  add_variants(document, diagnosis);
  if (extent == Extent::brief) add_recipes(document, diagnosis, extent);
  if (extent == Extent::brief) add_notes();
  add_verdicts(document, diagnosis);
  return document;
}

}  // namespace layerprof::detail::report
