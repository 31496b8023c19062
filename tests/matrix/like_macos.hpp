#pragma once

// Comes before all else, and makes Linux look like macOS in two ways. There int64_t is `long long`,
// while size_t and ptrdiff_t are `long`. And the system is POSIX, but not Linux.

#include <bits/types.h>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
#define __int64_t long long
#define __uint64_t unsigned long long

#include <cstdint>  // libc++ must see __linux__ to find its C library.

#undef __linux__
#define __MACOSX  // LibTorch then takes a `long` for a Scalar.
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

static_assert(__is_same(std::int64_t, long long));
