// Regions' times and the tails of services, from made-up clock readings.

#include <catch2/catch_test_macros.hpp>

#include <layerprof/analysis/plain_code.hpp>
#include <layerprof/analysis/service_tally.hpp>
#include <layerprof/core.hpp>
#include <layerprof/json.hpp>

namespace layerprof::detail::ranges_test {

using measure::PassTimes;

/// `fc` runs one operator, within the region "post". Then "post.nms" runs none.
static trace::Trace post_and_nms() {
  trace::Trace trace;
  trace.modules = {{.children = {1}},
                   {.path = "fc", .parent = 0},
                   {.path = "post", .parent = 0, .children = {3}, .region = true},
                   {.path = "post.nms", .parent = 2, .region = true}};
  trace.ops = {{.name = "aten::relu", .end = 1, .call = 2}};
  trace.calls = {{.end_op = 1},
                 {.module = 2, .parent = 0, .end_op = 1},
                 {.module = 1, .parent = 0, .end_op = 1},
                 {.module = 3, .parent = 1, .first_op = 1, .end_op = 1}};
  trace.ranges = {{.name = "post", .end_op = 1, .call = 1},
                  {.name = "nms", .parent = 0, .first_op = 1, .end_op = 1, .call = 3}};
  return trace;
}

// "post" is open from 1 to 20 ms, the operator runs from 3 to 7, and "nms" from 10 to 18.
static measure::TimedRanges timed() {
  return {post_and_nms().ranges, {{0, 0, 1}, {1, 1, 10}, {1, 0, 18}, {1, none, 20}}};
}

TEST_CASE("a range owns the time that no operator and no range within it does") {
  std::vector<double> pauses{0.5};
  std::vector<double> stretches;
  const measure::RangeTimes times =
      measure::range_times(timed(), {3, 7, 25}, 0.25, pauses, &stretches);
  CHECK(times.own == PassTimes{2 + 2.5 + 2, 8});
  CHECK(times.total == PassTimes{19 - 0.25, 8});
  CHECK(stretches == std::vector<double>{1, 3, 7.5, 10, 10, 18, 18, 20});

  pauses = {100};  // As between two operators of one leaf.
  CHECK(measure::range_times(timed(), {3, 7, 25}, 0, pauses).own == PassTimes{2 + 2, 8});
  CHECK(pauses == PassTimes{3});
}

TEST_CASE("the rows of regions add up with the layers', and are saved") {
  trace::Trace trace = post_and_nms();
  analysis::Measurement times{.passes = {{4.5}}};
  analysis::add_plain_code(trace, times, {{.own = {6.5, 8}, .total = {19, 8}}});
  const Profile profile =
      parse_profile(format_json(analysis::build_profile(trace, {Metric::speed}, {}, times)));
  CHECK(profile.layer("post").speed_ms == 6.5);
  CHECK(profile.layer("fc").speed_ms == 4.5);
  CHECK(profile.layer("post.nms").speed_ms == 8);
  CHECK(profile.regions.at(0).total_ms == profile.totals.speed_ms);
}

TEST_CASE("a LayerScope's plain code goes to its leaf, or to a row of its container") {
  trace::Trace trace = post_and_nms();
  trace.modules.resize(2);
  trace.calls = {{.end_op = 1}, {.module = 1, .parent = 0, .end_op = 1}};
  trace.ops[0].call = 1;
  trace.ranges = {{.module = 0, .end_op = 1}, {.module = 1, .parent = 0, .end_op = 1, .call = 1}};
  const auto profile_with = [&](double of_root_ms) {
    trace::Trace own = trace;
    analysis::Measurement times{.passes = {{1}}};
    analysis::add_plain_code(own, times, {{.own = {of_root_ms, 2}, .total = {0, 0}}});
    return analysis::build_profile(own, {Metric::speed}, {}, times);
  };
  CHECK(profile_with(4).layer("/code").speed_ms == 4);
  CHECK(profile_with(4).layer("fc").speed_ms == 3);
  CHECK(profile_with(1.0 / 64).layers.size() == 1);
  CHECK(profile_with(1.0 / 64).totals.speed_ms == 3 + 1.0 / 64);
}

TEST_CASE("a service counts the misses of its deadline, and explains its slowest requests") {
  analysis::ServiceTally tally(1, /*deadline_ms=*/30, /*keep_slowest=*/2);
  tally.learn(post_and_nms());
  for (const double delay : {0, 40, 0, 10, 0}) {
    measure::TimedRanges ranges = timed();
    for (const std::size_t mark : {2, 3}) ranges.marks[mark].ms += delay;
    tally.add({{"aten::relu"}}, {3, 7, 25 + delay}, 0, ranges);
  }
  for (const double ms : {30, 70}) tally.clock(ms);

  const ServiceProfile profile = tally.snapshot();
  CHECK(profile.clocked_requests == 7);
  CHECK(profile.deadline_misses == 3);
  CHECK(profile.max_ms == 70);
  REQUIRE(profile.slowest.size() == 2);
  CHECK(profile.slowest[0].ms == 65);
  CHECK(profile.slowest[0].layers.at(0).name == "post.nms");
  CHECK(profile.slowest[0].layers.at(0).ms == 48);
  CHECK(profile.slowest[1].ms == 35);
  CHECK(check_latency(profile, {.max_slowest_ms = 70}).passed);
  CHECK_FALSE(check_latency(profile, {.max_p99_ms = 60}).passed);

  tally.reset();
  CHECK(tally.snapshot().deadline_misses == 0);
  CHECK_THROWS_AS(check_latency(tally.snapshot(), {.max_p99_ms = 1}), UsageError);
}

TEST_CASE("a service names a region that no recorded request had") {
  analysis::ServiceTally tally(1);
  tally.learn(post_and_nms());
  for (const auto& [name, row] : {std::pair("nms", "fc (region).nms"), {"reload", "post.reload"}}) {
    measure::TimedRanges ranges = timed();
    ranges.ranges[0].name = std::string(name) == "nms" ? "fc" : "post";
    ranges.ranges[1].name = name;
    tally.add({{"aten::relu"}}, {3, 7, 25}, 0, ranges);
    const ServiceProfile profile = tally.snapshot();
    CHECK(profile.layers.back().name == row);
    CHECK(profile.layers.back().p50_ms == 8);
    CHECK(profile.partly_attributed_requests == 0);
    CHECK(profile.p99_ms <= 25);
  }
}

TEST_CASE("a service's slowest time is a lower bound if a request that it lacks may be slower") {
  analysis::ServiceTally tally(1, /*deadline_ms=*/30);
  const auto is_sure = [&](double limit) {
    return check_latency(tally.snapshot(), {.strict = true, .max_slowest_ms = limit}).passed;
  };
  for (int request = 0; request < 3; ++request) tally.next_request();
  tally.add({}, {25}, 0);
  tally.clock_recorded(29);
  CHECK(is_sure(30));
  CHECK_FALSE(is_sure(28));
  tally.clock_recorded(31);
  CHECK(tally.snapshot().recorded_misses == 1);
  CHECK_FALSE(is_sure(30));
}

TEST_CASE("a budget limits the tail of a benchmark or a profile") {
  BenchmarkResult result;
  static_cast<Timing&>(result) = measure::summarize({1, 1, 101, 1, 1});
  CHECK(
      check_latency(result, {.max_latency_ms = 1, .max_p99_ms = 98, .max_slowest_ms = 101}).passed);
  CHECK_FALSE(check_latency(result, {.max_p99_ms = 96}).passed);  // It is 1 + 0.96 x 100.
  CHECK_FALSE(check_latency(result, {.max_slowest_ms = 100}).passed);
  CHECK(check_latency(result, {.max_p99_ms = 98}).notes.size() == 1);
  for (const Budget& senseless : std::vector<Budget>{
           {}, {.max_macs = 1}, {.layers = "fc", .max_p99_ms = 1}, {.max_slowest_ms = -1}})
    CHECK_THROWS_AS(check_latency(result, senseless), UsageError);

  Profile profile;
  profile.latency = static_cast<const Timing&>(result);
  CHECK_FALSE(check_budget(profile, {.max_slowest_ms = 100}).passed);
}

}  // namespace layerprof::detail::ranges_test
