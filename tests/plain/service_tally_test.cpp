#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include <thread>

#include <layerprof/analysis/service_tally.hpp>

namespace layerprof::detail::analysis {

/// A model that runs the experts that it is told to, each of which reads its own weight.
static trace::Trace experts(const std::vector<trace::Index>& chosen) {
  trace::Trace trace;
  trace.modules = {{.children = {1, 2}}, {.path = "a", .parent = 0}, {.path = "b", .parent = 0}};
  trace.weights = {{.module = 1}, {.module = 2}};
  trace.tensors = {{.weight = 0}, {.weight = 1}};
  trace.calls = {{.end_op = chosen.size()}};
  for (const trace::Index expert : chosen) {
    const trace::Index op = trace.ops.size();
    trace.calls.push_back({.module = expert + 1, .parent = 0, .first_op = op, .end_op = op + 1});
    trace.ops.push_back(
        {.name = "my::op", .arguments = {{.tensors = {expert}}}, .end = op + 1, .call = op + 1});
  }
  return trace;
}

TEST_CASE("a service tells layers apart by their weights, for any number of calls") {
  ServiceTally tally(1);
  CHECK(tally.next_request() == ServiceTally::Duty::learn);
  tally.learn(experts({0}));
  tally.add({{"my::op", 1}}, {0, 1, 1}, 0);
  CHECK(tally.next_request() == ServiceTally::Duty::learn);
  tally.learn(experts({0}));
  CHECK(tally.next_request() == ServiceTally::Duty::learn);  // That was not the one missed.
  tally.learn(experts({1}));
  CHECK(tally.next_request() == ServiceTally::Duty::time);
  CHECK(tally.snapshot().partly_attributed_requests == 1);
  CHECK(tally.snapshot().remainder_ms == 1);
  tally.reset();
  tally.add({{"my::op", 0}, {"my::op", 0}, {"my::op", 1}}, {1, 3, 3, 5, 5, 6, 6}, 0);
  tally.add({{"my::op", 1}}, {1, 4, 4}, 0);

  const ServiceProfile profile = tally.snapshot();
  CHECK(profile.timed_requests == 2);
  CHECK(profile.mean_ms == 5);
  CHECK(profile.remainder_ms == 1);
  REQUIRE(profile.layers.size() == 2);
  CHECK(profile.layers[0].calls == 1);
  CHECK(profile.layers[0].speed_ms == 2);
  CHECK(profile.layers[0].p50_ms == Catch::Approx(4).epsilon(0.011));
  CHECK(profile.layers[1].p99_ms == Catch::Approx(3).epsilon(0.011));
  tally.reset();
  CHECK(tally.snapshot().requests == 0);
}

TEST_CASE("one request in N is timed, out of step with any pattern, on any number of threads") {
  ServiceTally tally(10);
  tally.learn(experts({0}));
  std::atomic<int> odd = 0;
  const auto serve = [&] {
    for (int request = 0; request < 5000; ++request) {
      if (tally.next_request() != ServiceTally::Duty::time) continue;
      odd += request % 2;
      tally.add({{"my::op", 0}}, {0, 2, 2}, 0);
      static_cast<void>(tally.snapshot());
    }
  };
  serve();
  CHECK(odd > 200);
  CHECK(odd < 300);
  std::thread other(serve);
  serve();
  other.join();
  const ServiceProfile profile = tally.snapshot();
  CHECK(profile.requests == 15'000);
  // The very first request is recorded, and may have been the one to time.
  CHECK(profile.timed_requests >= 1499);
  CHECK(profile.timed_requests <= 1500);
  CHECK(profile.layers[0].speed_ms == 2);
}

}  // namespace layerprof::detail::analysis
