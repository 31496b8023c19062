#pragma once

// From a profile and the flags to text, files and an exit status.

#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/graphviz.hpp>
#include <layerprof/json.hpp>
#include <layerprof/xlsx.hpp>

#include "budgets.hpp"
#include "interruptible.hpp"
#include "output.hpp"
#include "profiles.hpp"
#include "what_ifs.hpp"

namespace cli {

using layerprof::Metric;
using layerprof::Profile;

/// If --charts asks for them.
template <class... Arguments>
void write_charts(const OutputRequest& output, const Arguments&... arguments) {
  if (!output.charts) return;
  for (const layerprof::Chart& chart : layerprof::charts(arguments...))
    layerprof::write_file(std::filesystem::path(*output.charts) / (chart.name + ".svg"), chart.svg);
}

/// Reads all flags first, so that a mistake shows before the model runs.
class Presenter {
 public:
  explicit Presenter(const ProfileRequest& request)
      : request_(request),
        what_ifs_(request.target),
        text_{.width = request.output.width, .caveats = false, .unfold = request.output.unfold} {
    const RowsRequest& rows = request.rows;
    for (const std::string& group : rows.groups)
      rows_.groups.push_back(layerprof::parse_group(group));
    if (!rows.groups.empty()) rows_.mode = layerprof::Mode::block;
    if (rows.mode) rows_.mode = layerprof::from_string<layerprof::Mode>(*rows.mode);
    if (blocks()) rows_.depth = rows.depth.value_or(rows_.depth);
    for (const std::string& kind : rows.hide ? items_of(*rows.hide) : std::vector<std::string>{}) {
      text_.hide.push_back(layerprof::from_string<layerprof::RowKind>(kind));
    }
    layerprof::check_grouping(rows_, layerprof::parse_metrics(request.metrics));
    operators_ = {.by_shape = request.view.by_shape, .top = request.view.top.value_or(SIZE_MAX)};
    if (request.view.sort)
      operators_.sort_by = layerprof::from_string<layerprof::OperatorColumn>(*request.view.sort);
    if (request.fits) memory_limit_ = layerprof::parse_bytes(*request.fits);
    if (request.samples) samples_ = layerprof::parse_count(*request.samples);
    if (samples_ == 0) throw layerprof::InputError("--samples must be at least 1.");
    std::vector<std::string> sources = request.target.targets;
    sources.insert(sources.end(), {request.model.model, request.model.source});
    if (request.output.graph) layerprof::picture_format(*request.output.graph);
    check_output(request.output, sources);
    budgets_ = what_ifs_.aim(parse_budgets(request.budget, request.output.strict));
  }

  [[nodiscard]] bool has_target() const { return !what_ifs_.targets().empty(); }

  [[nodiscard]] bool has_gates() const { return request_.fits || !budgets_.empty(); }

  /// With `only_estimates`, the profile's own figures are left out of the text unless asked for.
  [[nodiscard]] int show(Profile profile, bool only_estimates) const {
    const layerprof::BudgetResult budget = layerprof::check_budgets(profile, budgets_, rows_);
    arrange(profile);
    std::vector<std::string> left_out;
    const std::vector<layerprof::Estimate> estimates = what_ifs_.estimate(profile, left_out);
    for (std::string& cause : left_out) cause.insert(0, "an estimate is left out: ");
    std::vector<layerprof::Headroom> headroom;
    const bool own_machine =
        has_target() && what_ifs_.targets().front().calibrated_on(profile.context);
    // A stack describes other hardware, and a target that was left out has no roof.
    const bool has_roof = has_target() && !what_ifs_.targets().front().stack &&
                          estimates.front().target == what_ifs_.targets().front().name;
    if (has_roof && profile.has(Metric::speed) && !request_.target.precisions &&
        (own_machine || !only_estimates)) {
      headroom = layerprof::headroom(profile, what_ifs_.targets().front());
    }

    const ViewRequest& view = request_.view;
    const std::size_t top = view.top.value_or(10);
    std::vector<std::string> views = views_of(profile, only_estimates);
    if (has_target()) {
      views.push_back(
          layerprof::format_estimate(profile, estimates, view.table ? SIZE_MAX : top, text_));
    }
    if (!left_out.empty()) views.push_back(layerprof::format_warnings(left_out));
    profile.warnings.insert(profile.warnings.end(), left_out.begin(), left_out.end());
    if (!headroom.empty()) {
      views.push_back(layerprof::format_headroom(headroom, top, text_));
      if (!own_machine)
        views.back() +=
            layerprof::format_paragraph("Note: this holds only if " + estimates.front().target +
                                            " is the machine that measured these times.",
                                        text_);
    }
    std::optional<layerprof::RunCost> run;
    if (samples_) {
      run = layerprof::cost_of_run(profile, *samples_, estimates, request_.batch_dim);
      views.push_back(layerprof::format_run_cost(*run, text_));
    }
    if (!profile.caveats.empty())
      views.push_back(layerprof::format_caveats(profile.caveats, text_));
    std::string notices = layerprof::format_warnings(profile.warnings, profile.caveats);
    bool passed = true;
    if (request_.fits) {
      const auto judge = request_.output.strict ? layerprof::fit_in_strictly : layerprof::fit_in;
      const layerprof::Fit fit = judge(profile, memory_limit_);
      notices += views.emplace_back(layerprof::format_fit(fit, text_));
      passed = fit.fits;
    }
    const std::optional<layerprof::LargestBatch> batch = find_largest_batch(views, notices);
    if (!budgets_.empty()) notices += views.emplace_back(layerprof::format_budget(budget, text_));
    write(fmt::to_string(fmt::join(views, "\n")), notices, profile, estimates,
          [&] { return layerprof::format_json(profile, estimates, headroom, run, batch); });
    if (!has_gates()) return status_or(strict_status(request_.output, profile.caveats));
    return status_or(passed && budget.passed ? 0 : 1);
  }

