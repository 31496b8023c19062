#pragma once

// Everything that needs only LibTorch and fmt.

#include <layerprof/capture/layer_scope.hpp>
#include <layerprof/complexity.hpp>
#include <layerprof/core/parse_bytes.hpp>
#include <layerprof/core/version.hpp>
#include <layerprof/hooks.hpp>
#include <layerprof/profiler.hpp>
#include <layerprof/report/memory_text.hpp>
#include <layerprof/report/operator_text.hpp>
#include <layerprof/report/write_file.hpp>
#include <layerprof/runtime/load_torchscript.hpp>
