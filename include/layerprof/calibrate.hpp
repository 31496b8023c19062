#pragma once

// Measures this machine, so that its latency can be predicted.

#include <layerprof/api/calibrate.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/calibrate/calibrate.hpp>
#include <layerprof/workflows/calibrate/check.hpp>
#endif
