#pragma once

// Finds the member functions of module classes on the running thread's stack.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/step.hpp>
#include <layerprof/support/hash.hpp>
#include <layerprof/support/platform/symbols.hpp>

namespace layerprof::detail::observe {

struct MemberName {
  std::string owner;  ///< The class or namespace.
  std::string member;
  bool stripped = false;  ///< Its file has no table of symbols.
  bool lambda = false;    ///< It is a lambda within that member.
};

/// Splits a demangled function name. A lambda counts as the function that it is written in.
inline MemberName split_function_name(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  std::size_t start = 0;
  std::size_t separator = std::string_view::npos;
  std::size_t end = 0;
  for (int depth = 0; end < name.size(); ++end) {
    const std::string_view rest = name.substr(end);
    if (rest.starts_with(anonymous)) {
      end += anonymous.size() - 1;
    } else if (rest[0] == '<' || rest[0] == '>') {
      depth += rest[0] == '<' ? 1 : -1;
    } else if (depth == 0 && rest[0] == '(') {
      break;
    } else if (depth == 0 && rest[0] == ' ') {  // A template's return type comes first.
      start = end + 1;
    } else if (depth == 0 && rest.starts_with("::")) {
      separator = end;
      if (rest.starts_with("::operator")) end = name.size() - 1;
    }
  }
  if (separator == std::string_view::npos || separator < start) return {};
  const std::string_view member = name.substr(separator + 2, end - separator - 2);
  return {.owner = std::string(name.substr(start, separator - start)),
          .member = std::string(member.substr(0, member.find_first_of("<["))),
          .lambda = name.find("::{lambda(", end) != std::string_view::npos ||
                    name.find("::$_", end) != std::string_view::npos};
}

/// For AnyModuleHolder<T, ...>, T. Its forward is virtual, so it stays on the stack even
/// where the forward of T was inlined into it.
inline std::string held_class(const std::string& owner) {
  constexpr std::string_view holder = "torch::nn::AnyModuleHolder<";
  if (!owner.starts_with(holder)) return {};
  std::size_t end = holder.size();
  for (int depth = 0; end < owner.size(); ++end) {
    if (depth == 0 && (owner[end] == ',' || owner[end] == '>')) break;
    depth += static_cast<int>(owner[end] == '<') - static_cast<int>(owner[end] == '>');
  }
  return owner.substr(holder.size(), end - holder.size());
}

class StackReader {
 public:
  /// With `lookup`, the evidence has an image of the stack too.
  StackReader(const LayerTree& tree, TensorLookup lookup)
      : tree_(tree), lookup_(std::move(lookup)) {}

  /// Reads the frames that were entered after the one that took `mark`.
  StackEvidence read(std::uintptr_t mark) {
    // Any layer may be running unseen, as in an optimized program without symbols.
    if (!can_read_stack) return {.optimized = true, .stripped = true};
    // The function that made a HookScope may hold results, and lies beyond the mark.
    read_stack_frames(mark, lookup_ ? 2 : 0, frames_);
    std::ranges::reverse(frames_);
    const auto first = std::ranges::find_if(
        frames_, [&](const StackFrame& frame) { return frame.bottom <= mark; });
    StackEvidence evidence{.available = first != frames_.end()};
    std::uintptr_t bottom = 0;  // Of the last frame outside the dispatcher.
    bool in_wrapper = false;
    bool in_dispatcher = false;
    bool in_holder = false;
    bool in_unknown = false;
    bool debug_caller = false;
    std::uint64_t key = 1;
    for (auto frame = first; frame != frames_.end(); ++frame) {
      const Function& function = function_at(frame->code);
      if (function.class_id != none) {
        evidence.frames.push_back({.class_id = function.class_id,
                                   .key = mix_hash(key, function.class_id),
                                   .is_forward = function.is_forward,
                                   .is_holder = function.is_holder,
                                   .in_unknown = std::exchange(in_unknown, false),
                                   .top = frame == frames_.begin() ? mark : (frame - 1)->bottom});
        if (!function.is_standard || in_holder) debug_caller = function.is_standard;
      }
      in_unknown |= function.is_forward && function.class_id == none && !function.is_standard;
      evidence.stripped |= function.stripped && !in_dispatcher;
      // Any optimizer inlines at::relu and a holder's operator(), so their frames tell of a debug
      // build.
      if (function.is_operator && !in_dispatcher) evidence.optimized = !in_wrapper && !debug_caller;
      in_dispatcher |= function.is_operator;
      in_wrapper = function.is_wrapper;
      in_holder = function.is_call_operator;
      if (!in_dispatcher) bottom = frame->bottom;
      key = mix_hash(key, frame->code);
    }
    evidence.site = evidence.available ? key : 0;
    if (lookup_ && bottom != 0) evidence.image = image_from(bottom);
    return evidence;
  }

 private:
  struct Function {
    Index class_id = none;
    bool is_forward = false;
    bool is_holder = false;
    bool is_operator = false;       ///< The dispatcher's entry point of an operator.
    bool is_wrapper = false;        ///< One of ATen's inline functions.
    bool is_call_operator = false;  ///< A ModuleHolder's.
    bool is_standard = false;       ///< Of torch::nn or std.
    bool stripped = false;
  };

  [[nodiscard]] std::shared_ptr<const StackImage> image_from(std::uintptr_t bottom) const {
    // Frames that lie far apart are on several stacks, with other memory between them.
    constexpr std::uintptr_t most_bytes = 256 * 1024;
    const std::uintptr_t top = frames_.front().bottom;
    if (top < bottom || top - bottom > most_bytes) return nullptr;
    return std::make_shared<StackImage>(
        StackImage{frames_, find_slots(copy_stack(bottom, top), bottom, lookup_)});
  }

  /// Reading a symbol table is slow, so the process keeps what it has looked up.
  static MemberName name_at(std::uintptr_t address) {
    static std::mutex mutex;
    static Symbols symbols;
    static std::unordered_map<std::uintptr_t, MemberName> names;
    const std::scoped_lock lock(mutex);
    const auto [entry, is_new] = names.try_emplace(address);
    if (is_new) {
      const std::optional<std::string> name = symbols.function_at(address);
      entry->second = split_function_name(name.value_or(""));
      entry->second.stripped = !name;
    }
    return entry->second;
  }

  const Function& function_at(std::uintptr_t address) {
    const auto [entry, is_new] = functions_.try_emplace(address);
    Function& function = entry->second;
    if (!is_new) return function;
    const MemberName name = name_at(address);
    const std::string held = held_class(name.owner);
    const auto found = tree_.class_ids.find(held.empty() ? name.owner : held);
    if (found != tree_.class_ids.end()) function.class_id = found->second;
    function.is_forward = held.empty() && name.member == "forward" && !name.lambda;
    function.is_holder = !held.empty();
    function.is_operator = name.owner.starts_with("at::_ops::");
    function.is_wrapper = name.owner == "at" || name.owner == "at::Tensor";
    function.is_call_operator = name.owner.starts_with("torch::nn::ModuleHolder<");
    function.is_standard =
        (held.empty() ? name.owner : held).starts_with("torch::") || name.owner == "std";
    function.stripped = name.stripped;
    return function;
  }

  const LayerTree& tree_;
  TensorLookup lookup_;
  std::vector<StackFrame> frames_;
  std::unordered_map<std::uintptr_t, Function> functions_;
};

}  // namespace layerprof::detail::observe
