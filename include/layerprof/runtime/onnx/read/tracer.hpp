#pragma once

// The trace of an ONNX graph as its file has it, before any optimization.
//
// The nodes of a branch that is taken follow their If, like any others. A loop of 500 like rounds
// lists its body twice: once for the first round, and once with 499 repeats for the rest, which
// read the previous round's results. Peak memory is then that of the unrolled loop. Rounds with
// other shapes or other branches get a listing each.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/runtime/onnx/read/constants.hpp>
#include <layerprof/runtime/onnx/read/shapes.hpp>
#include <layerprof/runtime/onnx/read/trace_writer.hpp>

namespace layerprof::detail::onnx_file {

/// Finds the values that decide how a loop runs. In `while (i < n) { i += step; }` the condition
/// depends on `step` only through the previous round, which a body that is listed once hides.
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

/// Once a trace has this many operators, further rounds get no listing of their own.
inline constexpr std::size_t most_listed_operators = 30'000;

struct SourceTrace {
  trace::Trace trace{};
  std::vector<std::size_t> nodes{};  ///< For each operator, its node's place in all_nodes.
  /// By the same places, the most rounds that each loop went.
  std::map<std::size_t, std::int64_t> rounds{};
  bool too_long = false;  ///< A run would exceed the limit on operators.
};

class Tracer {
 public:
  static SourceTrace trace_of(const GraphProto& graph, const Course& course,
                              const std::vector<RawTensor>& inputs) {
    return std::move(Tracer(graph, course, inputs).result_);
  }

 private:
  Tracer(const GraphProto& graph, const Course& course, const std::vector<RawTensor>& inputs)
      : course_(course), facts_(course.facts), writer_(graph, facts_, trace_) {
    result_.too_long = course.too_long;
    for (const NodeProto* node : all_nodes(graph)) places_.emplace(node, places_.size());
    for (const RawTensor& input : inputs)
      trace_.calls[0].inputs.push_back(writer_.add_tensor(input.name, none));
    take_facts(course.rounds.back());
    add_nodes(course.rounds.back(), {});
    for (const ValueInfoProto& output : graph.output())
      trace_.calls[0].outputs.push_back(writer_.result(output.name(), 0, false));
    writer_.finish();
    for (const auto& [tensor, until] : held_) {
      Index& freed = trace_.storages[trace_.tensors[tensor].storage].freed_before;
      freed = std::max(freed, until);
    }
  }

  void take_facts(const Round& round) {
    for (const auto& [name, facts] : round.facts) facts_[name] = facts;
  }

  void add_nodes(const Round& round, const Listing& listing) {
    for (const NodeProto& node : round.graph->node()) {
      if (writer_.constants().folds(node)) continue;
      const Index first = trace_.ops.size();
      result_.nodes.push_back(places_.at(&node));
      if (const auto branches = branches_of(node)) {
        add_if(node, *branches, round, listing);
      } else if (const auto cycle = cycle_of(node)) {
        add_cycle(*cycle, round, listing);
      } else {
        writer_.add_op(node, listing);
        doubt_op(node, first);
      }
      const auto [begin, end] = course_.doubts.equal_range(&node);
      for (auto entry = begin; entry != end; ++entry) writer_.doubt(none, entry->second);
    }
  }

  void add_if(const NodeProto& node, const Branches& branches, const Round& round,
              const Listing& listing) {
    trace::Op op = writer_.start(node, listing);
    op.steers = {writer_.read(node, 0)};
    op.arguments = {{.name = "0", .tensors = op.steers}};
    trace_.ops.push_back(std::move(op));
    for (const auto& [place, count] : round.inner) {
      const Round& taken = course_.rounds[place];
      if (taken.graph != branches.then && taken.graph != branches.otherwise) continue;
      take_facts(taken);
      add_nodes(taken, listing);
      for (int at = 0; at < node.output_size(); ++at) {
        writer_.bind(node.output(at),
                     writer_.result(taken.graph->output(at).name(), writer_.module_of(node), true));
      }
    }
  }

  /// The loop's own operator, before its rounds. It makes the round's number and condition, and
  /// counts as allocating the stacked outputs.
  void add_head(const Cycle& cycle, const Listing& listing) {
    const Index index = trace_.ops.size();
    trace::Op op = writer_.start(*cycle.node, listing);
    const LoopSteering& steering = steering_.try_emplace(cycle.node, cycle).first->second;
    for (const std::string& name : steering.outer) op.steers.push_back(writer_.tensor(name));
    for (int place = 0; place < cycle.first(); ++place) {
      trace::Argument& argument =
          op.arguments.emplace_back(trace::Argument{.name = std::to_string(place)});
      if (!cycle.node->input(place).empty()) argument.tensors = {writer_.read(*cycle.node, place)};
      op.outputs.push_back(writer_.add_tensor(cycle.body->input(place).name(), index));
    }
    trace_.ops.push_back(std::move(op));
    if (!steering.random) return;
    writer_.doubt(none, CaveatKind::random_draws, Certainty::uncertain, work_figures(),
                  fmt::format("the course of the loop '{}' depends on random numbers. The counts "
                              "are those of one draw.",
                              label_of(*cycle.node)));
  }

