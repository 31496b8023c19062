#pragma once

// Which row each operator and each weight of a trace belongs to.

#include <cstddef>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/cost/count.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/result/trace.hpp>

namespace layerprof::detail::analysis {

/// The rows of a trace with their names, calls and shapes, before any figure is added.
class Rows {
 public:
  Rows(const trace::Trace& trace, const cost::Counts& counts)
      : trace_(trace),
        row_of_module_(trace.modules.size(), none),
        row_of_op_(trace.ops.size(), none),
        row_of_weight_(trace.weights.size(), none) {
    list_containers();
    std::size_t call = 0;
    for (const Index op : trace::top_level_ops(trace)) {
      for (; call < trace.calls.size() && trace.calls[call].first_op <= op; ++call) add_call(call);
      add_op(op, counts.ops[op].macs > 0);
    }
    for (; call < trace.calls.size(); ++call) add_call(call);
    add_the_rest();
  }

  std::vector<Layer> layers;
  std::vector<Container> containers;

  /// A nested operator has the row of the one that called it, and a backward one of its origin.
  [[nodiscard]] std::size_t of_op(Index op) const { return row_of_op_[op]; }
  [[nodiscard]] std::size_t of_weight(Index weight) const { return row_of_weight_[weight]; }

 private:
  [[nodiscard]] bool is_leaf(Index module) const { return trace::is_leaf(trace_.modules, module); }

  void list_containers() {
    for (Index index = 0; index < trace_.modules.size(); ++index) {
      const trace::Module& module = trace_.modules[index];
      const std::size_t parent = index == 0 ? 0 : container_of_[module.parent];
      const bool contains = index == 0 || !module.children.empty();
      container_of_.push_back(contains ? containers.size() : parent);
      if (contains)
        containers.push_back({.name = module.path, .type = module.type, .parent = parent});
    }
  }

  std::size_t add_row(std::string name, std::string type, Index module) {
    if (const std::size_t uses = ++name_uses_[name]; uses > 1) name += "#" + std::to_string(uses);
    Layer& layer = layers.emplace_back();
    layer.name = std::move(name);
    layer.type = std::move(type);
    layer.container = container_of_[module];
    return layers.size() - 1;
  }

  std::size_t leaf_row(Index module) {
    std::size_t& row = row_of_module_[module];
    const trace::Module& leaf = trace_.modules[module];
    if (row != none) return row;
    row = add_row(trace::layer_name(leaf), leaf.type, module);
    layers[row].inferred = leaf.inferred;
    return row;
  }

  void count_call(Layer& layer, const std::vector<Index>& inputs, const std::vector<Index>& outputs,
                  std::int64_t repeats) const {
    if (std::exchange(layer.calls, layer.calls + repeats) == 0) {
      layer.input_shapes = trace::shapes_of(trace_, inputs);
      layer.output_shapes = trace::shapes_of(trace_, outputs);
    }
    for (const Index output : outputs)
      layer.output_bytes += trace::full_bytes(trace_.tensors[output]) * repeats;
  }

  void add_call(Index index) {
    const trace::Call& call = trace_.calls[index];
    if (!is_leaf(call.module)) return;
    const std::size_t row = leaf_row(call.module);
    count_call(layers[row], call.inputs, call.outputs, call.repeats);
    layers[row].inferred |= call.inferred;
  }

  void add_op(Index index, bool contracts) {
    const trace::Op& op = trace_.ops[index];
    const Index module = trace_.calls[op.call].module;
    std::size_t row = op.autograd.origin == none ? none : row_of_op_[op.autograd.origin];
    if (row == none) row = is_leaf(module) ? leaf_row(module) : own_row(module, op, contracts);
    layers[row].inferred |= op.inferred;
    for (Index nested = index; nested < op.end; ++nested) row_of_op_[nested] = row;
  }

  /// A container's calls of one operator share a row, but for contractions with different weights:
  /// each of those is really a layer, and gets a row of its own.
  std::size_t own_row(Index module, const trace::Op& op, bool contracts) {
    std::vector<Index> activations;
    std::vector<Index> weights;
    for (const Index input : trace::inputs_of(op)) {
      const Index weight = trace_.tensors[input].weight;
      weight == none ? activations.push_back(input) : weights.push_back(weight);
    }
    const std::string name = trace::row_name(trace_.modules, module, op);
    const std::string key =
        contracts && !weights.empty() ? name + "/" + std::to_string(weights.front()) : name;
    const auto [entry, is_new] = own_rows_.try_emplace(key, layers.size());
    if (is_new) add_row(name, trace::base_name(op.name), module);
    count_call(layers[entry->second], activations, op.outputs, op.repeats);
    if (!cost::is_view(trace_, op)) {
      for (const Index weight : weights) {
        if (row_of_weight_[weight] == none) row_of_weight_[weight] = entry->second;
      }
    }
    return entry->second;
  }

  /// A leaf keeps its weights. A container's go to the row that first used them, or get their own.
  void add_the_rest() {
    for (Index module = 0; module < trace_.modules.size(); ++module) {
      if (is_leaf(module)) leaf_row(module);
    }
    for (Index index = 0; index < trace_.weights.size(); ++index) {
      const trace::Weight& weight = trace_.weights[index];
      std::size_t& row = row_of_weight_[index];
      if (is_leaf(weight.module)) {
        row = leaf_row(weight.module);
      } else if (row == none) {
        row = add_row(trace_.modules[weight.module].path + "/" + weight.name,
                      weight.parameter ? "Parameter" : "Buffer", weight.module);
      }
    }
  }

  const trace::Trace& trace_;
  std::vector<std::size_t> container_of_;
  std::vector<std::size_t> row_of_module_;
  std::vector<std::size_t> row_of_op_;
  std::vector<std::size_t> row_of_weight_;
  std::unordered_map<std::string, std::size_t> own_rows_;
  std::unordered_map<std::string, std::size_t> name_uses_;
};

}  // namespace layerprof::detail::analysis
