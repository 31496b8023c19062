#pragma once

// The definitions for a program that is built with LAYERPROF_COMPILED. Include this in one file of
// it, before any other header of layerprof. The CMake target layerprof::compiled does all that.

#ifdef LAYERPROF_API
#error "<layerprof/compiled.hpp> must be the first header of layerprof in its file"
#endif

#include <layerprof/api/emit.hpp>
#include <layerprof/layerprof.hpp>
