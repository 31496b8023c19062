#pragma once

// The module calls that are running, and the record of them in the Trace.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/observe/layer_tree.hpp>

namespace layerprof::detail::observe {

/// What a call returned, where no boundary showed it. A function's locals die when it returns, so
/// its results are what it made that is still alive. The last operator's results count even if the
/// caller dropped them at once, as it often does an LSTM's state.
inline std::vector<Index> outputs_from_dataflow(const trace::Trace& trace,
                                                const trace::Call& call) {
  if (call.first_op == call.end_op) return call.inputs;

  std::vector<Index> survivors;
  std::unordered_set<Index> read;
  for (Index op = call.first_op; op < call.end_op; op = trace.ops[op].end) {
    for (const Index input : trace::inputs_of(trace.ops[op])) read.insert(input);
    const bool last = trace.ops[op].end >= call.end_op;
    for (const Index output : trace.ops[op].outputs) {
      const trace::Tensor& tensor = trace.tensors[output];
      if (last || (tensor.released_before > call.end_op && tensor.weight == none))
        survivors.push_back(output);
    }
  }

  // A view keeps its base alive, which does not make the base a result.
  std::unordered_set<Index> returned_storages;
  for (const Index tensor : survivors) {
    if (!read.contains(tensor)) returned_storages.insert(trace.tensors[tensor].storage);
  }
  std::erase_if(survivors, [&](Index tensor) {
    return read.contains(tensor) && returned_storages.contains(trace.tensors[tensor].storage);
  });
  return survivors;
}

struct OpenCall {
  Index call = 0;
  Index module = 0;
  Index since = 0;              ///< The `calls` index from which descendants count as run.
  bool exact = false;           ///< Its end will be announced.
  bool inputs_given = false;    ///< Else they are gathered from what its operators read.
  bool confirmed = false;       ///< It has read a weight that lies within it.
  std::uint64_t frame_key = 0;  ///< Zero if it has no frame of its own.
  std::uint64_t first_site = 0;
  std::uint64_t last_site = 0;

  /// Neither a boundary nor a frame shows where it ends: the compiler inlined it.
  [[nodiscard]] bool inlined() const { return !exact && frame_key == 0; }
};

class CallStack {
 public:
  using Listener = std::function<void(const OpenCall&)>;

  CallStack(const LayerTree& tree, trace::Trace& trace, Listener on_close)
      : tree_(tree),
        trace_(trace),
        on_close_(std::move(on_close)),
        last_call_(tree.modules.size(), none) {}

  [[nodiscard]] const LayerTree& tree() const { return tree_; }
  [[nodiscard]] trace::Trace& trace() const { return trace_; }
  [[nodiscard]] std::size_t depth() const { return open_.size(); }
  [[nodiscard]] const OpenCall& at(std::size_t level) const { return open_[level]; }
  [[nodiscard]] OpenCall& top() { return open_.back(); }
  [[nodiscard]] const OpenCall& top() const { return open_.back(); }
  [[nodiscard]] trace::Call& record(const OpenCall& open) const { return trace_.calls[open.call]; }

  /// The module that started last, or whose weights were read last.
  [[nodiscard]] Index latest() const { return latest_; }

  [[nodiscard]] std::size_t exact_level() const {
    std::size_t level = open_.size() - 1;
    while (!open_[level].exact) --level;
    return level;
  }

  /// The level of the innermost call that is known to be running.
  [[nodiscard]] std::size_t firm_level() const {
    std::size_t level = open_.size() - 1;
    while (open_[level].inlined()) --level;
    return level;
  }

  [[nodiscard]] bool is_open(Index module) const {
    return std::ranges::any_of(open_, [&](const OpenCall& open) { return open.module == module; });
  }

  [[nodiscard]] bool has_run(Index module, const OpenCall& within) const {
    return last_call_[module] != none && last_call_[module] >= within.since;
  }

  /// Whether a call of this module's type has ended right after an operator at this site.
  [[nodiscard]] bool ended_at(Index module, std::uint64_t site) const {
    return site != 0 && endings_.contains(ending(module, site));
  }

  OpenCall& open(Index module, Index first_op) {
    const Index call = trace_.calls.size();
    trace_.calls.push_back({.module = module,
                            .parent = open_.empty() ? none : top().call,
                            .first_op = first_op,
                            .end_op = first_op});
    last_call_[module] = call;
    latest_ = module;
    return open_.emplace_back(OpenCall{.call = call, .module = module, .since = call});
  }

  /// Ends the innermost call before the operator `end_op`. Without `outputs`, they are read off
  /// the dataflow.
  void close(Index end_op, std::vector<Index> outputs = {}) {
    const OpenCall open = top();
    open_.pop_back();
    trace::Call& call = record(open);
    call.end_op = end_op;
    call.outputs = outputs.empty() ? outputs_from_dataflow(trace_, call) : std::move(outputs);
    if (open.inlined()) endings_.insert(ending(open.module, open.last_site));
    if (on_close_) on_close_(open);
  }

  /// Marks the innermost call as announced. Without `inputs`, they are still gathered by `read`.
  void make_exact(std::vector<Index> inputs) {
    top().exact = true;
    top().inputs_given = !inputs.empty();
    record(top()).inferred = false;
    if (top().inputs_given) record(top()).inputs = std::move(inputs);
  }

  /// Gives an operator to the innermost call.
  void add_op(Index op, bool inferred) {
    trace_.ops[op].call = top().call;
    trace_.ops[op].inferred = inferred;
    for (const Index input : trace::inputs_of(trace_.ops[op])) read(input);
  }

  /// Notes that the open calls have reached a place in the program: see StackEvidence::site.
  void note_site(std::uint64_t site) {
    for (OpenCall& open : open_) {
      if (open.first_site == 0) open.first_site = site;
      open.last_site = site;
    }
  }

  /// Notes a read of a tensor. It becomes an input of each open call that began after it was made.
  void read(Index tensor) {
    const trace::Tensor& facts = trace_.tensors[tensor];
    for (OpenCall& open : open_) {
      if (facts.weight != none && holds(open.module, facts.weight)) {
        open.confirmed = true;
      } else if (!open.inputs_given && is_new_input(open, tensor)) {
        record(open).inputs.push_back(tensor);
      }
    }
  }

  /// Notes that a module's weights were read, by itself or, as attention does, by its parent.
  void touch(Index module) {
    last_call_[module] = trace_.calls.size() - 1;
    if (tree_.is_leaf(module)) latest_ = module;
  }

  /// Whether a tensor was made before a call, and is not yet among the call's inputs.
  [[nodiscard]] bool is_new_input(const OpenCall& open, Index tensor) const {
    const trace::Call& call = record(open);
    const Index producer = trace_.tensors[tensor].producer;
    return (producer == none || producer < call.first_op) &&
           std::find(call.inputs.begin(), call.inputs.end(), tensor) == call.inputs.end();
  }

  [[nodiscard]] bool holds(Index module, Index weight) const {
    const auto& owners = tree_.owners[weight];
    return std::ranges::any_of(owners, [&](Index owner) { return tree_.contains(module, owner); });
  }

 private:
  [[nodiscard]] std::uint64_t ending(Index module, std::uint64_t site) const {
    return site ^ std::hash<std::string>{}(tree_.modules[module].type);
  }

  const LayerTree& tree_;
  trace::Trace& trace_;
  Listener on_close_;
  std::vector<OpenCall> open_;
  std::vector<Index> last_call_;
  std::unordered_set<std::uint64_t> endings_;
  Index latest_ = 0;
};

}  // namespace layerprof::detail::observe
