#pragma once

// What the traces of graphs in files share: modules that come from names, and lifetimes from uses.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/cost/count.hpp>

namespace layerprof::detail::analysis {

/// The figures that a tensor of unknown size leaves in doubt, where arithmetic is exact.
inline std::vector<std::string> byte_figures() {
  return {"bytes", "output_bytes", "allocated_bytes", "peak_activation_bytes"};
}

/// The base of the ONNX and the TFLite trace writers.
class FileTraceWriter {
 public:
  FileTraceWriter(trace::Trace& trace, const char* root_type) : trace_(trace) {
    trace_.modules = {{.type = root_type}};
    trace_.calls.emplace_back();
    trace_.weights_unpacked = true;
  }

  /// Puts a caveat on the operators from `first` to the latest, or with `none` on any row. Caveats
  /// with the same message become one.
  void doubt(Index first, const Caveat& caveat) {
    const auto [entry, is_new] = doubts_.try_emplace(caveat.message, trace_.doubts.size());
    if (is_new) trace_.doubts.push_back({caveat});
    for (Index op = first; op < trace_.ops.size(); ++op)
      trace_.doubts[entry->second].ops.push_back(op);
  }

  void doubt(Index first, CaveatKind kind, Certainty certainty, std::vector<std::string> figures,
             std::string message) {
    doubt(first, {kind, certainty, std::move(figures), {}, std::move(message)});
  }

 protected:
  /// The module with a dotted path. It is added, with those above it, if it is new.
  Index module_at(const std::string& path) {
    constexpr std::size_t deepest = 32;
    Index parent = 0;
    std::size_t depth = 0;
    for (std::size_t end = 0; end < path.size();) {
      end = ++depth == deepest ? path.size() : std::min(path.find('.', end + 1), path.size());
      const auto [entry, is_new] = modules_.try_emplace(path.substr(0, end), trace_.modules.size());
      if (is_new) {
        trace_.modules[parent].children.push_back(entry->second);
        trace_.modules.push_back({.path = entry->first, .type = "Module", .parent = parent});
      }
      parent = entry->second;
    }
    return parent;
  }

  /// A layer that did not run has no operators to take its type from.
  void name_idle_layer(Index module, const std::string& type) {
    if (trace::is_leaf(trace_.modules, module) && trace_.modules[module].type == "Module")
      trace_.modules[module].type = type;
  }

  /// With `none` for its storage, the tensor gets a new one.
  Index append_tensor(trace::Tensor tensor, Index producer, Index storage) {
    if (storage == none) trace_.storages.push_back({.bytes = tensor.bytes, .producer = producer});
    tensor.storage = storage == none ? trace_.storages.size() - 1 : storage;
    tensor.producer = producer;
    trace_.tensors.push_back(std::move(tensor));
    return trace_.tensors.size() - 1;
  }

  /// The storage of the first input if the operator only views that, or else none.
  [[nodiscard]] Index storage_viewed_by(const trace::Op& op) const {
    const cost::Builtin* entry = cost::find_builtin(op.name);
    const std::vector<Index>& first = op.arguments[0].tensors;
    const bool view = entry != nullptr && entry->kind == cost::OpKind::view && !first.empty();
    return view ? trace_.tensors[first[0]].storage : none;
  }

  /// The call that the latest operator is in, if that is the latest call and one of this module.
  [[nodiscard]] Index open_call_of(Index module) const {
    const trace::Call& last = trace_.calls.back();
    const bool open = last.module == module && last.end_op == trace_.ops.size();
    return open ? trace_.calls.size() - 1 : none;
  }

  /// Puts the next operator into a call, or with `none` into a new one, and returns that call.
  Index enter_call(Index call, Index module, std::int64_t repeats) {
    if (module == 0) return 0;
    if (call == none) {
      call = trace_.calls.size();
      trace_.calls.push_back(
          {.module = module, .parent = 0, .first_op = trace_.ops.size(), .repeats = repeats});
    }
    trace_.calls[call].end_op = trace_.ops.size() + 1;
    return call;
  }

  trace::Trace& trace_;

 private:
  std::map<std::string, Index> modules_;
  std::map<std::string, Index> doubts_;
};

/// The last of the operators whose results this one reads, or none.
inline Index latest_producer(const trace::Trace& trace, Index op) {
  Index latest = none;
  for (const Index input : trace::inputs_of(trace.ops[op])) {
    const Index producer = trace.tensors[input].producer;
    if (producer != none && (latest == none || producer > latest)) latest = producer;
  }
  return latest;
}

/// Each call's inputs and outputs, and each leaf's type.
inline void describe_calls(trace::Trace& trace, const std::vector<Index>& last_use) {
  const cost::Counts counts = cost::count_ops(trace);
  std::vector<std::pair<std::int64_t, std::int64_t>> heaviest(trace.modules.size(), {-1, -1});
  for (Index at = 0; at < trace.ops.size(); ++at) {
    const trace::Op& op = trace.ops[at];
    trace::Call& call = trace.calls[op.call];
    if (op.call == 0) continue;
    for (const Index input : trace::inputs_of(op)) {
      const trace::Tensor& tensor = trace.tensors[input];
      const bool outside = tensor.producer == none ? input < trace.calls[0].inputs.size()
                                                   : trace.ops[tensor.producer].call != op.call;
      if (outside && std::ranges::count(call.inputs, input) == 0) call.inputs.push_back(input);
    }
    for (const Index output : op.outputs) {
      if (last_use[output] >= trace.ops.size() || trace.ops[last_use[output]].call != op.call)
        call.outputs.push_back(output);
    }
    const std::pair work(counts.ops[at].flops, counts.ops[at].bytes);
    if (!trace::is_leaf(trace.modules, call.module) || work <= heaviest[call.module]) continue;
    heaviest[call.module] = work;
    trace.modules[call.module].type = trace::base_name(op.name);
  }
}

/// A tensor lives until its last use.
inline void finish_file_trace(trace::Trace& trace) {
  std::vector<Index> last_use(trace.tensors.size());
  for (Index at = 0; at < trace.ops.size(); ++at) {
    for (const Index input : trace::inputs_of(trace.ops[at])) last_use[input] = at;
    for (const Index output : trace.ops[at].outputs) last_use[output] = at;
  }
  for (const Index output : trace.calls[0].outputs) last_use[output] = none - 1;
  for (trace::Storage& storage : trace.storages) storage.freed_before = 0;
  for (Index at = 0; at < last_use.size(); ++at) {
    trace::Tensor& tensor = trace.tensors[at];
    tensor.released_before = last_use[at] + 1;
    Index& freed = trace.storages[tensor.storage].freed_before;
    freed = std::max(freed, tensor.released_before);
  }
  trace.calls[0].end_op = trace.ops.size();
  describe_calls(trace, last_use);
}

}  // namespace layerprof::detail::analysis
