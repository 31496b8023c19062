#pragma once

// The stack shows the type of a layer without weights, but not which instance of the type runs.
// Its settings, the order of registration and its neighbours decide that here.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/observe/attribution/weight_clues.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

struct Choice {
  Index module = none;
  bool inferred = false;
};

/// Whether an operator's arguments agree with a layer's settings.
inline bool settings_agree(const LayerFacts& layer, const trace::Op& op) {
  for (const LayerSetting& setting : layer.settings) {
    if (setting.argument == "inplace" && (setting.values[0] != 0) != op.name.ends_with('_'))
      return false;
    for (const trace::Argument& argument : op.arguments) {
      if (argument.name != setting.argument) continue;
      std::vector<double> values(argument.integers.begin(), argument.integers.end());
      values.insert(values.end(), argument.reals.begin(), argument.reals.end());
      if (!values.empty() && values != setting.values) return false;
    }
  }
  // A norm that is given no weights is not the instance that has some.
  const bool is_norm = op.name.ends_with("_norm") && op.arguments.size() > 1;
  return !is_norm || !layer.owns_weights || trace::inputs_of(op).size() > 1;
}

/// Whether a standard layer's type is named after an operator: MaxPool2d and aten::max_pool2d.
inline bool named_after(const std::string& type, const trace::Op& op) {
  const auto letters = [](std::string text) {
    std::erase(text, '_');
    return lowercase(text);
  };
  const std::string layer = letters(type);
  const std::string name = letters(trace::base_name(op.name));
  return layer == name ||
         (layer.size() == name.size() + 2 && layer.starts_with(name) && layer.ends_with('d'));
}

class InstanceChooser {
 public:
  using Filter = std::function<bool(Index)>;

  explicit InstanceChooser(const CallStack& calls) : calls_(calls), tree_(calls.tree()) {}

  /// Picks among the modules that pass `fits`. `site` identifies the calling place in the program.
  Choice choose(const Filter& fits, const Clues& clues, std::uint64_t site) {
    const std::size_t firm = calls_.firm_level();
    for (std::size_t level = calls_.depth(); level-- > firm;) {
      Choice choice = choose_within(calls_.at(level), fits, clues, site);
      if (choice.module == none) continue;
      // With inlined calls open, one further out may have run a layer of its own.
      const bool certain = tree_.facts[choice.module].in_sequence;
      for (std::size_t outer = firm; outer < level && !certain && !choice.inferred; ++outer)
        choice.inferred = std::ranges::any_of(members_of(calls_.at(outer).module), fits);
      chosen_at_[site] = choice.module;
      return choice;
    }
    return {};
  }

  /// Picks from the whole model, for a layer that is used away from where it was registered. One
  /// that nothing else has a pointer to is out of reach, and the frame is an unregistered helper's.
  [[nodiscard]] Choice choose_anywhere(const Filter& fits) const {
    Choice choice;
    const Index count = tree_.modules.size();
    const Index scope = calls_.at(calls_.firm_level()).module;
    for (Index offset = 1; offset <= count; ++offset) {
      const Index module = (calls_.latest() + offset) % count;
      if (calls_.is_open(module) || !fits(module)) continue;
      const LayerFacts& facts = tree_.facts[module];
      if (choice.module == none &&
          (facts.shared || facts.holds_weights || tree_.contains(scope, module))) {
        choice.module = module;
        choice.inferred |= !facts.shared;
      } else {
        choice.inferred = true;
      }
    }
    return choice;
  }

