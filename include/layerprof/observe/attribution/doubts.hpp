#pragma once

// Marks, once a pass is attributed, every row that the evidence left open.
//
// An inlined call is known only from its first weight to its last. The operators before and after,
// up to the neighbours' weights, could be its own, its caller's or a neighbour's:
//
//     fc1   view softmax   expect.bins   mul sum   cat   fc2
//           `-- a gap --'                `-- a gap --'
//
// All operators in such gaps are marked, wherever the guess put them. So are the rows that they
// could have gone to.

#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/call_stack.hpp>

namespace layerprof::detail::observe {

class DoubtMarker {
 public:
  /// All calls must be closed, and the trace must have its modules.
  static void mark(const CallStack& calls) {
    DoubtMarker marker(calls);
    for (Index call = 0; call < marker.trace_.calls.size(); ++call) {
      if (calls.facts(call).blurred) marker.mark_gaps(call);
      marker.mark_rivals(call);
    }
    marker.mark_unseen_layers();
    if (!can_read_stack) marker.mark_tied_layers();
    marker.mark_namesakes();
  }

 private:
  explicit DoubtMarker(const CallStack& calls)
      : calls_(calls),
        tree_(calls.tree()),
        trace_(calls.trace()),
        ops_(trace::top_level_ops(trace_)) {
    for (Index call = 0; call < trace_.calls.size(); ++call) {
      const CallFacts& facts = calls.facts(call);
      hosts_.push_back(facts.firm && !facts.blurred ? call : hosts_[trace_.calls[call].parent]);
      if (trace_.calls[call].exact) announced_.insert(trace_.calls[call].module);
    }
  }

  [[nodiscard]] bool reads_weight(const trace::Op& op) const {
    return std::ranges::any_of(trace::inputs_of(op),
                               [&](Index input) { return trace_.tensors[input].weight != none; });
  }

  /// Whether an operator is surely where it was put, and shows where the pass had got to.
  [[nodiscard]] bool is_anchor(Index index, Index host) const {
    const trace::Op& op = trace_.ops[index];
    const Index own = hosts_[op.call];
    if (own == host) return reads_weight(op);
    return trace_.calls[own].exact || tree_.facts[trace_.calls[own].module].holds_weights;
  }

  void mark_gaps(Index index) {
    trace::Call& call = trace_.calls[index];
    const Index host = hosts_[index];
    const auto doubt = [&](std::size_t at) {
      trace::Op& op = trace_.ops[ops_[at]];
      if (hosts_[op.call] == host) call.inferred = op.inferred = true;
    };
    const auto is_loose = [&](std::size_t at) { return !is_anchor(ops_[at], host); };
    std::size_t first = count_below(ops_, call.first_op);
    std::size_t end = count_below(ops_, call.end_op);
    while (first < end && is_loose(first)) ++first;
    while (end > first && is_loose(end - 1)) --end;
    const std::size_t lowest = count_below(ops_, trace_.calls[host].first_op);
    const std::size_t highest = count_below(ops_, trace_.calls[host].end_op);
    for (; first > lowest && is_loose(first - 1); --first) doubt(first - 1);
    for (; end < highest && is_loose(end); ++end) doubt(end);
  }

  /// A guess among layers without weights leaves those that were not picked in doubt too.
  void mark_rivals(Index index) {
    const trace::Call& call = trace_.calls[index];
    const LayerFacts& facts = tree_.facts[call.module];
    if (!call.inferred || facts.holds_weights || facts.classes.empty() || index == 0) return;
    const Index scope = trace_.calls[hosts_[call.parent]].module;
    if (trace_.modules[call.module].inferred) return;  // It was among the rivals of another.
    for (Index module = scope + 1; module < tree_.facts[scope].end; ++module) {
      const LayerFacts& other = tree_.facts[module];
      trace_.modules[module].inferred |= other.classes == facts.classes &&
                                         other.settings == facts.settings && !other.in_sequence &&
                                         !other.holds_weights && !announced_.contains(module);
    }
  }

  [[nodiscard]] bool may_run_unseen(Index index) const {
    const trace::Module& module = tree_.modules[index];
    const LayerFacts& facts = tree_.facts[index];
    if (facts.holds_weights) return false;
    if (!can_read_stack && !facts.always_framed && !facts.classes.empty()) return true;
    if (facts.in_sequence) return false;
    return module.standard ? module.type == "Identity" : !facts.always_framed;
  }

  /// A custom layer without weights that left no frame may have run any of its parent's operators,
  /// or none. An Identity may have run too. Where no stack can be read, so may any standard layer.
  void mark_unseen_layers() {
    std::set<std::pair<Index, Index>> seen;  // A call, and a module that was framed within it.
    for (Index call = 1; call < trace_.calls.size(); ++call) {
      if (calls_.facts(call).firm)
        seen.emplace(trace_.calls[call].parent, trace_.calls[call].module);
    }
    std::vector<bool> hides(trace_.calls.size());
    for (Index call = 0; call < hides.size(); ++call) {
      if (calls_.facts(call).sees_all) continue;
      for (const Index member : tree_.members_of(trace_.calls[call].module)) {
        const trace::Module& module = tree_.modules[member];
        if (seen.contains({call, member}) || !may_run_unseen(member)) continue;
        for (Index inner = member; inner < tree_.facts[member].end; ++inner)
          trace_.modules[inner].inferred |= !tree_.facts[inner].in_sequence;
        if (module.standard ? module.type != "Identity" : calls_.facts(call).optimized)
          hides[call] = true;
      }
    }
    for (const Index index : ops_) {
      trace::Op& op = trace_.ops[index];
      op.inferred |= hides[op.call] && !reads_weight(op);
    }
  }

  /// Only a frame tells which of the layers that share a weight is reading it.
  void mark_tied_layers() {
    for (const Index index : ops_) {
      const trace::Op& op = trace_.ops[index];
      if (!op.inferred) continue;
      for (const Index input : trace::inputs_of(op)) {
        const Index weight = trace_.tensors[input].weight;
        if (weight >= tree_.owners.size()) continue;
        for (const Index owner : tree_.owners[weight])
          trace_.modules[owner].inferred |= tree_.owners[weight].size() > 1;
      }
    }
  }

  /// A doubtful `add` may be missing from the row of another container's own `add`.
  void mark_namesakes() {
    const auto key_of = [&](const trace::Op& op) {
      return std::pair(trace_.calls[hosts_[op.call]].module, trace::base_name(op.name));
    };
    std::set<std::pair<Index, std::string>> doubtful;
    for (const Index op : ops_) {
      if (trace_.ops[op].inferred && !trace_.ops[op].is_backward())
        doubtful.insert(key_of(trace_.ops[op]));
    }
    if (doubtful.empty()) return;
    for (const Index index : ops_) {
      trace::Op& op = trace_.ops[index];
      op.inferred |= !tree_.is_leaf(trace_.calls[op.call].module) && !reads_weight(op) &&
                     doubtful.contains(key_of(op));
    }
  }

  const CallStack& calls_;
  const LayerTree& tree_;
  trace::Trace& trace_;
  std::set<Index> announced_;  ///< Modules with an exact call, as their other calls would be.
  std::vector<Index> ops_;     ///< Those of the top level.
  std::vector<Index>
      hosts_;  ///< Of each call: itself, or the next around it, whose extent is sure.
};

}  // namespace layerprof::detail::observe
