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

class ModuleFinder {
 public:
  ModuleFinder(std::vector<trace::Module>& modules, const char* root_type) : modules_(modules) {
    modules_ = {{.type = root_type}};
  }

  /// Adds it, and the modules above it, where they are new.
  trace::Index find(const std::string& path) {
    constexpr std::size_t deepest = 32;
    trace::Index parent = 0;
    std::size_t depth = 0;
    for (std::size_t end = 0; end < path.size();) {
      end = ++depth == deepest ? path.size() : std::min(path.find('.', end + 1), path.size());
      const auto [entry, is_new] = places_.try_emplace(path.substr(0, end), modules_.size());
      if (is_new) {
        modules_[parent].children.push_back(entry->second);
        modules_.push_back({.path = entry->first, .type = "Module", .parent = parent});
      }
      parent = entry->second;
    }
    return parent;
  }

 private:
  std::vector<trace::Module>& modules_;
  std::map<std::string, trace::Index> places_;
};

/// The last of the operators whose results this one reads, or none.
inline trace::Index latest_producer(const trace::Trace& trace, trace::Index op) {
  trace::Index latest = trace::none;
  for (const trace::Index input : trace::inputs_of(trace.ops[op])) {
    const trace::Index producer = trace.tensors[input].producer;
    if (producer != trace::none && (latest == trace::none || producer > latest)) latest = producer;
  }
  return latest;
}

/// Each call's inputs and outputs, and each leaf's type.
inline void describe_calls(trace::Trace& trace, const std::vector<trace::Index>& last_use) {
  const cost::Counts counts = cost::count_ops(trace);
  std::vector<std::pair<std::int64_t, std::int64_t>> heaviest(trace.modules.size(), {-1, -1});
  for (trace::Index at = 0; at < trace.ops.size(); ++at) {
    const trace::Op& op = trace.ops[at];
    trace::Call& call = trace.calls[op.call];
    if (op.call == 0) continue;
    for (const trace::Index input : trace::inputs_of(op)) {
      const trace::Tensor& tensor = trace.tensors[input];
      const bool outside = tensor.producer == trace::none
                               ? input < trace.calls[0].inputs.size()
                               : trace.ops[tensor.producer].call != op.call;
      if (outside && std::find(call.inputs.begin(), call.inputs.end(), input) == call.inputs.end())
        call.inputs.push_back(input);
    }
    for (const trace::Index output : op.outputs) {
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
  std::vector<trace::Index> last_use(trace.tensors.size());
  for (trace::Index at = 0; at < trace.ops.size(); ++at) {
    for (const trace::Index input : trace::inputs_of(trace.ops[at])) last_use[input] = at;
    for (const trace::Index output : trace.ops[at].outputs) last_use[output] = at;
  }
  for (const trace::Index output : trace.calls[0].outputs) last_use[output] = trace::none - 1;
  for (trace::Storage& storage : trace.storages) storage.freed_before = 0;
  for (trace::Index at = 0; at < last_use.size(); ++at) {
    trace::Tensor& tensor = trace.tensors[at];
    tensor.released_before = last_use[at] + 1;
    trace::Index& freed = trace.storages[tensor.storage].freed_before;
    freed = std::max(freed, tensor.released_before);
  }
  trace.calls[0].end_op = trace.ops.size();
  describe_calls(trace, last_use);
}

}  // namespace layerprof::detail::analysis
