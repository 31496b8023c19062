#pragma once

// Layer times from the requests of a running service.

#include <layerprof/api/service.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/service.hpp>
#endif
