#pragma once

// Finds the values that decide how a loop runs. In `while (i < n) { i += step; }` the condition
// depends on `step` only through the previous round, which a body that is listed once hides.

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <layerprof/runtime/onnx/read/constants.hpp>

namespace layerprof::detail::onnx_file {

class LoopSteering {
 public:
  std::set<std::string> outer;  ///< The tensors from outside the loop whose values steer in it.
  bool random = false;          ///< Numbers that it draws steer in it.

  explicit LoopSteering(const Cycle& cycle) {
    std::vector<const NodeProto*> nodes = followed_nodes(*cycle.body);
    nodes.push_back(cycle.node);
    for (std::size_t known = SIZE_MAX; known != outer.size();) {
      known = outer.size();
      for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) follow(**node);
    }
    for (const GraphProto* graph : all_graphs(*cycle.body)) {
      for (const std::string& name : names_given_to(*graph)) outer.erase(name);
      for (const NodeProto& node : graph->node()) {
        for (const std::string& name : node.output()) outer.erase(name);
      }
    }
  }

 private:
  void follow(const Cycle& cycle) {
    if (!cycle.scan) outer.insert(cycle.body->output(0).name());
    for (int at = 0; at < cycle.node->output_size(); ++at) {
      if (outer.contains(cycle.node->output(at))) outer.insert(cycle.result(at));
    }
    for (int at = 0; at < cycle.inputs(); ++at) {
      if (!outer.contains(cycle.taken(at))) continue;
      outer.insert(cycle.given(at));
      if (at < cycle.carried) outer.insert(cycle.result(at));
    }
  }

  void follow(const NodeProto& node) {
    const auto branches = branches_of(node);
    const auto cycle = cycle_of(node);
    if (cycle) follow(*cycle);
    bool reached = false;
    for (int at = 0; at < node.output_size() && !cycle; ++at) {
      if (!outer.contains(node.output(at))) continue;
      reached = !is_op(node, "Shape Size");
      if (branches)
        outer.insert({branches->then->output(at).name(), branches->otherwise->output(at).name()});
    }
    random |= reached && is_random(node);
    for (int place = 0; place < node.input_size(); ++place) {
      if (!node.input(place).empty() && (reached || steers(node, place)))
        outer.insert(node.input(place));
    }
  }
};

}  // namespace layerprof::detail::onnx_file
