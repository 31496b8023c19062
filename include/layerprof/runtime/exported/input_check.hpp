#pragma once

// An exported graph holds only for the shapes that it was exported for.

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/graph/graph.hpp>
#include <layerprof/observe/tensors.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof::detail::exported {

inline std::vector<std::string> input_names(const graph::Graph& graph) {
  return mapped(graph.inputs, [&](const Index slot) { return graph.slots[slot].name; });
}

/// The exporter makes one name of a tensor's path within an argument: "data_pos" of "data.pos".
inline std::string graph_name(const graph::Graph& graph, const std::string& typed) {
  std::string name = lowercase(typed);
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
  const auto name_of = [&](Index slot) -> const std::string& { return graph.slots[slot].name; };
  if (std::ranges::count(graph.inputs, typed, name_of) > 0) return typed;
  return std::ranges::count(graph.inputs, name, name_of) > 0 ? name : typed;
}

/// The arguments in the order of the graph's inputs. Throws InputError.
inline std::vector<c10::IValue> in_order(const graph::Graph& graph,
                                         const std::vector<Keyword>& arguments) {
  const std::vector<std::string> names = input_names(graph);
  if (arguments.size() != names.size()) {
    throw InputError("it takes {} ({}), not {}.", format_plural(std::ssize(names), "input"),
                     join(names), arguments.size());
  }
  std::vector<c10::IValue> values(names.size());
  std::size_t position = 0;
  for (const Keyword& argument : arguments) {
    const std::size_t index =
        argument.name.empty()
            ? position++
            : std::ranges::find(names, graph_name(graph, argument.name)) - names.begin();
    if (index == names.size()) throw InputError(unknown_word("input", argument.name, names));
    if (!values[index].isNone()) throw InputError("the input '{}' is given twice.", names[index]);
    values[index] = argument.value;
  }
  return values;
}

/// "?x3x224x224 float32", with "?" for a dynamic size.
inline std::string describe_expected(const graph::TensorMeta& meta) {
  std::vector<std::string> sizes;
  sizes.reserve(meta.shape.size());
  for (std::size_t dim = 0; dim < meta.shape.size(); ++dim)
    sizes.push_back(meta.symbols[dim].empty() ? std::to_string(meta.shape[dim]) : "?");
  return (sizes.empty() ? "scalar" : join(sizes, "x")) + " " + observe::dtype_name(meta.dtype);
}

using BoundSizes = std::unordered_map<std::string, std::int64_t>;

/// The rule that a tensor breaks, or "". `bound` has the dynamic sizes of the inputs before it.
inline std::string broken_rule(const graph::Graph& graph, const graph::TensorMeta& meta,
                               const at::Tensor& tensor, BoundSizes& bound) {
  if (tensor.dim() != std::ssize(meta.shape) || tensor.scalar_type() != meta.dtype)
    return "The rank and the dtype must match.";
  for (std::size_t dim = 0; dim < meta.shape.size(); ++dim) {
    const std::int64_t size = tensor.sizes()[dim];
    const std::string& symbol = meta.symbols[dim];
    if (symbol.empty()) {
      if (size != meta.shape[dim]) return "Export it with dynamic_shapes to vary a dimension.";
      continue;
    }
    if (const std::int64_t other = bound.try_emplace(symbol, size).first->second; other != size)
      return fmt::format("Its dimension {} must equal another, which is {}.", dim, other);
    const auto found = graph.ranges.find(symbol);
    if (found == graph.ranges.end()) continue;
    // The exporter reasons with sizes from 2, and lets 1 pass as well.
    const auto [low, high] = found->second;
    if (size > high) return fmt::format("Its dimension {} must be at most {}.", dim, high);
    if (size < low && low > 2)
      return fmt::format("Its dimension {} must be at least {}.", dim, low);
  }
  return {};
}

/// Throws InputError for a tensor that the graph does not hold for.
inline void check_inputs(const graph::Graph& graph, const std::vector<c10::IValue>& values) {
  BoundSizes bound;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const graph::Slot& slot = graph.slots[graph.inputs[i]];
    if (!slot.tensor) continue;
    if (!values[i].isTensor()) throw InputError("the input '{}' must be a tensor.", slot.name);
    const at::Tensor& tensor = values[i].toTensor();
    const std::string rule = broken_rule(graph, *slot.tensor, tensor, bound);
    if (rule.empty()) continue;
    throw InputError("the input '{}' was exported as {}, and is {} {}. {}", slot.name,
                     describe_expected(*slot.tensor), format_shape(tensor.sizes().vec()),
                     observe::dtype_name(tensor.scalar_type()), rule);
  }
}

}  // namespace layerprof::detail::exported