  void add_cycle(const Cycle& cycle, const Round& round, const Listing& listing) {
    const Index head = trace_.ops.size();
    add_head(cycle, listing);
    std::vector<Index> values;
    values.reserve(cycle.inputs());
    for (int at = 0; at < cycle.inputs(); ++at) {
      // A weight that is only handed in belongs to the layer that reads it.
      const bool handed = writer_.constants().find(cycle.taken(at)) != nullptr;
      values.push_back(handed ? writer_.tensor(cycle.given(at))
                              : writer_.read(*cycle.node, cycle.first() + at));
    }
    std::int64_t rounds = 0;
    for (const auto& [place, count] : round.inner) {
      const Round& inner = course_.rounds[place];
      if (inner.graph != cycle.body) continue;
      const bool first = rounds == 0 && count > 1 && trace_.ops.size() < most_listed_operators;
      if (first) add_round(cycle, inner, listing.repeats, head, values);
      add_round(cycle, inner, cost::checked_product({listing.repeats, count - cost::one_if(first)}),
                head, values);
      rounds += count;
    }
    std::int64_t& most = result_.rounds[places_.at(cycle.node)];
    most = std::max(most, rounds);
    for (int at = 0; at < std::min(cycle.carried, cycle.node->output_size()); ++at)
      writer_.bind(cycle.node->output(at), values[at]);
    add_stack(cycle, listing, head, rounds > 0);
  }

  /// `values` are the round's inputs. They are updated to be the next round's.
  void add_round(const Cycle& cycle, const Round& round, std::int64_t repeats, Index head,
                 std::vector<Index>& values) {
    take_facts(round);
    for (int at = 0; at < cycle.inputs(); ++at) writer_.bind(cycle.taken(at), values[at]);
    const Index first = trace_.ops.size();
    add_nodes(round, {++listings_, repeats});
    for (int at = 0; at < cycle.carried; ++at)
      values[at] = writer_.result(cycle.result(at), writer_.module_of(*cycle.node), true);
    // What every round reads from outside lives until the last has ended.
    for (Index op = first; op < trace_.ops.size() && repeats > 1; ++op) {
      for (const Index input : trace::inputs_of(trace_.ops[op])) {
        if (trace_.tensors[input].producer < head) held_[input] = trace_.ops.size();
      }
    }
  }

  void add_stack(const Cycle& cycle, const Listing& listing, Index head, bool ran) {
    if (cycle.node->output_size() <= cycle.carried) return;
    const Index index = trace_.ops.size();
    trace::Op op = writer_.start(*cycle.node, listing);
    op.name = "onnx::StackRounds";
    op.arguments = {{.name = "0"}};
    for (int at = cycle.carried; at < cycle.node->output_size(); ++at) {
      if (cycle.node->output(at).empty()) continue;
      if (ran) op.arguments[0].tensors.push_back(writer_.tensor(cycle.result(at)));
      op.outputs.push_back(writer_.add_tensor(cycle.node->output(at), index));
      trace_.storages.back().producer = head;
    }
    trace_.ops.push_back(std::move(op));
    result_.nodes.push_back(places_.at(cycle.node));
    doubt_op(*cycle.node, index);
  }

  /// `op` is the latest operator, which stands for `node`.
  void doubt_op(const NodeProto& node, Index op) {
    const auto doubt = [&](CaveatKind kind, std::vector<std::string> figures, std::string message) {
      writer_.doubt(op, kind, Certainty::at_least, std::move(figures), std::move(message));
    };
    if (!bodies_of(node).empty() && !is_control(node)) {
      doubt(CaveatKind::loop, work_figures(),
            fmt::format("the graphs within {} are not followed: their weights count, and their "
                        "work does not.",
                        node.op_type()));
    }
    if (holds_own_weights(node)) {
      doubt(CaveatKind::unknown_weights, weight_figures(),
            fmt::format("{} has weights within it, which are left out.", node.op_type()));
    }
    for (const auto* names : {&node.input(), &node.output()}) {
      for (const std::string& name : *names) {
        const TensorFacts& facts = facts_about(facts_, name);
        if (facts.kind != ValueKind::tensor || facts.type == TensorProto::STRING) {
          doubt(CaveatKind::unknown_shape, analysis::byte_figures(),
                "sequences, optional values, maps and strings count as no bytes.");
        } else if (!name.empty() && !facts.shape) {
          doubt(CaveatKind::unknown_shape, work_figures(),
                "the shapes of some tensors could not be found without a run, so they count as "
                "empty.");
        }
      }
    }
  }

  const Course& course_;
  Facts facts_;
  SourceTrace result_;
  trace::Trace& trace_ = result_.trace;
  TraceWriter writer_;
  std::unordered_map<const NodeProto*, std::size_t> places_;
  std::unordered_map<const NodeProto*, LoopSteering> steering_;
  std::unordered_map<Index, Index> held_;  ///< Tensors, each with the operator that may free it.
  std::size_t listings_ = 0;
};

}  // namespace layerprof::detail::onnx_file
