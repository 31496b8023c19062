#pragma once

// Matches the stack frames of one step with the open calls, and with the model's modules.

#include <algorithm>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/instance_choice.hpp>
#include <layerprof/observe/attribution/weight_clues.hpp>

namespace layerprof::detail::observe {

class FrameMatcher {
 public:
  FrameMatcher(const CallStack& calls, const Clues& clues)
      : calls_(calls), tree_(calls.tree()), clues_(clues), frames_(clues.step.stack.frames) {}

  /// How many of the open calls may still be running, and how many of the frames are theirs.
  [[nodiscard]] std::pair<std::size_t, std::size_t> still_running() const {
    std::size_t level = calls_.exact_level();
    std::size_t frame = skip_own_frames(calls_.at(level).module, 0);
    for (++level; level < calls_.depth(); ++level) {
      const OpenCall& open = calls_.at(level);
      const bool gone =
          !open.inlined() && (frame == frames_.size() || frames_[frame].key != open.frame_key);
      if (gone || starts_again(open)) break;
      if (!open.inlined()) frame = skip_own_frames(open.module, frame);
    }
    return {level, frame};
  }

  /// Skips the frames of one call of a module: its forward, its helpers and its bases' functions.
  [[nodiscard]] std::size_t skip_own_frames(Index module, std::size_t frame) const {
    const Index owner = clues_.owner;
    Index forward_of = none;
    for (; frame < frames_.size() && tree_.is_a(module, frames_[frame].class_id); ++frame) {
      if (!frames_[frame].is_forward) continue;
      const Index class_id = frames_[frame].class_id;
      const bool is_child = owner != none && owner != module && tree_.contains(module, owner) &&
                            tree_.facts[owner].classes.front() == class_id &&
                            tree_.facts[module].classes.front() != class_id;
      if (class_id == forward_of || is_child) break;
      forward_of = class_id;
    }
    return frame;
  }

  /// The module whose call a new frame starts, if any. In order of preference: the one around the
  /// weights that are read now, the one around those that are read next, and the chooser's pick.
  [[nodiscard]] Choice module_of(const Frame& frame, InstanceChooser& chooser) const {
    const auto is_class = [&](Index module) { return tree_.is_a(module, frame.class_id); };
    // An inlined forward may call a helper of its own class that is not inlined.
    if (calls_.top().inlined() && !frame.is_forward && is_class(calls_.top().module)) return {};
    const auto fits = [&](Index module) {
      return is_class(module) && (frame.is_holder || !tree_.facts[module].in_sequence) &&
             (clues_.step.kind != Step::Kind::op ||
              settings_agree(tree_.facts[module], calls_.trace().ops[clues_.step.op]));
    };
    if (const Index found = enclosing(clues_.owner, frame.class_id); found != none) return {found};
    if (const Index found = enclosing(clues_.next, frame.class_id); found != none && fits(found)) {
      if (!clues_.sees_ahead) return {.module = found, .inferred = true};
      const auto& later = clues_.ahead == nullptr ? frames_ : clues_.ahead->stack.frames;
      if (std::ranges::any_of(later, [&](const Frame& other) { return other.key == frame.key; }))
        return {found};
    }
    Choice choice = chooser.choose(fits, clues_.next, frame.key);
    if (choice.module == none) choice = chooser.choose(is_class, clues_.next, frame.key);
    return choice.module != none ? choice : chooser.choose_anywhere(is_class);
  }

 private:
  /// Whether a call has ended, though its frame looks unchanged. In `for (auto& layer : layers)
  /// x = layer(x)`, each layer has the same frame as the one before.
  [[nodiscard]] bool starts_again(const OpenCall& open) const {
    if (!open.inlined() && clues_.owner != none && !tree_.contains(open.module, clues_.owner) &&
        enclosing(clues_.owner, tree_.facts[open.module].classes.front()) != none)
      return true;
    const std::uint64_t site = clues_.step.stack.site;
    if (site == 0 || site != open.first_site) return false;
    return tree_.is_leaf(open.module) || !tree_.contains(open.module, clues_.next) ||
           calls_.has_run(clues_.next, open);
  }

  /// The outermost of `module` and its ancestors that is of this class and not running; or none.
  [[nodiscard]] Index enclosing(Index module, Index class_id) const {
    Index found = none;
    for (Index at = module; at != none; at = tree_.modules[at].parent) {
      if (tree_.is_a(at, class_id) && !calls_.is_open(at)) found = at;
    }
    return found;
  }

  const CallStack& calls_;
  const LayerTree& tree_;
  const Clues& clues_;
  const std::vector<Frame>& frames_;
};

}  // namespace layerprof::detail::observe
