#pragma once

// Reads a CSV list of models and their latencies. Opt-in, since it is slow to compile.

#include <layerprof/api/latency_list.hpp>
#include <layerprof/core.hpp>

#if !defined(LAYERPROF_COMPILED_LATENCY_LIST) || defined(LAYERPROF_EMIT)
#include <layerprof/report/latency_list/reader.hpp>
#endif
