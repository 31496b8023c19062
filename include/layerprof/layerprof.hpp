#pragma once

// Everything that needs only LibTorch and fmt. A header for one topic compiles more quickly.

#include <layerprof/calibrate.hpp>
#include <layerprof/complexity.hpp>
#include <layerprof/diagnose.hpp>
#include <layerprof/generate.hpp>
#include <layerprof/hooks.hpp>
#include <layerprof/profile.hpp>
#include <layerprof/service.hpp>
#include <layerprof/timing.hpp>
#include <layerprof/variants.hpp>
