#pragma once

// What the code asks of GCC and Clang beyond the standard.

#include <cstdint>

#ifdef __GNUC__

/// Keeps a thing one object across shared libraries that are built with -fvisibility=hidden. Put it
/// on each variable that changes, or on the function whose `static` it is; on a function whose
/// address is compared; and on each exception class.
#define LAYERPROF_VISIBLE [[gnu::visibility("default")]]

/// Emits an inline function even if its file never calls it.
#define LAYERPROF_USED [[gnu::used]]

#define LAYERPROF_NOINLINE [[gnu::noinline]]

/// Lets several files define a function that is not inline.
#define LAYERPROF_WEAK [[gnu::weak]]

/// Marks a place on the stack, for read_stack_frames. The function must not be inlined.
#define LAYERPROF_STACK_MARK() reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))

#else
#define LAYERPROF_VISIBLE
#define LAYERPROF_USED
#define LAYERPROF_NOINLINE
#define LAYERPROF_WEAK inline
#define LAYERPROF_STACK_MARK() std::uintptr_t{0}
#endif
