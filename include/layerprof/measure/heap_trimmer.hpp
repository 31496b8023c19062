// Keeps a recorded pass within the memory that the model takes by itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <layerprof/support/platform/machine.hpp>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace layerprof::detail::measure {

/// A trace is many small blocks, which land in the gaps beside each aligned tensor. glibc then
/// cannot use a freed tensor's place for the next of its size, and the heap grows by every tensor
/// that the pass makes. This gives the free pages back whenever the process has grown.
class HeapTrimmer {
 public:
  void note_freed([[maybe_unused]] std::int64_t bytes, [[maybe_unused]] std::size_t operators) {
#ifdef __GLIBC__
    // A trim visits every free block, so it must get rarer as the trace grows.
    const auto allowed =
        std::max<std::int64_t>(8 << 20, 8192 * static_cast<std::int64_t>(operators));
    freed_ += bytes;
    if (freed_ < allowed) return;
    freed_ = 0;
    const std::int64_t now = resident_bytes();
    if (resident_ > 0 && now - resident_ < allowed / 2) return;
    if (resident_ > 0) malloc_trim(0);
    resident_ = resident_bytes();
#endif
  }

 private:
  static std::int64_t resident_bytes() {
    const std::string kib = split(system_value("/proc/self/status", "VmRSS"), " ").front();
    return 1024 * parse_number<std::int64_t>(kib).value_or(0);
  }

  std::int64_t freed_ = 0;
  std::int64_t resident_ = 0;
};

}  // namespace layerprof::detail::measure
