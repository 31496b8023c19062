#pragma once

#include <cstdint>

/// Marks a place on the stack, for StackReader::read. The function must not be inlined.
#ifdef __GNUC__
#define LAYERPROF_STACK_MARK() reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0))
#else
#define LAYERPROF_STACK_MARK() std::uintptr_t{0}
#endif
