#pragma once

// The trace of a .tflite model. The operators of a subgraph stand where it is called, once, with
// the number of its rounds; a branch or a loop then follows as a view of what they made.
// Composites, and operators that only unpack a stored weight, are left out.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/runtime/litert/file.hpp>
#include <layerprof/runtime/litert/shapes.hpp>
#include <layerprof/runtime/litert/trace_writer.hpp>

namespace layerprof::detail::litert {

struct SourceTrace {
  trace::Trace trace{};
  std::map<Route, Site> sites{};
};

/// What LiteRT could tell of a model. Both may be missing.
struct Survey {
  const RunLog* log = nullptr;
  /// A graph with the shapes that these inputs give it, or null. It must outlive the tracing.
  std::function<const Graph*(const Graph&, const std::vector<Shape>&)> shaped{};
};

class Tracer {
 public:
  static SourceTrace trace_of(const FileModel& model) {
    return trace_of(model, model.graph().shapes_of(model.graph().inputs), {});
  }

  static SourceTrace trace_of(const FileModel& model, const std::vector<Shape>& inputs,
                              const Survey& survey) {
    Shared shared{model, survey, Steering(model), root_of(model.graph())};
    Tracer tracer(shared, model.entry, inputs, survey.log);
    for (const Graph& graph : model.subgraphs) {
      // Those with this mark hold the samples for a delegate's self-test.
      if (!tracer.ran_.contains(graph.subgraph) && !graph.name.starts_with("VALIDATION:"))
        tracer.writer_.add_idle(graph, shared.root);
    }
    if (survey.log != nullptr && !survey.log->complete) tracer.doubt_the_log();
    analysis::finish_file_trace(tracer.trace_);
    return std::move(tracer.result_);
  }

 private:
  using Work = std::array<std::int64_t, 3>;  ///< MACs, FLOPs and bytes.

