#pragma once

// Gives the tensors of a pass their places in the Trace, and watches them die. It keeps only weak
// references, which free nothing late and keep addresses from being used again.

#include <ATen/NestedTensorImpl.h>
#include <ATen/core/Tensor.h>
#include <c10/util/accumulate.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/measure/heap_trimmer.hpp>
#include <layerprof/observe/hidden_references.hpp>
#include <layerprof/observe/model_map.hpp>
#include <layerprof/observe/watchlist.hpp>

namespace layerprof::detail::observe {

/// The lengths of the sequences in a nested tensor.
inline std::vector<std::int64_t> nested_lengths(const at::Tensor& tensor) {
  const at::Tensor& sizes = at::native::get_nested_tensor_impl(tensor)->get_nested_sizes();
  std::vector<std::int64_t> lengths;
  for (std::int64_t row = 0; sizes.dim() == 2 && row < sizes.size(0); ++row)
    lengths.push_back(sizes.const_data_ptr<std::int64_t>()[row * sizes.stride(0)]);
  return lengths;
}

/// An expanded dimension counts once.
inline std::int64_t distinct_elements(c10::IntArrayRef sizes, c10::IntArrayRef strides) {
  std::int64_t count = 1;
  for (std::size_t dim = 0; dim < sizes.size(); ++dim) {
    if (strides[dim] != 0 || sizes[dim] == 0) count *= sizes[dim];
  }
  return count;
}

inline trace::Tensor describe_tensor(const at::Tensor& tensor) {
  trace::Tensor facts{.dtype = dtype_name(tensor.scalar_type()),
                      .element_bytes = tensor.element_size()};
  std::int64_t distinct = tensor.numel();
  if (tensor.is_nested()) {
    const std::int64_t tokens = c10::sum_integers(nested_lengths(tensor));
    facts.shape = {tokens, tokens == 0 ? 0 : distinct / tokens};
  } else {
    facts.shape = tensor.sizes().vec();
    if (has_plain_storage(tensor) && !tensor.is_contiguous()) {
      facts.strides = tensor.strides().vec();
      distinct = distinct_elements(tensor.sizes(), tensor.strides());
    }
  }
  facts.needs_gradient = tensor.requires_grad();
  facts.bytes = distinct == tensor.numel() ? stored_bytes(tensor) : distinct * facts.element_bytes;
  if (const Tensors parts = sparse_parts(tensor); !parts.empty()) facts.stored = parts[0].numel();
  return facts;
}

class TensorRegistry {
 public:
  TensorRegistry(const ModelMap& model, trace::Trace& trace)
      : model_(model), trace_(trace), weight_tensors_(model.weights.size(), none) {}

  /// The tensor's present value, which is new to the trace if no operator made it.
  Index find(const at::Tensor& tensor) {
    if (const auto known = latest_.find(tensor.unsafeGetTensorImpl()); known != latest_.end())
      return known->second;
    const Index index = track(tensor, none);
    trace_.tensors[index].weight = model_.find_weight(tensor);
    if (trace_.tensors[index].weight == none) live_.add(index);
    latest_.emplace(tensor.unsafeGetTensorImpl(), index);
    return index;
  }

  /// The latest value of the tensor that is or was at an address, or none.
  [[nodiscard]] Index at_address(std::uintptr_t address) const {
    const auto known = latest_.find(std::bit_cast<const void*>(address));
    return known == latest_.end() ? none : known->second;
  }

  /// A new value, made by a top-level operator that has just ended.
  Index add_output(const at::Tensor& tensor, Index op) {
    const Index index = track(tensor, op);
    live_.add(index);
    trace::Tensor& output = trace_.tensors[index];
    for (const Index input : trace::inputs_of(trace_.ops[op])) {
      const trace::Tensor& source = trace_.tensors[input];
      if (source.storage == output.storage && source.weight != none) output.weight = source.weight;
    }
    const auto [entry, is_new] = latest_.try_emplace(tensor.unsafeGetTensorImpl(), index);
    if (is_new) hidden_.add_result(tensor);
    // `contiguous` and its like may hand a weight back, which must stay known as the weight.
    if (!is_new && !is_weight_itself(trace_.tensors[entry->second])) {
      trace_.tensors[entry->second].released_before = trace_.ops.size();
      entry->second = index;
    }
    return index;
  }

  /// Notes the results of a nested operator. Autograd may save them, as it does a norm's
  /// statistics.
  void note_inner(const c10::FunctionSchema& schema, c10::ArrayRef<const c10::IValue> results) {
    if (std::ranges::any_of(schema.returns(), &c10::Argument::alias_info)) return;
    for (const at::Tensor& tensor : tensors_in(results)) {
      if (has_plain_storage(tensor))
        inner_.emplace_back(tensor.storage().getWeakStorageImpl(), describe_tensor(tensor));
    }
  }