 private:
  Choice choose_within(const OpenCall& call, const Filter& fits, const Clues& clues,
                       std::uint64_t site) {
    const std::vector<Index>& members = members_of(call.module);
    const Filter fresh = [&](Index m) { return !calls_.has_run(m, call) && fits(m); };
    const auto known = chosen_at_.find(site);
    const Index seen_here = site == 0 || known == chosen_at_.end() ? none : known->second;

    const Index neighbour = registered_next(call, fits, clues.next);
    if (neighbour != none && tree_.facts[neighbour].in_sequence) return {.module = neighbour};
    const bool is_fresh = neighbour != none && fresh(neighbour);
    const Index due = first(members, [&](Index m) { return fresh(m) && !waits_its_turn(m, call); });
    const bool yields =
        is_fresh && yields_to_member(neighbour, members, due, fits, clues.step.stack);
    Index module = is_fresh && !yields ? neighbour : none;
    // One place in the code calls one member, unless it goes through a list.
    if (module == none && seen_here != none && tree_.modules[seen_here].parent == call.module &&
        fits(seen_here)) {
      module = seen_here;
    }
    if (module == none) module = due;
    if (module == none) module = first(members, fresh);
    if (module == none && !yields) module = neighbour;
    if (module == none) module = first(members, fits);
    const bool rival =
        std::ranges::any_of(members, [&](Index m) { return m != module && fits(m); });
    return {.module = module, .inferred = rival || yields};
  }

  /// Whether one of the caller's `members` is likelier to run than the layer that was registered
  /// next. `due` is the first of them that could run now, and has not yet.
  [[nodiscard]] bool yields_to_member(Index neighbour, const std::vector<Index>& members, Index due,
                                      const Filter& fits, const StackEvidence& stack) const {
    // An activation may be registered just before the layer that it follows.
    if (std::ranges::binary_search(members, neighbour))
      return due != none && due + 1 == calls_.latest();
    // The neighbour lies in a block that has no frame, so that would have to be inlined.
    const bool inlines = stack.optimized || stack.stripped || !stack.available;
    return due < neighbour || (!inlines && first(members, fits) != none);
  }

  /// The first fitting module that was registered after the latest to run, and before any other
  /// layer with weights that has yet to run.
  [[nodiscard]] Index registered_next(const OpenCall& call, const Filter& fits, Index next) const {
    const Index scope = call.module;
    const Index latest = calls_.latest();
    const Index from =
        latest != scope && tree_.contains(scope, latest) ? tree_.facts[latest].end : scope + 1;
    for (Index module = from; module < tree_.facts[scope].end; ++module) {
      if (fits(module) && reachable(scope, module, next)) return module;
      if (tree_.is_weighted_leaf(module) && !calls_.has_run(module, call)) break;
    }
    return none;
  }

  /// Whether a layer was registered between two with weights, the first of which is yet to run.
  [[nodiscard]] bool waits_its_turn(Index module, const OpenCall& call) const {
    Index before = module;
    while (before > call.module && !tree_.is_weighted_leaf(before)) --before;
    Index after = module;
    while (after < tree_.facts[call.module].end && !tree_.is_weighted_leaf(after)) ++after;
    return before > call.module && after < tree_.facts[call.module].end &&
           !calls_.has_run(before, call);
  }

  /// Whether `scope` can have called `module` with no frame between them: what lies between must
  /// be a list, or an inlined module that is about to run anyway.
  [[nodiscard]] bool reachable(Index scope, Index module, Index next) const {
    for (Index at = tree_.modules[module].parent; at != scope; at = tree_.modules[at].parent) {
      const LayerFacts& facts = tree_.facts[at];
      if (facts.kind == LayerKind::collection) continue;
      const bool framed = tree_.modules[at].standard && facts.kind != LayerKind::sequential;
      if (framed || (facts.holds_weights && !tree_.contains(at, next))) return false;
    }
    return true;
  }

  const std::vector<Index>& members_of(Index module) {
    const auto [entry, is_new] = members_.try_emplace(module);
    if (is_new) entry->second = tree_.members_of(module);
    return entry->second;
  }

  static Index first(const std::vector<Index>& modules, const Filter& test) {
    const auto found = std::find_if(modules.begin(), modules.end(), test);
    return found == modules.end() ? none : *found;
  }

  const CallStack& calls_;
  const LayerTree& tree_;
  std::unordered_map<Index, std::vector<Index>> members_;
  std::unordered_map<std::uint64_t, Index> chosen_at_;
};

}  // namespace layerprof::detail::observe