 private:
  [[nodiscard]] bool blocks() const { return rows_.mode == layerprof::Mode::block; }

  /// A model that takes no other batch size still has its profile.
  std::optional<layerprof::LargestBatch> find_largest_batch(std::vector<std::string>& views,
                                                            std::string& notices) const {
    if (!request_.fits || !request_.run.backward) return std::nullopt;
    try {
      layerprof::LargestBatch batch = largest_batch_of(request_, memory_limit_);
      views.push_back(layerprof::format_largest_batch(batch, text_));
      return batch;
    } catch (const layerprof::Error& error) {
      const std::string cause = std::string("The largest batch is not known: ") + error.what();
      notices += views.emplace_back(layerprof::format_paragraph(cause, text_));
      return std::nullopt;
    }
  }

  void write(const std::string& text, const std::string& notices, const Profile& profile,
             const std::vector<layerprof::Estimate>& estimates,
             const std::function<std::string()>& json) const {
    const OutputRequest& output = request_.output;
    layerprof::ReportOptions options{.unfold = output.unfold, .estimates = estimates};
    if (!estimates.empty()) options.estimate = estimates.front();
    const auto write_pictures = [&] {
      write_charts(output, profile, options);
      write_charts(output, estimates);
      if (!output.graph) return;
      const layerprof::GraphFiles graph = layerprof::write_graph(*output.graph, profile, options);
      if (!graph.warning.empty()) print_notice(layerprof::format_warnings({graph.warning}));
    };
    deliver(text,
            {{output.json, json},
             {output.html, [&] { return layerprof::format_html(profile, options); }},
             {output.markdown, [&] { return layerprof::format_markdown(profile, options); }},
             {output.csv, [&] { return layerprof::format_csv(profile, options); }},
             {output.xlsx, [&] { return layerprof::format_xlsx(profile, options); }},
             {output.trace, [&] { return layerprof::format_chrome_trace(profile); }}},
            notices, write_pictures);
  }

  void arrange(Profile& profile) const {
    const RowsRequest& rows = request_.rows;
    layerprof::set_bounds(profile,
                          {rows.memory_below.value_or(profile.bound_limits.memory_below),
                           rows.compute_above.value_or(profile.bound_limits.compute_above)});
    if (rows.mode || blocks()) profile = layerprof::group(profile, rows_);
  }

  [[nodiscard]] std::vector<std::string> views_of(const Profile& profile,
                                                  bool only_estimates) const {
    const ViewRequest& view = request_.view;
    const std::optional<std::size_t> depth = blocks() ? std::nullopt : request_.rows.depth;
    std::vector<std::string> views;
    if (view.table && !only_estimates) views.push_back(layerprof::format_table(profile, text_));
    if (view.tree || depth)
      views.push_back(layerprof::format_tree(profile, depth.value_or(SIZE_MAX), text_));
    if (view.bounds) views.push_back(layerprof::format_bounds(profile, text_));
    if (view.memory) views.push_back(layerprof::format_memory(profile, text_));
    if (view.ops) views.push_back(layerprof::format_operators(profile, operators_, text_));
    if (!views.empty()) return views;
    if (!only_estimates) return {layerprof::format_summary(profile, view.top.value_or(10), text_)};
    std::string heading = layerprof::format_heading(profile, text_);
    for (const std::string& warning : profile.warnings) {
      if (std::ranges::count(profile.caveats, warning, &layerprof::Caveat::message) == 0)
        heading += layerprof::format_paragraph("Warning: " + warning, text_);
    }
    return {heading};
  }

  const ProfileRequest& request_;
  WhatIfs what_ifs_;
  layerprof::TextOptions text_;  ///< Without caveats, which stand once, under all the views.
  layerprof::GroupOptions rows_;
  layerprof::OperatorTableOptions operators_;
  std::vector<layerprof::Budget> budgets_;
  std::int64_t memory_limit_ = 0;
  std::optional<std::int64_t> samples_;
};

}  // namespace cli
