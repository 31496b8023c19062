#pragma once

// Opens and closes calls, and corrects the attribution of operators that ran in an inlined leaf.
//
// An inlined `x * rsqrt(x.pow(2).mean()) * weight` has no frame, and reads its weight last. Until
// then its operators go to the calling container, and are remembered as "loose". When the weight
// shows which leaf was running, they are moved into its call and marked as inferred.

#include <algorithm>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/inlined_layers.hpp>

namespace layerprof::detail::observe {

class CallEditor {
 public:
  explicit CallEditor(CallStack& calls) : calls_(calls), tree_(calls.tree()) {}

  /// Notes an operator of the innermost call. Only an unbroken run of loose ones can be moved.
  void note_op(const LooseOp& op, bool loose) { loose ? loose_.push_back(op) : loose_.clear(); }

  [[nodiscard]] const std::vector<LooseOp>& loose() const { return loose_; }

  /// Opens a call of `module`, after closing the inlined calls that it lies outside of. With
  /// `ancestors`, it first opens the modules between the innermost call and `module`.
  void descend_to(Index module, Index first_op, bool ancestors = true) {
    while (calls_.top().inlined() && !tree_.contains(calls_.top().module, module)) close(first_op);
    const Index from = calls_.top().module;
    std::vector<Index> path;
    if (ancestors && module != from && tree_.contains(from, module)) {
      for (Index at = tree_.modules[module].parent; at != from; at = tree_.modules[at].parent) {
        if (tree_.facts[at].kind != LayerKind::collection) path.push_back(at);
      }
    }
    for (auto at = path.rbegin(); at != path.rend(); ++at) open_block(*at, module, first_op);
    add_unseen_leaves(module);
    loose_.clear();
    calls_.open(module, first_op);
  }

  /// Opens an inlined module whose weights `op` reads, and gives it the loose operators that lead
  /// up to `op`. Returns whether it is in doubt where the call began.
  bool open_inlined(Index module, Index op) {
    const bool custom = !tree_.modules[module].standard;
    const bool doubtful = custom && !loose_.empty();
    const std::vector<LooseOp> leading = take_last(
        custom && tree_.is_leaf(module) ? count_leading_in_leaf(calls_.trace(), loose_, op) : 0);
    descend_to(module, leading.empty() ? op : leading.front().op);
    add_ops(leading);
    return doubtful;
  }

  /// Closes the innermost call before the operator `end_op`.
  void close(Index end_op, std::vector<Index> outputs = {}) {
    add_unseen_leaves(tree_.facts[calls_.top().module].end);
    calls_.close(end_op, std::move(outputs));
    loose_.clear();
  }

  void close_to(std::size_t depth, Index end_op) {
    while (calls_.depth() > depth) close(end_op);
  }

 private:
  std::vector<LooseOp> take_last(std::size_t count) {
    const LooseOps last = LooseOps(loose_).last(count);
    std::vector<LooseOp> taken(last.begin(), last.end());
    loose_.resize(loose_.size() - count);
    return taken;
  }

  void add_ops(LooseOps ops) {
    for (const LooseOp& each : ops) calls_.add_op(each.op, true);
  }

  /// Opens a module that has no frame, as its layer `inner` starts at the operator `op`. The loose
  /// operators that it may have begun with stay loose within it.
  void open_block(Index block, Index inner, Index op) {
    std::size_t count = 0;
    if (!tree_.modules[block].standard && !loose_.empty()) {
      trace::Trace& trace = calls_.trace();
      for (const LooseOp& each : loose_) trace.ops[each.op].inferred = true;
      count = count_leading_in_block(trace, loose_, op, last_weight_read(block, op));
      if (!unseen_leaves(calls_, block, inner).empty()) {
        const LooseOps leaf = find_leaf(trace, loose_);
        if (!leaf.empty()) count = loose_.size() - (leaf.data() - loose_.data());
      }
    }
    std::vector<LooseOp> leading = take_last(count);
    add_unseen_leaves(block);
    calls_.open(block, leading.empty() ? op : leading.front().op);
    add_ops(leading);
    loose_ = std::move(leading);
  }

  /// The last operator to read a block's weights, from `first` on, before any reads another's.
  [[nodiscard]] Index last_weight_read(Index block, Index first) const {
    const trace::Trace& trace = calls_.trace();
    Index last = std::min(first, trace.ops.size() - 1);
    for (Index op = first; op < trace.ops.size(); op = trace.ops[op].end) {
      for (const Index input : trace::inputs_of(trace.ops[op])) {
        const Index weight = trace.tensors[input].weight;
        if (weight == none) continue;
        if (!calls_.holds(block, weight)) return last;
        last = op;
      }
    }
    return last;
  }

  /// Gives loose operators to the leaves that should have run before the module `before`.
  void add_unseen_leaves(Index before) {
    while (!loose_.empty()) {
      const std::vector<Index> leaves = unseen_leaves(calls_, calls_.top().module, before);
      if (leaves.empty()) return;
      const std::vector<LooseOps> rounds =
          leaves.size() == 1 ? std::vector{LooseOps(loose_)} : find_rounds(loose_, leaves.size());
      Index end_op = 0;
      for (std::size_t at = 0; at < rounds.size(); ++at) {
        const LooseOps ops = find_leaf(calls_.trace(), rounds[at]);
        if (ops.empty()) continue;
        calls_.record(calls_.open(leaves[at], ops.front().op)).inferred = true;
        add_ops(ops);
        end_op = calls_.trace().ops[ops.back().op].end;
        calls_.close(end_op);
      }
      if (std::erase_if(loose_, [&](const LooseOp& each) { return each.op < end_op; }) == 0) return;
    }
  }

  CallStack& calls_;
  const LayerTree& tree_;
  /// The latest operators of the innermost call that read no weight and ran in optimized code.
  std::vector<LooseOp> loose_;
};

}  // namespace layerprof::detail::observe