  /// Follows the memory from `note_inner` that has outlived its top-level operator.
  void add_survivors(Index op) {
    for (auto& [memory, facts] : std::exchange(inner_, {})) {
      const c10::intrusive_ptr<c10::StorageImpl> storage = memory.lock();
      if (!storage || !storages_.try_emplace(storage.get(), trace_.storages.size()).second)
        continue;
      facts.producer = op;
      facts.released_before = trace_.ops.size();
      facts.storage = by_block_[storage->data_ptr().get()] = trace_.storages.size();
      trace_.storages.push_back({static_cast<std::int64_t>(storage->nbytes()), op});
      storage_references_.push_back({memory, Weak(Strong())});
      live_storages_.add(facts.storage);
      add_untracked(std::move(facts));
    }
  }

  /// A tensor that is described and not followed.
  Index add_untracked(trace::Tensor facts) {
    trace_.tensors.push_back(std::move(facts));
    references_.emplace_back(Strong());
    return trace_.tensors.size() - 1;
  }

  /// A weight that has no tensor of its own, because it is packed.
  Index packed_weight(Index weight) {
    Index& index = weight_tensors_[weight];
    if (index == none) {
      const trace::Weight& facts = model_.tree.weights[weight];
      const std::int64_t count = std::max<std::int64_t>(numel(facts.shape), 1);
      index = add_untracked({.shape = facts.shape,
                             .dtype = facts.dtype,
                             .element_bytes = facts.bytes / count,
                             .bytes = facts.bytes,
                             .weight = weight});
    }
    return index;
  }

  /// Notes what has died since the last sweep. Among very many live tensors it looks at those that
  /// `last_op` read and at the blocks that the allocator took back; others are found a little late,
  /// or when it is told to look at `all`.
  void sweep(Index last_op, const std::vector<const void*>& released_blocks, bool all) {
    live_.sweep([this](Index tensor) { return note_if_released(tensor); }, all);
    live_storages_.sweep([this](Index storage) { return note_if_freed(storage); }, all);
    for (const void* block : released_blocks) {
      if (const auto found = by_block_.find(block); found != by_block_.end())
        note_if_freed(found->second);
    }
    if (last_op == none) return;
    for (const Index input : trace::inputs_of(trace_.ops[last_op])) {
      if (trace_.tensors[input].storage == none || is_weight_itself(trace_.tensors[input]))
        continue;
      note_if_released(input);
      note_if_freed(trace_.tensors[input].storage);
    }
  }

  /// The tensor itself, or an undefined one if it is gone.
  [[nodiscard]] at::Tensor get(Index tensor) const {
    return at::Tensor(references_[tensor].lock());
  }

  /// No other tensor or storage gets one of these addresses while the registry lives.
  [[nodiscard]] std::vector<const void*> tensor_addresses() const {
    return mapped(references_, [](const Weak& tensor) -> const void* {
      const c10::TensorImpl* address = tensor._unsafe_get_target();
      return address == c10::UndefinedTensorImpl::singleton() ? nullptr : address;
    });
  }

  [[nodiscard]] std::vector<const void*> storage_addresses() const {
    std::vector<const void*> addresses(storages_.size());
    for (const auto& [address, storage] : storages_) addresses[storage] = address;
    return addresses;
  }

  [[nodiscard]] HiddenReferences& hidden() { return hidden_; }

  /// Keeps a tensor from being freed. It still counts as released once the model has let go of it.
  void hold(const at::Tensor& tensor) { held_.emplace(tensor.unsafeGetTensorImpl(), tensor); }

  /// Holds these tensors, and frees the other held ones that the model has let go of.
  void hold_also(const std::vector<Index>& tensors) {
    std::unordered_set<const void*> needed;
    for (const Index index : tensors) {
      const at::Tensor tensor = get(index);
      if (tensor.defined() && needed.insert(tensor.unsafeGetTensorImpl()).second) hold(tensor);
    }
    std::erase_if(held_, [&](const auto& entry) {
      const auto latest = latest_.find(entry.first);
      return !needed.contains(entry.first) &&
             (latest == latest_.end() || trace_.tensors[latest->second].released_before != none);
    });
  }

  /// Runs a hook, and notes the references to live tensors that it takes or gives up.
  template <class Hook>
  void note_what_is_kept(const Hook& hook) {
    const auto before = mapped(live_.newest(), [&](Index index) {
      return std::pair(references_[index], references_[index].use_count());
    });
    hook();
    for (const auto& [tensor, count] : before) {
      const std::int64_t taken = std::int64_t{tensor.use_count()} - count;
      if (taken != 0) hidden_.add_kept(tensor._unsafe_get_target(), taken);
    }
  }

  /// Notes which live tensors have lost a holder by the end of this operator.
  void note_losses(Index op) {
    holders_.resize(references_.size());
    for (const Index index : live_.newest()) {
      if (trace_.tensors[index].producer == op) continue;  // Observers still hold it.
      const std::int64_t now = holders_of(index);
      if (now < std::exchange(holders_[index], now)) trace_.tensors[index].let_go_at = op;
    }
  }

