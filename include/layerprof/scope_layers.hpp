#pragma once

// The CMake function layerprof_scope_layers includes this in each file that it compiles.

#include <layerprof/api/binding/scoped_layers.hpp>

#if !defined(LAYERPROF_COMPILED) || defined(LAYERPROF_EMIT)
#include <layerprof/observe/layer_scope.hpp>
#endif
