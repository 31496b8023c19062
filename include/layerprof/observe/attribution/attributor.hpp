#pragma once

// Decides which module call each operator belongs to. The evidence, strongest first: exact
// boundaries, the weights that an operator reads, the frames on the stack, and the dataflow.
// docs/layers.md describes the method and its limits.

#include <algorithm>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/call_stack.hpp>
#include <layerprof/observe/attribution/inlined_layers.hpp>
#include <layerprof/observe/attribution/instance_choice.hpp>
#include <layerprof/observe/attribution/step.hpp>

namespace layerprof::detail::observe {

class Attributor {
 public:
  /// Opens the root's call. `on_close` hears of each call that ends.
  Attributor(const LayerTree& tree, trace::Trace& trace, std::vector<Index> inputs,
             CallStack::Listener on_close = {})
      : tree_(tree), trace_(trace), calls_(tree, trace, std::move(on_close)), chooser_(calls_) {
    make_exact(calls_.open(0, 0), std::move(inputs));
  }
  Attributor(const Attributor&) = delete;
  Attributor& operator=(const Attributor&) = delete;
  ~Attributor() = default;

  [[nodiscard]] const CallStack& calls() const { return calls_; }

  /// Takes the steps of a pass as they happen, so has to predict which layer comes next.
  void take(const Step& step) {
    ahead_ = nullptr;
    foresight_ = false;
    dispatch(step);
  }

  /// Takes all the steps of a finished pass.
  void take_all(const std::vector<Step>& steps) {
    foresight_ = true;
    auto ahead = steps.begin();
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      ahead = std::find_if(std::max(ahead, step), steps.end(),
                           [&](const Step& later) { return landmark(later) != none; });
      ahead_ = ahead == steps.end() ? nullptr : &*ahead;
      dispatch(*step);
    }
  }

  void finish(std::vector<Index> outputs) {
    const Index end = trace_.ops.size();
    close_to(1, end);
    claim_for_inlined_leaf(tree_.facts[0].end);
    calls_.close(end, std::move(outputs));
  }

 private:
  void dispatch(const Step& step) {
    step_ = &step;
    unsure_ = false;
    if (step.kind == Step::Kind::exit) {
      leave();
      return;
    }
    if (!step.settled) resolve();
    if (step.kind == Step::Kind::enter) {
      enter();
    } else {
      assign();
    }
  }

  /// Brings the open calls in line with the step's evidence.
  void resolve() {
    anchor_ = step_->kind == Step::Kind::enter ? step_->module : owner_of(*step_);
    next_ = anchor_;
    if (next_ == none || (!tree_.is_leaf(next_) && calls_.is_open(next_))) next_ = upcoming();

    std::size_t frame = keep_running_frames();
    settle_inlined(frame < step_->stack.frames.size() ? &step_->stack.frames[frame] : nullptr);
    while (frame < step_->stack.frames.size()) frame = open_frame(frame);
    if (step_->kind == Step::Kind::op) open_frameless();
  }

  void enter() {
    const Index module = step_->module;
    if (calls_.top().module != module || calls_.top().exact) descend_to(module, step_->op);
    for (const Index input : step_->tensors) calls_.read(input);
    make_exact(calls_.top(), step_->tensors);
    note_site();
  }

  void leave() {
    close_to(calls_.exact_level() + 1, step_->op);
    claim_for_inlined_leaf(tree_.facts[step_->module].end);
    calls_.close(step_->op, step_->tensors);
    loose_.clear();
  }

  void assign() {
    trace::Op& op = trace_.ops[step_->op];
    op.call = calls_.top().call;
    op.inferred = unsure_ || calls_.record(calls_.top()).inferred;
    for (const Index input : trace::inputs_of(op)) calls_.read(input);
    if (step_->settled) return;
    if (anchor_ != none) calls_.touch(anchor_);
    note_site();
    if (anchor_ == none && step_->stack.optimized && !tree_.is_leaf(calls_.top().module)) {
      loose_.push_back(step_->op);
    } else {
      loose_.clear();
    }
  }

  void make_exact(OpenCall& open, std::vector<Index> inputs) {
    open.exact = true;
    calls_.record(open).inferred = false;
    open.inputs_given = !inputs.empty();
    if (open.inputs_given) calls_.record(open).inputs = std::move(inputs);
  }

