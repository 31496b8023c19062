// Budgets on figures by their keys. Later releases must pass this file unchanged.

#include <catch2/catch_test_macros.hpp>

#include <map>
#include <string>
#include <type_traits>

#include <layerprof/core.hpp>

namespace promised_max_figures {

namespace lp = layerprof;

static_assert(std::is_same_v<decltype(lp::Budget::max_figures), std::map<std::string, double>>);

TEST_CASE("a budget limits a figure by its key") {
  lp::Profile profile;
  profile.metrics = {lp::Metric::size, lp::Metric::compute};
  profile.layers.emplace_back().flops = profile.totals.flops = 100;
  profile.totals.buffers = 7;
  const auto passes = [&](const std::string& key, double limit, bool each = false) {
    return lp::check_budget(profile, {.each = each, .max_figures = {{key, limit}}}).passed;
  };
  REQUIRE(passes("flops", 100));
  REQUIRE_FALSE(passes("flops", 99));
  REQUIRE(passes("buffers", 7));
  REQUIRE_FALSE(passes("buffers", 6));
  REQUIRE_THROWS_AS(passes("buffers", 7, true), lp::UsageError);
  REQUIRE_THROWS_AS(passes("flops", -1), lp::UsageError);
  REQUIRE_THROWS_AS(passes("flips", 1), lp::UsageError);
  REQUIRE_THROWS_AS(passes("output_bytes", 1), lp::UsageError);
}

}  // namespace promised_max_figures
