#pragma once

// Which row each operator and each weight of a trace belongs to.

#include <algorithm>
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
        row_of_module_(trace.modules.size(), trace::none),
        row_of_op_(trace.ops.size(), trace::none),
        row_of_weight_(trace.weights.size(), trace::none) {
    list_containers();
    std::size_t call = 0;
    for (const trace::Index op : trace::top_level_ops(trace)) {
      for (; call < trace.calls.size() && trace.calls[call].first_op <= op; ++call) add_call(call);
      add_op(op, counts.ops[op].macs > 0);
    }
    for (; call < trace.calls.size(); ++call) add_call(call);
    add_the_rest();
  }

  std::vector<Layer> layers;
  std::vector<Container> containers;

  /// A nested operator has the row of the one that called it.
  [[nodiscard]] std::size_t of_op(trace::Index op) const { return row_of_op_[op]; }
  [[nodiscard]] std::size_t of_weight(trace::Index weight) const { return row_of_weight_[weight]; }

 private:
  [[nodiscard]] bool is_leaf(trace::Index module) const {
    return trace::is_leaf(trace_.modules, module);
  }

  void list_containers() {
    for (trace::Index index = 0; index < trace_.modules.size(); ++index) {
      const trace::Module& module = trace_.modules[index];
      const std::size_t parent = index == 0 ? 0 : container_of_[module.parent];
      const bool contains = index == 0 || !is_leaf(index);
      container_of_.push_back(contains ? containers.size() : parent);
      if (contains) {
        containers.push_back({.name = module.path, .type = module.type, .parent = parent});
      }
    }
  }

  std::size_t add_row(std::string name, std::string type, trace::Index module) {
    if (const std::size_t uses = ++name_uses_[name]; uses > 1) name += "#" + std::to_string(uses);
    Layer& layer = layers.emplace_back();
    layer.name = std::move(name);
    layer.type = std::move(type);
    layer.container = container_of_[module];
    return layers.size() - 1;
  }

  std::size_t leaf_row(trace::Index module) {
    std::size_t& row = row_of_module_[module];
    const trace::Module& leaf = trace_.modules[module];
    if (row == trace::none) row = add_row(trace::layer_name(leaf), leaf.type, module);
    return row;
  }

  void count_call(Layer& layer, const std::vector<trace::Index>& inputs,
                  const std::vector<trace::Index>& outputs, std::int64_t repeats) const {
    if (std::exchange(layer.calls, layer.calls + repeats) == 0) {
      layer.input_shapes = trace::shapes_of(trace_, inputs);
      layer.output_shapes = trace::shapes_of(trace_, outputs);
    }
    for (const trace::Index output : outputs) {
      const trace::Tensor& tensor = trace_.tensors[output];
      layer.output_bytes += trace::full_bytes(tensor) * repeats;
    }
  }

  void add_call(trace::Index index) {
    const trace::Call& call = trace_.calls[index];
    if (!is_leaf(call.module)) return;
    const std::size_t row = leaf_row(call.module);
    count_call(layers[row], call.inputs, call.outputs, call.repeats);
    layers[row].inferred |= call.inferred;
  }

  void add_op(trace::Index index, bool contracts) {
    const trace::Op& op = trace_.ops[index];
    const trace::Index module = trace_.calls[op.call].module;
    const std::size_t row = is_leaf(module) ? leaf_row(module) : own_row(module, op, contracts);
    layers[row].inferred |= op.inferred;
    for (trace::Index nested = index; nested < op.end; ++nested) row_of_op_[nested] = row;
  }

  /// A container's calls of one operator share a row, but for contractions with different weights:
  /// each of those is a layer in all but name.
  std::size_t own_row(trace::Index module, const trace::Op& op, bool contracts) {
    std::vector<trace::Index> activations;
    std::vector<trace::Index> weights;
    for (const trace::Index input : trace::inputs_of(op)) {
      const trace::Index weight = trace_.tensors[input].weight;
      weight == trace::none ? activations.push_back(input) : weights.push_back(weight);
    }
    const std::string name = trace::row_name(trace_.modules, module, op);
    const std::string key =
        contracts && !weights.empty() ? name + "/" + std::to_string(weights.front()) : name;
    const auto [entry, is_new] = own_rows_.try_emplace(key, layers.size());
    if (is_new) add_row(name, trace::base_name(op.name), module);
    count_call(layers[entry->second], activations, op.outputs, op.repeats);
    if (!cost::is_view(trace_, op)) {
      for (const trace::Index weight : weights) {
        if (row_of_weight_[weight] == trace::none) row_of_weight_[weight] = entry->second;
      }
    }
    return entry->second;
  }

  /// A leaf keeps its weights. A container's go to the row that first used them, or get their own.
  void add_the_rest() {
    for (trace::Index module = 0; module < trace_.modules.size(); ++module) {
      if (is_leaf(module)) leaf_row(module);
    }
    for (trace::Index index = 0; index < trace_.weights.size(); ++index) {
      const trace::Weight& weight = trace_.weights[index];
      std::size_t& row = row_of_weight_[index];
      if (is_leaf(weight.module)) {
        row = leaf_row(weight.module);
      } else if (row == trace::none) {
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
