#pragma once

// Results as JSON, and reading them back. Opt-in: link layerprof::json.

#include <layerprof/api/json.hpp>
#include <layerprof/core.hpp>

#if !defined(LAYERPROF_COMPILED_JSON) || defined(LAYERPROF_EMIT)
#include <layerprof/report/json.hpp>
#endif
