#pragma once

// Opens and closes calls, and corrects the attribution of operators that ran in an inlined leaf.
//
// An inlined `x * rsqrt(x.pow(2).mean()) * weight` has no frame, and reads its weight last. Until
// then its operators go to the calling container, and are remembered as "loose". When the weight
// shows which leaf was running, they are moved into its call and marked as inferred.

#include <span>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/inlined_layers.hpp>

namespace layerprof::detail::observe {

class CallEditor {
 public:
  explicit CallEditor(CallStack& calls) : calls_(calls), tree_(calls.tree()) {}

  /// Notes an operator of the innermost call. Only an unbroken run of loose ones can be moved.
  void note_op(Index op, bool loose) { loose ? loose_.push_back(op) : loose_.clear(); }

  [[nodiscard]] const std::vector<Index>& loose() const { return loose_; }

  /// Opens a call of `module`, after closing the inlined calls that it lies outside of. With
  /// `ancestors`, it first opens the modules between the innermost call and `module`.
  void descend_to(Index module, Index first_op, bool ancestors = true) {
    while (calls_.top().inlined() && !tree_.contains(calls_.top().module, module)) close(first_op);
    add_unseen_leaf(module);
    const Index from = calls_.top().module;
    std::vector<Index> path{module};
    if (ancestors && module != from && tree_.contains(from, module)) {
      for (Index at = tree_.modules[module].parent; at != from; at = tree_.modules[at].parent) {
        if (tree_.facts[at].kind != LayerKind::collection) path.push_back(at);
      }
    }
    // The operators just before an inlined ancestor's first layer may be that ancestor's own.
    if (path.size() > 1 && !tree_.modules[path.back()].standard) {
      for (const Index op : loose_) calls_.trace().ops[op].inferred = true;
    }
    loose_.clear();
    for (auto at = path.rbegin(); at != path.rend(); ++at) calls_.open(*at, first_op);
  }

  /// Opens an inlined module whose weights `op` reads, and gives it the loose operators that lead
  /// up to `op`. Returns whether it is in doubt where the call began.
  bool open_inlined(Index module, Index op) {
    const bool custom = !tree_.modules[module].standard;
    const bool doubtful = custom && !loose_.empty();
    const auto count = static_cast<std::ptrdiff_t>(
        custom && tree_.is_leaf(module) ? count_leading_ops(calls_.trace(), loose_, op) : 0);
    const std::vector<Index> leading(loose_.end() - count, loose_.end());
    loose_.erase(loose_.end() - count, loose_.end());
    descend_to(module, leading.empty() ? op : leading.front());
    for (const Index each : leading) calls_.add_op(each, true);
    return doubtful;
  }

  /// Closes the innermost call before the operator `end_op`.
  void close(Index end_op, std::vector<Index> outputs = {}) {
    add_unseen_leaf(tree_.facts[calls_.top().module].end);
    calls_.close(end_op, std::move(outputs));
    loose_.clear();
  }

  void close_to(std::size_t depth, Index end_op) {
    while (calls_.depth() > depth) close(end_op);
  }

 private:
  /// An inlined leaf without weights leaves no evidence at all. If one was registered between the
  /// latest module to run and `before`, it is taken to have run the first loose operators.
  void add_unseen_leaf(Index before) {
    if (loose_.empty()) return;
    for (const Index child : tree_.modules[calls_.top().module].children) {
      if (child <= calls_.latest() || child >= before || !tree_.is_leaf(child) ||
          tree_.modules[child].standard || tree_.facts[child].owns_weights ||
          calls_.has_run(child, calls_.top()))
        continue;
      // It takes as many as are a function of one tensor.
      std::size_t count = loose_.size();
      while (count > 0 && !has_one_source(calls_.trace(), std::span(loose_).first(count))) --count;
      if (count == 0) return;
      calls_.record(calls_.open(child, loose_.front())).inferred = true;
      for (std::size_t at = 0; at < count; ++at) calls_.add_op(loose_[at], true);
      calls_.close(calls_.trace().ops[loose_[count - 1]].end);
      loose_.erase(loose_.begin(), loose_.begin() + static_cast<std::ptrdiff_t>(count));
      return;
    }
  }

  CallStack& calls_;
  const LayerTree& tree_;
  /// The latest operators of the innermost call that read no weight and ran in optimized code.
  std::vector<Index> loose_;
};

}  // namespace layerprof::detail::observe
