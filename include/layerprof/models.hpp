#pragma once

// The kinds of model and of input, and core.hpp. Each header for a topic includes this one.

#include <layerprof/api/inputs.hpp>
#include <layerprof/api/layer_scope.hpp>
#include <layerprof/api/loaded_model.hpp>
#include <layerprof/api/model.hpp>
#include <layerprof/api/models.hpp>
#include <layerprof/core.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/observe/inputs.hpp>
#include <layerprof/observe/layer_scope.hpp>
#include <layerprof/runtime/batches.hpp>
#include <layerprof/runtime/joint.hpp>
#include <layerprof/runtime/loaded_model.hpp>
#include <layerprof/runtime/model.hpp>
#include <layerprof/runtime/torchscript/load.hpp>
#endif
