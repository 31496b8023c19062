#pragma once

// The variants of a model, and the layers that a step hurts most.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/report/charts/comparison.hpp>
#include <layerprof/report/views/common.hpp>
#include <layerprof/report/views/energy.hpp>

namespace layerprof::detail::report {

/// Empty if there is something to choose from.
inline std::string why_no_choice(const Comparison& comparison) {
  if (std::isnan(comparison.variants.front().relative_error))
    return "No variant can be judged, since the original's own outputs hold NaN or only "
           "infinities.";
  return any_built(comparison) ? "" : "No variant was built, so there is nothing to choose from.";
}

inline std::string recommendation(const Comparison& comparison) {
  if (!why_no_choice(comparison).empty()) return why_no_choice(comparison);
  const ErrorLimits& limits = comparison.limits;
  std::string within =
      fmt::format("an error of {:g}% and ", 100 * limits.max_error) +
      (limits.min_cosine ? fmt::format("a cosine of {:g}", *limits.min_cosine)
                         : fmt::format("an agreement of {:g}%", 100 * limits.min_agreement));
  if (limits.max_metric_drop)
    within = fmt::format("a metric drop of {:g}, {}", *limits.max_metric_drop, within);
  const VariantResult& best = comparison.variants.at(comparison.recommended);
  if (comparison.recommended == 0)
    return fmt::format(
        "Recommended: the original. Within {}, no variant is clearly faster, or smaller and as "
        "fast.",
        within);
  return fmt::format(
      "Recommended within {}: {}, which is {}, at {:.2f} of the size.", within, best.name,
      best.verdict == Verdict::faster ? fmt::format("{:.2f} times as fast", best.speedup)
                                      : "not clearly slower",
      1 / best.compression);
}

inline Cell speedup_cell(const VariantResult& variant) {
  Cell cell = plain_cell(variant.speedup, "{:.2f}x");
  if (variant.verdict == Verdict::slower) cell.prefix = "slower ";
  if (variant.verdict == Verdict::cannot_tell) cell.prefix = "~";
  return cell;
}

inline Cell or_nan(const Cell& cell) { return std::isnan(cell.number()) ? "NaN" : cell; }

/// What each variant costs, how far its outputs are off, or both.
inline Table variant_table(const Comparison& comparison, bool costs, bool errors) {
  const bool metric = comparison.variants.front().metric.has_value();
  Table table({text_column("Variant", 14), only_if(costs, number_column("Size")),
               only_if(costs, number_column("Smaller")), only_if(costs, number_column("Latency")),
               only_if(costs, number_column("Speed-up")),
               only_if(costs, number_column("Interval", 1)),
               only_if(errors, number_column("Memory")), only_if(errors, number_column("Agree")),
               only_if(errors, number_column("Cosine")), only_if(errors, number_column("Error")),
               only_if(errors, number_column("Max diff")),
               only_if(errors, number_column("Mean diff", metric ? 0 : 1)),
               only_if(errors && metric, number_column("Metric", 1))});
  const bool chosen = why_no_choice(comparison).empty();
  for (std::size_t at = 0; at < comparison.variants.size(); ++at) {
    const VariantResult& variant = comparison.variants[at];
    if (!variant.failure.empty()) {
      if (costs) table.add({variant.name, "not built"});
      continue;
    }
    const Cell memory(variant.peak_memory_bytes, Unit::bytes,
                      certainty_of(comparison.caveats, "needed_bytes"));
    Row& row = table.add(
        {variant.name + (variant.within_limits ? "" : " !"), bytes_cell(variant.size_bytes),
         plain_cell(variant.compression, "{:.2f}x"),
         time_cell(variant.p50_ms, certainty_of(comparison.caveats, "latency_ms")),
         at == 0 ? "" : speedup_cell(variant),
         at == 0 ? "" : fmt::format("{:.2f}-{:.2f}", variant.speedup_low, variant.speedup_high),
         variant.peak_memory_bytes > 0 ? memory : "", percent_cell(100 * variant.agreement),
         or_nan(plain_cell(variant.cosine_similarity, "{:.4f}")),
         or_nan(percent_cell(100 * variant.relative_error)),
         or_nan(plain_cell(variant.max_abs_diff, "{:.2g}")),
         or_nan(plain_cell(variant.mean_abs_diff, "{:.2g}")),
         plain_cell(variant.metric.value_or(0), "{:.4g}")});
    row.strong = chosen && at == comparison.recommended;
    if (row.strong) row.tone = Tone::good;
  }
  return table;
}

/// A note that several variants have is given once.
inline std::vector<std::string> variant_notes(const Comparison& comparison) {
  std::vector<std::string> notes;
  for (const VariantResult& variant : comparison.variants) {
    if (!variant.failure.empty()) notes.push_back(variant.name + ": " + variant.failure);
    if (variant.sparsity) {
      notes.push_back(fmt::format(
          "{}: {:.1f}% of the weights are zero, and the file deflates to {}.", variant.name,
          100 * *variant.sparsity, format_bytes(variant.compressed_bytes.value_or(0))));
    }
    for (const std::string& note : variant.notes) {
      std::vector<std::string> names;
      for (const VariantResult& other : comparison.variants) {
        if (std::ranges::count(other.notes, note) > 0) names.push_back(other.name);
      }
      add_once(notes, join(names) + ": " + note);
    }
  }
  return notes;
}

inline Table sensitivity_table(const std::vector<LayerSensitivity>& ranking, std::size_t top) {
  Table table({name_column(), number_column("Mean diff"), number_column("Max diff"),
               number_column("Agree"), number_column("Cosine")});
  for (const LayerSensitivity& layer : first_few(ranking, top)) {
    table.add({layer.layer, or_nan(plain_cell(layer.mean_abs_diff, "{:.3g}")),
               or_nan(plain_cell(layer.max_abs_diff, "{:.3g}")),
               percent_cell(100 * layer.agreement),
               or_nan(plain_cell(layer.cosine_similarity, "{:.4f}"))});
  }
  return table;
}

inline Document comparison_view(const Comparison& comparison, Extent extent) {
  const bool full = extent == Extent::full;
  Document document(comparison.model + " on " + format_shapes(comparison.input_shapes),
                    describe(comparison.context));
  document.section("Variants").add(variant_table(comparison, /*costs=*/true, /*errors=*/full));
  if (!full) document.section().add(variant_table(comparison, /*costs=*/false, /*errors=*/true));
  document.section().say(fmt::format(
      "Agree is of {}. Cosine is the mean over the output's vectors, for embeddings. Error is the "
      "largest difference over the original's largest output. ~ is within the noise, and ! past "
      "the limits.",
      format_plural(comparison.predictions, "prediction")));
  document.add_notes(variant_notes(comparison));
  add_warnings(document, comparison.caveats, comparison.warnings, {});
  add_energy_table(document, "Variant", comparison.variants,
                   [](const VariantResult& variant) { return variant.name; });
  if (full) document.section("Charts").add(Charts{comparison_canvases(comparison)});
  if (full ? !comparison.sensitivity.empty() : !comparison.sensitivity_of.empty()) {
    document.section("Sensitivity")
        .say("The layers that " + comparison.sensitivity_of + " hurts most, each alone");
    document.add(sensitivity_table(comparison.sensitivity, full ? SIZE_MAX : 10));
  }
  document.section().say(recommendation(comparison), Role::finding);
  return document;
}

}  // namespace layerprof::detail::report
