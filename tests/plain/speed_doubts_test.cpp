#include <catch2/catch_test_macros.hpp>

#include <string>

#include <layerprof/report/formats.hpp>

#include "made_profile.hpp"

namespace layerprof {

/// Four layers of 10, 5, 4.8 and 2 ms. The middle half of each one's times spans `spread_ms`.
static Profile four_timed_layers(double spread_ms) {
  Profile profile = test::MadeProfile()
                        .add("a", "relu", {.speed_ms = 10})
                        .add("b", "tanh", {.speed_ms = 5})
                        .add("c", "gelu", {.speed_ms = 4.8})
                        .add("d", "silu", {.speed_ms = 2})
                        .done();
  for (Layer& layer : profile.layers) {
    layer.speed_p25_ms -= spread_ms / 2;
    layer.speed_p75_ms += spread_ms / 2;
  }
  return profile;
}

static bool summary_says(const Profile& profile, std::size_t top, const std::string& words) {
  return detail::contains(format_summary(profile, top, {.width = 200}), words);
}

TEST_CASE("a summary says when its last row ties with a layer that it leaves out") {
  CHECK(summary_says(four_timed_layers(0.3), 2, "near tie with 1 more row,"));
  CHECK(summary_says(four_timed_layers(3.2), 2, "near tie with 2 more rows,"));
  CHECK_FALSE(summary_says(four_timed_layers(0.1), 2, "near tie"));
  // The tied pair is left out as a whole, or shown as a whole.
  CHECK_FALSE(summary_says(four_timed_layers(0.3), 1, "near tie"));
  CHECK_FALSE(summary_says(four_timed_layers(0.3), 3, "near tie"));
}

TEST_CASE("a single pass has no spread") {
  Profile profile = four_timed_layers(0);
  CHECK(summary_says(profile, 1, " 0% "));
  profile.observer.passes = 1;
  CHECK_FALSE(summary_says(profile, 1, " 0% "));
}

TEST_CASE("a summary doubts a large remainder that the cost of observing could explain") {
  const auto doubted = [](double remainder_ms, double observing_ms) {
    Profile profile = four_timed_layers(0);
    profile.remainder_ms = remainder_ms;
    profile.latency.p50_ms += remainder_ms;
    profile.observer.cost_ms = observing_ms;
    return summary_says(profile, 4, "the remainder may be an error");
  };
  CHECK(doubted(4, 6));
  CHECK(doubted(-4, 6));
  CHECK_FALSE(doubted(1, 6));
  CHECK_FALSE(doubted(4, 1));
}

}  // namespace layerprof
