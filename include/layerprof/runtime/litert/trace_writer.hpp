#pragma once

// Writes the tensors, weights and operators of a .tflite model into a Trace.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/file_trace.hpp>
#include <layerprof/runtime/litert/run_log.hpp>
#include <layerprof/runtime/litert/weights.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::litert {

/// The model's own graph, or a subgraph where one branch or loop calls it.
struct Site {
  std::int64_t rounds = 0;
  /// For each operator of the file, its own in the trace, or else the first that reads it.
  std::vector<Index> ops{};
  std::vector<Index> members{};  ///< All of its operators in the trace, in order.
  std::vector<Index> inlined{};  ///< Those of them that are within composites.
};

struct Frame;

/// A tensor, in the graph that made or stores it.
struct Value {
  Frame* frame = nullptr;
  Index tensor = none;
  Index* unpacker = nullptr;  ///< The entry in a Site's `ops` of what unpacked it.
  bool state = false;
  bool dense = false;  ///< It was densified on its way.
};

/// One call of a graph.
struct Frame {
  const Graph* graph = nullptr;
  Route route{};
  Site* site = nullptr;
  std::string path{};    ///< Of the operator that calls it.
  std::string prefix{};  ///< Of the composite that it is in, which may share it with others.
  bool inlined = false;
  std::map<Index, Value> aliases{};  ///< Its tensors that are others: inputs, unpacked weights.
  std::map<Index, Index> traced{};
  std::vector<bool> unsure{};  ///< For each operator, whether its shapes are a guess; or empty.

  Value value_of(Index tensor) {
    const auto found = aliases.find(tensor);
    return found == aliases.end() ? Value{this, tensor} : found->second;
  }
};

inline const FileTensor& facts_of(const Value& value) {
  return value.frame->graph->tensors[value.tensor];
}

class TraceWriter {
 public:
  TraceWriter(const FileModel& model, trace::Trace& trace)
      : trace_(trace), finder_(trace.modules, "LiteRT"), weights_(model, trace.weights) {
    trace.calls.emplace_back();
  }

  /// With no `storage`, it gets one of its own.
  Index add_tensor(const Value& value, Index producer, Index storage = none) {
    const FileTensor& own = facts_of(value);
    trace::Tensor tensor{.shape = own.shape,
                         .dtype = std::string(own.type.name),
                         .element_bytes = (own.type.bits + 7) / 8,
                         .bytes = own.bytes(),
                         .storage = storage == none ? trace_.storages.size() : storage,
                         .producer = producer};
    if (own.sparse && !value.dense) {
      tensor.bytes = own.stored_bytes();
      tensor.stored = cost::share(8 * static_cast<std::int64_t>(own.data.size), own.type.bits);
    }
    if (storage == none) trace_.storages.push_back({.bytes = tensor.bytes, .producer = producer});
    trace_.tensors.push_back(std::move(tensor));
    return value.frame->traced[value.tensor] = trace_.tensors.size() - 1;
  }

  Index tensor_of(const Value& value) {
    const auto found = value.frame->traced.find(value.tensor);
    return found == value.frame->traced.end() ? add_tensor(value, none) : found->second;
  }

  /// A stored tensor is a weight of the module that first reads it.
  Index read(const Value& value, const std::string& path, Use use = Use::operand) {
    const Index tensor = tensor_of(value);
    const Index weight =
        weights_.add(*value.frame->graph, value.tensor, value.state ? Use::state : use,
                     [&] { return finder_.find(path); });
    if (weight != none) trace_.tensors[tensor].weight = weight;
    return tensor;
  }

  /// Appends an operator with its arguments, and no outputs yet.
  Index add_op(Frame& frame, Index place, const std::string& path) {
    const FileOp& source = frame.graph->ops[place];
    const Index index = trace_.ops.size();
    trace::Op op{.name = "tflite::" + source.type,
                 .end = index + 1,
                 .call = call_of(finder_.find(path), frame)};
    op.repeats = frame.site->rounds;
    // The blanks keep options from passing for inputs.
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

  /// Lists the weights of a graph that did not run, each under the layer that would read it.
  void add_idle(const Graph& graph, const std::string& root) {
    std::map<Index, Index> sources;
    for (Index place = 0; place < graph.ops.size(); ++place) {
      const FileOp& op = graph.ops[place];
      const auto module = [&] {
        const std::string variable = weights_.variable_of(graph, op);
        const Index found =
            finder_.find(variable.empty() ? path_of(graph, place, root, graph.name) : variable);
        if (found != 0 && trace_.modules[found].type == "Module" &&
            trace_.modules[found].children.empty())
          trace_.modules[found].type = variable.empty() ? op.type : "Variable";
        return found;
      };
      for (std::size_t at = 0; at < op.inputs.size(); ++at) {
        if (op.inputs[at] == none) continue;
        const Index source =
            sources.contains(op.inputs[at]) ? sources[op.inputs[at]] : op.inputs[at];
        if (unpacks(graph, op)) {
          sources[op.outputs[0]] = source;
        } else {
          weights_.add(graph, source, weights_.use_of(graph, op, at), module);
        }
      }
    }
  }

 private:
  /// Operators of one module that follow one another, in the same rounds, are one call.
  Index call_of(Index module, const Frame& frame) {
    if (module == 0) return 0;
    const Index next = trace_.ops.size();
    const trace::Call& last = trace_.calls.back();
    if (last.module != module || last.end_op != next || last.repeats != frame.site->rounds)
      trace_.calls.push_back(
          {.module = module, .parent = 0, .first_op = next, .repeats = frame.site->rounds});
    trace_.calls.back().end_op = next + 1;
    return trace_.calls.size() - 1;
  }

  trace::Trace& trace_;
  analysis::ModuleFinder finder_;
  WeightList weights_;
};

}  // namespace layerprof::detail::litert
