#pragma once

// Reads the running thread's stack.

#include <cstdint>
#include <tuple>
#include <vector>

#include <layerprof/support/platform/features.hpp>

#ifdef LAYERPROF_HAS_LINUX
#include <unwind.h>
#endif

namespace layerprof::detail::inline support {

/// Other systems have unwinders too. But frames without names would pass for a stack that holds no
/// layer.
inline constexpr bool can_read_stack = uses_linux;

struct StackFrame {
  std::uintptr_t code = 0;    ///< An address within the call that its function is making.
  std::uintptr_t bottom = 0;  ///< Its memory goes from here up to its caller's bottom.

  bool operator==(const StackFrame&) const = default;
};

/// Lists the functions that this thread entered after the one that took `mark`, from the innermost,
/// and then `beyond` more. Where the stack cannot be read, it lists none.
inline void read_stack_frames([[maybe_unused]] std::uintptr_t mark, [[maybe_unused]] int beyond,
                              std::vector<StackFrame>& frames) {
  frames.clear();
#ifdef LAYERPROF_HAS_LINUX
  auto walk = std::tie(mark, beyond, frames);
  const auto step = [](_Unwind_Context* frame, void* data) {
    const auto& [end, more, found] = *static_cast<decltype(walk)*>(data);
    if (_Unwind_GetCFA(frame) > end && more-- == 0) return _URC_END_OF_STACK;
    // A return address may lie just past the function that made the call.
    found.push_back({_Unwind_GetIP(frame) - 1, _Unwind_GetCFA(frame)});
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &walk);
#endif
}

/// The words between the bottoms of two frames that are running. Like a garbage collector, it
/// reads padding and other functions' variables, which sanitizers must not take for a fault.
#ifdef __GNUC__
__attribute__((no_sanitize("address", "thread"), noinline))
#endif
inline std::vector<std::uintptr_t> copy_stack(std::uintptr_t from, std::uintptr_t to) {
  std::vector<std::uintptr_t> words((to - from) / sizeof from);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the unwinder gives addresses as numbers.
  const auto* source = reinterpret_cast<const volatile std::uintptr_t*>(from);
  for (std::uintptr_t& word : words) word = *source++;
  return words;
}

}  // namespace layerprof::detail::inline support
