#pragma once

// What the weights that operators read say about which module is running, and which runs next.

#include <layerprof/observe/attribution/call_stack.hpp>
#include <layerprof/observe/attribution/step.hpp>

namespace layerprof::detail::observe {

/// A step, with the modules that the weights point to.
struct Clues {
  const Step& step;
  bool sees_ahead = false;      ///< The pass has finished, so its later steps are known.
  const Step* ahead = nullptr;  ///< If so, the first step from this one on that has a landmark.
  Index owner = none;           ///< The module whose weights the step reads, or that it enters.
  Index next = none;            ///< The next module with weights to run, from this step on.
};

/// The module whose weights an operator reads, or none. Where weights are tied, or a parameter is
/// passed to another layer, there are several: this picks the likeliest to be running.
inline Index likeliest_owner(const CallStack& calls, const Step& step) {
  const LayerTree& tree = calls.tree();
  const auto& frames = step.stack.frames;
  Index best = none;
  int best_score = -1;
  for (const Index owner : step.owners) {
    const int score = (!frames.empty() && tree.is_a(owner, frames.back().class_id) ? 8 : 0) +
                      (tree.is_leaf(owner) ? 4 : 0) + (calls.top().module == owner ? 2 : 0) +
                      (calls.has_run(owner, calls.at(0)) ? 0 : 1);
    if (score > best_score) {
      best = owner;
      best_score = score;
    }
  }
  return best;
}

/// The module that a step enters, or the leaf whose weights it reads; else none.
inline Index landmark(const CallStack& calls, const Step& step) {
  if (step.kind == Step::Kind::enter) return step.module;
  const Index owner = likeliest_owner(calls, step);
  return owner != none && calls.tree().is_leaf(owner) ? owner : none;
}

/// Guesses the next leaf with weights to run: the next in the order of registration that has not
/// run yet, looking within the innermost call first.
inline Index guess_next_leaf(const CallStack& calls) {
  const LayerTree& tree = calls.tree();
  for (std::size_t level = calls.depth(); level-- > 0;) {
    const OpenCall& open = calls.at(level);
    const Index count = tree.facts[open.module].end - open.module;
    const Index from = tree.contains(open.module, calls.latest()) ? calls.latest() : open.module;
    for (Index offset = 0; offset < count; ++offset) {
      const Index module = open.module + (from - open.module + offset) % count;
      if (tree.is_weighted_leaf(module) &&
          (!calls.has_run(module, open) || (module == open.module && !open.confirmed)))
        return module;
    }
  }
  return none;
}

/// Fills in `owner` and `next`.
inline void read_weight_clues(const CallStack& calls, Clues& clues) {
  const Step& step = clues.step;
  clues.owner = step.kind == Step::Kind::enter ? step.module : likeliest_owner(calls, step);
  if (clues.owner != none && (calls.tree().is_leaf(clues.owner) || !calls.is_open(clues.owner))) {
    clues.next = clues.owner;
  } else if (!clues.sees_ahead) {
    clues.next = guess_next_leaf(calls);
  } else if (clues.ahead != nullptr) {
    clues.next = landmark(calls, *clues.ahead);
  }
}

}  // namespace layerprof::detail::observe
