#pragma once

// Int8, half precision, pruning and other forms of a model, and their comparison.

#include <layerprof/api/compare.hpp>
#include <layerprof/api/variants.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/compare/compare.hpp>
#endif
