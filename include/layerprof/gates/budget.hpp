#pragma once

// Holds a profile against budgets.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/analysis/select.hpp>
#include <layerprof/api/budget.hpp>
#include <layerprof/estimate/roofline/estimate.hpp>
#include <layerprof/gates/latency_budget.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {
namespace detail::gates {

class BudgetChecker {
 public:
  BudgetChecker(const Profile& profile, const Budget& budget, BudgetResult& result,
                FigureTable table = all_figures)
      : profile_(profile),
        budget_(budget),
        result_(result),
        table_(table),
        index_(profile),
        rows_(places_up_to(profile.layers.size())) {
    if (budget.layers.empty()) return;
    if (std::ranges::count(profile.layers, budget.layers, &Layer::name) == 0)
      analysis::require_whole_rows(profile, budget.layers);
    rows_ = analysis::select_rows(profile, budget.layers);
  }

  void check_all() {
    const std::size_t before = result_.checks.size();
    for (const auto& [key, limit] : {std::pair("params", budget_.max_params),
                                     {"macs", budget_.max_macs},
                                     {"weight_bytes", budget_.max_weight_bytes},
                                     {peak_key, budget_.max_peak_activation_bytes}}) {
      if (limit) check_figure(key, static_cast<double>(*limit));
    }
    if (budget_.max_latency_ms) {
      analysis::require_metric(profile_, Metric::speed);
      check(
          {"latency_ms", Unit::ms}, *budget_.max_latency_ms,
          [&](std::size_t row) { return profile_.layers[row].speed_ms; },
          is_whole() ? std::optional(profile_.latency.p50_ms) : std::nullopt);
    }
    check_tail(latencies_of(profile_.latency, profile_.caveats), budget_, result_);
    if (budget_.max_estimated_ms) check_estimate();
    for (const auto& [key, limit] : budget_.max_figures) check_figure(key, limit);
    if (result_.checks.size() == before) throw UsageError("the budget sets no limit.");
  }

 private:
  static constexpr const char* peak_key = "peak_activation_bytes";

  [[nodiscard]] bool is_whole() const { return budget_.layers.empty() && !budget_.each; }

  /// Throws UsageError unless a budget can limit this figure, and the profile has it.
  [[nodiscard]] FigureSpec figure_for(const std::string& key) const {
    std::vector<std::string> known;
    for (const FigureSpec& figure : table_) {
      if (figure.ratio != nullptr) continue;
      known.emplace_back(figure.key);
      if (figure.key != key) continue;
      if (has_figure(profile_, figure)) return figure;
      analysis::require_metric(profile_, figure.metric);
      throw UsageError("the profile has no " + key + " to hold against a budget.");
    }
    throw UsageError(unknown_word("figure for a budget", key, known));
  }

  void check_figure(const std::string& key, double limit) {
    const FigureSpec figure = figure_for(key);
    const auto of_row = [&](std::size_t row) { return figure.of_row.in(profile_.layers[row]); };
    if (figure.of_row) {
      check({key, figure.unit}, limit, of_row);
    } else if (key == peak_key) {
      check_peak(limit);
    } else if (is_whole()) {
      check({key, figure.unit}, limit, of_row, figure.total_in(profile_.totals));
    } else {
      throw UsageError("only the whole model has " + key + ", so its budget cannot pick layers.");
    }
  }

  void check_peak(double limit) {
    const auto live = [&](std::size_t row) {
      return static_cast<double>(profile_.layers[row].live_bytes);
    };
    double peak = 0;
    for (const std::size_t row : rows_) peak = std::max(peak, live(row));
    BudgetCheck& made = check({peak_key, Unit::bytes}, limit, live, peak);
    if (made.value <= made.limit || !is_whole() || profile_.memory.activations.tensors.empty())
      return;
    // For the model, the blame goes to the makers of what is alive at the peak.
    made.blame.clear();
    for (const LiveTensor& tensor : first_few(profile_.memory.activations.tensors, 5))
      made.blame.push_back({tensor.layer, static_cast<double>(tensor.bytes)});
  }

