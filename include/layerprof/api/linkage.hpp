#pragma once

// This folder declares the core's public interface. The other folders define it, always inline.
//
// With LAYERPROF_COMPILED a file sees only the declarations, and the linker finds the definitions
// in the one file that includes <layerprof/compiled.hpp>. That rests on the ABI of GCC and Clang,
// in which an inline function that was emitted serves as any other does.

#include <layerprof/support/platform/compiler.hpp>

#ifdef LAYERPROF_EMIT
#define LAYERPROF_API LAYERPROF_USED inline
#elif defined(LAYERPROF_COMPILED)
#define LAYERPROF_API
#else
#define LAYERPROF_API inline
#endif

// Starts the definition of a constructor or destructor, in place of `inline`. Clang emits only one
// of the two symbols of such a function if it is inline.
#ifdef LAYERPROF_EMIT
#define LAYERPROF_LIFETIME
#else
#define LAYERPROF_LIFETIME inline
#endif