  void note_site() {
    for (std::size_t level = calls_.depth(); level-- > 0;) {
      OpenCall& open = calls_.at(level);
      if (open.first_site == 0) open.first_site = step_->stack.site;
      open.last_site = step_->stack.site;
    }
  }

  /// The leaf or exact layer that a step shows beyond doubt to be running.
  [[nodiscard]] Index landmark(const Step& step) const {
    if (step.kind == Step::Kind::enter) return step.module;
    const Index owner = owner_of(step);
    return owner != none && tree_.is_leaf(owner) ? owner : none;
  }

  /// Which owner of the weights that an operator reads is running. There are several where weights
  /// are shared, or where a parameter is a layer's input.
  [[nodiscard]] Index owner_of(const Step& step) const {
    Index best = none;
    int best_score = -1;
    for (const Index owner : step.owners) {
      const auto& frames = step.stack.frames;
      const int score = (!frames.empty() && tree_.is_a(owner, frames.back().class_id) ? 8 : 0) +
                        (tree_.is_leaf(owner) ? 4 : 0) + (calls_.top().module == owner ? 2 : 0) +
                        (calls_.has_run(owner, calls_.at(0)) ? 0 : 1);
      if (score > best_score) {
        best = owner;
        best_score = score;
      }
    }
    return best;
  }

  /// The next module with weights to run: seen with foresight, else the next that was registered.
  [[nodiscard]] Index upcoming() const {
    if (foresight_) return ahead_ == nullptr ? none : landmark(*ahead_);
    for (std::size_t level = calls_.depth(); level-- > 0;) {
      const OpenCall& open = calls_.at(level);
      const Index count = tree_.facts[open.module].end - open.module;
      const Index from =
          tree_.contains(open.module, calls_.latest()) ? calls_.latest() : open.module;
      for (Index offset = 0; offset < count; ++offset) {
        const Index module = open.module + (from - open.module + offset) % count;
        if (tree_.facts[module].owns_weights && tree_.is_leaf(module) &&
            (!calls_.has_run(module, open) || (module == open.module && !open.confirmed))) {
          return module;
        }
      }
    }
    return none;
  }

  /// Closes the calls whose frames are gone, and returns the first frame that is new.
  std::size_t keep_running_frames() {
    const auto& frames = step_->stack.frames;
    std::size_t level = calls_.exact_level();
    std::size_t frame = skip_own_frames(calls_.at(level).module, 0);
    for (++level; level < calls_.depth(); ++level) {
      const OpenCall& open = calls_.at(level);
      const bool gone =
          !open.inlined() && (frame == frames.size() || frames[frame].key != open.frame_key);
      if (gone || starts_again(open)) break;
      if (!open.inlined()) frame = skip_own_frames(open.module, frame);
    }
    close_to(level, step_->op);
    return frame;
  }

  /// A loop calls layer after layer from one place, so an equal frame may be a new call.
  [[nodiscard]] bool starts_again(const OpenCall& open) const {
    if (!open.inlined() && anchor_ != none && !tree_.contains(open.module, anchor_) &&
        enclosing(anchor_, tree_.facts[open.module].classes.front()) != none) {
      return true;
    }
    if (step_->stack.site == 0 || step_->stack.site != open.first_site) return false;
    return tree_.is_leaf(open.module) || !tree_.contains(open.module, next_) ||
           calls_.has_run(next_, open);
  }

  /// Skips the frames of one call of a module: its forward, its helpers and its bases' functions.
  [[nodiscard]] std::size_t skip_own_frames(Index module, std::size_t frame) const {
    const auto& frames = step_->stack.frames;
    Index forward_of = none;
    for (; frame < frames.size() && tree_.is_a(module, frames[frame].class_id); ++frame) {
      if (!frames[frame].is_forward) continue;
      const Index class_id = frames[frame].class_id;
      const bool is_child = anchor_ != none && anchor_ != module &&
                            tree_.contains(module, anchor_) &&
                            tree_.facts[anchor_].classes.front() == class_id &&
                            tree_.facts[module].classes.front() != class_id;
      if (class_id == forward_of || is_child) break;
      forward_of = class_id;
    }
    return frame;
  }