  /// Kept across the tracers that weigh branches.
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
      doubt_shapes(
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
        add_plain(frame, place, path);
      }
      if (first < trace_.ops.size() && !is_composite(op.type)) add_steers(frame, place, first);
      if (place < frame.unsure.size() && frame.unsure[place]) doubt_values(first, op, frame.path);
    }
  }

  /// They go to the first operator that they decide on.
  void add_steers(Frame& frame, Index place, Index op) {
    const std::vector<bool>& marks = shared_.steering.of_op(frame.graph->subgraph, place);
    for (std::size_t at = 0; at < marks.size(); ++at) {
      const Index input = frame.graph->ops[place].inputs[at];
      if (marks[at] && input != none)
        trace_.ops[op].steers.push_back(writer_.tensor_of(frame.value_of(input)));
    }
  }

  void add_plain(Frame& frame, Index place, const std::string& path) {
    const Index op = writer_.add_op(frame, place, path);
    const cost::Builtin* entry = cost::find_builtin(trace_.ops[op].name);
    const std::vector<Index>& first = trace_.ops[op].arguments[0].tensors;
    const bool view = entry != nullptr && entry->kind == cost::OpKind::view && !first.empty();
    const Index storage = view ? trace_.tensors[first[0]].storage : none;
    for (const Index output : frame.graph->ops[place].outputs) {
      trace_.ops[op].outputs.push_back(writer_.add_tensor({&frame, output}, op, storage));
      if (is_one_of(frame.graph->tensors[output].type.name, "string variant unknown")) {
        doubt(op, {CaveatKind::unknown_shape,
                   Certainty::at_least,
                   byte_figures(),
                   {},
                   "the file gives no size for strings and lists of tensors."});
      }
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
      frame.route = route_to(caller, place, subgraph);
      enter_site(frame, rounds);
    }
    // LiteRT finds a subgraph's shapes by running it alone, on zeros.
    if (frame.graph != &graph(subgraph)) frame.unsure = shared_.steering.sized_by_values(subgraph);
    const Index first = trace_.ops.size();
    walk(frame);
    if (shaped == nullptr)
      doubt_shapes(first, fmt::format("the sizes within '{}' could not be found.", path));
    std::vector<Value> results;
    results.reserve(frame.graph->outputs.size());
    for (const Terminal& output : frame.graph->outputs)
      results.push_back(frame.value_of(output.tensor));
    return results;
  }

  static Route route_to(const Frame& caller, Index place, Index subgraph) {
    Route route = caller.route;
    route.emplace_back(caller.inlined ? none : place, subgraph);
    return route;
  }

  /// How often a subgraph was seen to run there. Rounds that are traced already count no more.
  [[nodiscard]] std::int64_t rounds_seen(const Frame& caller, Index place, Index subgraph) const {
    const Route route = route_to(caller, place, subgraph);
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
    add_junction(frame, place, path, results);
    if (tests == 0) {
      doubt(first,
            {CaveatKind::loop,
             Certainty::at_least,
             work_figures(),
             {},
             fmt::format("the loop '{}' was not seen to run, so one round is counted.", path)});
    } else if (!steady && rounds > 1) {
      doubt_shapes(first, fmt::format("the sizes in the loop '{}' change from round to round. Each "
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
      add_junction(frame, place, path, results);
      return;
    }
    const Index costliest =
        *std::ranges::max_element(branches, {}, [&](Index each) { return work_of(each); });
    add_junction(frame, place, path, call(frame, place, costliest, path, frame.site->rounds));
    const bool bounds = std::ranges::all_of(branches, [&](Index each) {
      return std::ranges::equal(work_of(each), work_of(costliest), std::less_equal());
    });
    doubt(first,
          {CaveatKind::branch,
           bounds ? Certainty::at_most : Certainty::uncertain,
           work_figures(),
           {},
           fmt::format("'{}' was not seen to run, so its costliest branch is counted.", path)});
  }

  Work work_of(Index subgraph) {
    if (shared_.work.contains(subgraph)) return shared_.work.at(subgraph);
    const Tracer alone(shared_, subgraph, graph(subgraph).shapes_of(graph(subgraph).inputs),
                       nullptr);
    Work work{};
    for (const cost::OpCount& op : cost::count_ops(alone.trace_).ops)
      work = {cost::checked_sum({work[0], op.macs}), cost::checked_sum({work[1], op.flops}),
              cost::checked_sum({work[2], op.bytes})};
    return shared_.work[subgraph] = work;
  }

  /// The branch or the loop itself. A loop that never went round has no `results`.
  void add_junction(Frame& frame, Index place, const std::string& path,
                    const std::vector<Value>& results) {
    const FileOp& source = frame.graph->ops[place];
    const Index op = writer_.add_op(frame, place, path);
    trace::Argument made{.name = "results"};
    for (std::size_t at = 0; at < source.outputs.size(); ++at) {
      if (is_loop(source.type) &&
          (results.empty() || passes_through(graph(source.callees[1]), at))) {
        frame.aliases[source.outputs[at]] = frame.value_of(source.inputs[at]);
        continue;
      }
      const Index result = made.tensors.emplace_back(writer_.read(results[at], path));
      const bool alike =
          trace_.tensors[result].bytes == frame.graph->tensors[source.outputs[at]].bytes();
      trace_.ops[op].outputs.push_back(writer_.add_tensor(
          {&frame, source.outputs[at]}, op, alike ? trace_.tensors[result].storage : none));
    }
    trace_.ops[op].arguments.push_back(std::move(made));
  }

  /// On the operators from `first` on.
  void doubt(Index first, Caveat caveat) {
    const auto [entry, is_new] = doubts_.try_emplace(caveat.message, trace_.doubts.size());
    if (is_new) trace_.doubts.push_back({std::move(caveat)});
    for (Index op = first; op < trace_.ops.size(); ++op)
      trace_.doubts[entry->second].ops.push_back(op);
  }

  void doubt_shapes(Index first, std::string message) {
    doubt(
        first,
        {CaveatKind::unknown_shape, Certainty::uncertain, work_figures(), {}, std::move(message)});
  }

  /// Keras writes each step of a sequence between two slices, which leaves its arithmetic exact.
  void doubt_values(Index first, const FileOp& op, const std::string& path) {
    const cost::Builtin* entry = cost::find_builtin("tflite::" + op.type);
    const bool copies =
        op.callees.empty() && entry != nullptr && entry->kind != cost::OpKind::computes;
    doubt(first,
          {CaveatKind::unknown_shape,
           Certainty::uncertain,
           copies ? byte_figures() : work_figures(),
           {},
           fmt::format("the sizes of some {} within '{}' follow values, which were taken as zeros.",
                       copies ? "copies" : "operators", path)});
  }

  static std::vector<std::string> byte_figures() {
    return {"bytes", "output_bytes", "allocated_bytes", "peak_activation_bytes"};
  }

  void doubt_the_log() {
    const char* cause = "LiteRT's profiler ran out of room before the pass ended, so ";
    doubt(0, {CaveatKind::loop,
              Certainty::at_least,
              work_figures(),
              {},
              fmt::format("{}later rounds are not counted.", cause)});
    doubt(0, {CaveatKind::missing_times,
              Certainty::at_least,
              {"speed_ms"},
              {},
              fmt::format("{}the layers' times lack the rest.", cause)});
  }

  Shared& shared_;
  const RunLog* log_;
  SourceTrace result_;
  trace::Trace& trace_ = result_.trace;
  TraceWriter writer_;
  std::deque<Frame> frames_;
  std::deque<Site> spare_sites_;
  std::set<Index> ran_;
  std::map<std::string, std::size_t> doubts_;
};

}  // namespace layerprof::detail::litert
