#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/text.hpp>
#include <layerprof/report/views/profile.hpp>
#include <layerprof/result/comparison.hpp>

namespace layerprof {
namespace detail::report {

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
                                      : "about as fast",
      1 / best.compression);
}

inline std::string speedup_text(const VariantResult& variant) {
  const char* word = variant.verdict == Verdict::slower ? "slower " : "";
  return fmt::format("{}{:.2f}x", variant.verdict == Verdict::cannot_tell ? "~" : word,
                     variant.speedup);
}

inline std::string difference_text(double difference, int digits) {
  return std::isnan(difference) ? "NaN" : fmt::format("{:.{}g}", difference, digits);
}

inline std::string cosine_text(const Fidelity& fidelity) {
  return std::isnan(fidelity.cosine_similarity) ? "NaN"
                                                : fmt::format("{:.4f}", fidelity.cosine_similarity);
}

/// Titles for variant_cells, with `>` before those of numbers.
inline std::vector<std::string> variant_titles(const Comparison& comparison) {
  std::vector<std::string> titles{"Variant",   ">Size",     ">Smaller",  ">Latency",
                                  ">Speed-up", ">Interval", ">Memory",   ">Agree",
                                  ">Cosine",   ">Error",    ">Max diff", ">Mean diff"};
  if (comparison.variants.front().metric) titles.emplace_back(">Metric");
  return titles;
}

inline std::vector<std::string> variant_cells(const Comparison& comparison,
                                              const VariantResult& variant) {
  const bool original = &variant == comparison.variants.data();
  std::vector<std::string> cells{
      variant.name + (variant.within_limits || !variant.failure.empty() ? "" : " !"), "not built"};
  if (variant.failure.empty()) {
    cells = {
        cells[0],
        format_bytes(variant.size_bytes),
        fmt::format("{:.2f}x", variant.compression),
        marked(certainty_of(comparison.caveats, "latency_ms"), format_time(variant.p50_ms)),
        original ? "" : speedup_text(variant),
        original ? "" : fmt::format("{:.2f}-{:.2f}", variant.speedup_low, variant.speedup_high),
        variant.peak_memory_bytes > 0 ? marked(certainty_of(comparison.caveats, "needed_bytes"),
                                               format_bytes(variant.peak_memory_bytes))
                                      : "",
        format_percent(100 * variant.agreement),
        cosine_text(variant),
        std::isnan(variant.relative_error) ? "NaN" : format_percent(100 * variant.relative_error),
        difference_text(variant.max_abs_diff, 2),
        difference_text(variant.mean_abs_diff, 2),
        fmt::format("{:.4g}", variant.metric.value_or(0))};
  }
  cells.resize(variant_titles(comparison).size());
  return cells;
}

/// A note that several variants have is given once.
inline std::vector<std::string> comparison_notes(const Comparison& comparison) {
  std::vector<std::string> notes;
  std::vector<std::string> seen;
  for (const VariantResult& variant : comparison.variants) {
    if (!variant.failure.empty()) notes.push_back(variant.name + ": " + variant.failure);
    if (variant.sparsity) {
      notes.push_back(fmt::format("{}: {} of the weights are zero, and the file deflates to {}.",
                                  variant.name, format_percent(100 * *variant.sparsity),
                                  format_bytes(variant.compressed_bytes.value_or(0))));
    }
    for (const std::string& note : variant.notes) {
      if (std::find(seen.begin(), seen.end(), note) != seen.end()) continue;
      std::vector<std::string> names;
      for (const VariantResult& other : comparison.variants) {
        if (std::find(other.notes.begin(), other.notes.end(), note) != other.notes.end())
          names.push_back(other.name);
      }
      notes.push_back(join(names) + ": " + seen.emplace_back(note));
    }
  }
  for (const std::string& note : caveat_notes(comparison.caveats)) notes.push_back(note);
  for (const std::string& warning : without_caveats(comparison.warnings, comparison.caveats))
    notes.push_back("Warning: " + warning);
  return notes;
}

inline std::string comparison_key(const Comparison& comparison) {
  return fmt::format(
      "Agree is of {}. Cosine is the mean over the output's vectors, for embeddings. Error is the "
      "largest difference over the original's largest output. ~ is "
      "within the noise, and ! past the limits.",
      format_plural(comparison.predictions, "prediction"));
}

inline std::vector<std::string> sensitivity_cells(const LayerSensitivity& layer) {
  return {layer.layer, difference_text(layer.mean_abs_diff, 3),
          difference_text(layer.max_abs_diff, 3), format_percent(100 * layer.agreement),
          cosine_text(layer)};
}

}  // namespace detail::report

inline std::string format_sensitivity(const std::vector<LayerSensitivity>& ranking, std::size_t top,
                                      const TextOptions& options) {
  detail::report::TextTable table({detail::report::name_column(),
                                   {.title = "Mean diff"},
                                   {.title = "Max diff"},
                                   {.title = "Agree"},
                                   {.title = "Cosine"}});
  for (std::size_t at = 0; at < std::min(top, ranking.size()); ++at)
    table.add(detail::report::sensitivity_cells(ranking[at]));
  return table.render(detail::report::width_of(options));
}

inline std::string format_comparison(const Comparison& comparison, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  const std::vector<std::string> titles = detail::report::variant_titles(comparison);
  std::string text = detail::report::wrap(
      fmt::format("{} on {}: {}", comparison.model, format_shapes(comparison.input_shapes),
                  detail::describe(comparison.context)),
      width);
  for (const auto& [first, end] : {std::pair<std::size_t, std::size_t>{1, 6}, {6, titles.size()}}) {
    std::vector<detail::report::Column> columns{
        {.title = titles[0], .numeric = false, .min_width = 14}};
    for (std::size_t at = first; at < end; ++at)
      columns.push_back({.title = titles[at].substr(1), .spare = at + 1 == end ? 1 : 0});
    detail::report::TextTable table(std::move(columns));
    for (const VariantResult& variant : comparison.variants) {
      const std::vector<std::string> cells = detail::report::variant_cells(comparison, variant);
      std::vector<std::string> part{cells[0]};
      for (std::size_t at = first; at < end; ++at) part.push_back(cells[at]);
      if (first == 1 || variant.failure.empty()) table.add(std::move(part));
    }
    text += "\n" + table.render(width);
  }
  text += "\n" + detail::report::wrap(detail::report::comparison_key(comparison), width);
  for (const std::string& note : detail::report::comparison_notes(comparison))
    text += detail::report::wrap(note, width);
  if (!comparison.sensitivity_of.empty()) {
    text += "\n" +
            detail::report::wrap(
                "The layers that " + comparison.sensitivity_of + " hurts most, each alone", width) +
            format_sensitivity(comparison.sensitivity, 10, options);
  }
  return text + "\n" + detail::report::wrap(detail::report::recommendation(comparison), width);
}

}  // namespace layerprof
