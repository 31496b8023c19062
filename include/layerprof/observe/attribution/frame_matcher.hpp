#pragma once

// Matches the stack frames of one step with the open calls, and with the model's modules.

#include <algorithm>
#include <vector>

#include <layerprof/observe/attribution/instance_choice.hpp>
#include <layerprof/observe/attribution/repeats.hpp>

namespace layerprof::detail::observe {

class FrameMatcher {
 public:
  FrameMatcher(const CallStack& calls, const Clues& clues)
      : calls_(calls), tree_(calls.tree()), clues_(clues), frames_(clues.step.stack.frames) {}

  struct Match {
    std::size_t depth = 0;                ///< How many of the open calls may still be running.
    std::size_t frame = 0;                ///< How many of the frames are theirs.
    std::vector<std::size_t> doubtful{};  ///< The levels of calls that may or may not have ended.
  };

  [[nodiscard]] Match still_running() const {
    const std::size_t exact = calls_.exact_level();
    Match match{exact + 1, skip_own_frames(calls_.at(exact).module, 0)};
    for (; match.depth < calls_.depth(); ++match.depth) {
      const OpenCall& open = calls_.at(match.depth);
      if (!open.inlined() &&
          (match.frame == frames_.size() || frames_[match.frame].key != open.frame_key))
        break;
      const Judgement judgement = goes_on(match.depth);
      if (!judgement.certain) match.doubtful.push_back(match.depth);
      if (!judgement.running) break;
      if (!open.inlined()) match.frame = skip_own_frames(open.module, match.frame);
    }
    // If a call may not have ended, nor may those within it that still have their frames.
    if (match.doubtful.empty() || match.doubtful.back() != match.depth) return match;
    for (std::size_t level = match.depth + 1; level < calls_.depth(); ++level) {
      const OpenCall& open = calls_.at(level);
      if (!tree_.modules[open.module].standard &&
          std::ranges::count(frames_, open.frame_key, &Frame::key) > 0)
        match.doubtful.push_back(level);
    }
    return match;
  }

  /// The module that the innermost call really is, if this step's weights show that it was a wrong
  /// guess among its siblings. Else none.
  [[nodiscard]] Index corrected_guess() const {
    const OpenCall& open = calls_.top();
    if (!open.guessed || open.confirmed || open.call + 1 != calls_.trace().calls.size() ||
        clues_.step.stack.site == open.first_site ||
        std::ranges::count(frames_, open.frame_key, &Frame::key) == 0)
      return none;
    const Index other = other_instance(open);
    const bool sibling =
        other != none && tree_.modules[other].parent == tree_.modules[open.module].parent;
    return sibling ? other : none;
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
    Choice choice = chooser.choose(fits, clues_, frame.key);
    if (choice.module == none) choice = chooser.choose(is_class, clues_, frame.key);
    if (choice.module == none) return chooser.choose_anywhere(is_class);
    const LayerFacts& facts = tree_.facts[choice.module];
    choice.inferred = choice.inferred || frame.in_unknown ||
                      (frame.is_holder && !facts.in_sequence) ||
                      (!facts.in_sequence && has_hidden_rival(choice.module, fits));
    return choice;
  }

 private:
  /// The module of a call's class, but not the call's own, whose weights the step reads; or none.
  [[nodiscard]] Index other_instance(const OpenCall& open) const {
    if (open.inlined() || clues_.owner == none || tree_.contains(open.module, clues_.owner))
      return none;
    return enclosing(clues_.owner, tree_.facts[open.module].classes.front());
  }

  /// For a call whose frame looks unchanged: see repeats.hpp.
  [[nodiscard]] Judgement goes_on(std::size_t level) const {
    const OpenCall& open = calls_.at(level);
    const std::uint64_t site = clues_.step.stack.site;
    const bool repeats = site != 0 && site == open.first_site;
    if (other_instance(open) != none)
      return {.running = false, .certain = repeats || tree_.modules[open.module].standard};
    return repeats ? judge_repeat(calls_, level, clues_) : Judgement{.running = true};
  }

  /// Whether a module could be running now, though it has no frame.
  [[nodiscard]] bool may_be_inlined(Index module) const {
    const LayerFacts& facts = tree_.facts[module];
    if (tree_.modules[module].standard) return facts.kind == LayerKind::collection;
    if (facts.in_sequence || !clues_.step.stack.optimized) return false;
    if (calls_.is_open(module)) return true;
    if (!facts.holds_weights || !clues_.sees_ahead || tree_.contains(module, calls_.latest()))
      return !calls_.was_framed(module);
    const auto is_its = [&](const Frame& frame) { return tree_.is_a(module, frame.class_id); };
    return clues_.ahead != nullptr && tree_.contains(module, clues_.next) &&
           std::ranges::none_of(clues_.ahead->stack.frames, is_its);
  }

  /// Whether the frame could as well be that of a layer within an inlined module.
  [[nodiscard]] bool has_hidden_rival(Index chosen, const InstanceChooser::Filter& fits) const {
    std::size_t level = calls_.depth() - 1;
    // An inlined call whose next weights are still to come is surely running.
    while (calls_.at(level).inlined() &&
           (!clues_.sees_ahead || !tree_.contains(calls_.at(level).module, clues_.next) ||
            calls_.has_run(clues_.next, calls_.at(level))))
      --level;
    const Index scope = calls_.at(level).module;
    for (Index at = scope + 1; at < tree_.facts[scope].end;) {
      if (at != chosen && fits(at)) return true;
      at = may_be_inlined(at) ? at + 1 : tree_.facts[at].end;
    }
    return false;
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
