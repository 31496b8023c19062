#pragma once

// Matchers for Catch2 3. Opt-in: link layerprof::catch2.
//
//     REQUIRE_THAT(profile, layerprof::within_budget({.max_params = 12'000'000}));

#include <layerprof/core.hpp>
#include <layerprof/report/catch2.hpp>
