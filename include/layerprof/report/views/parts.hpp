#pragma once

// What a report of repeated blocks says first and last: its main parts, and how to read its rows.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/folded_profile.hpp>
#include <layerprof/analysis/part_findings.hpp>
#include <layerprof/report/views/common.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::report {

using analysis::FoldedProfile;
using analysis::Gather;

inline FoldedProfile fold_for(const Profile& profile, const TextOptions& options,
                              Gather gather = Gather::nowhere) {
  return {profile, {options.unfold, gather, options.hide}};
}

/// A folded name is longer, and would lose too much before a lesser column goes.
inline Column name_column(const FoldedProfile& folded) {
  return folded.has_folds ? text_column("Layer", 34) : name_column();
}

inline constexpr const char* unfold_hint = "--unfold lists every row.";

inline std::string repeats_legend(const char* hint = unfold_hint) {
  return std::string("A row with \xc3\x97 is the sum of so many repeats. ") + hint;
}

/// Empty if every row is shown.
inline std::string fold_legend(const FoldedProfile& folded, const char* hint = unfold_hint) {
  if (folded.has_folds) return repeats_legend(hint);
  return folded.has_gathered ? hint : "";
}

inline void say_if_any(Document& document, const std::string& text) {
  if (!text.empty()) document.say(text);
}

inline void add_standouts(Document& document, const Profile& profile, const FoldedProfile& folded) {
  const analysis::CaveatIndex index(profile);
  say_if_any(document,
             analysis::standouts_finding(profile, folded.folding, index.total, analysis::unquoted));
}

/// Ends a view that lists a profile's rows.
inline Document with_fold_notes(Document document, const Profile& profile,
                                const FoldedProfile& folded, const TextOptions& options) {
  document.section();
  if (folded.has_folds) add_standouts(document, profile, folded);
  say_if_any(document, fold_legend(folded));
  return with_notes(std::move(document), profile, options);
}

/// The shares of the costliest parts in each figure that was profiled, and last the totals.
inline Table parts_table(const Profile& profile, const analysis::Folding& folding,
                         std::size_t most = 6) {
  std::vector<Column> columns{text_column("Main part", 34)};
  std::vector<const FigureSpec*> figures;
  for (const char* key : {"speed_ms", "macs", "bytes", "params", "output_bytes"}) {
    const FigureSpec* figure = find_figure(key);
    if (figure->total_in(profile.totals) == 0 || !profile.has(figure->metric)) continue;
    columns.push_back(number_column(figure->titles.change, figures.size() < 3 ? 0 : 1));
    figures.push_back(figure);
  }
  const auto share = [&](const Figures& part, const FigureSpec* figure) {
    return analysis::percent(figure->of_row.in(part), figure->of_row.in(profile.totals));
  };
  const auto weight = [&](const Figures& part) {
    double sum = 0;
    for (const FigureSpec* figure : figures)
      sum += figure->metric == Metric::memory ? share(part, figure) / 10 : share(part, figure);
    return sum;
  };
  std::vector<Layer> parts = mapped(analysis::main_parts(folding), [&](const analysis::Fold& part) {
    return analysis::merged_row(profile, part);
  });
  sort_by(parts, std::greater(), weight);
  const auto worth_a_line =
      std::ranges::count_if(parts, [&](const Layer& part) { return weight(part) >= 1; });
  const std::size_t shown = std::min(most, static_cast<std::size_t>(worth_a_line));
  if (parts.size() > shown + 1) {
    for (std::size_t at = shown + 1; at < parts.size(); ++at) parts[shown].add(parts[at]);
    parts[shown].name =
        "(" + format_plural(std::ssize(parts) - static_cast<std::ptrdiff_t>(shown), "other part") +
        ")";
    parts[shown].inferred = false;
    parts.resize(shown + 1);
  }

  Table table(std::move(columns));
  const analysis::CaveatIndex index(profile);
  for (const Layer& part : parts) {
    std::vector<Cell> cells{marked_name(part.name, part.inferred)};
    for (const FigureSpec* figure : figures) cells.push_back(percent_cell(share(part, figure)));
    table.add(std::move(cells));
  }
  std::vector<Cell> totals{"Total"};
  for (const FigureSpec* figure : figures)
    totals.emplace_back(figure->total_in(profile.totals), figure->unit,
                        index.total.of(figure->key));
  table.add(std::move(totals)).strong = true;
  return table;
}

}  // namespace layerprof::detail::report
