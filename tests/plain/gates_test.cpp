// Budgets, diffs and their matchers.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <layerprof/catch2.hpp>
#include <layerprof/support/typed_number.hpp>

#include "plain/made_profile.hpp"

namespace gates_test {

using namespace layerprof;
using Catch::Matchers::ContainsSubstring;
using test::MadeProfile;

static Profile model(std::int64_t head_params = 1000, double head_ms = 4) {
  return MadeProfile()
      .add("body.a", "mul",
           {.speed_ms = 1,
            .output_bytes = 500,
            .params = 300,
            .weight_bytes = 1200,
            .macs = 7000,
            .flops = 14'000})
      .add("body.b", "mul",
           {.speed_ms = 5,
            .output_bytes = 900,
            .params = 700,
            .weight_bytes = 2800,
            .macs = 2000,
            .flops = 4000})
      .add("head", "mul",
           {.speed_ms = head_ms,
            .output_bytes = 100,
            .params = head_params,
            .macs = 1000,
            .flops = 2000})
      .done();
}

static std::vector<std::string> blamed(const Budget& budget) {
  std::vector<std::string> names;
  const BudgetResult result = check_budget(model(), budget);
  for (const Blame& blame : result.checks.at(0).blame) names.push_back(blame.layer);
  CHECK(result.passed == names.empty());
  return names;
}

TEST_CASE("a budget holds up to its limit, and past it names the layers") {
  using Names = std::vector<std::string>;
  CHECK_THAT(model(), within_budget({.max_params = 2000,
                                     .max_macs = 10'000,
                                     .max_weight_bytes = 4000,
                                     .max_peak_activation_bytes = 900,
                                     .max_latency_ms = 10}));
  CHECK(blamed({.max_params = 1999}) == Names{"head", "body.b", "body.a"});
  CHECK(blamed({.max_weight_bytes = 3999}) == Names{"body.b", "body.a"});
  CHECK(blamed({.max_peak_activation_bytes = 899}).front() == "body.b");
  CHECK(blamed({.max_latency_ms = 9.9}).front() == "body.b");
  CHECK(blamed({.layers = "body", .max_macs = 9000}).empty());
  CHECK(blamed({.layers = "body", .max_macs = 8999}) == Names{"body.a", "body.b"});
  CHECK(blamed({.each = true, .max_macs = 1999}) == Names{"body.a", "body.b"});
  CHECK(blamed({.layers = "*.?", .each = true, .max_params = 700}).empty());
  // 20,000 FLOPs at a million a second.
  const Target slow{.tops = 1e-6, .bandwidth_gbs = 1};
  CHECK(blamed({.max_estimated_ms = 20.01, .target = slow}).empty());
  CHECK(blamed({.max_estimated_ms = 19.99, .target = slow}).front() == "body.a");
}

TEST_CASE("a budget that could not fail is an error") {
  Profile counted = model();
  counted.metrics = {Metric::size};
  CHECK_THROWS_WITH(check_budget(counted, {.max_latency_ms = 1}),
                    ContainsSubstring("speed was not profiled"));
  CHECK_THROWS_WITH(check_budget(counted, {.layers = "haed", .max_params = 1}),
                    ContainsSubstring("Did you mean 'head'?"));
  CHECK_THROWS_WITH(check_budget(counted, {}), ContainsSubstring("no limit"));
  CHECK_THROWS_WITH(check_budget(model(), {.max_estimated_ms = 1}),
                    ContainsSubstring("needs a target"));
  CHECK_THROWS_WITH(check_budget(model(), {.max_latency_ms = NAN}), ContainsSubstring("0 or more"));
}

TEST_CASE("a matcher that fails describes itself with a table") {
  const ProfileMatcher matcher = within_budget({.max_params = 1500, .max_macs = 10'000});
  CHECK_FALSE(matcher.match(model()));
  CHECK(matcher.toString() ==
        "is within its budget\nOver budget\n"
        "  Budget       Value   Limit  Result\n"
        "  Parameters   2,000   1,500    OVER\n"
        "    head       1,000\n"
        "    body.b       700\n"
        "    body.a       300\n"
        "  MACs        10,000  10,000      ok\n");
  CHECK_THAT(model(1100), no_worse_than(model()));
  CHECK_THAT(model(1101), !no_worse_than(model()));
}

TEST_CASE("a diff finds layers that were added, removed and changed by one") {
  Profile after = model(1001);
  after.layers[0].name = "body.c";
  const Diff result = diff(model(), after);
  CHECK(result.passed);
  CHECK_FALSE(diff(model(), after, {.threshold_percent = 0}).passed);
  REQUIRE(result.layers.size() == 3);
  CHECK(result.layers[0].change == Change::added);
  CHECK(result.layers[1].figures.at(0).after == 1001);
  CHECK(result.layers[2].name == "body.a");
  CHECK(result.layers[2].change == Change::removed);
  CHECK(result.unchanged_layers == 1);
  CHECK(diff(model(), model()).layers.empty());
}

TEST_CASE("a time regresses only beyond the noise of both and the threshold") {
  const auto spread = [](Profile profile, double range_ms) {
    const double ms = profile.latency.p50_ms;
    profile.latency.samples_ms = {ms - range_ms, ms - range_ms / 2, ms, ms + range_ms / 2,
                                  ms + range_ms};
    return profile;
  };
  const auto trend = [](const Profile& before, const Profile& after) {
    return diff(before, after).totals.back().trend;
  };
  CHECK(trend(model(), model(1000, 4.4)) == Trend::noise);
  CHECK(trend(model(), model(1000, 4.6)) == Trend::higher);
  CHECK(trend(model(), model(1000, 3.4)) == Trend::lower);
  CHECK(trend(spread(model(), 1), spread(model(1000, 5.5), 1)) == Trend::unjudged);
  const Diff slower = diff(spread(model(), 1), spread(model(1000, 6.1), 1));
  CHECK_FALSE(slower.passed);
  CHECK(slower.layers.at(0).name == "head");
  CHECK_THAT(format_diff(slower), ContainsSubstring("Latency +21.0%"));
  CHECK_THAT(format_markdown(slower),
             ContainsSubstring("| Latency | 10.00 ms | 12.10 ms | +21.0% | REGRESSION |"));

  Profile once = model(1000, 40);
  once.latency.samples_ms.resize(1);
  CHECK(diff(model(), once).passed);
  CHECK_THAT(diff(model(), once).warnings.at(0), ContainsSubstring("too few samples"));
}

TEST_CASE("a diff warns when the machines or the metrics differ") {
  Profile other = model();
  other.context.cpu = "Another CPU";
  other.metrics.pop_back();
  const Diff result = diff(model(), other);
  CHECK_THAT(result.warnings.at(0),
             ContainsSubstring("machines differ") && ContainsSubstring("Another CPU"));
  CHECK_THAT(result.warnings.at(1), ContainsSubstring("only one has compute"));
}

TEST_CASE("a strict diff fails on other inputs or passes, which could hide growth") {
  Profile smaller = model();
  smaller.input_shapes = {{1, 2}};
  Profile trained = model();
  trained.context.gradients = true;
  CHECK(diff(trained, trained, {.strict = true}).passed);
  for (const Profile& before : {smaller, trained}) {
    CHECK(diff(before, model()).passed);
    const Diff strict = diff(before, model(), {.strict = true});
    CHECK_FALSE(strict.passed);
    CHECK_THAT(format_diff(strict), ContainsSubstring("different inputs or passes"));
  }
}

TEST_CASE("counts are read as people type them") {
  CHECK(parse_count("12M") == 12'000'000);
  CHECK(parse_count("1.8 g") == 1'800'000'000);
  CHECK(parse_count("7B") == 7'000'000'000);
  CHECK(parse_count("11,689,512") == 11'689'512);
  CHECK(parse_count("2e3") == 2000);
  for (const char* bad : {"", "1,5M", "-3", "1.5", "12 MiB", "nan", "1e30"})
    CHECK_THROWS_AS(parse_count(bad), InputError);
}

}  // namespace gates_test
