#pragma once

// Budgets and diffs as text for a terminal, and a diff as Markdown.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <map>
#include <string>
#include <vector>

#include <layerprof/api/reports.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/gates/budget.hpp>
#include <layerprof/gates/diff.hpp>
#include <layerprof/report/views/profile.hpp>
#include <layerprof/report/writers/markdown.hpp>

namespace layerprof {
namespace detail::report {

inline std::string title_of_figure(const std::string& figure) {
  static const std::map<std::string, std::string> titles{{"params", "Parameters"},
                                                         {"macs", "MACs"},
                                                         {"flops", "FLOPs"},
                                                         {"bytes", "Traffic"},
                                                         {"weight_bytes", "Weights"},
                                                         {"output_bytes", "Outputs"},
                                                         {"peak_activation_bytes", "Peak memory"},
                                                         {"latency_ms", "Latency"},
                                                         {"speed_ms", "Time"},
                                                         {"estimated_ms", "Estimated latency"},
                                                         {"calls", "Calls"}};
  const auto found = titles.find(figure);
  return found == titles.end() ? figure : found->second;
}

/// Counts in full, since a gate turns on their last digit.
inline std::string format_in_full(double value, Unit unit) {
  return unit == Unit::count ? format_exact(std::llround(value)) : format_value(value, unit);
}

inline std::string format_growth(const FigureDiff& figure) {
  if (figure.trend == Trend::same) return "";
  if (!figure.percent) return "new";
  if (std::abs(*figure.percent) >= 0.05 || figure.unit == Unit::ms)
    return fmt::format("{:+.1f}%", *figure.percent);
  return (figure.after > figure.before ? "+" : "") +
         format_in_full(figure.after - figure.before, figure.unit);
}

inline std::string verdict_of(const FigureDiff& figure) {
  if (figure.failed) return "REGRESSION";
  if (figure.trend == Trend::unjudged) return "could not be judged";
  return figure.trend == Trend::noise ? "no clear change" : to_string(figure.trend);
}

inline std::vector<std::string> cells_of(const FigureDiff& total) {
  return {title_of_figure(total.figure),
          marked(total.before_certainty, format_in_full(total.before, total.unit)),
          marked(total.after_certainty, format_in_full(total.after, total.unit)),
          format_growth(total), verdict_of(total) + (total.rests_on_caveat ? "?" : "")};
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

inline std::string verdict_of(const Diff& diff) {
  std::vector<std::string> failed;
  for (const FigureDiff& total : diff.totals) {
    if (total.failed) failed.push_back(title_of_figure(total.figure) + " " + format_growth(total));
  }
  if (failed.empty() && !diff.time_doubt.empty()) {
    return fmt::format(
        "{}: the latency could not be judged. No gated count grew by more than {:g}%.",
        diff.passed ? "Not failed" : "Failed as strict", diff.threshold_percent);
  }
  return diff.passed
             ? fmt::format("Passed: nothing gated grew by more than {:g}%.", diff.threshold_percent)
             : fmt::format("Failed, past the threshold of {:g}%: {}.", diff.threshold_percent,
                           join(failed));
}

/// With what it owes to caveats.
inline std::string weighed_verdict(const Diff& diff) {
  std::vector<std::string> resting;
  bool grew = false;
  for (const FigureDiff& total : diff.totals) {
    grew |= total.failed;
    if (total.rests_on_caveat) resting.push_back(title_of_figure(total.figure));
  }
  if (resting.empty()) return verdict_of(diff);
  const std::string doubt = "verdict on " + join(resting) + " rests on a caveat.";
  return diff.passed || grew || !diff.time_doubt.empty() ? verdict_of(diff) + " The " + doubt
                                                         : "Failed as strict: the " + doubt;
}

/// The caveats, and then the other warnings.
inline std::vector<std::string> notes_of(const Diff& diff) {
  std::vector<std::string> notes = caveat_notes(diff.caveats);
  std::ranges::copy(without_caveats(diff.warnings, diff.caveats), std::back_inserter(notes));
  return notes;
}

inline std::string tally_of(const Diff& diff) {
  const auto count = [&](Change change) {
    return std::count_if(diff.layers.begin(), diff.layers.end(),
                         [&](const LayerDiff& layer) { return layer.change == change; });
  };
  return fmt::format("Layers: {} added, {} removed, {} changed, {} unchanged.",
                     count(Change::added), count(Change::removed), count(Change::changed),
                     diff.unchanged_layers);
}

/// At most so many, those whose counts changed before those that only took another time.
inline std::vector<LayerDiff> first_changes(const Diff& diff, std::size_t most) {
  std::vector<LayerDiff> layers = diff.layers;
  std::stable_partition(layers.begin(), layers.end(), [](const LayerDiff& layer) {
    return layer.change != Change::changed || layer.figures.size() != 1 ||
           layer.figures[0].unit != Unit::ms;
  });
  layers.resize(std::min(most, layers.size()));
  return layers;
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

}  // namespace detail::report

inline std::string format_budget(const BudgetResult& result, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable table({{.title = "Budget", .numeric = false, .min_width = 24},
                                   {.title = "Value"},
                                   {.title = "Limit"},
                                   {.title = "Result"}});
  for (const BudgetCheck& check : result.checks) {
    table.add(
        {detail::report::title_of(check),
         detail::marked(check.certainty, detail::report::format_in_full(check.value, check.unit)),
         detail::report::format_in_full(check.limit, check.unit),
         detail::report::result_of(check)});
    constexpr std::size_t most = 5;
    for (std::size_t at = 0; at < std::min(most, check.blame.size()); ++at) {
      table.add({"  " + check.blame[at].layer,
                 detail::report::format_in_full(check.blame[at].value, check.unit), "", ""});
    }
    if (check.blame.size() > most)
      table.add({fmt::format("  and {} more", check.blame.size() - most), "", "", ""});
  }
  std::string text = detail::report::wrap(detail::report::verdict_of(result), width) +
                     table.render(width) + detail::report::caveat_text(result.caveats, options);
  for (const std::string& note : detail::without_caveats(result.notes, result.caveats))
    text += detail::report::wrap("Note: " + note, width);
  return text;
}

inline std::string format_diff(const Diff& diff, std::size_t top, const TextOptions& options) {
  const std::size_t width = detail::report::width_of(options);
  detail::report::TextTable totals({{.title = "Total", .numeric = false, .min_width = 11},
                                    {.title = "Before"},
                                    {.title = "After"},
                                    {.title = "Change"},
                                    {.title = "Verdict", .numeric = false, .min_width = 10}});
  for (const FigureDiff& total : diff.totals) totals.add(detail::report::cells_of(total));
  std::string text = detail::report::wrap(diff.before + " to " + diff.after, width) +
                     totals.render(width) + "\n" +
                     detail::report::wrap(detail::report::tally_of(diff), width);
  for (const LayerDiff& layer : detail::report::first_changes(diff, top)) {
    text += detail::report::wrap(
        fmt::format("{} {} ({})", to_string(layer.change), layer.name, layer.form), width, 2);
    if (!layer.figures.empty())
      text += detail::report::wrap(detail::report::changes_of(layer), width, 4);
  }
  if (diff.layers.size() > top) text += fmt::format("  and {} more\n", diff.layers.size() - top);
  return text + "\n" + detail::report::warning_text(diff.caveats, diff.warnings, options) +
         detail::report::wrap(detail::report::weighed_verdict(diff), width);
}

inline std::string format_markdown(const Diff& diff, std::size_t top) {
  std::string text =
      fmt::format("### {} to {}\n\n**{}**\n", detail::report::markdown_code(diff.before),
                  detail::report::markdown_code(diff.after), detail::report::weighed_verdict(diff));
  text += detail::report::markdown_notes(detail::report::notes_of(diff)) +
          detail::report::markdown_head({"Total", ">Before", ">After", ">Change", "Verdict"});
  for (const FigureDiff& total : diff.totals)
    text += detail::report::markdown_row(detail::report::cells_of(total));
  if (diff.layers.empty()) return text + "\n" + detail::report::tally_of(diff) + "\n";
  text += "\n<details><summary>" + detail::report::tally_of(diff) + "</summary>\n" +
          detail::report::markdown_head({"Layer", "Change", "Form", "Figures"});
  for (const LayerDiff& layer : detail::report::first_changes(diff, top)) {
    text += detail::report::markdown_row(
        {detail::report::markdown_code(layer.name), to_string(layer.change),
         detail::report::markdown_code(layer.form), detail::report::changes_of(layer)});
  }
  if (diff.layers.size() > top) text += fmt::format("\nAnd {} more.\n", diff.layers.size() - top);
  return text + "\n</details>\n";
}

}  // namespace layerprof