  /// Has a new tensor stand for the value at `index`, if an operator from `first_op` on made that.
  void rebind(Index index, const at::Tensor& tensor, Index first_op) {
    const Index producer = trace_.tensors[index].producer;
    if (producer == none || producer < first_op || latest_.contains(tensor.unsafeGetTensorImpl()))
      return;
    latest_.erase(references_[index]._unsafe_get_target());
    hidden_.forget(references_[index]._unsafe_get_target());
    latest_.emplace(tensor.unsafeGetTensorImpl(), index);
    references_[index] = Weak(tensor.getIntrusivePtr());
    hold(tensor);
  }

 private:
  using Strong = c10::intrusive_ptr<c10::TensorImpl, c10::UndefinedTensorImpl>;
  using Weak = WeakTensor;
  using WeakStorage = c10::weak_intrusive_ptr<c10::StorageImpl>;

  /// A tensor without plain storage, such as oneDNN's, stands for its own memory.
  struct StorageReference {
    WeakStorage memory;
    Weak storageless_tensor;
  };

  /// The model's own references to a tensor.
  std::int64_t holders_of(Index tensor) {
    const void* address = references_[tensor]._unsafe_get_target();
    const std::int64_t all = references_[tensor].use_count();
    return all == 0 ? 0 : all - (held_.contains(address) ? 1 : 0) - hidden_.count(address);
  }

  bool note_if_released(Index index) {
    trace::Tensor& tensor = trace_.tensors[index];
    if (tensor.released_before == none && holders_of(index) <= 0) {
      tensor.let_go_at = tensor.released_before = trace_.ops.size();
      hidden_.forget(references_[index]._unsafe_get_target());
    }
    return tensor.released_before != none;
  }

  bool note_if_freed(Index index) {
    trace::Storage& storage = trace_.storages[index];
    const StorageReference& reference = storage_references_[index];
    if (storage.freed_before == none && storage.producer != none && reference.memory.expired() &&
        reference.storageless_tensor.expired()) {
      storage.freed_before = trace_.ops.size();
      trimmer_.note_freed(storage.bytes, trace_.ops.size());
    }
    return storage.freed_before != none;
  }

  Index track(const at::Tensor& tensor, Index producer) {
    trace::Tensor facts = describe_tensor(tensor);
    facts.producer = producer;
    facts.storage = storage_of(tensor, facts);
    const Index index = add_untracked(std::move(facts));
    references_[index] = Weak(tensor.getIntrusivePtr());
    return index;
  }

  Index storage_of(const at::Tensor& tensor, const trace::Tensor& facts) {
    // A sparse tensor lies in the memory of its values and indices, which may be known already.
    if (facts.stored) {
      const Tensors parts = sparse_parts(tensor);
      for (std::size_t part = 1; part < parts.size(); ++part)
        storage_of(parts[part], {.producer = facts.producer});
      return storage_of(parts[0], {.producer = facts.producer});
    }
    const bool plain = has_plain_storage(tensor);
    const void* address = tensor.unsafeGetTensorImpl();
    if (plain) address = tensor.storage().unsafeGetStorageImpl();
    const auto [entry, is_new] = storages_.try_emplace(address, trace_.storages.size());
    if (is_new) {
      trace_.storages.push_back({.producer = facts.producer});
      const WeakStorage memory = plain ? tensor.storage().getWeakStorageImpl()
                                       : WeakStorage(c10::intrusive_ptr<c10::StorageImpl>());
      storage_references_.push_back({memory, Weak(plain ? Strong() : tensor.getIntrusivePtr())});
      if (facts.producer != none) live_storages_.add(entry->second);
    }
    if (plain && facts.producer != none)
      by_block_[tensor.storage().data_ptr().get()] = entry->second;
    // An `out=` operator grows a storage that exists already.
    std::int64_t& bytes = trace_.storages[entry->second].bytes;
    bytes =
        std::max(bytes, plain ? static_cast<std::int64_t>(tensor.storage().nbytes()) : facts.bytes);
    return entry->second;
  }

  const ModelMap& model_;
  trace::Trace& trace_;
  std::vector<Index> weight_tensors_;
  std::vector<Weak> references_;                      ///< One for each tensor of the trace.
  std::vector<StorageReference> storage_references_;  ///< One for each storage.
  std::unordered_map<const void*, Index> latest_;
  std::unordered_map<const void*, Index> storages_;
  std::unordered_map<const void*, at::Tensor> held_;
  std::unordered_map<const void*, Index> by_block_;  ///< The storage at each address of data.
  std::vector<std::int64_t> holders_;  ///< Of each tensor, as of the last `note_losses`.
  std::vector<std::pair<WeakStorage, trace::Tensor>> inner_;
  HiddenReferences hidden_;
  Watchlist live_;
  Watchlist live_storages_;
  measure::HeapTrimmer trimmer_;
};

}  // namespace layerprof::detail::observe
