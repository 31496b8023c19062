// Keeps a recorded pass within the memory that the model takes by itself.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <layerprof/support/platform/memory.hpp>

namespace layerprof::detail::measure {

/// A trace is many small blocks, which land in the gaps beside each aligned tensor. glibc then
/// cannot use a freed tensor's place for the next of its size, and the heap grows by every tensor
/// that the pass makes. This gives the free pages back whenever the process has grown.
class HeapTrimmer {
 public:
  void note_freed(std::int64_t bytes, std::size_t operators) {
    // A trim visits every free block, so it must get rarer as the trace grows.
    const auto allowed =
        std::max<std::int64_t>(8 << 20, 8192 * static_cast<std::int64_t>(operators));
    freed_ += bytes;
    if (freed_ < allowed) return;
    freed_ = 0;
    if (resident_ > 0 && resident_memory() - resident_ < allowed / 2) return;
    if (resident_ > 0) trim_heap();
    resident_ = resident_memory();
  }

 private:
  std::int64_t freed_ = 0;
  std::int64_t resident_ = 0;
};

}  // namespace layerprof::detail::measure
