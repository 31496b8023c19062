#pragma once

// What a call returned, where no boundary showed it. A function's locals die when it returns, so
// its results are among the tensors that it made and that the model still holds. But not all are:
//
//     Tensor forward(Tensor x) { x = norm(x); return proj(x); }
//
// The caller destroys a by-value argument, so the norm's result outlives this call too. And a
// result may be dead by the next operator, as the second one is in `std::get<0>(block(x))`.

#include <algorithm>
#include <functional>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/observe/attribution/handover.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

struct Outputs {
  std::vector<Index> tensors{};  ///< In the order in which they were made.
  bool sure = true;              ///< The evidence allows no other list, and no other order.
};

class OutputFinder {
 public:
  /// With `at_exit`, the call's end was announced, so its caller has not dropped anything yet.
  static Outputs find(const trace::Trace& trace, const trace::Call& call,
                      const trace::Module& module, bool at_exit, const Handover& handover) {
    if (call.first_op == call.end_op) return {call.inputs, !call.inputs.empty()};
    OutputFinder finder(trace, call);
    if (module.standard) return {finder.of_standard(module.type)};
    const bool agrees = at_exit || !handover.seen || finder.take_in(handover);
    Outputs outputs = finder.of_custom(at_exit);
    outputs.sure &= agrees;
    return outputs;
  }

 private:
  OutputFinder(const trace::Trace& trace, const trace::Call& call) : trace_(trace), call_(call) {
    for (Index op = call.first_op; op < call.end_op; op = trace.ops[op].end) {
      for (const Index input : trace::inputs_of(trace.ops[op])) read_.insert(input);
      last_ = op;
    }
    for (Index op = call.first_op; op < call.end_op; op = trace.ops[op].end) sort_results_of(op);
  }

  [[nodiscard]] bool is_alive(Index tensor) const {
    return trace_.tensors[tensor].released_before > call_.end_op;
  }

  [[nodiscard]] bool is_on_older_memory(const trace::Tensor& result) const {
    if (result.storage == none) return false;
    const Index maker = trace_.storages[result.storage].producer;
    return maker == none || maker < call_.first_op;
  }

  void sort_results_of(Index index) {
    const trace::Op& op = trace_.ops[index];
    const bool in_place = !trace::written_by(op).empty();
    const bool partly_used = std::ranges::any_of(
        op.outputs, [&](Index output) { return is_alive(output) || read_.contains(output); });
    for (const Index output : op.outputs) {
      const trace::Tensor& tensor = trace_.tensors[output];
      if (tensor.weight != none && index != last_) continue;
      const bool on_older_memory = is_on_older_memory(tensor);
      if (read_.contains(output)) {
        if (is_alive(output) && !on_older_memory) read_and_alive_.push_back(output);
        if (tensor.released_before == call_.end_op) read_and_dead_.push_back(output);
      } else if (is_alive(output)) {
        (in_place && on_older_memory ? overwritten_ : fresh_).push_back(output);
      } else if (!in_place && tensor.released_before == call_.end_op) {
        (partly_used ? spare_ : dropped_).push_back(output);
      }
    }
  }

  /// Whether the call let go of an input while it ran, as `x = norm(x)` does with a by-value `x`.
  [[nodiscard]] bool reassigned_an_argument() const {
    return std::ranges::any_of(call_.inputs, [&](Index input) {
      const Index op = trace_.tensors[input].let_go_at;
      return op > call_.first_op && op < call_.end_op;
    });
  }

  static void append(std::vector<Index>& tensors, const std::vector<Index>& more) {
    tensors.insert(tensors.end(), more.begin(), more.end());
    std::ranges::sort(tensors);
  }

  std::vector<Index> of_standard(const std::string& type) {
    std::vector<Index> tensors = fresh_.empty() ? overwritten_ : fresh_;
    if (tensors.empty()) tensors = read_and_alive_;
    append(tensors, dropped_);
    if (is_one_of(type, "LSTM GRU RNN LSTMCell")) append(tensors, spare_);
    return tensors.empty() ? trace_.ops[last_].outputs : tensors;
  }

  /// Corrects the candidates by the caller's frame. Returns whether that shows the very same.
  bool take_in(const Handover& handover) {
    const auto is_in = [](const std::vector<Index>& tensors) {
      return [&tensors](Index tensor) { return std::ranges::count(tensors, tensor) > 0; };
    };
    const auto is_written = is_in(handover.written);
    bool agrees = !handover.list && std::ranges::none_of(call_.inputs, is_written);
    for (const Index tensor : read_and_dead_) {
      agrees &= !is_written(tensor);
      // The caller's frame had it already if it is a by-value argument.
      if (is_written(tensor) && !is_in(handover.older)(tensor)) dropped_.push_back(tensor);
    }
    if (!handover.list && std::ranges::any_of(fresh_, is_written))
      agrees &= std::erase_if(read_and_alive_, std::not_fn(is_written)) == 0;
    for (const auto* tensors : {&fresh_, &overwritten_, &read_and_alive_})
      agrees &= std::ranges::all_of(*tensors, is_in(handover.held));
    return agrees;
  }

  Outputs of_custom(bool at_exit) {
    if (at_exit) {
      dropped_.clear();
      spare_.clear();
    }
    const std::size_t candidates = fresh_.size() + overwritten_.size() + read_and_alive_.size();
    const bool sure = candidates == 1 && dropped_.empty() && spare_.empty();
    if (candidates > 1) drop_leftovers();
    std::vector<Index> tensors = std::move(fresh_);
    for (const auto* more : {&overwritten_, &read_and_alive_, &dropped_}) append(tensors, *more);
    if (tensors.empty()) tensors = trace_.ops[last_].outputs;
    return {tensors.empty() ? call_.inputs : tensors, sure};
  }

  /// Takes out what is likelier to be a reassigned argument, or a cache, than a result.
  void drop_leftovers() {
    const auto is_used_later = [&](Index tensor) {
      const Index reader = trace_.tensors[tensor].last_reader;
      return reader != none && reader >= call_.end_op;
    };
    const std::vector<Index> all = read_and_alive_;
    const bool reassigned = reassigned_an_argument();
    std::erase_if(read_and_alive_, [&](Index tensor) {
      const bool dies_unread = trace_.tensors[tensor].released_before != none;
      return !is_used_later(tensor) && (dies_unread || (reassigned && tensor == all.back()));
    });
    if (fresh_.empty() && read_and_alive_.empty() && overwritten_.empty()) read_and_alive_ = all;
    if (fresh_.empty() && read_and_alive_.empty()) return;
    std::erase_if(overwritten_, [&](Index tensor) {
      return trace_.storages[trace_.tensors[tensor].storage].producer == none;
    });
  }

  const trace::Trace& trace_;
  const trace::Call& call_;
  std::unordered_set<Index> read_;
  Index last_ = none;
  // What the call made, by what became of it.
  std::vector<Index> fresh_;           ///< Alive, and not read by the call.
  std::vector<Index> overwritten_;     ///< The same, but an older tensor that it changed in place.
  std::vector<Index> read_and_alive_;  ///< A result, a member, or a by-value argument.
  std::vector<Index> read_and_dead_;   ///< Since its last operator: a local, or a dropped result.
  std::vector<Index> dropped_;         ///< Never read, and dead since its last operator.
  std::vector<Index> spare_;           ///< The same, of an operator whose other results were used.
};

}  // namespace layerprof::detail::observe
