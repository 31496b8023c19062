#pragma once

// Makes this file emit the definitions of all the headers that it includes after this one. Those
// that it included before stay declarations, so another file can emit them at the same time.

#include <layerprof/api/linkage.hpp>

#define LAYERPROF_EMIT

#undef LAYERPROF_API
#define LAYERPROF_API LAYERPROF_USED inline

// Clang emits only one of the two symbols of a constructor or destructor if it is inline.
#undef LAYERPROF_LIFETIME
#define LAYERPROF_LIFETIME LAYERPROF_WEAK
