// Timing logic, on clocks that the tests make up.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include <numeric>
#include <string>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/measure/sampler.hpp>

namespace layerprof::detail {

using Catch::Approx;

TEST_CASE("statistics of 1 to 100") {
  std::vector<double> samples(100);
  std::iota(samples.rbegin(), samples.rend(), 1);
  const Timing timing = summarize(samples);
  CHECK(timing.mean_ms == Approx(50.5));
  CHECK(timing.stddev_ms == Approx(std::sqrt(100 * 101 / 12.0)));
  CHECK(timing.p50_ms == Approx(50.5));
  CHECK(timing.p90_ms == Approx(90.1));
  CHECK(timing.p99_ms == Approx(99.01));
  // The binomial table gives ranks 40 and 61 for 100 values.
  CHECK(timing.p50_low_ms == 40);
  CHECK(timing.p50_high_ms == 61);
  CHECK(timing.samples_ms == samples);
}

TEST_CASE("explicit warm-up and steps are obeyed exactly, and subjects take turns") {
  std::string order;
  const auto subject = [&](char name) -> Subject {
    return [&order, name] {
      order += name;
      return 1e6;
    };
  };
  const SamplingPlan plan{.warmup = 2, .steps = 3};
  warm_up(subject('w'), plan);
  CHECK(sample_interleaved({subject('a'), subject('b')}, plan).at(1).stop == StopReason::steps);
  CHECK(order == "wwabbaab");
}

TEST_CASE("warm-up lasts until the times stop falling") {
  int calls = 0;
  const Subject slow_start = [&] { return std::max(20.0 - calls++, 10.0); };
  const std::vector<double> times = warm_up(slow_start, {});
  CHECK(times.size() > 10);
  CHECK(times.size() <= 16);
  CHECK(warm_up(slow_start, {.min_warmup = 20}).size() == 20);
}

TEST_CASE("sampling ends when the median is tight, or at the time cap") {
  CHECK(sample_interleaved({[] { return 50.0; }}, {}).at(0).stop == StopReason::converged);
  int calls = 0;
  const Timing noisy =
      sample_interleaved({[&] { return calls++ % 2 == 0 ? 50.0 : 150.0; }}, {.max_seconds = 2})
          .at(0);
  CHECK(noisy.stop == StopReason::time_cap);
  CHECK(noisy.samples_ms.size() == 20);
}

/// A model that runs its ReLU, then an addition, then the ReLU again.
static trace::Trace relu_twice() {
  trace::Trace trace;
  trace.modules = {{.type = "Net", .children = {1}}, {.path = "relu", .type = "ReLU", .parent = 0}};
  trace.calls = {{.end_op = 4},
                 {.module = 1, .parent = 0, .first_op = 0, .end_op = 2},
                 {.module = 1, .parent = 0, .first_op = 3, .end_op = 4}};
  trace.ops = {{.name = "aten::relu", .end = 2, .call = 1},
               {.name = "aten::clamp_min", .parent = 0, .end = 2},
               {.name = "aten::add_", .end = 3},
               {.name = "aten::relu", .end = 4, .call = 2}};
  return trace;
}

TEST_CASE("a layer has the time of all its calls, less the observer's, and not a long pause") {
  const trace::Trace trace = relu_twice();
  // 0.01 ms pass after the first operator, and 5 ms of other work after the second.
  const PassTimes times =
      op_times(trace, trace::top_level_ops(trace), {0, 1, 1.01, 3.01, 8.01, 12.01, 12.01}, 0.1);
  const Profile profile =
      build_profile(trace, {Metric::speed}, {}, {.latency = summarize({11.61}), .passes = {times}});
  CHECK(profile.layer("relu").calls == 2);
  CHECK(profile.layer("relu").speed_ms == Approx((1.01 - 0.2) + (4 - 0.1)));
  CHECK(profile.layer("/add").speed_ms == Approx(2 + 0.05 - 0.1));
  CHECK(profile.remainder_ms == Approx(5 - 0.05));
}

TEST_CASE("an operator's self time leaves out those that it called") {
  CHECK(self_times(relu_twice(), {0, 1, 4, 6, 10, 11, 20, 22}, 0) == PassTimes{3, 3, 1, 2});
}

TEST_CASE("the typical pass ignores outliers") {
  CHECK(typical_pass({{1, 2}, {90, 2}, {1, 1}}) == PassTimes{1, 2});
}

}  // namespace layerprof::detail
