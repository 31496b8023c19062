#pragma once

// The weights that a Scan takes from a stack, a slice a round. Estimates must know that its rounds
// do not read the same ones again.

#include <algorithm>
#include <cstdint>
#include <string>
#include <unordered_map>

#include <layerprof/runtime/onnx/read/constants.hpp>

namespace layerprof::detail::onnx_file {

class Stacks {
 public:
  Stacks(const GraphProto& root, const Facts& facts, const Constants& constants)
      : facts_(facts), constants_(constants) {
    add_graph(root);
  }

  /// How many tensors this name stands for in turn: 1 unless it is such a slice.
  [[nodiscard]] std::int64_t slices_of(const std::string& name) const {
    const auto found = slices_.find(name);
    return found == slices_.end() ? 1 : found->second;
  }

 private:
  void add_graph(const GraphProto& graph) {
    for (const NodeProto& node : graph.node()) {
      if (const auto cycle = cycle_of(node)) add_cycle(*cycle);
      for (const GraphProto* body : bodies_of(node)) add_graph(*body);
      std::int64_t slices = 1;
      for (const std::string& input : node.input()) slices = std::max(slices, slices_of(input));
      if (slices == 1 ||
          !(constants_.folds(node) || is_op(node, "Reshape Flatten Squeeze Unsqueeze Identity")))
        continue;
      for (const std::string& output : node.output()) {
        if (!output.empty()) slices_[output] = slices;
      }
    }
  }

  void add_cycle(const Cycle& cycle) {
    for (int at = 0; at < cycle.inputs(); ++at) {
      if (constants_.find(cycle.given(at)) == nullptr) continue;
      std::int64_t length = 1;
      const Shape shape = shape_called(facts_, cycle.given(at));
      if (at >= cycle.carried) {
        std::int64_t axis = cycle.axis("scan_input_axes", at);
        if (axis < 0) axis += std::ssize(shape);
        if (axis >= 0 && axis < std::ssize(shape)) length = std::max(length, shape[axis]);
      }
      slices_[cycle.taken(at)] = cost::checked_product({slices_of(cycle.given(at)), length});
    }
  }

  const Facts& facts_;
  const Constants& constants_;
  std::unordered_map<std::string, std::int64_t> slices_;
};

}  // namespace layerprof::detail::onnx_file