  void check_estimate() {
    if (!budget_.target) throw UsageError("a budget on the estimated latency needs a target.");
    const Estimate estimate = estimate_latency(profile_, *budget_.target, budget_.estimate);
    check({.figure = "estimated_ms",
           .unit = Unit::ms,
           .target = estimate.target + " in " + estimate.precision},
          *budget_.max_estimated_ms,
          [&](std::size_t row) { return estimate.layers[row].estimated_ms; });
    add_once(result_.notes, "The latency on " + estimate.target + " is an estimate" +
                                (estimate.calibrated ? "." : ", and only a lower bound."));
    for (const std::string& text : without_caveats(estimate.notes, estimate.caveats))
      add_once(result_.notes, text);
  }

  /// Sets what the caveats make of a check whose value is known.
  void weigh_caveats(BudgetCheck& made, const std::function<double(std::size_t)>& value_of) {
    const std::string figure =
        made.figure == "latency_ms" && !is_whole() ? "speed_ms" : made.figure;
    // What is alive while a row runs may come from any other.
    const bool shared = figure == peak_key;
    analysis::Certainties sum = is_whole() || shared ? index_.total : analysis::Certainties{};
    bool one_is_over = false;  // A row that is over for certain puts the sum over too.
    for (const std::size_t row : rows_) {
      sum.add(index_.rows[row]);
      one_is_over |= value_of(row) > made.limit &&
                     !could_turn((shared ? index_.total : index_.rows[row]).of(figure), false);
    }
    made.certainty = sum.of(figure);
    const bool within = made.value <= made.limit;
    made.rests_on_caveat = could_turn(made.certainty, within) && (within || !one_is_over);
    for (const Caveat* caveat : sum.caveats) {
      if (!concerns(*caveat, figure)) continue;
      merge_caveats(result_.caveats, {*caveat});
      add_once(result_.notes, caveat->message);
    }
  }

  BudgetCheck& check(BudgetCheck made, double limit,
                     const std::function<double(std::size_t)>& value_of,
                     std::optional<double> total = std::nullopt) {
    check_limit(made.figure, limit);
    made.layers = budget_.layers;
    made.each = budget_.each;
    made.limit = limit;
    for (const std::size_t row : rows_) {
      const double value = value_of(row);
      made.value = made.each ? std::max(made.value, value) : made.value + value;
      if (value > (made.each ? limit : 0)) made.blame.push_back({profile_.layers[row].name, value});
    }
    made.value = total.value_or(made.value);
    weigh_caveats(made, value_of);
    const bool within = made.value <= limit;
    made.passed = within && (!budget_.strict || !made.rests_on_caveat);
    result_.passed &= made.passed;
    detail::sort_by(made.blame, std::greater{}, &Blame::value);
    if (!made.each) made.blame.resize(within ? 0 : std::min<std::size_t>(made.blame.size(), 5));
    return result_.checks.emplace_back(std::move(made));
  }

  const Profile& profile_;
  const Budget& budget_;
  BudgetResult& result_;
  FigureTable table_;
  analysis::CaveatIndex index_;
  std::vector<std::size_t> rows_;
};

}  // namespace detail::gates

inline BudgetResult check_budgets(const Profile& profile, const std::vector<Budget>& budgets,
                                  const GroupOptions& rows) {
  BudgetResult result;
  const Profile grouped = rows.groups.empty() || budgets.empty()
                              ? Profile{}
                              : group(profile, {.mode = Mode::block, .groups = rows.groups});
  for (Budget budget : budgets) {
    const bool of_group = std::ranges::count(rows.groups, budget.layers, &Group::name) > 0;
    budget.estimate.fused |= rows.mode == Mode::cba;
    detail::gates::BudgetChecker(of_group ? grouped : profile, budget, result).check_all();
  }
  return result;
}

inline BudgetResult check_budget(const Profile& profile, const Budget& budget) {
  return check_budgets(profile, {budget});
}

}  // namespace layerprof
