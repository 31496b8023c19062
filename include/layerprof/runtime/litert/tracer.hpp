#pragma once

// Walks a .tflite model's graph and its subgraphs, to make its trace.
//
// A subgraph's operators are listed where it is called, once, with the number of times that they
// ran. So a WHILE of 5 rounds becomes its condition (6 repeats), its body (5 repeats), and then
// WHILE itself, as a view of the body's results. A composite is replaced by its subgraph, and an
// operator that only unpacks a stored weight is left out.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/shapes.hpp>
#include <layerprof/runtime/litert/trace_writer.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::litert {

/// What running the model has shown. Without LiteRT, both members are empty.
struct Survey {
  const RunLog* log = nullptr;
  /// Returns a copy of a graph with the shapes that these inputs give it, or null. The copy must
  /// outlive the tracing.
  std::function<const Graph*(const Graph&, const std::vector<Shape>&)> shaped{};
};

class Tracer {
 public:
  static SourceTrace trace_of(const FileModel& model) {
    return trace_of(model, model.graph().input_shapes(), {});
  }

  static SourceTrace trace_of(const FileModel& model, const std::vector<Shape>& inputs,
                              const Survey& survey) {
    Shared shared{model, survey, Steering(model), root_of(model.graph())};
    Tracer tracer(shared, model.entry, inputs, survey.log);
    for (const Graph& graph : model.subgraphs) {
      // A VALIDATION subgraph holds no weights, only samples for a delegate's self-test.
      if (!tracer.ran_.contains(graph.subgraph) && !graph.name.starts_with("VALIDATION:"))
        tracer.writer_.add_idle(graph, shared.root);
    }
    if (survey.log != nullptr && !survey.log->complete) tracer.doubt_the_log();
    analysis::finish_file_trace(tracer.trace_);
    return std::move(tracer.result_);
  }

 private:
  using Work = std::array<std::int64_t, 3>;  ///< MACs, FLOPs and bytes.

  /// Shared with the tracers that `work_of` starts, each to count one branch.
  struct Shared {
    const FileModel& model;
    const Survey& survey;
    Steering steering;
    std::string root{};
    std::map<Index, Work> work{};
    std::size_t operators = 0;
  };

  Tracer(Shared& shared, Index subgraph, const std::vector<Shape>& inputs, const RunLog* log)
      : shared_(shared), log_(log), writer_(shared.model, trace_) {
    const Graph* shaped = with_shapes(subgraph, inputs);
    Frame& frame = frames_.emplace_back(Frame{shaped == nullptr ? &graph(subgraph) : shaped});
    enter_site(frame, 1);
    for (const Terminal& input : frame.graph->inputs)
      trace_.calls[0].inputs.push_back(writer_.add_tensor({&frame, input.tensor}, none));
    walk(frame);
    for (const Terminal& output : frame.graph->outputs)
      trace_.calls[0].outputs.push_back(writer_.read(frame.value_of(output.tensor), ""));
    if (shaped == nullptr)
      writer_.doubt_shapes(
          0, "the file leaves sizes open, and LiteRT cannot run it to find them. They count as 1.");
  }

  [[nodiscard]] const Graph& graph(Index subgraph) const {
    return shared_.model.subgraphs[subgraph];
  }

  [[nodiscard]] const Graph* with_shapes(Index subgraph, const std::vector<Shape>& inputs) const {
    if (states_shapes(graph(subgraph), inputs)) return &graph(subgraph);
    return shared_.survey.shaped ? shared_.survey.shaped(graph(subgraph), inputs) : nullptr;
  }

  void enter_site(Frame& frame, std::int64_t rounds) {
    // Only composites can lead to one subgraph twice by the same route.
    const auto [entry, is_new] = result_.sites.try_emplace(frame.route);
    frame.site = is_new ? &entry->second : &spare_sites_.emplace_back();
    frame.site->rounds = rounds;
    frame.site->ops.resize(frame.graph->ops.size(), none);
  }

  void walk(Frame& frame) {
    ran_.insert(frame.graph->subgraph);
    check_operator_count(shared_.operators += frame.graph->ops.size());
    for (Index place = 0; place < frame.graph->ops.size(); ++place) {
      const FileOp& op = frame.graph->ops[place];
      const Index first = trace_.ops.size();
      const std::string path = dotted(frame.prefix, path_of(*frame.graph, place, shared_.root,
                                                            frame.inlined ? "" : frame.path));
      if (unpacks(*frame.graph, op) && facts_of(frame.value_of(op.inputs[0])).stored()) {
        Value source = frame.value_of(op.inputs[0]);
        source.unpacker = frame.inlined ? nullptr : &frame.site->ops[place];
        source.dense |= op.type == "DENSIFY";
        frame.aliases[op.outputs[0]] = source;
      } else if (is_composite(op.type)) {
        const std::vector<Value> results =
            call(frame, place, op.callees[0], path, frame.site->rounds);
        for (std::size_t at = 0; at < results.size(); ++at)
          frame.aliases[op.outputs[at]] = results[at];
      } else if (is_loop(op.type)) {
        add_loop(frame, place, path);
      } else if (is_branch(op.type)) {
        add_branch(frame, place, path);
      } else {
        writer_.add_plain(frame, place, path);
      }
      if (first < trace_.ops.size() && !is_composite(op.type))
        writer_.add_steers(first, frame, place,
                           shared_.steering.of_op(frame.graph->subgraph, place));
      if (place < frame.unsure.size() && frame.unsure[place])
        writer_.doubt_values(first, op, frame.path);
    }
  }

