// Timing logic, on clocks that the tests make up.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include <numeric>
#include <string>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/measure/sampler.hpp>
#include <layerprof/measure/warnings.hpp>

namespace layerprof::detail::measure {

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
  Sampler sampler({.warmup = 2, .steps = 4});
  sampler.warm_up(subject('w'));
  CHECK(sampler.sample({subject('a'), subject('b')}).at(1).stop == StopReason::steps);
  REQUIRE(order.size() == 10);
  CHECK(order.starts_with("ww"));
  for (const std::string& block : {order.substr(2, 4), order.substr(6)}) {
    CHECK((block == "abba" || block == "baab"));
  }
  order.clear();
  sampler.sample({subject('a'), subject('b')}, {.steps_of_first = 2});
  CHECK(std::count(order.begin(), order.end(), 'a') == 2);
  CHECK(std::count(order.begin(), order.end(), 'b') == 4);
}

TEST_CASE("warm-up lasts until the times stop falling") {
  int calls = 0;
  const Subject slow_start = [&] { return std::max(20.0 - calls++, 10.0); };
  const std::vector<double> times = Sampler({}).warm_up(slow_start).times_ms;
  CHECK(times.size() > 10);
  CHECK(times.size() <= 16);
  CHECK(Sampler({.min_warmup = 20}).warm_up(slow_start).times_ms.size() == 20);
}

TEST_CASE("sampling ends when the median is tight, or at the time cap") {
  CHECK(Sampler({}).sample({[] { return 50.0; }}).at(0).stop == StopReason::converged);
  int calls = 0;
  const Timing noisy =
      Sampler({.max_seconds = 2}).sample({[&] { return calls++ % 2 == 0 ? 50.0 : 150.0; }}).at(0);
  CHECK(noisy.stop == StopReason::time_cap);
  CHECK(noisy.samples_ms.size() == 20);
  Sampler with_resets({.max_seconds = 2, .untimed_ms = [] { return 399.0; }});
  CHECK(with_resets.sample({[] { return 1.0; }}).at(0).samples_ms == std::vector<double>(5, 1));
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

TEST_CASE("the cost of events is spread evenly, and leaves no time negative") {
  PassTimes times{5, 0.25, 4, 3};
  take_off(4, times);
  CHECK(times == PassTimes{4, 0, 2.25, 2});
}

TEST_CASE("a layer has the time of all its calls, less the observer's, and not a long pause") {
  const trace::Trace trace = relu_twice();
  // 0.01 ms pass after the first operator, and 5 ms of other work after the second.
  const PassTimes times =
      op_times(max_pauses_ms(trace), {0, 1, 1.01, 3.01, 8.01, 12.01, 12.01}, 0.1);
  const Profile profile = analysis::build_profile(
      trace, {Metric::speed}, {}, {.latency = summarize({11.71}), .passes = {times}});
  CHECK(profile.layer("relu").calls == 2);
  CHECK(profile.layer("relu").speed_ms == Approx((1.01 - 0.1) + (4 - 0.1)));
  CHECK(profile.layer("/add").speed_ms == Approx(2 + 0.05 - 0.1));
  CHECK(profile.remainder_ms == Approx(5 - 0.05));
}

TEST_CASE("a layer's spread is that of its time in each pass") {
  const Profile profile = analysis::build_profile(
      relu_twice(), {Metric::speed}, {},
      {.passes = {{11, 0, 10}, {11, 0, 11}, {12, 0, 11}, {12, 0, 12}, {14, 0, 14}}});
  CHECK(profile.layer("relu").speed_p25_ms == 22);
  CHECK(profile.layer("relu").speed_ms == 23);
  CHECK(profile.layer("relu").speed_p75_ms == 24);
}

TEST_CASE("noise, drift and a thin tail are warned of") {
  const auto warnings = [](const std::function<double(int)>& time, int count) {
    std::vector<double> samples;
    samples.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) samples.push_back(time(i));
    std::vector<std::string> found = warnings_of(summarize(samples), {});
    warn_of_tail(summarize(samples), found);
    for (std::string& warning : found) warning.resize(warning.find(':'));
    return found;
  };
  using Words = std::vector<std::string>;
  CHECK(warnings([](int i) { return 100 + i % 3; }, 120).empty());
  CHECK(warnings([](int i) { return 100 + 20 * (i % 3); }, 120) == Words{"noisy"});
  CHECK(warnings([](int i) { return 100 + 0.1 * i; }, 120) == Words{"drifting"});
  CHECK(warnings([](int) { return 100; }, 99) == Words{"too few samples for p99"});
}

TEST_CASE("an operator's self time leaves out those that it called") {
  CHECK(self_times(relu_twice(), {0, 1, 4, 6, 10, 11, 20, 22}, 0) == PassTimes{3, 3, 1, 2});
}

TEST_CASE("the typical pass ignores outliers") {
  CHECK(typical_pass({{1, 2}, {90, 2}, {1, 1.9}}) == PassTimes{1, 2});
}

}  // namespace layerprof::detail::measure
