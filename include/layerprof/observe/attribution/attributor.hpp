#pragma once

// Attribution: decides which module call each operator of a pass belongs to. A torch::nn::Module
// has neither hooks nor a virtual `forward`, so the calls have to be worked out from evidence.
//
// Take a model whose modules are registered as block, block.fc, block.relu and head:
//
//     Tensor Block::forward(Tensor x) { return x + relu(fc(x)); }
//     Tensor Net::forward(Tensor x) { return head(block(x)); }
//
// For each operator the Recorder emits a Step with two kinds of evidence: the classes whose member
// functions are on the stack (the frames), and the modules that own the weights that it reads.
//
//        operator  frames               weights of  ->  belongs to
//     0  t         Net, Block, Linear   block.fc        block.fc
//     1  addmm     Net, Block, Linear   block.fc        block.fc
//     2  relu      Net, Block, ReLU                     block.relu
//     3  add       Net, Block                           block, as the row "block/add"
//     4  t         Net, Linear          head            head
//     5  addmm     Net, Linear          head            head
//
// The Attributor keeps a stack of open calls, which starts with Net's. At each step it closes the
// calls whose frames are gone, opens a call for each new frame, and gives the operator to the
// innermost call. A frame names only a class, so the instance has to come from somewhere else:
//
//     0  Two frames are new. The weight is block.fc's, so they are `block` and `block.fc`.
//     1  The frames are the same, so the same calls go on.
//     2  Linear's frame is gone: close block.fc. A ReLU has no weights, but `block` has only one
//        child of that class: open block.relu. Had it two alike, the order of registration would
//        decide, and the call would be marked as inferred.
//     3  ReLU's frame is gone: close block.relu. The innermost call is now `block` itself.
//     4  Block's frame is gone: close `block`. The new Linear frame reads head's weight: open it.
//
// The Trace ends up with these calls and operators: Net 0-5, block 0-3, block.fc 0-1, block.relu 2
// and head 4-5. A call's inputs are the older tensors that its operators read, and its outputs are
// the tensors that it made and that outlive it.
//
// If the compiler inlines Block::forward, no step has a Block frame. Step 0 still opens `block`,
// as the parent of block.fc, but only the dataflow shows where it ends. Step 3 stays in `block`
// because it reads no older tensor than the block's input, and is marked as inferred. Step 4 reads
// head's weight, which closes `block`.
//
// An exact boundary needs no guessing. The runtime announces it, as an `enter` and an `exit` step,
// for TorchScript and .pt2 modules, for the children of a Sequential, and for a LayerScope.
//
//     call_stack.hpp       the open calls, with their inputs
//     weight_clues.hpp     which module the weights point to, and which runs next
//     frame_matcher.hpp    which open calls the frames confirm, and which module a new frame is
//     instance_choice.hpp  which of several modules of one class is running, without weights
//     inlined_layers.hpp   whether a call that has no frame is still running
//     loose_ops.hpp        which operators without weights an inlined layer ran
//     repeats.hpp          whether a loop starts a new call, or runs within one
//     outputs.hpp          what a call returned
//     handover.hpp         what its caller's stack frame shows of that
//     without_stack.hpp    where a standard layer starts and ends, if no stack can be read
//     doubts.hpp           which rows the evidence left open, once the pass has ended
//     call_editor.hpp      opening and closing calls, and moving operators to inlined leaves

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/call_editor.hpp>
#include <layerprof/observe/attribution/frame_matcher.hpp>

namespace layerprof::detail::observe {

class Attributor {
 public:
  /// Opens the model's own call. `on_close` is called for each call that ends.
  Attributor(const LayerTree& tree, trace::Trace& trace, std::vector<Index> inputs,
             CallStack::Listener on_close = {})
      : tree_(tree), trace_(trace), calls_(tree, trace, std::move(on_close)) {
    calls_.open(0, 0);
    calls_.make_exact(std::move(inputs));
  }
  Attributor(const Attributor&) = delete;
  Attributor& operator=(const Attributor&) = delete;

  [[nodiscard]] const CallStack& calls() const { return calls_; }

  /// Attributes one step while the pass runs, as hooks need. It has to guess what runs next.
  void take(const Step& step) { attribute({.step = step}); }

  /// Attributes the steps of a finished pass. It can look ahead, so it guesses less than `take`.
  void take_all(const std::vector<Step>& steps) {
    auto ahead = steps.begin();
    for (auto step = steps.begin(); step != steps.end(); ++step) {
      ahead = std::find_if(std::max(ahead, step), steps.end(),
                           [&](const Step& later) { return landmark(calls_, later) != none; });
      attribute(
          {.step = *step, .sees_ahead = true, .ahead = ahead == steps.end() ? nullptr : &*ahead});
    }
  }

