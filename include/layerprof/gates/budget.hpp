#pragma once

// Holds a profile against budgets.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/certainties.hpp>
#include <layerprof/analysis/grouping.hpp>
#include <layerprof/analysis/select.hpp>
#include <layerprof/api/budget.hpp>
#include <layerprof/estimate/roofline/estimate.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {
namespace detail::gates {

class BudgetChecker {
 public:
  BudgetChecker(const Profile& profile, const Budget& budget, BudgetResult& result)
      : profile_(profile),
        budget_(budget),
        result_(result),
        index_(profile),
        rows_(profile.layers.size()) {
    std::iota(rows_.begin(), rows_.end(), 0);
    if (budget.layers.empty()) return;
    const auto named = [&](const Layer& layer) { return layer.name == budget.layers; };
    if (std::none_of(profile.layers.begin(), profile.layers.end(), named))
      analysis::require_whole_rows(profile, budget.layers);
    rows_ = analysis::select_rows(profile, budget.layers);
  }

  void check_all() {
    const std::size_t before = result_.checks.size();
    check_count("params", budget_.max_params, Unit::count, Metric::size, &Layer::params);
    check_count("macs", budget_.max_macs, Unit::count, Metric::compute, &Layer::macs);
    check_count("weight_bytes", budget_.max_weight_bytes, Unit::bytes,
                profile_.has(Metric::memory) ? Metric::memory : Metric::size, &Layer::weight_bytes);
    if (budget_.max_peak_activation_bytes) check_peak();
    if (budget_.max_latency_ms) {
      analysis::require_metric(profile_, Metric::speed);
      check(
          {"latency_ms", Unit::ms}, *budget_.max_latency_ms,
          [&](std::size_t row) { return profile_.layers[row].speed_ms; },
          is_whole() ? std::optional(profile_.latency.p50_ms) : std::nullopt);
    }
    if (budget_.max_estimated_ms) check_estimate();
    if (result_.checks.size() == before) throw UsageError("the budget sets no limit.");
  }

 private:
  [[nodiscard]] bool is_whole() const { return budget_.layers.empty() && !budget_.each; }

  void note(const std::string& text) {
    if (std::find(result_.notes.begin(), result_.notes.end(), text) == result_.notes.end())
      result_.notes.push_back(text);
  }

  void check_count(const char* figure, std::optional<std::int64_t> limit, Unit unit, Metric metric,
                   std::int64_t Figures::* count) {
    if (!limit) return;
    analysis::require_metric(profile_, metric);
    check({figure, unit}, static_cast<double>(*limit),
          [&](std::size_t row) { return static_cast<double>(profile_.layers[row].*count); });
  }

  void check_peak() {
    analysis::require_metric(profile_, Metric::memory);
    const auto live = [&](std::size_t row) {
      return static_cast<double>(profile_.layers[row].live_bytes);
    };
    double peak = 0;
    for (const std::size_t row : rows_) peak = std::max(peak, live(row));
    BudgetCheck& made = check({"peak_activation_bytes", Unit::bytes},
                              static_cast<double>(*budget_.max_peak_activation_bytes), live, peak);
    if (made.value <= made.limit || !is_whole() || profile_.memory.activations.tensors.empty())
      return;
    // For the model, the blame goes to the makers of what is alive at the peak.
    made.blame.clear();
    for (const LiveTensor& tensor : profile_.memory.activations.tensors) {
      if (made.blame.size() < 5)
        made.blame.push_back({tensor.layer, static_cast<double>(tensor.bytes)});
    }
  }

  void check_estimate() {
    if (!budget_.target) throw UsageError("a budget on the estimated latency needs a target.");
    const Estimate estimate = estimate_latency(profile_, *budget_.target, budget_.estimate);
    check({.figure = "estimated_ms",
           .unit = Unit::ms,
           .target = estimate.target + " in " + estimate.precision},
          *budget_.max_estimated_ms,
          [&](std::size_t row) { return estimate.layers[row].estimated_ms; });
    note("The latency on " + estimate.target + " is an estimate" +
         (estimate.calibrated ? "." : ", and only a lower bound."));
    for (const std::string& text : without_caveats(estimate.notes, estimate.caveats)) note(text);
  }

  /// Sets what the caveats make of a check whose value is known.
  void weigh_caveats(BudgetCheck& made, const std::function<double(std::size_t)>& value_of) {
    const std::string figure =
        made.figure == "latency_ms" && !is_whole() ? "speed_ms" : made.figure;
    // What is alive while a row runs may come from any other.
    const bool shared = figure == "peak_activation_bytes";
    analysis::Certainties sum = is_whole() || shared ? index_.total : analysis::Certainties{};
    bool one_is_over = false;  // For certain, which settles a sum too.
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
      note(caveat->message);
    }
  }

  BudgetCheck& check(BudgetCheck made, double limit,
                     const std::function<double(std::size_t)>& value_of,
                     std::optional<double> total = std::nullopt) {
    if (!std::isfinite(limit) || limit < 0)
      throw UsageError(fmt::format("max_{} must be 0 or more, not {}.", made.figure, limit));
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
    std::stable_sort(made.blame.begin(), made.blame.end(),
                     [](const Blame& a, const Blame& b) { return a.value > b.value; });
    if (!made.each) made.blame.resize(within ? 0 : std::min<std::size_t>(made.blame.size(), 5));
    return result_.checks.emplace_back(std::move(made));
  }

  const Profile& profile_;
  const Budget& budget_;
  BudgetResult& result_;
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
    const bool of_group =
        std::any_of(rows.groups.begin(), rows.groups.end(),
                    [&](const Group& each) { return each.name == budget.layers; });
    budget.estimate.fused |= rows.mode == Mode::cba;
    detail::gates::BudgetChecker(of_group ? grouped : profile, budget, result).check_all();
  }
  return result;
}

inline BudgetResult check_budget(const Profile& profile, const Budget& budget) {
  return check_budgets(profile, {budget});
}

}  // namespace layerprof
