#pragma once

// Writes the tensors, weights and operators of a .tflite model into a Trace, one operator at a
// time. Tracer says which, and how often each runs.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/file_trace.hpp>
#include <layerprof/runtime/litert/frame.hpp>
#include <layerprof/runtime/litert/weights.hpp>

namespace layerprof::detail::litert {

class TraceWriter : public analysis::FileTraceWriter {
 public:
  TraceWriter(const FileModel& model, trace::Trace& trace)
      : FileTraceWriter(trace, "LiteRT"), model_(model), weights_(model, trace.weights) {}

  /// With no `storage`, the tensor gets a new one.
  Index add_tensor(const Value& value, Index producer, Index storage = none) {
    const FileTensor& own = facts_of(value);
    trace::Tensor tensor{.shape = own.shape,
                         .dtype = std::string(own.type.name),
                         .element_bytes = own.type.bytes_for(1),
                         .bytes = own.bytes()};
    if (own.sparse && !value.dense) {
      tensor.bytes = own.stored_bytes();
      tensor.stored = cost::share(8 * static_cast<std::int64_t>(own.data.size), own.type.bits);
    }
    return value.frame->traced[value.tensor] = append_tensor(std::move(tensor), producer, storage);
  }

  /// A stored tensor is a weight of the module that first reads it.
  Index read(const Value& value, const std::string& path, Use use = Use::operand) {
    const Index tensor = tensor_of(value);
    const Index weight =
        weights_.add(*value.frame->graph, value.tensor, value.state ? Use::state : use,
                     [&] { return module_at(path); });
    if (weight != none) trace_.tensors[tensor].weight = weight;
    return tensor;
  }

  /// An operator that calls no subgraph on each pass.
  void add_plain(Frame& frame, Index place, const std::string& path) {
    const Index op = add_op(frame, place, path);
    const Index storage = storage_viewed_by(trace_.ops[op]);
    for (const Index output : frame.graph->ops[place].outputs) {
      trace_.ops[op].outputs.push_back(add_tensor({&frame, output}, op, storage));
      if (is_one_of(frame.graph->tensors[output].type.name, "string variant unknown")) {
        doubt(op, CaveatKind::unknown_shape, Certainty::at_least, analysis::byte_figures(),
              "the file gives no size for strings and lists of tensors.");
      }
    }
  }

  /// A branch or a loop itself, whose outputs are views of its subgraph's `results`. A loop that
  /// never went round has none.
  void add_junction(Frame& frame, Index place, const std::string& path,
                    const std::vector<Value>& results) {
    const FileOp& source = frame.graph->ops[place];
    const Index op = add_op(frame, place, path);
    trace::Argument made{.name = "results"};
    for (std::size_t at = 0; at < source.outputs.size(); ++at) {
      if (is_loop(source.type) &&
          (results.empty() || passes_through(model_.subgraphs[source.callees[1]], at))) {
        frame.aliases[source.outputs[at]] = frame.value_of(source.inputs[at]);
        continue;
      }
      const Index result = made.tensors.emplace_back(read(results[at], path));
      const bool alike =
          trace_.tensors[result].bytes == frame.graph->tensors[source.outputs[at]].bytes();
      trace_.ops[op].outputs.push_back(add_tensor({&frame, source.outputs[at]}, op,
                                                  alike ? trace_.tensors[result].storage : none));
    }
    trace_.ops[op].arguments.push_back(std::move(made));
  }

  /// Notes on the trace's operator `op` that the marked inputs of the one at `place` steer it.
  void add_steers(Index op, Frame& frame, Index place, const std::vector<bool>& marks) {
    for (std::size_t at = 0; at < marks.size(); ++at) {
      const Index input = frame.graph->ops[place].inputs[at];
      if (marks[at] && input != none)
        trace_.ops[op].steers.push_back(tensor_of(frame.value_of(input)));
    }
  }