  /// Closes the inlined calls that have returned. `frame` is the first new frame, if any.
  void settle_inlined(const Frame* frame) {
    while (calls_.top().inlined()) {
      const Judgement judgement = judge_inlined(calls_, *step_, next_);
      if (judgement.running || (frame != nullptr && anchor_ == none && awaits(frame->class_id))) {
        unsure_ |= !judgement.certain && frame == nullptr;
        return;
      }
      unsure_ |= !judgement.certain && frame == nullptr;
      close_to(calls_.depth() - 1, step_->op);
    }
  }

  /// Whether the innermost call has a child of this class, without weights, that is yet to run.
  [[nodiscard]] bool awaits(Index class_id) const {
    const auto& children = tree_.modules[calls_.top().module].children;
    return std::any_of(children.begin(), children.end(), [&](Index child) {
      return tree_.is_a(child, class_id) && !tree_.facts[child].holds_weights &&
             !calls_.has_run(child, calls_.top());
    });
  }

  /// The outermost module of a class that holds `module` and is not running yet.
  [[nodiscard]] Index enclosing(Index module, Index class_id) const {
    Index found = none;
    for (Index at = module; at != none; at = tree_.modules[at].parent) {
      if (tree_.is_a(at, class_id) && !calls_.is_open(at)) found = at;
    }
    return found;
  }

  /// Opens the call that a new frame stands for, and returns the next new frame.
  std::size_t open_frame(std::size_t index) {
    const Frame& frame = step_->stack.frames[index];
    // An inlined forward may call a helper of its own class that is not inlined.
    if (calls_.top().inlined() && !frame.is_forward &&
        tree_.is_a(calls_.top().module, frame.class_id)) {
      return index + 1;
    }
    const Choice choice = instance_for(frame);
    if (choice.module == none) return index + 1;
    descend_to(choice.module, step_->op);
    calls_.top().frame_key = frame.key;
    calls_.record(calls_.top()).inferred |= choice.inferred;
    unsure_ = false;
    return std::max(index + 1, skip_own_frames(choice.module, index));
  }

  Choice instance_for(const Frame& frame) {
    const auto fits = [&](Index module) {
      return tree_.is_a(module, frame.class_id) &&
             (frame.is_holder || !tree_.facts[module].in_sequence) &&
             (step_->kind != Step::Kind::op ||
              settings_agree(tree_.facts[module], trace_.ops[step_->op]));
    };
    if (const Index module = enclosing(anchor_, frame.class_id); module != none) return {module};
    if (const Index module = enclosing(next_, frame.class_id); module != none && fits(module)) {
      if (!foresight_) return {.module = module, .inferred = true};
      const auto& later = ahead_ == nullptr ? step_->stack.frames : ahead_->stack.frames;
      if (std::any_of(later.begin(), later.end(),
                      [&](const Frame& other) { return other.key == frame.key; })) {
        return {module};
      }
    }
    if (const Choice choice = chooser_.choose(fits, next_, frame.key); choice.module != none) {
      return choice;
    }
    const auto is_class = [&](Index module) { return tree_.is_a(module, frame.class_id); };
    const Choice choice = chooser_.choose(is_class, next_, frame.key);
    return choice.module != none ? choice : chooser_.choose_anywhere(is_class);
  }

  /// Opens the layer that runs an operator with no frame to show for it.
  void open_frameless() {
    const trace::Op& op = trace_.ops[step_->op];
    const auto leaves_no_frame = [&](Index module) {
      return !step_->stack.available || !tree_.facts[module].always_framed;
    };
    if (tree_.is_leaf(calls_.top().module)) return;
    if (anchor_ == none) {
      if (step_->stack.available && !op.name.ends_with("_norm")) return;
      const auto fits = [&](Index module) {
        return tree_.modules[module].standard && !tree_.facts[module].holds_weights &&
               leaves_no_frame(module) && named_after(tree_.modules[module].type, op) &&
               settings_agree(tree_.facts[module], op);
      };
      if (const Index module = chooser_.choose(fits, next_, 0).module; module != none) {
        descend_to(module, step_->op);
        calls_.record(calls_.top()).inferred = true;
      }
      return;
    }
    // The weights may have been handed to this call, or used by a parent as tied weights are.
    const OpenCall& firm = calls_.at(calls_.firm_level());
    if (calls_.is_open(anchor_) || !tree_.contains(firm.module, anchor_)) return;
    if (leaves_no_frame(anchor_)) {
      open_by_weights();
    } else if (const Index parent = tree_.modules[anchor_].parent;
               !calls_.has_run(anchor_, firm) && !calls_.is_open(parent) &&
               !tree_.modules[parent].standard) {
      descend_to(parent, step_->op);
    }
  }

