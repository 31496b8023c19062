#pragma once

// Makes one trace of those of a pass's threads. The operators go in the order in which they ended,
// which puts each after those whose results it reads. So the operators of a call may have other
// threads' between them; only those of a standard layer stay together.

#include <algorithm>
#include <cstdint>
#include <tuple>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/threads/hosts.hpp>
#include <layerprof/observe/threads/ownership.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::observe {

class TraceJoiner {
 public:
  TraceJoiner(const std::vector<ThreadTrace>& threads, const Ownership& ownership)
      : ownership_(ownership),
        parts_(mapped(threads, [](const ThreadTrace& each) { return Part{each}; })) {}

  trace::Trace join() {
    const trace::Trace& own = parts_.front().from.trace;
    trace_ = {.modules = own.modules,
              .weights = own.weights,
              .doubts = own.doubts,
              .first_node = own.first_node};
    for (const Index input : own.calls.front().inputs) tensor_for(parts_.front(), input);
    for (const Entry& entry : in_order()) add_op(*entry.part, entry.op);
    for (Part& part : parts_) {
      if (&part != parts_.data() && part.thread == 0) continue;
      part.find_places(trace_.ops.size());
      add_calls(part);
      add_lifetimes(part);
      for (Index module = 0; module < part.from.trace.modules.size(); ++module)
        trace_.modules[module].inferred |= part.from.trace.modules[module].inferred;
    }
    for (trace::Range range : own.ranges) {
      std::tie(range.first_op, range.end_op) = extent(parts_.front(), range.first_op, range.end_op);
      trace_.ranges.push_back(std::move(range));
    }
    trace_.calls.front().first_op = 0;
    trace_.calls.front().end_op = trace_.ops.size();
    find_hosts(trace_);
    discount_waiting_scopes(trace_);
    trace::sort_calls(trace_);
    return std::move(trace_);
  }

 private:
  /// A thread's trace, and where its records are in the joined one.
  struct Part {
    const ThreadTrace& from;
    std::size_t thread = 0;
    std::vector<Index> ops = std::vector<Index>(from.trace.ops.size(), none);
    std::vector<Index> tensors = std::vector<Index>(from.trace.tensors.size(), none);
    std::vector<Index> starts{};  ///< For each place in its operators: that of the next one kept.
    std::vector<Index> ends{};    ///< And the place after the last one kept.

    void find_places(Index all) {
      starts.assign(ops.size() + 1, all);
      ends.assign(ops.size() + 1, 0);
      for (Index op = ops.size(); op-- > 0;) starts[op] = std::min(ops[op], starts[op + 1]);
      for (Index op = 0; op < ops.size(); ++op)
        ends[op + 1] = ops[op] == none ? ends[op] : ops[op] + 1;
    }
  };

  struct Entry {
    std::int64_t ended_ns;
    Part* part;
    Index op;
  };

  static std::pair<Index, Index> extent(const Part& part, Index first, Index end) {
    return {part.starts[first], std::max(part.starts[first], part.ends[end])};
  }

  std::vector<Entry> in_order() {
    std::vector<Entry> entries;
    for (Part& part : parts_) {
      const trace::Trace& from = part.from.trace;
      const std::size_t first = entries.size();
      for (const Index op : trace::top_level_ops(from)) {
        if (ownership_.is_ours(from.ops[op])) entries.push_back({from.ops[op].ended_ns, &part, op});
      }
      for (std::size_t at = entries.size(); at-- > first + 1;) {
        const Index call = from.ops[entries[at].op].call;
        const trace::Module& module = from.modules[from.calls[call].module];
        if (from.ops[entries[at - 1].op].call == call && module.standard && module.children.empty())
          entries[at - 1].ended_ns = entries[at].ended_ns;
      }
    }
    sort_by(entries, {}, &Entry::ended_ns);
    return entries;
  }

  void add_op(Part& part, Index first) {
    if (part.thread == 0 && &part != parts_.data()) part.thread = ++threads_;
    const Index end = part.from.trace.ops[first].end;
    const Index place = trace_.ops.size();
    const auto move_all = [&](std::vector<Index>& tensors) {
      for (Index& tensor : tensors) {
        tensor = tensor_for(part, tensor);
        note_use(tensor, place + end - first);
      }
    };
    for (Index index = first; index < end; ++index) {
      trace::Op op = part.from.trace.ops[index];
      part.ops[index] = trace_.ops.size();
      op.thread = part.thread;
      op.end = place + (op.end - first);
      if (op.parent != none) op.parent = part.ops[op.parent];
      for (trace::Argument& argument : op.arguments) move_all(argument.tensors);
      move_all(op.steers);
      move_all(op.outputs);
      trace_.ops.push_back(std::move(op));
    }
  }

  void note_use(Index tensor, Index until) {
    tensor_ends_[tensor] = until;
    if (const Index storage = trace_.tensors[tensor].storage; storage != none)
      storage_ends_[storage] = until;
  }

