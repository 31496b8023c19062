#pragma once

// The parameters and MACs of a model, in one call.

#include <layerprof/api/complexity.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/complexity.hpp>
#endif