  /// What the operators read and made that an inlined layer may yet turn out to have run.
  [[nodiscard]] std::vector<Index> loose_tensors() const {
    constexpr std::size_t most_ops = 16;
    std::vector<Index> tensors;
    for (const LooseOp& each : first_few(editor_.loose(), most_ops)) {
      std::ranges::copy(trace::inputs_of(trace_.ops[each.op]), std::back_inserter(tensors));
      std::ranges::copy(trace_.ops[each.op].outputs, std::back_inserter(tensors));
    }
    return tensors;
  }

  /// Closes the calls whose end will not be announced, once the model is known to have returned.
  void close_returned() { editor_.close_to(calls_.exact_level() + 1, trace_.ops.size()); }

  /// Closes all calls. `outputs` are what the model returned.
  void finish(std::vector<Index> outputs) {
    editor_.close_to(1, trace_.ops.size());
    editor_.close(trace_.ops.size(), std::move(outputs));
  }

 private:
  void attribute(Clues clues) {
    const Step& step = clues.step;
    unsure_ = false;
    calls_.set_image(step.stack.image);
    if (step.kind == Step::Kind::exit || step.kind == Step::Kind::returned) {
      editor_.close_to(calls_.exact_level() + 1, step.op);
      if (step.kind == Step::Kind::exit) editor_.close(step.op, step.tensors);
      return;
    }
    if (!step.settled) {
      read_weight_clues(calls_, clues);
      update_calls(clues);
    }
    step.kind == Step::Kind::enter ? enter(step) : assign(clues);
    calls_.set_image(nullptr);
  }

  /// Such an operator opens no call. It gets its layer later, from the operator that made its node.
  [[nodiscard]] bool is_backward(const Step& step) const {
    return step.kind == Step::Kind::op && trace_.ops[step.op].is_backward();
  }

  /// Closes and opens calls until the innermost is the one that the step's evidence points to.
  void update_calls(const Clues& clues) {
    const Step& step = clues.step;
    const std::vector<Frame>& frames = step.stack.frames;
    const FrameMatcher matcher(calls_, clues);
    if (const Index module = matcher.corrected_guess(); module != none) calls_.rename(module);
    auto [depth, frame, doubtful] = matcher.still_running();
    // If a call may not have ended, the one that follows it may not have begun.
    std::vector<std::uint64_t> blurred_keys;
    for (const std::size_t level : doubtful) {
      calls_.blur(level);
      if (level >= depth) blurred_keys.push_back(calls_.at(level).frame_key);
    }
    editor_.close_to(depth, step.op);
    close_inlined(clues, frame < frames.size() ? &frames[frame] : nullptr);
    if (is_backward(step)) return;
    const std::uint64_t last_stranger = std::exchange(stranger_key_, 0);
    while (frame < frames.size()) {
      const Choice choice = matcher.module_of(frames[frame], chooser_);
      if (choice.module == none) {
        unsure_ |= choice.inferred;
        ++frame;
        continue;
      }
      if (is_stranger(frames[frame], choice.module, step, last_stranger)) {
        stranger_key_ = frames[frame].key;
        return;
      }
      editor_.descend_to(choice.module, step.op);
      calls_.set_frame(frames[frame], choice.inferred || last_stranger != 0);
      if (std::ranges::count(blurred_keys, frames[frame].key) > 0) calls_.blur(calls_.depth() - 1);
      unsure_ = false;
      frame = std::max(frame + 1, matcher.skip_own_frames(choice.module, frame));
    }
    if (step.kind != Step::Kind::op || tree_.is_leaf(calls_.top().module)) return;
    clues.owner == none ? open_by_operator_name(clues) : open_by_weights(clues);
  }

  /// Whether a new frame is not `module`'s but another object's of its class, as of a second model.
  /// `last_key` is that of such a frame at the operator before, or 0.
  bool is_stranger(const Frame& frame, Index module, const Step& step, std::uint64_t last_key) {
    if (step.kind != Step::Kind::op || !step.owners.empty()) return false;
    const LayerFacts& facts = tree_.facts[module];
    if (frame.key == last_key) return true;
    if (facts.holds_weights) return tree_.modules[module].standard && step.reads_stranger;
    if (last_key == 0 && calls_.stranger_end() != step.op) return false;
    // A layer without weights that follows a stranger may be that one's neighbour.
    if (frame.is_holder && !facts.in_sequence) return true;
    unsure_ = true;
    return calls_.has_run(module, calls_.at(calls_.firm_level()));
  }