  void doubt_shapes(Index first, std::string message) {
    doubt(first, CaveatKind::unknown_shape, Certainty::uncertain, work_figures(),
          std::move(message));
  }

  /// For an operator whose shapes follow values. If it only copies, arithmetic stays exact. That is
  /// the case in Keras's recurrent layers, which slice their output at the loop's counter.
  void doubt_values(Index first, const FileOp& op, const std::string& path) {
    const cost::Builtin* entry = cost::find_builtin("tflite::" + op.type);
    const bool copies =
        op.callees.empty() && entry != nullptr && entry->kind != cost::OpKind::computes;
    doubt(first, CaveatKind::unknown_shape, Certainty::uncertain,
          copies ? analysis::byte_figures() : work_figures(),
          fmt::format("the sizes of some {} within '{}' follow values, which were taken as zeros.",
                      copies ? "copies" : "operators", path));
  }

  /// Lists the weights of a graph that did not run, each under the layer that would read it.
  void add_idle(const Graph& graph, const std::string& root) {
    std::map<Index, Index> sources;
    for (Index place = 0; place < graph.ops.size(); ++place) {
      const FileOp& op = graph.ops[place];
      const auto module = [&] {
        const std::string variable = weights_.variable_of(graph, op);
        const Index found =
            module_at(variable.empty() ? path_of(graph, place, root, graph.name) : variable);
        name_idle_layer(found, variable.empty() ? op.type : "Variable");
        return found;
      };
      for (std::size_t at = 0; at < op.inputs.size(); ++at) {
        if (op.inputs[at] == none) continue;
        const Index source = sources.try_emplace(op.inputs[at], op.inputs[at]).first->second;
        if (unpacks(graph, op)) {
          sources[op.outputs[0]] = source;
        } else {
          weights_.add(graph, source, weights_.use_of(graph, op, at), module);
        }
      }
    }
  }

 private:
  Index tensor_of(const Value& value) {
    const auto found = value.frame->traced.find(value.tensor);
    return found == value.frame->traced.end() ? add_tensor(value, none) : found->second;
  }

  /// Appends an operator with its arguments, and no outputs yet.
  Index add_op(Frame& frame, Index place, const std::string& path) {
    const FileOp& source = frame.graph->ops[place];
    const Index index = trace_.ops.size();
    const Index module = module_at(path);
    const std::int64_t rounds = frame.site->rounds;
    // Operators of one module that follow one another, in the same rounds, are one call.
    const Index open = trace_.calls.back().repeats == rounds ? open_call_of(module) : none;
    trace::Op op{.name = "tflite::" + source.type,
                 .end = index + 1,
                 .call = enter_call(open, module, rounds),
                 .repeats = rounds};
    // Formulas find inputs by position. Padding keeps them from taking an option for an input.
    op.arguments.resize(std::max<std::size_t>(source.inputs.size(), 4));
    for (std::size_t at = 0; at < source.inputs.size(); ++at) {
      op.arguments[at].name = std::to_string(at);
      if (source.inputs[at] == none) continue;
      const Value value = frame.value_of(source.inputs[at]);
      const Use use = weights_.use_of(*frame.graph, source, at);
      // Older converters leave out an optional tensor by giving it no elements.
      if (use == Use::bias && numel(facts_of(value).shape) == 0 && facts_of(value).stated.empty())
        continue;
      if (value.unpacker != nullptr && *value.unpacker == none) *value.unpacker = index;
      op.arguments[at].tensors = {read(value, path, use)};
    }
    op.arguments.insert(op.arguments.end(), source.options.begin(), source.options.end());
    trace_.ops.push_back(std::move(op));
    frame.site->members.push_back(index);
    (frame.inlined ? frame.site->inlined.emplace_back() : frame.site->ops[place]) = index;
    return index;
  }

  const FileModel& model_;
  WeightList weights_;
};

}  // namespace layerprof::detail::litert
