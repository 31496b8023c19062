#pragma once

#include <atomic>

#include <layerprof/support/platform/compiler.hpp>

namespace layerprof::detail::inline support {

LAYERPROF_VISIBLE inline std::atomic<bool> has_unoptimized_file = false;

// The linker keeps one body of an inline function, so no such body may depend on a file's flags.
// Each unoptimized file has this variable of its own instead, except that of layerprof::compiled.
#if !defined(__OPTIMIZE__) && !(defined(_MSC_VER) && defined(NDEBUG)) && !defined(LAYERPROF_EMIT)
[[maybe_unused]] static const bool unoptimized_file_noted = has_unoptimized_file.exchange(true);
#endif

/// "optimized" if all the user's files that include this header are.
inline const char* build_type() { return has_unoptimized_file ? "unoptimized" : "optimized"; }

}  // namespace layerprof::detail::inline support
