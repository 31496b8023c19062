#pragma once

// Names the layer in which a pass failed.

#include <fmt/format.h>

#include <string>
#include <vector>

#include <layerprof/observe/attribution/call_stack.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

/// "1x3x8x8", with the dtype where it is not the usual one.
inline std::string describe_tensors(const trace::Trace& trace, const std::vector<Index>& tensors) {
  std::vector<std::string> parts;
  for (const Index index : tensors) {
    const trace::Tensor& tensor = trace.tensors[index];
    parts.push_back(format_shape(tensor.shape) +
                    (tensor.dtype == "float32" ? "" : " " + tensor.dtype));
  }
  return parts.empty() ? "no tensors" : join_some(parts, 6);
}

/// A layer may refuse its input before it runs any operator. Then the stack that LibTorch put in
/// the exception shows its class.
inline Index refusing_layer(const CallStack& calls, const std::string& backtrace) {
  const LayerTree& tree = calls.tree();
  std::vector<bool> thrown_by(tree.class_ids.size());
  for (const auto& [name, id] : tree.class_ids) thrown_by[id] = contains(backtrace, name + "::");
  const Index scope = calls.at(calls.exact_level()).module;
  const Index from = tree.contains(scope, calls.latest()) ? calls.latest() : scope;
  for (Index module = from + 1; module < tree.facts[scope].end; ++module) {
    const auto& classes = tree.facts[module].classes;
    if (tree.modules[module].standard && !classes.empty() && thrown_by[classes.front()])
      return module;
  }
  return none;
}

/// `calls` are as they stood at the failure, and `failed_op` is none if no operator threw.
inline ForwardError blame(const CallStack& calls, Index failed_op, const std::string& cause,
                          const std::string& backtrace) {
  const trace::Trace& trace = calls.trace();
  const std::string inputs = describe_tensors(trace, trace.calls.front().inputs);
  const auto in_layer = [&](const std::string& name, const std::string& type,
                            const std::vector<Index>& given) {
    return ForwardError(fmt::format("layer '{}' ({}) failed on {}, with the model given {}: {}",
                                    name, type, describe_tensors(trace, given), inputs, cause),
                        name);
  };
  const auto in_module = [&](Index index, const std::vector<Index>& given) {
    return in_layer(trace::layer_name(trace.modules[index]), trace.modules[index].type, given);
  };

  const OpenCall& open = calls.top();
  const bool leaf = calls.tree().is_leaf(open.module);
  if (leaf && (failed_op != none || open.exact))
    return in_module(open.module, calls.record(open).inputs);
  if (failed_op != none) {
    const trace::Op& op = trace.ops[failed_op];
    return in_layer(trace::row_name(trace.modules, open.module, op), trace::base_name(op.name),
                    trace::inputs_of(op));
  }

  const OpenCall& exact = calls.at(calls.exact_level());
  const trace::Call& call = calls.record(exact);
  const std::vector<Index> ops = trace::top_level_ops(trace);
  const bool ran = !ops.empty() && ops.back() >= call.first_op;
  const std::vector<Index>& latest = ran ? trace.ops[ops.back()].outputs : call.inputs;
  if (const Index module = refusing_layer(calls, backtrace); module != none)
    return in_module(module, latest);
  if (exact.module != 0) return in_module(exact.module, call.inputs);
  if (!ran) return ForwardError(fmt::format("the model failed on {}: {}", inputs, cause));
  const trace::Op& last = trace.ops[ops.back()];
  return ForwardError(
      fmt::format("the model failed on {}, after '{}' made {}: {}", inputs,
                  trace::row_name(trace.modules, trace.calls[last.call].module, last),
                  describe_tensors(trace, latest), cause));
}

}  // namespace layerprof::detail::observe
