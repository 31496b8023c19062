#pragma once

// Opens a PyTorch or LiteRT file. Opt-in: link layerprof::json.

#include <layerprof/api/load_model.hpp>
#include <layerprof/layerprof.hpp>

#if !defined(LAYERPROF_COMPILED_LOAD_MODEL) || defined(LAYERPROF_EMIT)
#include <layerprof/runtime/load_model.hpp>
#include <layerprof/workflows/sweep/model_shapes.hpp>
#endif