  void open_by_weights() {
    std::vector<Index> leading;
    if (tree_.is_leaf(anchor_) && !tree_.modules[anchor_].standard) {
      const auto count = static_cast<std::ptrdiff_t>(count_leading_ops(trace_, loose_, step_->op));
      leading.assign(loose_.end() - count, loose_.end());
      loose_.erase(loose_.end() - count, loose_.end());
    }
    const bool doubtful = !tree_.modules[anchor_].standard && !(loose_.empty() && leading.empty());
    descend_to(anchor_, leading.empty() ? step_->op : leading.front());
    claim(leading);
    unsure_ = doubtful;
  }

  /// Opens `module`, and the modules between it and the calls that are running.
  void descend_to(Index module, Index first_op) {
    while (calls_.top().inlined() && !tree_.contains(calls_.top().module, module)) {
      close_to(calls_.depth() - 1, first_op);
    }
    claim_for_inlined_leaf(module);
    const Index from = calls_.top().module;
    std::vector<Index> path{module};
    if (!step_->settled && module != from && tree_.contains(from, module)) {
      for (Index at = tree_.modules[module].parent; at != from; at = tree_.modules[at].parent) {
        if (tree_.facts[at].kind != LayerKind::collection) path.push_back(at);
      }
    }
    // What ran just before an inlined module's first layer may be that module's own.
    if (path.size() > 1 && !tree_.modules[path.back()].standard) {
      for (const Index op : loose_) trace_.ops[op].inferred = true;
    }
    loose_.clear();
    for (auto at = path.rbegin(); at != path.rend(); ++at) calls_.open(*at, first_op);
  }

  void close_to(std::size_t depth, Index end_op) {
    while (calls_.depth() > depth) {
      claim_for_inlined_leaf(tree_.facts[calls_.top().module].end);
      calls_.close(end_op);
      loose_.clear();
    }
  }

  /// An inlined leaf without weights leaves no evidence at all. If one was registered between the
  /// latest layer and `before`, it gets the operators that ran in between.
  void claim_for_inlined_leaf(Index before) {
    if (loose_.empty()) return;
    for (const Index child : tree_.modules[calls_.top().module].children) {
      if (child <= calls_.latest() || child >= before || !tree_.is_leaf(child) ||
          tree_.modules[child].standard || tree_.facts[child].owns_weights) {
        continue;
      }
      const auto count = static_cast<std::ptrdiff_t>(count_unary_ops(trace_, loose_));
      if (count == 0) return;
      const std::vector<Index> ops(loose_.begin(), loose_.begin() + count);
      loose_.erase(loose_.begin(), loose_.begin() + count);
      calls_.record(calls_.open(child, ops.front())).inferred = true;
      claim(ops);
      calls_.close(trace_.ops[ops.back()].end);
      return;
    }
  }

  /// Hands operators that have already run to the innermost call.
  void claim(const std::vector<Index>& ops) {
    for (const Index op : ops) {
      trace_.ops[op].call = calls_.top().call;
      trace_.ops[op].inferred = true;
      for (const Index input : trace::inputs_of(trace_.ops[op])) calls_.read(input);
    }
  }

  const LayerTree& tree_;
  trace::Trace& trace_;
  CallStack calls_;
  InstanceChooser chooser_;
  bool foresight_ = false;
  const Step* step_ = nullptr;
  const Step* ahead_ = nullptr;  ///< With foresight, the first landmark from this step on.
  Index anchor_ = none;          ///< The module that the step's weights or boundary point to.
  Index next_ = none;
  bool unsure_ = false;
  /// The container's latest operators that no evidence ties to it, in optimized code.
  std::vector<Index> loose_;
};

}  // namespace layerprof::detail::observe
