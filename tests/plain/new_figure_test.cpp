// A figure that the library does not have, added as one row of the table.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/analysis/caveats.hpp>
#include <layerprof/core.hpp>
#include <layerprof/json.hpp>

#include "made_profile.hpp"

namespace new_figure {
namespace {

namespace lp = layerprof;
namespace analysis = lp::detail::analysis;
namespace gates = lp::detail::gates;
namespace report = lp::detail::report;
using Catch::Matchers::ContainsSubstring;
using lp::detail::FigureSpec;

// A test cannot add members to the library's structs, so the toy takes over those of
// `allocated_bytes` and `flops_percent`.
constexpr FigureSpec sparks{.key = "sparks",
                            .unit = lp::Unit::count,
                            .metric = lp::Metric::compute,
                            .titles = {"Sparks"},
                            .of_row = &lp::Figures::allocated_bytes,
                            .of_operation = &lp::Operation::allocated_bytes,
                            .share = {"sparks_percent", &lp::SharedFigures::flops_percent},
                            .caveats_as = "macs",
                            .gated = true};

/// The library's table, less the members that the toy takes over.
std::vector<FigureSpec> table_before() {
  std::vector<FigureSpec> table;
  for (FigureSpec figure : lp::detail::all_figures) {
    if (figure.share.member == sparks.share.member) figure.share = {};
    if (figure.of_row.integer != sparks.of_row.integer) table.push_back(figure);
  }
  return table;
}

std::vector<FigureSpec> table_after() {
  std::vector<FigureSpec> table = table_before();
  table.push_back(sparks);
  return table;
}

/// The rows "a", "b" and "c" have 10, `of_b` and 30 sparks, and 3, 2 and 1 MACs.
lp::Profile sparkling(std::int64_t of_b = 60,
                      const std::vector<FigureSpec>& table = table_after()) {
  lp::Profile profile = test::MadeProfile()
                            .add("a", "relu", {.speed_ms = 1, .allocated_bytes = 10, .macs = 3})
                            .add("b", "relu", {.speed_ms = 1, .allocated_bytes = of_b, .macs = 2})
                            .add("c", "relu", {.speed_ms = 1, .allocated_bytes = 30, .macs = 1})
                            .done();
  analysis::sum_up(profile, table);
  return profile;
}

/// As a release without the row saved it, and one with the row reads it.
lp::Profile from_older_file() {
  return report::read_document<lp::Profile>(
      report::document_of("profile", sparkling(), table_before()), "profile", table_after());
}

TEST_CASE("a new figure is summed, shared and regrouped") {
  CHECK(sparks.total_in(sparkling(60, table_before()).totals) == 0);
  const lp::Profile profile = sparkling();
  CHECK(sparks.total_in(profile.totals) == 100);
  CHECK(profile.layers[1].*sparks.share.member == 60);

  const std::vector<FigureSpec> table = table_after();
  const lp::Profile merged =
      analysis::Regrouping(profile, profile.dataflow, {{0, 0, 1}, {0, 0, 1}}, table).finish();
  REQUIRE(merged.layers.size() == 2);
  CHECK(sparks.of_row.in(merged.layers[0]) == 70);
  CHECK(sparks.total_in(merged.totals) == 100);
}

TEST_CASE("a new figure is written, read and checked") {
  const std::vector<FigureSpec> table = table_after();
  report::Json json = report::document_of("profile", sparkling(), table);
  CHECK(json["totals"]["sparks"] == 100);
  CHECK(json["layers"][2]["sparks"] == 30);
  CHECK(json["layers"][2]["sparks_percent"] == 30);
  CHECK(json["dataflow"]["operations"][0]["sparks"] == 10);

  json["layers"][0]["sparks"] = -4;
  auto read = report::read_document<lp::Profile>(json, "profile", table);
  CHECK(sparks.of_row.in(read.layers[1]) == 60);
  CHECK(sparks.total_in(read.totals) == 100);
  CHECK_NOTHROW(analysis::check_profile(read, table_before()));
  CHECK_THROWS_WITH(analysis::check_profile(read, table), ContainsSubstring("negative"));
}

TEST_CASE("a new figure has a column and a total, and ranks") {
  const lp::Profile profile = sparkling();
  const lp::ReportOptions options;
  const auto columns = report::layer_columns(profile, options, table_after());
  const auto column = std::ranges::find(columns, "sparks", &report::LayerColumn::key);
  REQUIRE(column != columns.end());
  CHECK(column->title == "Sparks");
  CHECK(column->cell(1).number() == 60);

  const auto total = report::totals_of(profile, options, table_after()).rows.back().cells;
  CHECK(total[0].text == "Sparks");
  CHECK(total[1].number() == 100);
  CHECK(analysis::ranked_rows(profile, sparks.metric, false, {&sparks, 1}) ==
        std::vector<std::size_t>{1, 2, 0});
}

TEST_CASE("a new figure is diffed") {
  const lp::Diff diff = gates::Differ(sparkling(), sparkling(80), {}, table_after()).run();
  CHECK_FALSE(diff.passed);
  const auto total = std::ranges::find(diff.totals, "sparks", &lp::FigureDiff::figure);
  REQUIRE(total != diff.totals.end());
  CHECK(total->percent == 20);
  REQUIRE(diff.layers.size() == 1);
  CHECK(diff.layers[0].name == "b");
  CHECK(diff.layers[0].figures.at(0).after == 80);
}

TEST_CASE("a new time is diffed with room for noise") {
  constexpr FigureSpec glow{.key = "glow_ms",
                            .unit = lp::Unit::ms,
                            .metric = lp::Metric::speed,
                            .titles = {"Glow"},
                            .of_row = &lp::Figures::speed_ms};
  const auto trend_at = [&](double total_ms) {
    lp::Profile after = sparkling();
    after.totals.speed_ms = total_ms;
    return gates::Differ(sparkling(), after, {}, {&glow, 1}).run().totals.at(0).trend;
  };
  CHECK(trend_at(3.1) == lp::Trend::noise);  // The threshold is 5% of 3 ms.
  CHECK(trend_at(3.2) == lp::Trend::higher);
}

TEST_CASE("a new figure is budgeted, with its caveats") {
  const std::vector<FigureSpec> table = table_after();
  lp::Profile profile = sparkling();
  analysis::add_caveat(profile, analysis::uncounted_caveat("my::op"), table);
  const auto check_at = [&](double limit) {
    lp::BudgetResult result;
    gates::BudgetChecker(profile, {.max_figures = {{"sparks", limit}}}, result, table).check_all();
    return result.checks.at(0);
  };
  CHECK(check_at(100).passed);
  CHECK(check_at(100).certainty == lp::Certainty::at_least);
  CHECK_FALSE(check_at(99).passed);
  CHECK(check_at(99).blame.at(0).layer == "b");
}

TEST_CASE("a file from before a figure opens, and makes no claim about it") {
  const std::vector<FigureSpec> table = table_after();
  const lp::Profile old = from_older_file();
  CHECK(old.totals.macs == 6);
  CHECK_THAT(report::dump(report::document_of("profile", old, table)),
             !ContainsSubstring("sparks"));
  CHECK(std::ranges::count(report::layer_columns(old, {}, table), "sparks",
                           &report::LayerColumn::key) == 0);

  const lp::Diff diff = gates::Differ(old, sparkling(), {}, table).run();
  CHECK(diff.passed);
  CHECK(diff.warnings == std::vector<std::string>{"only one has sparks, so it is not compared."});

  lp::BudgetResult result;
  const lp::Budget budget{.max_figures = {{"sparks", 1}}};
  CHECK_THROWS_WITH(gates::BudgetChecker(old, budget, result, table).check_all(),
                    ContainsSubstring("has no sparks"));
}

}  // namespace
}  // namespace new_figure
