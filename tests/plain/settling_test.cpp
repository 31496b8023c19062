// When a profile stops, on clocks that the tests make up.

#include <catch2/catch_test_macros.hpp>

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/measure/sampler.hpp>
#include <layerprof/measure/settling.hpp>
#include <layerprof/measure/warnings.hpp>

namespace layerprof::detail::measure {

/// Its median is never tight: calls take 0.8 and 1.2 times `ms` in turn.
static Timing sample_noisy(double ms, const SamplingPlan& plan, bool settled) {
  int calls = 0;
  const Subject noisy = [&] { return ms * (calls++ % 2 == 0 ? 0.8 : 1.2); };
  return Sampler(plan).sample({noisy}, {.settled = [=] { return settled; }}).at(0);
}

TEST_CASE("a profile on a noisy machine stops when its rows are known, or more would not help") {
  const Timing known = sample_noisy(125, {}, true);
  CHECK(known.stop == StopReason::settled);
  // It looks after 10, 12, 14, 16 and 19 samples, and a drift would show from 18.
  CHECK(known.samples_ms.size() == 19);
  const Timing unknown = sample_noisy(50, {}, false);
  CHECK(unknown.stop == StopReason::plateau);
  CHECK(unknown.samples_ms.size() == 36);
  CHECK(sample_noisy(250, {}, false).stop == StopReason::time_cap);
}

TEST_CASE("an early stop leaves enough samples to show a machine that is slowing down") {
  double ms = 125;
  const Subject slowing = [&] { return ms *= 1.008; };
  const Timing timing = Sampler({}).sample({slowing}, {.settled = [] { return true; }}).at(0);
  REQUIRE(timing.stop == StopReason::settled);
  CHECK(drift_of(timing.samples_ms) > 0.05);
}

TEST_CASE("an early stop takes a second, most of a raised cap, and never cuts steps short") {
  CHECK(sample_noisy(5, {}, false).samples_ms.size() == 200);
  CHECK(sample_noisy(50, {.max_seconds = 20}, false).samples_ms.size() == 320);
  CHECK(sample_noisy(50, {.steps = 90}, true).samples_ms.size() == 90);
}

/// Twenty passes, in which each row's share is its middle plus and minus its swing in turn.
static RowShares swinging(const std::vector<std::pair<double, double>>& rows) {
  return mapped(rows, [](const std::pair<double, double>& row) {
    std::vector<double> shares(20);
    for (std::size_t pass = 0; pass < shares.size(); ++pass)
      shares[pass] = row.first + (pass % 2 == 0 ? row.second : -row.second);
    return shares;
  });
}

TEST_CASE("rows are settled when their shares, and the order of the largest five, are known") {
  CHECK(are_settled(swinging({{0.3, 0.004}, {0.7, -0.004}})));
  CHECK_FALSE(are_settled(swinging({{0.3, 0.006}, {0.7, -0.006}})));
  // The lead of the second goes from -0.6 to 1 point. A tie is within 1% of 50 points.
  CHECK_FALSE(are_settled(swinging({{0.499, 0.004}, {0.501, -0.004}})));
  CHECK(are_settled(swinging({{0.4995, 0.001}, {0.5005, -0.001}})));

  std::vector<std::pair<double, double>> rows{{0.3, 0},  {0.25, 0},     {0.2, 0},      {0.1, 0},
                                              {0.05, 0}, {0.04, 0.003}, {0.04, -0.003}};
  CHECK(are_settled(swinging(rows)));
  // The smallest row by its median could now be the fifth.
  rows[4].first = 0.042;
  rows[5] = {0.041, 0};
  CHECK_FALSE(are_settled(swinging(rows)));
}

TEST_CASE("a row's share holds all its operators, and is the same in a slow pass") {
  trace::Trace trace{.modules = {{.type = "Net", .children = {1}}, {.path = "fc", .parent = 0}},
                     .calls = {{}, {.module = 1}}};
  trace.ops = {{.name = "aten::linear", .end = 1, .call = 1},
               {.name = "aten::add", .end = 2, .call = 0},
               {.name = "aten::linear", .end = 3, .call = 1}};
  CHECK(row_shares(trace, {{1, 1, 2}, {3, 3, 6}}) == RowShares{{0.75, 0.75}, {0.25, 0.25}});
}

TEST_CASE("sort_by keeps equal items in their order") {
  std::vector<std::string> words{"bb", "a", "cc", "d", "eee"};
  sort_by(words, std::greater(), [](const std::string& word) { return word.size(); });
  CHECK(words == std::vector<std::string>{"eee", "bb", "cc", "a", "d"});
}

}  // namespace layerprof::detail::measure
