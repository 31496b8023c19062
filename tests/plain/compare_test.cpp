// Paired comparisons and sweeps, on clocks that the tests make up.

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include <random>
#include <stdexcept>

#include <layerprof/analysis/sweep_advice.hpp>
#include <layerprof/measure/compare_speed.hpp>
#include <layerprof/measure/sweep_loop.hpp>

namespace layerprof::detail::measure {

/// A machine that slows steadily, with noise and rare stalls.
struct FakeMachine {
  std::mt19937 random{1};
  double noise = 0;
  double slowdown = 1;

  Subject work(double ms) {
    return [this, ms] {
      slowdown += 0.002;
      const double stall = noise > 0 && random() % 50 == 0 ? 3 : 1;
      return ms * slowdown * stall * std::exp(noise * std::normal_distribution()(random));
    };
  }
};

TEST_CASE("a comparison finds 5% more work, and calls equal work equal") {
  int false_alarms = 0;
  int found = 0;
  for (unsigned run = 0; run < 100; ++run) {
    FakeMachine machine{.random = std::mt19937(run), .noise = 0.05};
    false_alarms +=
        compare_subjects(machine.work(5), machine.work(5), {}).verdict != Verdict::cannot_tell;
    found += compare_subjects(machine.work(5), machine.work(5.25), {}).verdict == Verdict::slower;
  }
  CHECK(false_alarms <= 5);
  CHECK(found >= 90);
}

TEST_CASE("a cycle in the machine's state does not pose as a difference") {
  int calls = 0;
  const Subject cyclic = [&] { return ++calls % 4 < 2 ? 5.0 : 5.5; };
  CHECK(compare_subjects(cyclic, cyclic, {.warmup = 0}).verdict == Verdict::cannot_tell);
}

TEST_CASE("drift cancels in a comparison, and too few steps give no verdict") {
  FakeMachine machine;
  const SpeedComparison result = compare_subjects(machine.work(10), machine.work(5), {});
  CHECK(result.ratio == Catch::Approx(0.5));
  CHECK(result.verdict == Verdict::faster);
  CHECK(compare_subjects(machine.work(10), machine.work(5), {.steps = 4}).verdict ==
        Verdict::cannot_tell);
}

static Sweep sweep_of_batches(const std::vector<std::int64_t>& sizes) {
  Sweep sweep;
  for (const std::int64_t size : sizes) sweep.points.emplace_back().batch_size = size;
  return sweep;
}

TEST_CASE("drift does not pose as a trend in a sweep") {
  FakeMachine machine;
  Sweep sweep = sweep_of_batches({1, 1, 1});
  measure_points(sweep, [&](SweepPoint&) { return machine.work(20); }, {.warmup = 0, .steps = 60});
  // One after the other, the last would take 23% longer than the first.
  CHECK(sweep.points[2].p50_ms / sweep.points[0].p50_ms == Catch::Approx(1).margin(0.02));
  CHECK(sweep.points[2].samples_ms.size() == 60);
}

TEST_CASE("a sweep goes on past points that fail, and gives its answer") {
  Sweep sweep = sweep_of_batches({1, 8, 3, 64, 5, 512});
  int calls = 0;
  const auto prepare = [&](SweepPoint& point) -> Subject {
    const std::int64_t batch = point.batch_size;
    if (batch == 3) throw std::runtime_error("bad shape");
    point.peak_memory_bytes = 100 * batch;
    return [batch, &calls] {
      if (batch == 5 && ++calls > 2) throw std::runtime_error("out of memory");
      return 2.0 + static_cast<double>(batch);
    };
  };
  measure_points(sweep, prepare, {.warmup = 1, .steps = 5});
  CHECK(sweep.points[2].failure == "bad shape");
  CHECK(sweep.points[4].failure == "out of memory");
  CHECK(sweep.points[1].throughput_s == Catch::Approx(800));
  CHECK(advise(sweep).best == 5);
  CHECK(advise(sweep).enough == 3);  // 64/66 is within 5% of 512/514.
  CHECK(advise(sweep, {.max_latency_ms = 65}).best == 1);
  CHECK(advise(sweep, {.max_memory_bytes = 6400}).best == 3);
  CHECK_FALSE(advise(sweep, {.max_latency_ms = 1}).best);
}

TEST_CASE("an interrupted sweep keeps what it has measured") {
  Sweep sweep = sweep_of_batches({1, 2, 4});
  int calls = 0;
  const auto prepare = [&](SweepPoint&) -> Subject { return [&] { return ++calls; }; };
  measure_points(sweep, prepare, {.warmup = 0, .steps = 100, .progress = [&](const Progress&) {
                                    return calls < 4;
                                  }});
  CHECK(sweep.interrupted);
  // The middle point is second whichever way the round goes.
  CHECK(sweep.points[1].samples_ms == std::vector<double>{4});
  CHECK(sweep.points[1].stop == StopReason::cancelled);
  CHECK(sweep.points[0].samples_ms.size() + sweep.points[2].samples_ms.size() == 3);
  CHECK(sweep.points[0].failure + sweep.points[2].failure == "interrupted before it was measured.");
}

}  // namespace layerprof::detail::measure
