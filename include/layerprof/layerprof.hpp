#pragma once

// Everything that needs only LibTorch and fmt.

#include <layerprof/api/benchmark.hpp>
#include <layerprof/api/calibrate.hpp>
#include <layerprof/api/compare.hpp>
#include <layerprof/api/complexity.hpp>
#include <layerprof/api/hooks.hpp>
#include <layerprof/api/inputs.hpp>
#include <layerprof/api/layer_scope.hpp>
#include <layerprof/api/loaded_model.hpp>
#include <layerprof/api/model.hpp>
#include <layerprof/api/profiler.hpp>
#include <layerprof/api/service.hpp>
#include <layerprof/api/sweep.hpp>
#include <layerprof/api/variants.hpp>
#include <layerprof/core.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/capture/layer_scope.hpp>
#include <layerprof/entry/benchmark.hpp>
#include <layerprof/entry/calibrate.hpp>
#include <layerprof/entry/compare.hpp>
#include <layerprof/entry/complexity.hpp>
#include <layerprof/entry/hooks.hpp>
#include <layerprof/entry/profiler.hpp>
#include <layerprof/entry/service.hpp>
#include <layerprof/entry/sweep.hpp>
#include <layerprof/runtime/load_torchscript.hpp>
#endif
