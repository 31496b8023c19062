#pragma once

// The speed and memory of a language model that generates tokens.

#include <layerprof/api/generate.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/generate/generate.hpp>
#endif
