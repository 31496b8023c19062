#pragma once

// Forward and backward hooks.

#include <layerprof/api/hooks.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/hooks.hpp>
#endif
