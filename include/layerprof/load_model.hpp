#pragma once

// Opens a PyTorch or LiteRT file. Opt-in: link layerprof::json.

#include <layerprof/layerprof.hpp>
#include <layerprof/runtime/load_model.hpp>
#include <layerprof/workflows/sweep/model_shapes.hpp>
