#pragma once

// Benchmarks of whole passes, and sweeps over batch sizes, threads and shapes.

#include <layerprof/api/benchmark.hpp>
#include <layerprof/api/sweep.hpp>
#include <layerprof/models.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/workflows/benchmark.hpp>
#include <layerprof/workflows/sweep/largest_batch.hpp>
#include <layerprof/workflows/sweep/sweep.hpp>
#endif
