#pragma once

// Matches the rows of two profiles, and tells change from noise.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/api/diff.hpp>
#include <layerprof/gates/diff_folds.hpp>
#include <layerprof/gates/time_verdict.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {
namespace detail::gates {

template <class Number>
FigureDiff diff_counts(const char* figure, Unit unit, Number before, Number after) {
  FigureDiff made{figure, unit, static_cast<double>(before), static_cast<double>(after)};
  if (before != 0 || after == 0)
    made.percent = before == 0 ? 0 : 100 * static_cast<double>(after - before) / made.before;
  if (after != before) made.trend = after > before ? Trend::higher : Trend::lower;
  return made;
}

inline FigureDiff diff_times(const char* figure, double before, double after, double noise,
                             double threshold_percent) {
  FigureDiff made{figure, Unit::ms, before, after};
  if (before > 0) made.percent = 100 * (after - before) / before;
  made.trend = after > before ? Trend::higher : Trend::lower;
  if (std::abs(after - before) <= std::max(noise, before * threshold_percent / 100))
    made.trend = Trend::noise;
  return made;
}

/// Two lists of shapes in short, or in full if they differ only in what that leaves out.
inline std::pair<std::string, std::string> shapes_apart(const std::vector<Shape>& was,
                                                        const std::vector<Shape>& is) {
  const bool hidden = was != is && format_shapes(was) == format_shapes(is);
  const auto words = hidden ? list_shapes : format_shapes;
  return {words(was), words(is)};
}

class Differ {
 public:
  Differ(const Profile& before, const Profile& after, const DiffOptions& options,
         FigureTable table = all_figures)
      : before_(before),
        after_(after),
        before_caveats_(before),
        after_caveats_(after),
        strict_(options.strict),
        unfold_(options.unfold),
        table_(figures_led_by("params weight_bytes macs flops bytes", table)),
        time_(before, after, options.threshold_percent),
        diff_{before.model, after.model, options.threshold_percent} {}

  Diff run() {
    add_warnings();
    choose_figures();
    add_caveats();
    add_totals();
    find_guests();
    if (diff_.totals.empty()) throw UsageError("the two profiles have no metric in common.");
    std::multimap<std::string, std::size_t> earlier;
    for (std::size_t row = 0; row < before_.layers.size(); ++row)
      earlier.emplace(before_.layers[row].name, row);
    std::vector<bool> kept(before_.layers.size());
    // For each layer of the diff, its row in the profile that it is named after.
    std::vector<std::size_t> later_rows;
    for (std::size_t row = 0; row < after_.layers.size(); ++row) {
      const Layer& layer = after_.layers[row];
      const auto found = earlier.lower_bound(layer.name);
      if (found == earlier.end() || found->first != layer.name) {
        add_layer(Change::added, {}, layer, {}, after_caveats_.rows[row]);
        later_rows.push_back(row);
        continue;
      }
      const std::size_t was = found->second;
      kept[was] = true;
      add_layer(Change::changed, before_.layers[was], layer, before_caveats_.rows[was],
                after_caveats_.rows[row]);
      later_rows.resize(diff_.layers.size(), row);
      earlier.erase(found);
    }
    std::vector<std::size_t> removed_rows(later_rows.size(), none);
    for (std::size_t row = 0; row < kept.size(); ++row) {
      if (kept[row]) continue;
      add_layer(Change::removed, before_.layers[row], {}, before_caveats_.rows[row], {});
      removed_rows.push_back(row);
    }
    later_rows.resize(removed_rows.size(), none);
    if (!unfold_) {
      name_folds(diff_.layers, after_, later_rows);
      name_folds(diff_.layers, before_, removed_rows);
    }
    if (strict_ && !diff_.time_doubt.empty()) diff_.passed = false;
    return std::move(diff_);
  }

 private:
  [[nodiscard]] bool both(Metric metric) const { return before_.has(metric) && after_.has(metric); }

  void warn_of_lack(const std::string& what) {
    diff_.warnings.push_back("only one has " + what + ", so it is not compared.");
  }

