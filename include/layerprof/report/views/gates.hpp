#pragma once

// Budgets and diffs.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/budget.hpp>
#include <layerprof/api/diff.hpp>
#include <layerprof/gates/diff_folds.hpp>
#include <layerprof/report/views/parts.hpp>

namespace layerprof::detail::report {

inline std::string title_of_figure(const std::string& key) {
  if (key == "latency_ms") return "Latency";
  if (key == "estimated_ms") return "Estimated latency";
  if (key == "p99_ms") return "Latency, p99";
  if (key == "slowest_ms") return "Slowest pass";
  if (key == "calls") return "Calls";
  const FigureSpec* figure = find_figure(key);
  return figure != nullptr && *figure->titles.change != '\0' ? figure->titles.change : key;
}

/// Counts in full, since a gate turns on their last digit.
inline Cell gated_cell(double value, Unit unit, Certainty certainty = Certainty::exact) {
  return {value, unit, certainty, unit == Unit::count ? format_exact(std::llround(value)) : ""};
}

inline std::string format_growth(const FigureDiff& figure) {
  if (figure.trend == Trend::same) return "";
  if (!figure.percent) return "new";
  if (std::abs(*figure.percent) >= 0.05 || figure.unit == Unit::ms)
    return fmt::format("{:+.1f}%", *figure.percent);
  return (figure.after > figure.before ? "+" : "") +
         gated_cell(figure.after - figure.before, figure.unit).words();
}

inline std::string verdict_of(const FigureDiff& figure) {
  if (figure.failed) return "REGRESSION";
  if (figure.trend == Trend::unjudged) return "could not be judged";
  return figure.trend == Trend::noise ? "no clear change" : to_string(figure.trend);
}

/// "Parameters 1.00 k to 2.00 k (+100.0%); ..."
inline std::string changes_of(const LayerDiff& layer) {
  std::vector<std::string> parts;
  for (const FigureDiff& figure : layer.figures) {
    const std::string title = title_of_figure(figure.figure);
    const std::string was =
        marked(figure.before_certainty, format_value(figure.before, figure.unit));
    const std::string is = marked(figure.after_certainty, format_value(figure.after, figure.unit));
    const std::string& only = layer.change == Change::added ? is : was;
    parts.push_back(layer.change == Change::changed
                        ? fmt::format("{} {} to {} ({})", title, was, is, format_growth(figure))
                        : fmt::format("{} {}", title, only));
  }
  return join(parts, "; ");
}

/// The verdict, and the totals whose own verdict a caveat could reverse.
inline std::string verdict_of(const Diff& diff) {
  std::vector<std::string> failed;
  std::vector<std::string> resting;
  for (const FigureDiff& total : diff.totals) {
    if (total.failed) failed.push_back(title_of_figure(total.figure) + " " + format_growth(total));
    if (total.rests_on_caveat) resting.push_back(title_of_figure(total.figure));
  }
  const std::string limit = fmt::format("{:g}%", diff.threshold_percent);
  const std::string doubt = "verdict on " + join(resting) + " rests on a caveat.";
  const std::string ending = resting.empty() ? "." : ". The " + doubt;
  if (failed.empty() && !diff.time_doubt.empty()) {
    return fmt::format("{}: the latency could not be judged. No gated count grew by more than {}{}",
                       diff.passed ? "Not failed" : "Failed as strict", limit, ending);
  }
  if (diff.passed) return "Passed: nothing gated grew by more than " + limit + ending;
  if (failed.empty() && !resting.empty()) return "Failed as strict: the " + doubt;
  if (failed.empty())
    return "Failed as strict: the two profiles are of different inputs or passes.";
  return "Failed, past the threshold of " + limit + ": " + join(failed) + ending;
}

inline std::string tally_of(const Diff& diff) {
  const auto count = [&](Change change) {
    return std::ranges::count(diff.layers, change, &LayerDiff::change);
  };
  return fmt::format("Layers: {} added, {} removed, {} changed, {} unchanged.",
                     count(Change::added), count(Change::removed), count(Change::changed),
                     diff.unchanged_layers);
}

/// The first `most` layers. Those whose counts changed come before those where only the time did.
inline std::vector<LayerDiff> first_changes(std::vector<LayerDiff> layers, std::size_t most) {
  std::stable_partition(layers.begin(), layers.end(), [](const LayerDiff& layer) {
    return layer.change != Change::changed || layer.figures.size() != 1 ||
           layer.figures[0].unit != Unit::ms;
  });
  layers.resize(std::min(most, layers.size()));
  return layers;
}

inline Column words_column(const char* title, std::size_t min_width = 10) {
  return text_column(title, min_width, 0, Content::words);
}

inline Table changed_totals(const Diff& diff) {
  Table table({words_column("Total", 11), number_column("Before"), number_column("After"),
               number_column("Change"), words_column("Verdict")});
  for (const FigureDiff& total : diff.totals) {
    Row& row =
        table.add({title_of_figure(total.figure),
                   gated_cell(total.before, total.unit, total.before_certainty),
                   gated_cell(total.after, total.unit, total.after_certainty), format_growth(total),
                   verdict_of(total) + (total.rests_on_caveat ? "?" : "")});
    if (total.trend == Trend::lower) row.tone = Tone::good;
    if (total.failed) row.tone = Tone::bad;
  }
  return table;
}

/// The brief view ends with the verdict, and lists the layers in sentences: their table is too wide
/// for a terminal.
inline Document diff_view(const Diff& diff, std::size_t top, Extent extent,
                          const TextOptions& options = {}) {
  Document document;
  document.title = {{diff.before, true}, {" to "}, {diff.after, true}};
  const Tone if_passed = diff.time_doubt.empty() ? Tone::good : Tone::plain;
  const Sentence verdict{.phrase = {{verdict_of(diff)}},
                         .role = Role::verdict,
                         .tone = diff.passed ? if_passed : Tone::bad};
  const bool brief = extent == Extent::brief;
  if (!brief) {
    add_warnings(document.add(verdict), diff.caveats, diff.warnings, options, "");
    document.section("Totals");
  }
  document.add(changed_totals(diff)).section("Layers").say(tally_of(diff));
  document.sections.back().folded = true;
  Table layers(
      {name_column(), words_column("Change"), text_column("Form"), words_column("Figures")});
  const std::vector<LayerDiff> changes =
      options.unfold ? diff.layers : gates::folded_changes(diff.layers);
  for (const LayerDiff& layer : first_changes(changes, top)) {
    if (brief) {
      document.say(fmt::format("{} {} ({})", to_string(layer.change), layer.name, layer.form),
                   Role::plain, 1);
      if (!layer.figures.empty()) document.say(changes_of(layer), Role::plain, 2);
    } else {
      layers.add({layer.name, to_string(layer.change), layer.form, changes_of(layer)});
    }
  }
  if (!brief && !diff.layers.empty()) document.add(std::move(layers));
  if (changes.size() > top) {
    const std::string more = fmt::format(" {} more", changes.size() - top);
    document.say(brief ? "and" + more : "And" + more + ".", Role::plain, 1);
  }
  if (changes.size() < diff.layers.size()) document.say(repeats_legend());
  if (brief) {
    add_warnings(document.section(), diff.caveats, diff.warnings, options);
    document.add(verdict);
  }
  return document;
}

inline std::string title_of(const BudgetCheck& check) {
  const std::string layers = check.each && check.layers.empty() ? "the layers" : check.layers;
  const std::string scope = (check.each ? "each of " : "") + layers;
  return title_of_figure(check.figure) + (check.target.empty() ? "" : " on " + check.target) +
         (scope.empty() ? "" : ", " + scope);
}

inline std::string result_of(const BudgetCheck& check) {
  if (check.value > check.limit) return check.rests_on_caveat ? "OVER?" : "OVER";
  if (!check.passed) return "UNSURE";
  return check.rests_on_caveat ? "ok?" : "ok";
}

inline std::string verdict_of(const BudgetResult& result) {
  bool over = false;
  bool surely_over = false;
  std::vector<std::string> resting;
  for (const BudgetCheck& check : result.checks) {
    over |= check.value > check.limit;
    surely_over |= check.value > check.limit && !check.rests_on_caveat;
    if (check.rests_on_caveat) resting.push_back(title_of(check));
  }
  std::string verdict = result.passed ? "Within budget" : "Over budget";
  if (resting.empty()) return verdict;
  const std::string doubt = "the verdict on " + join(resting, "; ") + " rests on a caveat";
  if (!result.passed && !over) return "Failed as strict: " + doubt;
  return verdict + (surely_over ? ", and " : ", but ") + doubt;
}

inline Document budget_view(const BudgetResult& result, const TextOptions& options) {
  Table table({text_column("Budget"), number_column("Value"), number_column("Limit"),
               number_column("Result")});
  for (const BudgetCheck& check : result.checks) {
    table.add({title_of(check), gated_cell(check.value, check.unit, check.certainty),
               gated_cell(check.limit, check.unit), result_of(check)});
    constexpr std::size_t most = 5;
    for (const Blame& blame : first_few(check.blame, most))
      table.add({blame.layer, gated_cell(blame.value, check.unit)}).depth = 1;
    if (check.blame.size() > most)
      table.add({fmt::format("and {} more", check.blame.size() - most)}).depth = 1;
  }
  Document document;
  document.say(verdict_of(result), Role::verdict).add(std::move(table));
  add_warnings(document, result.caveats, result.notes, options, "Note: ");
  return document;
}

}  // namespace layerprof::detail::report
