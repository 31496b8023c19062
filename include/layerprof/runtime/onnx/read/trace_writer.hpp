#pragma once

// Writes nodes into a trace, one at a time. Tracer says which, and how often each runs.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/analysis/file_trace.hpp>
#include <layerprof/runtime/onnx/read/modules.hpp>
#include <layerprof/runtime/onnx/read/weights.hpp>

namespace layerprof::detail::onnx_file {

/// One copy, in the trace, of the main graph's nodes or of a loop body's. The nodes of a branch
/// belong to the listing that holds their If.
struct Listing {
  std::size_t number = 0;
  std::int64_t repeats = 1;
};

class TraceWriter : public analysis::FileTraceWriter {
 public:
  /// The facts may change from one listing to the next.
  TraceWriter(const GraphProto& root, const Facts& facts, trace::Trace& trace)
      : FileTraceWriter(trace, "ONNX"),
        root_(root),
        facts_(facts),
        scopes_(scopes_of(root)),
        weights_(root, facts, trace) {
    for (const NodeProto* node : all_nodes(root))
      quantizes_activations_ |= is_op(*node, "DequantizeLinear") && !constants().folds(*node);
  }

  [[nodiscard]] const Constants& constants() const { return weights_.constants; }

  /// With no `storage`, the tensor gets a new one.
  Index add_tensor(const std::string& name, Index producer, Index storage = none) {
    return tensors_[name] = append_tensor(tensor_of(facts_about(facts_, name)), producer, storage);
  }

  /// The tensor that a name stands for at this point of the pass.
  Index tensor(const std::string& name) {
    if (const auto known = tensors_.find(name); known != tensors_.end()) return known->second;
    const Index index = add_tensor(name, none);
    const Fixed* fixed = constants().find(name);
    if (fixed != nullptr && fixed->narrow) {
      // An engine fuses the dequantization, and reads the integers.
      const int type = facts_about(facts_, fixed->sources.front()).type;
      const Index storage = trace_.tensors[index].storage;
      (trace_.tensors[index] = tensor_of({type, trace_.tensors[index].shape})).storage = storage;
    }
    return index;
  }

  /// The tensor that a graph returns. If that is stored, it is listed as a weight of `module`.
  Index result(const std::string& name, Index module, bool parameter) {
    const Index index = tensor(name);
    const Fixed* fixed = constants().find(name);
    if (fixed != nullptr && fixed->stored)
      trace_.tensors[index].weight = weights_.add(name, module, parameter);
    return index;
  }

  /// From now on `name` stands for that tensor, or for a part of it.
  void bind(const std::string& name, Index source) {
    const TensorFacts& facts = facts_about(facts_, name);
    if (!facts.shape || *facts.shape == trace_.tensors[source].shape) {
      tensors_[name] = source;
      return;
    }
    const Index part =
        add_tensor(name, trace_.tensors[source].producer, trace_.tensors[source].storage);
    trace_.tensors[part].weight = trace_.tensors[source].weight;
  }

  Index module_of(const NodeProto& node) { return module_at(scopes_.at(&node).path); }

  /// An operator with no arguments yet. It is the next of the trace.
  trace::Op start(const NodeProto& node, const Listing& listing) {
    return {.name = (is_standard(node) ? "onnx" : node.domain()) + "::" + node.op_type(),
            .end = trace_.ops.size() + 1,
            .call = enter(node, listing),
            .repeats = listing.repeats};
  }

  Index read(const NodeProto& node, int place) {
    const Index index = tensor(node.input(place));
    if (!weights_.is_weight(node, place)) return index;
    trace::Tensor& weight = trace_.tensors[index];
    weight.weight = weights_.add(node, place, module_of(node));
    if (const auto shape = unpacked_shape(node, place, facts_)) {
      weight.shape = *shape;
      weight.dtype = "uint" + std::to_string(packed_bits(node, place));
    }
    return index;
  }

  void add_op(const NodeProto& node, const Listing& listing) {
    trace::Op op = start(node, listing);
    for (int place = 0; place < node.input_size(); ++place) add_input(node, place, op);
    add_attributes(node, op);
    Index storage = storage_viewed_by(op);  // Only the first output can be a view.
    for (const std::string& output : node.output()) {
      if (output.empty()) continue;
      op.outputs.push_back(add_tensor(output, trace_.ops.size(), std::exchange(storage, none)));
    }
    trace_.ops.push_back(std::move(op));
  }