  void add_warnings() {
    const auto warn = [&](const char* what, const std::string& was, const std::string& is) {
      if (was != is)
        diff_.warnings.push_back(fmt::format("{}: {} before, and {} after.", what, was, is));
    };
    if (before_.context.threads > 0 && after_.context.threads > 0) {
      const bool engines_differ = before_.context.engine != after_.context.engine &&
                                  before_.context.cpu == after_.context.cpu;
      warn(engines_differ ? "the runtimes differ" : "the machines differ, so their times may too",
           describe(before_.context), describe(after_.context));
    }
    const auto [inputs_were, inputs_are] = shapes_apart(before_.input_shapes, after_.input_shapes);
    warn("the inputs differ", inputs_were, inputs_are);
    const auto passes = [](const Context& context) -> std::string {
      if (context.added_optimizer) return "a training step";
      return context.gradients ? "forward and backward" : "forward";
    };
    warn("the passes differ", passes(before_.context), passes(after_.context));
    // A smaller batch would hide any growth of the model.
    if (strict_ && (inputs_were != inputs_are || passes(before_.context) != passes(after_.context)))
      diff_.passed = false;
    warn("the modes differ, so rows do not match", to_string(before_.mode), to_string(after_.mode));
    for (const Metric metric : all_metrics()) {
      if (before_.has(metric) != after_.has(metric)) warn_of_lack(to_string(metric));
    }
    const auto warn_of_times = [&](bool holds, const std::string& text) {
      if (holds && both(Metric::speed)) diff_.warnings.push_back(text);
    };
    warn_of_times(!time_.doubt.empty(), "the latency could not be judged: " + time_.doubt);
    warn_of_times(before_.context.cpu == "unknown" && after_.context.cpu == "unknown",
                  "neither names its processor, so the machines may differ.");
    warn_of_times(time_.without_waits,
                  "the machine was busy, so the latencies leave out waits for a core.");
    warn_of_times(time_.of_fastest,
                  "the medians were noisy, so the latencies are the fastest passes'.");
    warn_of_times(!time_.layers_compare,
                  "the layers' times are not compared, since a run was noisy or too short.");
    for (const std::string& text : before_.warnings) diff_.warnings.push_back("before: " + text);
    for (const std::string& text : after_.warnings) diff_.warnings.push_back("after: " + text);
  }

  /// A caveat that both profiles have is listed once.
  void add_caveats() {
    const auto has = [](const analysis::CaveatIndex& side, const Caveat& caveat) {
      return std::ranges::count(side.all(), caveat.message, &Caveat::message) > 0;
    };
    const auto add = [&](const char* whose, const Caveat& caveat) {
      for (const char* side : {"before: ", "after: "})
        std::erase(diff_.warnings, side + caveat.message);
      diff_.caveats.emplace_back(caveat).message =
          diff_.warnings.emplace_back(whose + caveat.message);
    };
    for (const Caveat& caveat : before_caveats_.all()) {
      if (!has(after_caveats_, caveat)) add("before: ", caveat);
    }
    for (const Caveat& caveat : after_caveats_.all())
      add(has(before_caveats_, caveat) ? "before and after: " : "after: ", caveat);
  }

  /// Keeps the figures that both profiles have, the counts before the times.
  void choose_figures() {
    std::erase_if(table_, [&](const FigureSpec& figure) {
      if (*figure.titles.change == 0 || !both(figure.metric)) return true;
      const bool was = has_figure(before_, figure);
      const bool is = has_figure(after_, figure);
      if (was != is && !figure.of_backward) warn_of_lack(figure.key);
      return !was || !is;
    });
    std::stable_partition(table_.begin(), table_.end(),
                          [](const FigureSpec& figure) { return figure.unit != Unit::ms; });
  }

  /// A time that moved by no more than `noise_ms` has not changed.
  template <class Number>
  [[nodiscard]] FigureDiff compare(const FigureSpec& figure, Number was, Number is,
                                   double noise_ms) const {
    if (figure.unit != Unit::ms) return diff_counts(figure.key, figure.unit, was, is);
    return diff_times(figure.key, static_cast<double>(was), static_cast<double>(is),
                      time_.layers_compare ? noise_ms : std::numeric_limits<double>::infinity(),
                      diff_.threshold_percent);
  }

  void add_totals() {
    for (const FigureSpec& figure : table_) {
      if (*figure.titles.total == 0) continue;
      figure.visit_total([&](auto member) {
        diff_.totals.push_back(compare(figure, before_.totals.*member, after_.totals.*member, 0));
      });
    }
    if (both(Metric::speed)) {
      diff_.totals.push_back(diff_times("latency_ms", time_.before_ms, time_.after_ms, 0, 0));
      diff_.totals.back().trend = time_.trend;
      diff_.time_doubt = time_.doubt;
    } else if (before_.has(Metric::speed) != after_.has(Metric::speed)) {
      diff_.time_doubt = "only one of the profiles has times.";
    }
    for (FigureDiff& total : diff_.totals) judge(total);
  }

