#pragma once

// The module calls that are running, and the record of them in the Trace.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/outputs.hpp>
#include <layerprof/observe/attribution/step.hpp>

namespace layerprof::detail::observe {

/// How a call of the trace was seen.
struct CallFacts {
  bool sees_all = false;   ///< Every module that it called was announced.
  bool firm = false;       ///< It was exact, or had a frame.
  bool blurred = false;    ///< It is of a custom module, and its start or its end is a guess.
  bool optimized = false;  ///< One of its own operators ran in code that may inline layers.
  Index previous = none;   ///< The module's call before this one.
};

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
  bool one_site = true;        ///< All of its operators came from one place in the code.
  bool guessed = false;        ///< It is one of several instances, until it is confirmed.
  bool saw_stranger = false;   ///< It has read a weight that is none of the model's.
  bool outputs_given = false;  ///< These two are set as it closes.
  bool unsure_outputs = false;
  Index latest_before = 0;
  std::uintptr_t frame_top = 0;
  std::shared_ptr<const StackImage> image{};  ///< The latest in which it had its frame.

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

  [[nodiscard]] const CallFacts& facts(Index call) const { return facts_[call]; }
  [[nodiscard]] CallFacts& facts(Index call) { return facts_[call]; }

  /// Whether another name or another extent is possible.
  [[nodiscard]] bool is_unsure(const OpenCall& open) const {
    return record(open).inferred || (open.guessed && !open.confirmed);
  }

  /// Whether a module of this one's class has had a frame in this pass.
  [[nodiscard]] bool was_framed(Index module) const {
    const std::vector<Index>& classes = tree_.facts[module].classes;
    return !classes.empty() && framed_.contains(classes.front());
  }

  /// The operator after the last call that turned out to be of no module of the model.
  [[nodiscard]] Index stranger_end() const { return stranger_end_; }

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
    facts_.push_back({.previous = std::exchange(last_call_[module], call)});
    return open_.emplace_back(OpenCall{.call = call,
                                       .module = module,
                                       .since = call,
                                       .latest_before = std::exchange(latest_, module)});
  }

  /// Notes the frame of the innermost call, and whether its module is a guess.
  void set_frame(const Frame& frame, bool guessed) {
    const LayerFacts& own = tree_.facts[top().module];
    top().frame_key = frame.key;
    top().frame_top = frame.top;
    framed_.insert(own.classes.front());
    if (own.holds_weights) {
      top().guessed = guessed;
      return;
    }
    // A layer without weights is only as sure as the calls around it are of their modules.
    record(top()).inferred |=
        guessed || std::ranges::any_of(open_, [](const OpenCall& around) {
          return (around.guessed || around.saw_stranger) && !around.confirmed && !around.exact;
        });
  }

  /// Notes that a call may have started or ended elsewhere.
  void blur(std::size_t level) {
    record(open_[level]).inferred = facts_[open_[level].call].blurred = true;
  }

  /// Corrects the guess of the innermost call's module. It must have called no other yet.
  void rename(Index module) {
    OpenCall& open = top();
    Index& previous = facts_[open.call].previous;
    last_call_[open.module] = previous;
    previous = std::exchange(last_call_[module], open.call);
    latest_ = open.module = record(open).module = module;
  }

  void note_stranger() {
    for (OpenCall& open : open_) open.saw_stranger = true;
  }

  /// Ends the innermost call before the operator `end_op`. Without `outputs`, they are read off
  /// the dataflow.
  void close(Index end_op, std::vector<Index> outputs = {}) {
    OpenCall open = top();
    open_.pop_back();
    trace::Call& call = record(open);
    const trace::Module& module = tree_.modules[open.module];
    call.end_op = end_op;
    call.inferred = is_unsure(open);
    open.outputs_given = !outputs.empty();
    Outputs found{std::move(outputs)};
    if (!open.outputs_given) {
      found = OutputFinder::find(trace_, call, module, open.exact,
                                 find_handover(open.image.get(), image_.get(), open.frame_top));
    }
    call.outputs = std::move(found.tensors);
    open.unsure_outputs = !found.sure;
    facts_[open.call].firm = !open.inlined();
    facts_[open.call].blurred |= open.inlined() && !module.standard;
    if (open.inlined()) endings_.insert(ending(open.module, open.last_site));
    if (on_close_) on_close_(open);
    if (is_stranger(open)) disown(open);
  }

  /// Marks the innermost call as announced. Without `inputs`, they are still gathered by `read`.
  void make_exact(std::vector<Index> inputs) {
    record(top()).exact = top().exact = true;
    facts_[top().call].blurred = top().guessed = false;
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

  /// Notes the stack of the step that is being attributed.
  void set_image(std::shared_ptr<const StackImage> image) { image_ = std::move(image); }

  /// Notes that the open calls have reached a place in the program: see StackEvidence::site.
  void note_site(std::uint64_t site) {
    for (OpenCall& open : open_) {
      if (open.first_site == 0) open.first_site = site;
      open.one_site &= site == open.first_site;
      open.last_site = site;
    }
    for (std::size_t level = depth(); !open_[--level].exact;) {
      if (open_[level].frame_key != 0) open_[level].image = image_;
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
  /// Whether a call that has ended ran on other weights than its module's, so was another object's.
  [[nodiscard]] bool is_stranger(const OpenCall& open) const {
    return open.frame_key != 0 && open.saw_stranger && !open.confirmed &&
           tree_.facts[open.module].holds_weights &&
           std::ranges::none_of(trace_.calls.begin() + static_cast<std::ptrdiff_t>(open.call),
                                trace_.calls.end(), &trace::Call::exact);
  }

  /// Gives a call's operators to its caller, and takes it and those within it out of the trace.
  void disown(const OpenCall& open) {
    stranger_end_ = record(open).end_op;
    for (Index op = record(open).first_op; op < stranger_end_; op = trace_.ops[op].end)
      add_op(op, is_unsure(top()));
    for (; trace_.calls.size() > open.call; trace_.calls.pop_back()) {
      last_call_[trace_.calls.back().module] = facts_.back().previous;
      facts_.pop_back();
    }
    latest_ = open.latest_before;
  }

  [[nodiscard]] std::uint64_t ending(Index module, std::uint64_t site) const {
    return site ^ std::hash<std::string>{}(tree_.modules[module].type);
  }

  const LayerTree& tree_;
  trace::Trace& trace_;
  Listener on_close_;
  std::vector<OpenCall> open_;
  std::vector<Index> last_call_;
  std::unordered_set<std::uint64_t> endings_;
  std::vector<CallFacts> facts_;      ///< Of each call of the trace.
  std::unordered_set<Index> framed_;  ///< Classes.
  std::shared_ptr<const StackImage> image_;
  Index latest_ = 0;
  Index stranger_end_ = none;
};

}  // namespace layerprof::detail::observe
