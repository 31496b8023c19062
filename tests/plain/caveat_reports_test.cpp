#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <cstddef>
#include <string>
#include <vector>

#include <layerprof/core.hpp>
#include <layerprof/report/job_formats.hpp>
#include <layerprof/report/json.hpp>

#include "doubted_profile.hpp"

namespace caveat_reports_test {

namespace lp = layerprof;
using Catch::Matchers::ContainsSubstring;
using lp::Certainty;
using test::doubted;
using Names = std::vector<std::string>;

static const lp::TextOptions wide{.width = 300};

static std::size_t times_in(const std::string& text, const std::string& word) {
  return lp::detail::split(text, word).size() - 1;
}

/// The first that starts with this word, with single spaces.
static std::string line_of(const std::string& text, const std::string& start) {
  for (const std::string& line : lp::detail::split(text, "\n")) {
    Names words = lp::detail::split(line, " ");
    std::erase(words, "");
    if (line.starts_with(start)) return lp::detail::join(words, " ");
  }
  FAIL("no line starts with " << start << " in\n" << text);
  return "";
}

static lp::Profile short_fc() {
  return doubted(Certainty::at_least, {"macs", "flops"}, {"body.fc"});
}

static lp::Target chip() { return {.tops = 1e-6, .bandwidth_gbs = 1000}; }

static Names reports_of(lp::Profile profile) {
  profile.operators = lp::detail::analysis::called_operators(profile);
  const lp::Estimate estimate = lp::estimate_latency(profile, chip());
  return {lp::format_summary(profile),
          lp::format_table(profile),
          lp::format_tree(profile),
          lp::format_bounds(profile),
          lp::format_memory(profile),
          lp::format_operators(profile),
          lp::format_estimate(profile, estimate),
          lp::format_estimate(profile, {estimate, estimate}),
          lp::format_markdown(profile, {estimate}),
          lp::format_html(profile, {estimate}),
          lp::format_dot(profile),
          lp::format_chrome_trace(profile),
          lp::format_budget(lp::check_budget(profile, {.max_macs = 5000})),
          lp::format_diff(lp::diff(profile, profile)),
          lp::format_markdown(lp::diff(test::three_rows(), profile)),
          lp::format_html(lp::diff(profile, test::three_rows()))};
}

TEST_CASE("every report gives a caveat once, and an exact profile none") {
  for (const std::string& report : reports_of(short_fc())) {
    CAPTURE(report);
    CHECK(times_in(report, "riddle") == 1);
    CHECK(times_in(report, "Caveat (loop)") == 1);
  }
  for (const std::string& report : reports_of(test::three_rows())) {
    CHECK_THAT(report, !ContainsSubstring("aveat"));
  }
}

TEST_CASE("marks stand at the figures and rows that a caveat names, and at their sums") {
  const lp::Profile profile = doubted(Certainty::at_most, {"params"}, {"head"}, short_fc());
  const std::string tree = lp::format_tree(profile, SIZE_MAX, wide);
  CHECK_THAT(line_of(tree, "fc"), ContainsSubstring(" 100 33.3% 400 B ≥1.00 k 33.3% ≥2.00 k"));
  CHECK_THAT(line_of(tree, "act"), !ContainsSubstring("≥"));
  CHECK_THAT(line_of(tree, "body "), ContainsSubstring(" 100 33.3% 400 B ≥1.00 k 33.3% ≥2.01 k"));
  CHECK_THAT(line_of(tree, "head"), ContainsSubstring(" ≤200 66.7% 800 B 2.00 k 66.7% 4.00 k"));
  CHECK_THAT(line_of(lp::format_table(profile, wide), "Total"),
             ContainsSubstring("≤300 100.0% 1.17 KiB ≥3.00 k"));
  CHECK_THAT(lp::format_summary(profile, 10, wide),
             ContainsSubstring("Size: at most 300 parameters; 1.17 KiB") &&
                 ContainsSubstring("Compute: at least 3,000 MACs; at least 6.01 kFLOP; 1.43 KiB"));
  CHECK_THAT(lp::findings(profile).back(), ContainsSubstring("Of at most 300 parameters"));
  CHECK_THAT(lp::format_markdown(profile), ContainsSubstring("| MACs | at least 3.00 k |"));

  const std::string csv = lp::format_csv(profile);
  CHECK_THAT(line_of(csv, "body.fc"), ContainsSubstring(",1000,2000,500,"));
  CHECK_THAT(line_of(csv, "head"), Catch::Matchers::EndsWith(",loop,at most params"));
  CHECK_THAT(line_of(csv, "body.act"), Catch::Matchers::EndsWith(",,"));
}

TEST_CASE("a sum of figures that err both ways is uncertain") {
  const lp::Profile profile = doubted(Certainty::at_most, {"macs"}, {"head"}, short_fc());
  CHECK_THAT(lp::format_summary(profile), ContainsSubstring("about 3,000 MACs"));
  CHECK_THAT(line_of(lp::format_table(profile, wide), "Total"), ContainsSubstring("≈3.00 k"));
}

TEST_CASE("a hidden row's caveat goes to the sum of the hidden") {
  const lp::Profile profile = doubted(Certainty::at_least, {"flops"}, {"body.act"});
  CHECK_THAT(line_of(lp::format_table(profile, {300, {lp::RowKind::activations}}), "(1 hidden"),
             ContainsSubstring("≥10"));
}

TEST_CASE("a caveat follows its rows when they are merged") {
  const lp::Profile profile = doubted(Certainty::at_least, {"flops"}, {"body.act"});
  const auto named = [](const lp::Profile& source, const lp::GroupOptions& options) {
    return lp::group(source, options).caveats.at(0).layers;
  };
  CHECK(named(profile, {.mode = lp::Mode::cba}) == Names{"body.fc+act"});
  CHECK(named(profile, {.mode = lp::Mode::block}) == Names{"body"});
  CHECK(named(profile, {.mode = lp::Mode::block, .depth = 0}) == Names{"Made"});
  CHECK(named(profile, {.mode = lp::Mode::block, .groups = {{"top", {"head"}}}}) == Names{"other"});
  CHECK(named(lp::group(profile, {.mode = lp::Mode::cba}), {.mode = lp::Mode::block}) ==
        Names{"body"});
}

TEST_CASE("the operator table marks the operator that a caveat is about") {
  lp::Profile profile = test::three_rows();
  profile.uncounted_ops = profile.layers[1].uncounted_ops = {"aten::relu"};
  profile = lp::group(profile, {.mode = lp::Mode::block});
  profile.operators = lp::detail::analysis::called_operators(profile);
  const std::string table = lp::format_operators(profile, {}, wide);
  CHECK_THAT(line_of(table, "aten::relu"), ContainsSubstring("≥10"));
  CHECK_THAT(line_of(table, "aten::linear"), !ContainsSubstring("≥"));
}

TEST_CASE("an estimate has the caveats of the counts that it is made from") {
  // 6,010 FLOPs at a million a second.
  const auto sentence = [](const lp::Profile& profile) {
    return lp::format_estimate(profile, lp::estimate_latency(profile, chip()), 10, wide);
  };
  CHECK_THAT(sentence(short_fc()), ContainsSubstring("at least 6.01 ms"));
  CHECK_THAT(line_of(sentence(short_fc()), "body.fc"), ContainsSubstring("≥2.00 ms"));
  CHECK_THAT(sentence(doubted(Certainty::at_most, {"flops"}, {})),
             ContainsSubstring("about 6.01 ms or more"));
  CHECK(lp::estimate_latency(doubted(Certainty::at_most, {"params"}, {}), chip()).caveats.empty());
  for (const lp::Headroom& row : lp::headroom(short_fc(), chip()))
    CHECK(row.certainty == (row.name == "body.fc" ? Certainty::at_least : Certainty::exact));
}

TEST_CASE("times that a profiler missed leave the latency exact") {
  lp::Profile profile = doubted(Certainty::at_least, {"speed_ms"}, {"head"});
  CHECK_THAT(lp::format_summary(profile), ContainsSubstring("Speed: at least 7.00 ms"));
  profile.caveats[0].kind = lp::CaveatKind::missing_times;
  CHECK_THAT(lp::format_summary(profile),
             ContainsSubstring("Speed: 7.00 ms") && ContainsSubstring("layers at least 7.00 ms"));
}

TEST_CASE("a chart tells of the caveats on what it draws") {
  for (const lp::Chart& chart : lp::charts(short_fc())) {
    CAPTURE(chart.name);
    CHECK((times_in(chart.svg, "caveat") > 0) ==
          lp::detail::is_one_of(chart.name, "flame-macs flame-flops roofline graph"));
  }
}

TEST_CASE("parameters, sweeps, comparisons and jobs show their caveats") {
  const lp::Profile profile = doubted(Certainty::at_most, {"params", "weight_bytes"}, {"head"});
  const lp::ParameterReport report{.tensors = {{"head", {300}, "float32", 300, 900, false, false}},
                                   .params = 300,
                                   .param_bytes = 900,
                                   .caveats = profile.caveats};
  CHECK_THAT(lp::format_parameters(report),
             ContainsSubstring("Parameters: at most 300 in at most 900 B") &&
                 ContainsSubstring("Buffers: 0 in 0 B") && ContainsSubstring("riddle"));

  lp::Sweep sweep{.caveats = profile.caveats};
  sweep.points.emplace_back().peak_memory_bytes = 900;
  lp::Comparison comparison{.caveats = profile.caveats};
  comparison.variants.emplace_back().peak_memory_bytes = 900;
  lp::Job job;
  job.device_kind = lp::DeviceKind::estimate;
  job.profile = profile;
  job.estimate = lp::estimate_latency(profile, chip());
  job.needed_bytes = 900;
  job.fits = false;
  for (const std::string& text : {lp::format_sweep(sweep), lp::format_comparison(comparison),
                                  lp::format_job_results({job})}) {
    CHECK_THAT(text, ContainsSubstring("≤900 B") && ContainsSubstring("riddle"));
  }
  for (const std::string& page :
       {lp::format_html(sweep), lp::format_html(comparison), lp::format_html(std::vector{job})}) {
    CHECK_THAT(page, ContainsSubstring("≤900 B") && ContainsSubstring("riddle"));
  }
  CHECK_THAT(lp::format_job(job, 10, wide), ContainsSubstring("The verdict rests on a caveat"));
  CHECK(times_in(lp::format_job(job), "riddle") == 1);
}

}  // namespace caveat_reports_test
