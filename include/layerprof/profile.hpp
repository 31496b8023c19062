#pragma once

// LayerProfiler: the time, memory, size and arithmetic of each layer.

#include <layerprof/api/profiler.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/profile.hpp>
#endif