  void judge(FigureDiff& total) {
    total.before_certainty = before_caveats_.total.of(total.figure);
    total.after_certainty = after_caveats_.total.of(total.figure);
    if (total.figure != "latency_ms" && !find_figure(total.figure, table_)->gated) return;
    total.failed = total.trend == Trend::higher &&
                   (!total.percent || *total.percent > diff_.threshold_percent);
    // Two equal figures that are both "at least" say nothing of the true growth.
    const Certainty growth = combined(total.after_certainty, reversed(total.before_certainty));
    total.rests_on_caveat = could_turn(growth, !total.failed);
    if (total.failed || (strict_ && total.rests_on_caveat)) diff_.passed = false;
  }

  /// For each later row, the types of the rows with work of their own whose time it has taken over.
  void find_guests() {
    std::set<std::string> apart;
    for (const Layer& row : before_.layers) {
      if (row.fused_into.empty() && row.speed_ms > 0) apart.insert(row.name);
    }
    for (const Layer& row : after_.layers) {
      const bool works = row.bytes > 0 || !after_.has(Metric::compute);
      if (!row.fused_into.empty() && works && apart.contains(row.name))
        add_once(guests_[row.fused_into], row.type);
    }
  }

  /// It names no row, so that repeated blocks still fold.
  [[nodiscard]] std::string new_fusion(const Layer& was, const Layer& is) const {
    if (const auto found = guests_.find(is.name); found != guests_.end())
      return ", now fused with " + join_some(found->second, 4);
    return was.fused_into.empty() && !is.fused_into.empty() ? ", now fused into another" : "";
  }

  void add_layer(Change change, const Layer& was, const Layer& is,
                 const analysis::Certainties& was_sure, const analysis::Certainties& is_sure) {
    const auto [shapes_were, shapes_are] = shapes_apart(was.output_shapes, is.output_shapes);
    const std::string form_was(trim(was.type + " " + shapes_were));
    const std::string form_is(trim(is.type + " " + shapes_are));
    LayerDiff made{change == Change::removed ? was.name : is.name, change,
                   change == Change::removed ? form_was : form_is};
    const bool reshaped = change == Change::changed && form_was != form_is;
    if (reshaped) made.form += ", was " + form_was;
    const std::string fusion = change == Change::changed ? new_fusion(was, is) : "";
    made.form += fusion;
    // Among many rows some pass any test by chance, so a change must also be 1% of the pass.
    const double spread = was.speed_p75_ms - was.speed_p25_ms + is.speed_p75_ms - is.speed_p25_ms;
    const double noise =
        change == Change::changed ? std::max(spread, before_.latency.p50_ms / 100) : 0;
    for (const FigureSpec& figure : table_) {
      figure.of_row.visit([&](auto member) {
        made.figures.push_back(compare(figure, was.*member, is.*member, noise));
      });
    }
    if (change == Change::changed) {
      made.figures.insert(std::ranges::find(made.figures, Unit::ms, &FigureDiff::unit),
                          diff_counts("calls", Unit::plain, was.calls, is.calls));
    }
    std::erase_if(made.figures, [](const FigureDiff& figure) {
      return figure.trend == Trend::same || figure.trend == Trend::noise;
    });
    for (FigureDiff& figure : made.figures) {
      figure.before_certainty = was_sure.of(figure.figure);
      figure.after_certainty = is_sure.of(figure.figure);
    }
    const bool hosts = guests_.contains(is.name);
    if (change == Change::changed && !reshaped && !hosts && made.figures.empty()) {
      ++diff_.unchanged_layers;
    } else {
      diff_.layers.push_back(std::move(made));
    }
  }

  const Profile& before_;
  const Profile& after_;
  analysis::CaveatIndex before_caveats_;
  analysis::CaveatIndex after_caveats_;
  bool strict_;
  bool unfold_;
  std::vector<FigureSpec> table_;
  TimeVerdict time_;
  Diff diff_;
  std::map<std::string, std::vector<std::string>> guests_;
};

}  // namespace detail::gates

inline Diff diff(const Profile& before, const Profile& after, const DiffOptions& options) {
  if (!std::isfinite(options.threshold_percent) || options.threshold_percent < 0)
    throw UsageError("the threshold must be 0 or more, not {}.", options.threshold_percent);
  return detail::gates::Differ(before, after, options).run();
}

}  // namespace layerprof
