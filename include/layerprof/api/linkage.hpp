#pragma once

// This folder declares the public interface. The other folders define it, always inline.
//
// With LAYERPROF_COMPILED a file sees only the declarations, and the linker finds the definitions
// in the files that emit them. That rests on the ABI of GCC and Clang, in which an inline function
// that was emitted serves as any other does.

#include <layerprof/support/platform/compiler.hpp>

#ifdef LAYERPROF_COMPILED
#define LAYERPROF_API
#else
#define LAYERPROF_API inline
#endif

// Starts the definition of a constructor or destructor, in place of `inline`.
#define LAYERPROF_LIFETIME inline
