// The headers by topic, and a profile's early stops. Later releases must pass this file unchanged.

#include <catch2/catch_test_macros.hpp>

#include <type_traits>

#include <layerprof/calibrate.hpp>
#include <layerprof/complexity.hpp>
#include <layerprof/diagnose.hpp>
#include <layerprof/generate.hpp>
#include <layerprof/hooks.hpp>
#include <layerprof/jobs.hpp>
#include <layerprof/models.hpp>
#include <layerprof/profile.hpp>
#include <layerprof/service.hpp>
#include <layerprof/timing.hpp>
#include <layerprof/variants.hpp>

namespace promised_topics {

namespace lp = layerprof;

static_assert(std::is_move_constructible_v<lp::JobStore>);

TEST_CASE("a profile's early stops have names") {
  REQUIRE(lp::from_string<lp::StopReason>("settled") == lp::StopReason::settled);
  REQUIRE(lp::from_string<lp::StopReason>("plateau") == lp::StopReason::plateau);
}

}  // namespace promised_topics