  /// Traces a subgraph where an operator calls it, and returns its outputs.
  std::vector<Value> call(Frame& caller, Index place, Index subgraph, const std::string& path,
                          std::int64_t rounds) {
    const FileOp& op = caller.graph->ops[place];
    Frame& frame = frames_.emplace_back(
        Frame{nullptr, caller.route, caller.site, path, caller.prefix, is_composite(op.type)});
    std::vector<Shape> inputs;
    for (std::size_t at = 0; at < graph(subgraph).inputs.size(); ++at) {
      Value given = caller.value_of(op.inputs[at + (is_branch(op.type) ? 1 : 0)]);
      given.state |= is_loop(op.type) && !passes_through(graph(op.callees[1]), at);
      frame.aliases[graph(subgraph).inputs[at].tensor] = given;
      inputs.push_back(facts_of(given).shape);
    }
    const Graph* shaped = with_shapes(subgraph, inputs);
    frame.graph = shaped == nullptr ? &graph(subgraph) : shaped;
    if (frame.inlined) {
      frame.prefix = path;
    } else {
      frame.route = caller.route_to(place, subgraph);
      enter_site(frame, rounds);
    }
    // LiteRT finds a subgraph's shapes by running it alone, on zeros.
    if (frame.graph != &graph(subgraph)) frame.unsure = shared_.steering.sized_by_values(subgraph);
    const Index first = trace_.ops.size();
    walk(frame);
    if (shaped == nullptr)
      writer_.doubt_shapes(first, fmt::format("the sizes within '{}' could not be found.", path));
    return mapped(frame.graph->outputs,
                  [&](const Terminal& output) { return frame.value_of(output.tensor); });
  }

  /// How often the log says that this call of a subgraph ran. 0 if the trace has that route
  /// already, so that no round counts twice.
  [[nodiscard]] std::int64_t rounds_seen(const Frame& caller, Index place, Index subgraph) const {
    const Route route = caller.route_to(place, subgraph);
    if (log_ == nullptr || !log_->scopes.contains(route) || result_.sites.contains(route)) return 0;
    return log_->scopes.at(route).rounds;
  }

  void add_loop(Frame& frame, Index place, const std::string& path) {
    const FileOp& op = frame.graph->ops[place];
    const Index first = trace_.ops.size();
    const std::int64_t tests = rounds_seen(frame, place, op.callees[0]);
    const std::int64_t rounds =
        tests > 0 ? rounds_seen(frame, place, op.callees[1]) : frame.site->rounds;
    call(frame, place, op.callees[0], dotted(path, "cond"), tests > 0 ? tests : rounds);
    std::vector<Value> results;
    if (rounds > 0) results = call(frame, place, op.callees[1], path, rounds);
    bool steady = true;
    for (std::size_t at = 0; at < results.size(); ++at)
      steady &= facts_of(results[at]).shape == facts_of(frame.value_of(op.inputs[at])).shape;
    writer_.add_junction(frame, place, path, results);
    if (tests == 0) {
      writer_.doubt(
          first, CaveatKind::loop, Certainty::at_least, work_figures(),
          fmt::format("the loop '{}' was not seen to run, so one round is counted.", path));
    } else if (!steady && rounds > 1) {
      writer_.doubt_shapes(
          first, fmt::format("the sizes in the loop '{}' change from round to round. Each "
                             "round counts as the first.",
                             path));
    }
  }

  void add_branch(Frame& frame, Index place, const std::string& path) {
    const std::vector<Index>& branches = frame.graph->ops[place].callees;
    const Index first = trace_.ops.size();
    std::vector<Value> results;
    bool seen = false;
    for (const Index branch : branches) {
      const std::int64_t rounds = rounds_seen(frame, place, branch);
      if (rounds > 0) results = call(frame, place, branch, path, rounds);
      seen |= rounds > 0;
    }
    if (seen) {
      writer_.add_junction(frame, place, path, results);
      return;
    }
    const Index costliest =
        *std::ranges::max_element(branches, {}, [&](Index each) { return work_of(each); });
    writer_.add_junction(frame, place, path,
                         call(frame, place, costliest, path, frame.site->rounds));
    const bool bounds = std::ranges::all_of(branches, [&](Index each) {
      return std::ranges::equal(work_of(each), work_of(costliest), std::less_equal());
    });
    writer_.doubt(
        first, CaveatKind::branch, bounds ? Certainty::at_most : Certainty::uncertain,
        work_figures(),
        fmt::format("'{}' was not seen to run, so its costliest branch is counted.", path));
  }

  Work work_of(Index subgraph) {
    if (shared_.work.contains(subgraph)) return shared_.work.at(subgraph);
    const Tracer alone(shared_, subgraph, graph(subgraph).input_shapes(), nullptr);
    Work work{};
    for (const cost::OpCount& op : cost::count_ops(alone.trace_).ops)
      work = {cost::checked_sum({work[0], op.macs}), cost::checked_sum({work[1], op.flops}),
              cost::checked_sum({work[2], op.bytes})};
    return shared_.work[subgraph] = work;
  }

  void doubt_the_log() {
    const std::string cause = "LiteRT's profiler ran out of room before the pass ended, so ";
    writer_.doubt(0, CaveatKind::loop, Certainty::at_least, work_figures(),
                  cause + "later rounds are not counted.");
    writer_.doubt(0, CaveatKind::missing_times, Certainty::at_least, {"speed_ms"},
                  cause + "the layers' times lack the rest.");
  }

  Shared& shared_;
  const RunLog* log_;
  SourceTrace result_;
  trace::Trace& trace_ = result_.trace;
  TraceWriter writer_;
  std::deque<Frame> frames_;
  std::deque<Site> spare_sites_;
  std::set<Index> ran_;
};

}  // namespace layerprof::detail::litert
