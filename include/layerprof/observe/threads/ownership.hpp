#pragma once

// Tells a model's operators on other threads from strangers'. An operator is the model's if tensors
// link it to the pass: it reads what the pass made or was given, or the pass reads what it made.
// Weights are no link, since another thread may be serving the same model.

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <layerprof/result/trace.hpp>

namespace layerprof::detail::observe {

/// One thread's trace, with the addresses by which other threads know its tensors and storages.
struct ThreadTrace {
  trace::Trace trace;
  std::vector<const void*> tensors{};  ///< Null for one that was not followed.
  std::vector<const void*> storages{};
};

class Ownership {
 public:
  /// The first is the calling thread's.
  explicit Ownership(const std::vector<ThreadTrace>& threads) {
    for (const ThreadTrace& thread : threads) note_what_was_made(thread);
    const ThreadTrace& own = threads.front();
    const trace::Call& pass = own.trace.calls.front();
    for (const Index input : pass.inputs) made_.insert(storage_of(own, input));
    made_.erase(nullptr);
    own_storages_.insert(own.storages.begin(), own.storages.end());
    own_storages_.erase(nullptr);
    link(&own, own, pass.inputs);
    link(&own, own, pass.outputs);
    for (const ThreadTrace& thread : threads) {
      for (const Index index : trace::top_level_ops(thread.trace)) {
        const trace::Op& op = thread.trace.ops[index];
        link(&op, thread, trace::inputs_of(op));
        link(&op, thread, op.outputs);
        const trace::Call& call = thread.trace.calls[op.call];
        if (&thread == &own) {
          link(&op, &own);
        } else if (op.call != 0 && trace::is_leaf(thread.trace.modules, call.module)) {
          link(&op, &call);
        }
      }
    }
    for (std::vector<const void*> next{&own}; !next.empty();) {
      const void* node = next.back();
      next.pop_back();
      if (ours_.insert(node).second)
        next.insert(next.end(), links_[node].begin(), links_[node].end());
    }
  }

  /// One that was still running when the pass returned is not.
  [[nodiscard]] bool is_ours(const trace::Op& op) const {
    return op.ended_ns != 0 && ours_.contains(&op);
  }

  [[nodiscard]] bool is_unfinished(const trace::Op& op) const {
    return op.ended_ns == 0 && ours_.contains(&op);
  }

  [[nodiscard]] bool is_ours(const ThreadTrace& thread, Index tensor) const {
    return ours_.contains(storage_of(thread, tensor));
  }

  /// Whether an operator reads a weight, or writes to memory that the calling thread uses. Both the
  /// model's own threads and another request to it may do so.
  [[nodiscard]] bool touches_model(const ThreadTrace& thread, const trace::Op& op) const {
    const auto is_weight = [&](Index at) { return thread.trace.tensors[at].weight != none; };
    const auto is_used = [&](Index at) { return own_storages_.contains(storage_of(thread, at)); };
    return std::ranges::any_of(trace::inputs_of(op), is_weight) ||
           std::ranges::any_of(trace::written_by(op), is_used);
  }

 private:
  static const void* storage_of(const ThreadTrace& thread, Index tensor) {
    const Index storage = thread.trace.tensors[tensor].storage;
    return storage == none ? nullptr : thread.storages[storage];
  }

  void note_what_was_made(const ThreadTrace& thread) {
    std::unordered_set<const void*> seen;
    for (Index index = 0; index < thread.tensors.size(); ++index) {
      const trace::Tensor& tensor = thread.trace.tensors[index];
      // An operator may hand back the very tensor that it was given.
      if (!seen.insert(thread.tensors[index]).second || tensor.producer == none) continue;
      made_.insert(thread.tensors[index]);
      if (tensor.storage != none && thread.trace.storages[tensor.storage].producer != none)
        made_.insert(thread.storages[tensor.storage]);
    }
  }

  void link(const void* a, const void* b) {
    links_[a].push_back(b);
    links_[b].push_back(a);
  }

  void link(const void* node, const ThreadTrace& thread, const std::vector<Index>& tensors) {
    for (const Index tensor : tensors) {
      for (const void* address : {thread.tensors[tensor], storage_of(thread, tensor)}) {
        if (made_.contains(address)) link(node, address);
      }
    }
  }

  std::unordered_set<const void*> made_;  ///< The tensors and storages that are new in this pass.
  std::unordered_map<const void*, std::vector<const void*>> links_;
  std::unordered_set<const void*> ours_;
  std::unordered_set<const void*> own_storages_;
};

}  // namespace layerprof::detail::observe
