#pragma once

// Gives Catch2 2 the names of Catch2 3 that the tests without LibTorch use. The packages of
// Catch2 3 are libraries for libstdc++ on Linux, which libc++ and MinGW cannot link.

#if __has_include(<catch2/catch.hpp>)

#include <catch2/catch.hpp>

#include <string>

namespace Catch {

using Detail::Approx;

namespace Matchers {

using Impl::MatcherBase;

inline auto ContainsSubstring(const std::string& part) { return Contains(part); }

}  // namespace Matchers
}  // namespace Catch

// It cannot skip. This ends the test as a failed REQUIRE does, but counts no failure.
#define SKIP(reason)                     \
  do {                                   \
    WARN("skipped: " << (reason));       \
    throw Catch::TestFailureException(); \
  } while (false)

#endif
