#pragma once

// The trace of an exported graph, from the file's description alone.

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/cost/count.hpp>
#include <layerprof/observe/attribution/attributor.hpp>
#include <layerprof/runtime/exported/static_ops.hpp>

namespace layerprof::detail::exported {

class StaticTracer : StaticOpWriter {
 public:
  /// `node_names`, if given, gets the name of each operator's node.
  static trace::Trace trace_of(const graph::Graph& graph, const std::vector<graph::Slot>& slots,
                               std::vector<std::string>* node_names = nullptr) {
    Choices choices;
    StaticTracer tracer(graph, slots, choices);
    tracer.add_graph();
    if (node_names != nullptr) *node_names = std::move(tracer.node_names_);
    return std::move(tracer.trace_);
  }

 private:
  /// For each torch.cond, which of its two blocks costs more.
  using Choices = std::map<const graph::Node*, std::size_t>;

  /// The operators [first, end) stand for so many rounds of a loop.
  struct Rounds {
    Index first;
    Index end;
    std::int64_t count;
  };

  StaticTracer(const graph::Graph& graph, const std::vector<graph::Slot>& slots, Choices& choices)
      : StaticOpWriter(graph, slots), choices_(choices) {}

  void add_graph() {
    trace_.modules = graph_.tree.modules;
    trace_.weights = graph_.tree.weights;
    trace_.doubts = graph_.tree.doubts;
    for (const graph::StoredTensor& stored : graph_.stored) {
      const Index tensor = add_tensor(stored.slot, none, none);
      trace_.tensors[tensor].weight = stored.weight;
      if (stored.pickled) trace_.tensors[tensor].bytes = trace_.weights[stored.weight].bytes;
    }
    std::vector<Index> inputs;
    for (const Index slot : graph_.inputs) {
      if (slots_[slot].tensor) inputs.push_back(add_tensor(slot, none, none));
    }
    add_nodes(graph_.nodes);
    move_to({});
    observe::Attributor attributor(graph_.tree, trace_, std::move(inputs));
    attributor.take_all(steps_);
    attributor.finish(tensors_of(graph_.outputs));
    for (const Rounds& rounds : rounds_) repeat_calls(rounds);
    doubts_.add_to(trace_);
  }

  void add_nodes(const std::vector<graph::Node>& nodes) {
    for (const graph::Node& node : nodes) {
      if (!node.is_size_math()) move_to(node.calls);
      if (node.control != graph::Control::none) {
        add_control(node);
      } else if (!node.is_size_math()) {
        add_op(node);
      }
      for (const Index slot : node.frees) release(slot);
    }
  }

  void add_block(const graph::Node& node, const graph::Block& block,
                 const std::vector<graph::Operand>& inputs) {
    alias(block.inputs, inputs);
    add_nodes(block.nodes);
    move_to(node.calls);
  }

  void add_control(const graph::Node& node) {
    const std::vector<graph::Operand>& carried = node.arguments[graph::carried_values].items;
    const std::vector<graph::Operand>& steering = node.arguments[graph::steering_values].items;
    if (node.control == graph::Control::map || node.control == graph::Control::scan) {
      add_rounds(node, carried, steering);
      return;
    }
    const Index first = trace_.ops.size();
    const bool loop = node.control == graph::Control::loop;
    const c10::IValue condition = loop ? c10::IValue() : value_of(steering[0]);
    if (loop) add_block(node, node.blocks[0], carried);
    const std::size_t taken = loop ? 1 : branch_taken(node, condition);
    add_block(node, node.blocks[taken], carried);
    alias(node.results, node.blocks[taken].outputs);
    if (condition.isBool()) return;
    trace::Doubt& doubt = loop ? doubts_.loops : doubts_.branches;
    for (Index op = first; op < trace_.ops.size(); ++op) doubt.ops.push_back(op);
    // The layers of the other branch are in doubt too.
    for (const Index tensor : tensors_of(node.arguments[graph::captured_values].items)) {
      if (trace_.tensors[tensor].weight != none)
        doubt.weights.push_back(trace_.tensors[tensor].weight);
    }
  }

