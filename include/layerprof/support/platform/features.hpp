#pragma once

// Decides which of the system's facilities the other headers of this folder use.
//
// LAYERPROF_PORTABLE turns them all off, which leaves standard C++ and the compiler's demangler.
// Define it in every file of a program, or in none.

#include <cstdlib>  // The C and C++ libraries name themselves in any of their headers.

#ifndef LAYERPROF_PORTABLE

#if defined(__unix__) || defined(__APPLE__)
#define LAYERPROF_HAS_POSIX  // dlopen and isatty
#endif
#ifdef __linux__
#define LAYERPROF_HAS_LINUX  // /proc, /sys, mapped memory, affinity and the stack's frames
#endif
#if defined(__linux__) && defined(__GLIBC__)
#define LAYERPROF_HAS_GLIBC  // ELF symbols, malloc_trim and ucontext
#endif
#ifdef __GLIBCXX__
#define LAYERPROF_HAS_LIBSTDCXX  // The bases of a class
#endif
#ifdef _WIN32
#define LAYERPROF_HAS_WINDOWS  // Wide file names
#endif

#endif

// Without it, GCC and Clang would give a layer's type as "N5torch2nn8ReLUImplE".
#if __has_include(<cxxabi.h>) && !defined(_MSC_VER)
#define LAYERPROF_HAS_DEMANGLER
#endif

namespace layerprof::detail::inline support {

/// Whether this build may ask Linux. Where it is false, a caller must do without the answer, and
/// say so.
#ifdef LAYERPROF_HAS_LINUX
inline constexpr bool uses_linux = true;
#else
inline constexpr bool uses_linux = false;
#endif

/// A path in /proc or /sys. Other builds get "", which names no file.
constexpr const char* linux_path(const char* path) { return uses_linux ? path : ""; }

}  // namespace layerprof::detail::inline support
