#pragma once

// What a function handed to its caller. It builds its result in the caller's stack frame, so that
// frame's words tell of results that the lifetimes of tensors do not:
//
//     y = std::get<0>(block(x));   // The second result is dead, and its address is still there.
//     auto [y, skip] = block(x);   // `skip` is x itself, whose address has been written anew.
//     x = tap(x);                  // What `tap` made went into a member, and is not there.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/platform/stack.hpp>

namespace layerprof::detail::observe {

/// The words of the stack that tell of tensors, at one moment.
struct StackImage {
  struct Slot {
    std::uintptr_t address = 0;
    std::uintptr_t value = 0;
    Index tensor = none;  ///< None if it may start a std::vector of several tensors.
  };

  std::vector<StackFrame> frames{};  ///< Outermost first.
  std::vector<Slot> slots{};         ///< By address.
};

/// The tensor at an address, or none.
using TensorLookup = std::function<Index(std::uintptr_t)>;

/// `words` start at the address `from`.
inline std::vector<StackImage::Slot> find_slots(const std::vector<std::uintptr_t>& words,
                                                std::uintptr_t from, const TensorLookup& lookup) {
  constexpr std::uintptr_t word = sizeof(std::uintptr_t);
  constexpr std::uintptr_t longest_list = 1024 * word;
  constexpr std::uintptr_t lowest_address = 1 << 16;
  const std::uintptr_t to = from + words.size() * word;
  const auto starts_list = [&](std::size_t at) {
    const std::uintptr_t begin = words[at];
    return at + 2 < words.size() && begin >= lowest_address && (begin < from || begin > to) &&
           (begin | words[at + 1] | words[at + 2]) % word == 0 && begin + word < words[at + 1] &&
           words[at + 1] <= words[at + 2] && words[at + 2] - begin <= longest_list &&
           lookup(words[at + 1]) == none;
  };
  std::vector<StackImage::Slot> slots;
  for (std::size_t at = 0; at < words.size(); ++at) {
    const Index tensor = lookup(words[at]);
    if (tensor != none || starts_list(at)) slots.push_back({from + at * word, words[at], tensor});
  }
  return slots;
}

struct Handover {
  bool seen = false;             ///< Else the rest says nothing.
  bool list = false;             ///< A vector has turned up, whose tensors are not on the stack.
  std::vector<Index> held{};     ///< The tensors whose addresses the callers have,
  std::vector<Index> written{};  ///< those that they got since the call's last operator,
  std::vector<Index> older{};    ///< and those that they had by then.
};

/// Compares the stack at a call's last operator with that at the next. The call's own frame ended
/// at `top`.
inline Handover find_handover(const StackImage* before, const StackImage* after,
                              std::uintptr_t top) {
  if (before == nullptr || after == nullptr || before->frames.empty() || after->frames.empty() ||
      before->frames.front() != after->frames.front())
    return {};
  // The first function to have moved on is still running. All within it are new.
  const auto moved = std::ranges::mismatch(before->frames, after->frames).in2;
  if (moved != after->frames.end()) top = std::max(top, moved->bottom);
  Handover handover{.seen = true};
  for (const StackImage::Slot& slot : before->slots) {
    if (slot.address >= top) handover.older.push_back(slot.tensor);
  }
  for (const StackImage::Slot& slot : after->slots) {
    if (slot.address < top) continue;
    const auto old =
        std::ranges::lower_bound(before->slots, slot.address, {}, &StackImage::Slot::address);
    const bool is_new =
        old == before->slots.end() || old->address != slot.address || old->value != slot.value;
    handover.list |= is_new && slot.tensor == none;
    handover.held.push_back(slot.tensor);
    if (is_new) handover.written.push_back(slot.tensor);
  }
  return handover;
}

}  // namespace layerprof::detail::observe