  /// Closes the inlined calls that have returned. `frame` is the first new frame, if any.
  void close_inlined(const Clues& clues, const Frame* frame) {
    while (calls_.top().inlined()) {
      const Judgement judgement = judge_inlined(calls_, clues);
      unsure_ |= !judgement.certain && frame == nullptr;
      if (judgement.running ||
          (frame != nullptr && clues.owner == none && awaits_child(calls_, frame->class_id)))
        return;
      editor_.close_to(calls_.depth() - 1, clues.step.op);
    }
  }

  /// Opens a standard layer that left no frame and has no weights, such as a MaxPool2d for
  /// aten::max_pool2d. Where the stack can be read, only norms can be missing from it.
  void open_by_operator_name(const Clues& clues) {
    const Step& step = clues.step;
    const trace::Op& op = trace_.ops[step.op];
    if (step.stack.available && !op.name.ends_with("_norm")) return;
    const auto fits = [&](Index module) {
      return tree_.modules[module].standard && !tree_.facts[module].holds_weights &&
             may_lack_frame(module, step) && named_after(tree_.modules[module].type, op) &&
             settings_agree(tree_.facts[module], op);
    };
    if (const Index module = chooser_.choose(fits, clues, 0).module; module != none) {
      editor_.descend_to(module, step.op);
      calls_.record(calls_.top()).inferred = true;
    }
  }

  /// Opens the module whose weights the operator reads, though no frame shows that it is running.
  void open_by_weights(const Clues& clues) {
    const Index owner = clues.owner;
    const Index parent = tree_.modules[owner].parent;
    // Weights from outside the running call were passed to it, and do not mean a new call.
    const OpenCall& firm = calls_.at(calls_.firm_level());
    if (calls_.is_open(owner) || !tree_.contains(firm.module, owner)) return;
    if (may_lack_frame(owner, clues.step)) {
      unsure_ = editor_.open_inlined(owner, clues.step.op);
    } else if (!calls_.has_run(owner, firm) && !calls_.is_open(parent) &&
               !tree_.modules[parent].standard) {
      // A call of the owner would have left a frame, so its inlined parent is using the weights.
      editor_.descend_to(parent, clues.step.op);
    }
  }

  [[nodiscard]] bool may_lack_frame(Index module, const Step& step) const {
    return !step.stack.available || !tree_.facts[module].always_framed;
  }

  /// Opens the call at an exact boundary, unless its frame has opened it already.
  void enter(const Step& step) {
    if (calls_.top().module != step.module || calls_.top().exact)
      editor_.descend_to(step.module, step.op, !step.settled);
    for (const Index input : step.tensors) calls_.read(input);
    calls_.note_site(step.stack.site);
    calls_.make_exact(step.tensors);
    calls_.facts(calls_.top().call).sees_all = step.sees_all;
  }

  /// With a stack, these would have frames. Custom layers are in doubt whenever they have none.
  void doubt_standard_layers(const Step& step) {
    for (std::size_t level = calls_.firm_level() + 1; level < calls_.depth(); ++level) {
      const Index module = calls_.at(level).module;
      if (tree_.modules[module].standard &&
          !(tree_.is_weighted_leaf(module) && is_shown_by_weights(calls_, step)))
        calls_.blur(level);
    }
  }

  /// Gives the step's operator to the innermost call.
  void assign(const Clues& clues) {
    const Step& step = clues.step;
    if (!can_read_stack && !step.settled) doubt_standard_layers(step);
    calls_.add_op(step.op, unsure_ || calls_.is_unsure(calls_.top()));
    if (step.settled) return;
    if (step.reads_stranger) calls_.note_stranger();
    calls_.facts(calls_.top().call).optimized |= step.stack.optimized;
    if (clues.owner != none) calls_.touch(clues.owner);
    calls_.note_site(step.stack.site);
    editor_.note_op({step.op, step.stack.site}, clues.owner == none && step.stack.optimized &&
                                                    !is_backward(step) &&
                                                    !tree_.is_leaf(calls_.top().module));
  }

  const LayerTree& tree_;
  trace::Trace& trace_;
  CallStack calls_;
  CallEditor editor_{calls_};
  InstanceChooser chooser_{calls_};
  bool unsure_ = false;             ///< The current operator could belong to another call too.
  std::uint64_t stranger_key_ = 0;  ///< Of the stranger's frame that the last operator ran in.
};

}  // namespace layerprof::detail::observe