  /// What came to a thread from outside is the latest value at that address, if there is one.
  Index tensor_for(Part& part, Index index) {
    Index& place = part.tensors[index];
    if (place != none) return place;
    trace::Tensor tensor = part.from.trace.tensors[index];
    const void* address = part.from.tensors[index];
    const auto known = latest_.find(address);
    if (known != latest_.end() && tensor.producer == none) return place = known->second;
    place = trace_.tensors.size();
    const bool is_weight = known != latest_.end() && trace_.tensors[known->second].weight != none;
    if (address != nullptr && !is_weight) latest_[address] = place;
    if (tensor.producer != none) tensor.producer = part.ops[tensor.producer];
    if (tensor.storage != none) tensor.storage = storage_for(part, tensor.storage);
    tensor.released_before = tensor.last_reader = tensor.let_go_at = none;
    trace_.tensors.push_back(std::move(tensor));
    tensor_ends_.push_back(0);
    return place;
  }

  Index storage_for(const Part& part, Index index) {
    const trace::Storage& own = part.from.trace.storages[index];
    const auto [entry, is_new] =
        storages_.try_emplace(part.from.storages[index], trace_.storages.size());
    if (is_new) {
      trace_.storages.push_back({.producer = own.producer == none ? none : part.ops[own.producer]});
      storage_ends_.push_back(0);
    }
    std::int64_t& bytes = trace_.storages[entry->second].bytes;
    bytes = std::max(bytes, own.bytes);
    return entry->second;
  }

  /// A thread that has gone idle notices no deaths. Those are put right after the last use.
  void add_lifetimes(const Part& part) {
    const trace::Trace& from = part.from.trace;
    const auto note = [&](Index& moment, Index noticed, Index last_use) {
      if (noticed == none) return;
      const bool idle = part.thread != 0 && noticed == from.ops.size();
      moment = std::min(moment, idle ? last_use : std::max(last_use, part.starts[noticed]));
    };
    for (Index index = 0; index < part.tensors.size(); ++index) {
      if (const Index at = part.tensors[index]; at != none)
        note(trace_.tensors[at].released_before, from.tensors[index].released_before,
             tensor_ends_[at]);
    }
    for (Index index = 0; index < from.storages.size(); ++index) {
      if (const auto at = storages_.find(part.from.storages[index]); at != storages_.end())
        note(trace_.storages[at->second].freed_before, from.storages[index].freed_before,
             storage_ends_[at->second]);
    }
  }

  /// Another thread's own call 0 becomes that of the pass.
  void add_calls(Part& part) {
    const trace::Trace& from = part.from.trace;
    const bool own = part.thread == 0;
    const auto is_ours = [&](Index tensor) {
      return own || part.tensors[tensor] != none || ownership_.is_ours(part.from, tensor);
    };
    std::vector<Index> places(from.calls.size(), 0);
    for (Index index = own ? 0 : 1; index < from.calls.size(); ++index) {
      trace::Call call = from.calls[index];
      std::tie(call.first_op, call.end_op) = extent(part, call.first_op, call.end_op);
      for (std::vector<Index>* tensors : {&call.inputs, &call.outputs}) {
        std::erase_if(*tensors, [&](Index tensor) { return !is_ours(tensor); });
        for (Index& tensor : *tensors) tensor = tensor_for(part, tensor);
      }
      if (!own && call.first_op == call.end_op && call.outputs.empty()) continue;
      if (call.parent != none) call.parent = places[call.parent];
      places[index] = trace_.calls.size();
      trace_.calls.push_back(std::move(call));
    }
    for (Index op = 0; op < part.ops.size(); ++op) {
      if (part.ops[op] != none) trace_.ops[part.ops[op]].call = places[from.ops[op].call];
    }
  }

  const Ownership& ownership_;
  std::vector<Part> parts_;
  trace::Trace trace_;
  std::unordered_map<const void*, Index> latest_;
  std::unordered_map<const void*, Index> storages_;
  std::vector<Index> tensor_ends_;  ///< The place after the last operator that used each.
  std::vector<Index> storage_ends_;
  std::size_t threads_ = 0;
};

/// The first thread is the calling one. With `lost`, some other could not be recorded whole.
inline trace::Trace join_traces(std::vector<ThreadTrace> threads, bool lost) {
  const Ownership ownership(threads);
  bool any = false;
  bool unfinished = false;
  for (std::size_t at = 1; at < threads.size(); ++at) {
    const trace::Trace& other = threads[at].trace;
    for (const Index index : trace::top_level_ops(other)) {
      const bool ours = ownership.is_ours(other.ops[index]);
      any |= ours;
      unfinished |= ownership.is_unfinished(other.ops[index]);
      lost |= !ours && ownership.touches_model(threads[at], other.ops[index]);
    }
  }
  trace::Trace trace = any ? TraceJoiner(threads, ownership).join() : std::move(threads[0].trace);
  if (any) {
    trace.doubts.push_back(
        {{.kind = CaveatKind::other_threads,
          .figures = {"peak_activation_bytes"},
          .message = "the model runs operators on threads of its own, so its peak of memory "
                     "depends on how they fall in a pass, and lacks those threads' workspace."}});
  }
  if (lost || unfinished) {
    Caveat caveat{CaveatKind::other_threads, Certainty::at_least, work_figures()};
    caveat.figures.emplace_back("speed_ms");
    caveat.message =
        unfinished
            ? "a thread was still working on this pass's tensors when the model returned. What it "
              "had not finished is left out."
            : "another thread used the model's weights or state, or could not be followed, and no "
              "tensor "
              "links that work to this pass. It is left out, as if it were another request's.";
    trace.doubts.push_back({std::move(caveat)});
  }
  return trace;
}

}  // namespace layerprof::detail::observe