  /// Adds the weights of what did not run, and the tensors' lifetimes.
  void finish() {
    std::vector<std::pair<Index, const NodeProto*>> idle;
    for (const NodeProto* node : all_nodes(root_)) {
      if (constants().folds(*node)) continue;
      for (int place = 0; place < node->input_size(); ++place) {
        if (!weights_.is_weight(*node, place)) continue;
        idle.emplace_back(module_of(*node), node);
        weights_.add(*node, place, idle.back().first);
      }
      for (const GraphProto* body : bodies_of(*node)) add_results(*body, *node);
    }
    weights_.finish();
    for (const auto& [module, node] : idle) name_idle_layer(module, node->op_type());
    analysis::finish_file_trace(trace_);
  }

 private:
  void add_results(const GraphProto& body, const NodeProto& node) {
    for (const ValueInfoProto& output : body.output()) {
      const Fixed* fixed = constants().find(output.name());
      if (fixed != nullptr && fixed->stored) weights_.add(output.name(), module_of(node), true);
    }
  }

  Index enter(const NodeProto& node, const Listing& listing) {
    const Index module = module_of(node);
    const bool same = std::exchange(last_listing_, listing.number) == listing.number;
    const std::string& key = scopes_.at(&node).call;
    // Nodes with the same key are one call, wherever they stand. Without one, only neighbours are.
    if (key.empty() || module == 0)
      return enter_call(same ? open_call_of(module) : none, module, listing.repeats);
    Index& call =
        calls_.try_emplace(std::to_string(listing.number) + "/" + key, none).first->second;
    return call = enter_call(call, module, listing.repeats);
  }

  void add_input(const NodeProto& node, int place, trace::Op& op) {
    trace::Argument argument{.name = std::to_string(place)};
    if (is_op(node, "CastLike") && place == 1) argument.name = "target_type";
    if (!node.input(place).empty()) {
      argument.tensors = {read(node, place)};
      if (steers(node, place)) op.steers.push_back(argument.tensors[0]);
      if (formula_needs_values(node, place))
        argument.integers = facts_about(facts_, node.input(place)).values.value_or(Integers{});
    }
    op.arguments.push_back(std::move(argument));
  }

  void add_attributes(const NodeProto& node, trace::Op& op) const {
    // Formulas find inputs by position. Padding keeps them from taking an attribute for an input.
    op.arguments.resize(std::max<std::size_t>(op.arguments.size(), 9));
    for (const AttributeProto& attribute : node.attribute()) {
      trace::Argument argument{.name = attribute.name(),
                               .integers = {attribute.ints().begin(), attribute.ints().end()},
                               .text = attribute.s().substr(0, 256)};
      if (attribute.has_i()) argument.integers = {attribute.i()};
      if (attribute.has_f()) argument.reals = {attribute.f()};
      op.arguments.push_back(std::move(argument));
    }
    // Without "weight_only", estimates would take a product with an int8 weight to run in int8.
    const Fixed* second = constants().find(input_of(node, 1));
    if (second != nullptr && second->narrow && !quantizes_activations_)
      op.arguments.push_back({.name = "weight_only", .integers = {1}});
    std::int64_t others = 0;
    for (int place = 0; place < node.input_size(); ++place) {
      const std::int64_t more = constants().slices_of(node.input(place)) - 1;
      for (const Index input : op.arguments[place].tensors)
        others =
            cost::checked_sum({others, cost::checked_product({trace_.tensors[input].bytes, more})});
    }
    if (others > 0) op.arguments.push_back({.name = "other_slices_bytes", .integers = {others}});
  }

  const GraphProto& root_;
  const Facts& facts_;
  Scopes scopes_;
  WeightList weights_;
  bool quantizes_activations_ = false;
  std::size_t last_listing_ = 0;
  std::unordered_map<std::string, Index> tensors_;
  std::unordered_map<std::string, Index> calls_;
};

}  // namespace layerprof::detail::onnx_file