  /// Traces a map or a scan as a run does it: slices, the body and a stack. The slices and the body
  /// are listed once, with the number of rounds as their repeats.
  void add_rounds(const graph::Node& node, const std::vector<graph::Operand>& carried,
                  const std::vector<graph::Operand>& sequences) {
    const graph::Block& body = node.blocks[0];
    const Index sequence = tensor_at(sequences[0].slot);
    if (sequence == none || trace_.tensors[sequence].shape.empty() ||
        body.inputs.size() != carried.size() + sequences.size() ||
        body.outputs.size() != node.results.size())
      throw InputError("a loop of its graph is damaged.");
    const std::int64_t count = trace_.tensors[sequence].shape[0];
    const Index first = trace_.ops.size();
    for (std::size_t at = 0; at < sequences.size(); ++at)
      add_op(glue("aten::select", sequences[at], body.inputs[carried.size() + at]), true);
    add_block(node, body, carried);
    rounds_.push_back({first, trace_.ops.size(), count});
    for (Index op = first; op < trace_.ops.size(); ++op)
      trace_.ops[op].repeats = cost::checked_product({trace_.ops[op].repeats, count});
    alias(node.results, body.outputs);
    for (std::size_t at = carried.size(); at < node.results.size(); ++at) {
      add_op(glue("aten::stack", body.outputs[at], node.results[at]));
      // It reads what every round gave, which is as much as it writes.
      trace::Op& stack = trace_.ops.back();
      if (stack.outputs.empty() || stack.arguments[0].tensors.empty()) continue;
      trace::Tensor all = trace_.tensors[stack.arguments[0].tensors[0]];
      all.bytes = trace_.tensors[stack.outputs[0]].bytes;
      stack.arguments[0].tensors = {trace_.tensors.size()};
      trace_.tensors.push_back(std::move(all));
    }
  }

  static graph::Node glue(const char* name, const graph::Operand& input,
                          const graph::Operand& output) {
    return {.arguments = {input}, .results = {output}, .unknown = name, .argument_names = {"self"}};
  }

  void repeat_calls(const Rounds& rounds) {
    for (trace::Call& call : trace_.calls) {
      // The loop's own module is called once, and has the slicing too.
      if (call.first_op > rounds.first && call.first_op < rounds.end)
        call.repeats = cost::checked_product({call.repeats, rounds.count});
    }
  }

  /// The block that a known condition picks, or else the costlier.
  std::size_t branch_taken(const graph::Node& branch, const c10::IValue& condition) {
    if (condition.isBool()) return condition.toBool() ? 0 : 1;
    if (const auto known = choices_.find(&branch); known != choices_.end()) return known->second;
    const auto cost_of = [&](const graph::Block& block) {
      StaticTracer probe(graph_, slots_, choices_);
      probe.add_nodes(block.nodes);
      std::pair<double, double> cost;
      for (const cost::OpCount& count : cost::count_ops(probe.trace_).ops) {
        cost.first += static_cast<double>(count.macs);
        cost.second += static_cast<double>(count.flops);
      }
      return cost;
    };
    return choices_[&branch] = cost_of(branch.blocks[1]) > cost_of(branch.blocks[0]) ? 1 : 0;
  }

  void move_to(const std::vector<graph::ModuleCall>& to) {
    using Kind = observe::Step::Kind;
    const auto note = [this](Kind kind, Index module) {
      steps_.push_back({.kind = kind, .op = trace_.ops.size(), .module = module, .settled = true});
    };
    graph::cross_calls(calls_, to, std::bind_front(note, Kind::exit),
                       std::bind_front(note, Kind::enter));
    calls_ = to;
  }

  Choices& choices_;
  std::vector<graph::ModuleCall> calls_;
  std::vector<Rounds> rounds_;
};

}  // namespace layerprof::detail::exported
