#pragma once

// Models that torch.export saved. Opt-in: link layerprof::json.

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/analysis/pass_size.hpp>
#include <layerprof/cost/logical_weights.hpp>
#include <layerprof/graph/interpreter.hpp>
#include <layerprof/observe/failure.hpp>
#include <layerprof/observe/inputs.hpp>
#include <layerprof/runtime/exported/archive.hpp>
#include <layerprof/runtime/exported/input_check.hpp>
#include <layerprof/runtime/exported/resizing.hpp>
#include <layerprof/runtime/exported/static_trace.hpp>
#include <layerprof/runtime/probes/dispatcher.hpp>

namespace layerprof::detail::exported {

/// Reads the weights when they are first needed.
class ExportedRuntime final : public runtime::DispatchedRuntime {
 public:
  explicit ExportedRuntime(const std::filesystem::path& path)
      : archive_(path), graph_(archive_.read_graph()), solver_(solver_for(graph_)) {}

  [[nodiscard]] runtime::Signature signature() const override { return solver_.signature(); }

  [[nodiscard]] const graph::Graph& program() const { return graph_; }

  /// The inputs that it was exported with, or else random ones of their shapes.
  [[nodiscard]] std::vector<Keyword> example_inputs() const {
    const Tensors saved = archive_.read_example_inputs();
    const bool usable = has_saved_shapes(saved);
    std::vector<Keyword> inputs;
    std::size_t next = 0;
    for (const Index index : graph_.inputs) {
      const graph::Slot& slot = graph_.slots[index];
      c10::IValue value = slot.example;
      if (slot.tensor) {
        value = usable ? saved[next] : random_input(*slot.tensor, next);
        ++next;
      } else if (value.isScalar() && !why_it_cannot_run().empty()) {
        value = at::scalar_to_tensor(value.toScalar());  // Counting sees only tensors.
      }
      inputs.push_back({slot.name, std::move(value)});
    }
    return inputs;
  }

  [[nodiscard]] std::string input_name(const std::string& typed) const override {
    return graph_name(graph_, typed);
  }

  void check_names(const std::vector<Keyword>& arguments) const override {
    in_order(graph_, arguments);
  }

  [[nodiscard]] c10::IValue call(const std::vector<Keyword>& arguments) const {
    const std::vector<c10::IValue> inputs = in_order(graph_, arguments);
    check_inputs(graph_, inputs);
    const Tensors& stored = weights();
    graph::Interpreter interpreter(graph_,
                                   observe::device_of(stored).value_or(
                                       observe::device_of(tensors_in(inputs)).value_or(at::kCPU)),
                                   observe::watchers_of(&graph_));
    for (std::size_t i = 0; i < stored.size(); ++i)
      interpreter.set(graph_.stored[i].slot, stored[i]);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      const Index slot = graph_.inputs[i];
      const bool is_number = !graph_.slots[slot].tensor && inputs[i].isTensor();
      interpreter.set(slot, is_number ? c10::IValue(inputs[i].toTensor().item()) : inputs[i]);
    }
    return interpreter.run();
  }

  [[nodiscard]] observe::ModelMap describe() const override {
    observe::ModelMap map;
    map.tree = graph_.tree;
    map.modules.emplace(&graph_, 0);
    const Tensors& stored = weights();
    map.weights.resize(map.tree.weights.size());
    for (std::size_t i = 0; i < stored.size(); ++i) {
      if (stored[i].defined()) map.attach(graph_.stored[i].weight, stored[i]);
    }
    return map;
  }

  [[nodiscard]] observe::LayerTree layers() const override {
    cost::LogicalWeights logical =
        cost::WeightReader::read(StaticTracer::trace_of(graph_, graph_.slots));
    observe::LayerTree tree = graph_.tree;
    tree.weights = std::move(logical.weights);
    tree.doubts.insert(tree.doubts.end(), logical.doubts.begin(), logical.doubts.end());
    tree.weights_as_used = true;
    return tree;
  }

  [[nodiscard]] c10::Device device() const override { return at::kCPU; }

  [[nodiscard]] std::int64_t serialized_bytes() const override {
    return static_cast<std::int64_t>(file_size(archive_.path()));
  }

  [[nodiscard]] std::optional<trace::Trace> trace_without_running(
      const Tensors& inputs) const override {
    const bool can_run = why_it_cannot_run().empty();
    const bool outlines = runtime::are_outlines(inputs);
    const auto is_number = [&](Index slot) { return !graph_.slots[slot].tensor; };
    if (inputs.size() != graph_.inputs.size()) return std::nullopt;
    if (can_run && std::ranges::any_of(graph_.inputs, is_number)) return std::nullopt;
    if (can_run && graph_.needs_run && !outlines) return std::nullopt;
    if (has_saved_shapes(inputs) && (!can_run || !graph_.needs_run))
      return StaticTracer::trace_of(graph_, graph_.slots);
    // A run shows how tensors of other strides are copied.
    if (can_run && !outlines) return std::nullopt;
    const Resized resized = resized_for(inputs);
    trace::Trace trace = trace_at(resized);
    const bool in_doubt = graph_.needs_run || !resized.doubt.empty();
    if (can_run && in_doubt && analysis::is_worth_a_run(trace)) return std::nullopt;
    return trace;
  }

  /// Never by a run. What only that would settle is in the trace's doubts.
  [[nodiscard]] trace::Trace trace_from_graph(
      const Tensors& inputs, std::vector<std::string>* node_names = nullptr) const {
    return trace_at(has_saved_shapes(inputs) ? Resized{graph_.slots} : resized_for(inputs),
                    node_names);
  }

  [[nodiscard]] std::string why_it_cannot_run() const override {
    if (!graph_.obstacle.empty() || graph_.missing.empty()) return graph_.obstacle;
    return observe::missing_operators(graph_.missing);
  }

 private:
  static runtime::SizeSolver solver_for(const graph::Graph& graph) {
    const runtime::Signature signature = signature_of(graph);
    return {signature, runtime::InputRoles(signature)};
  }

  [[nodiscard]] Resized resized_for(const Tensors& inputs) const {
    if (inputs.size() != graph_.inputs.size())
      throw InputError("with an input that is no tensor, it is counted only at its saved shapes.");
    check_inputs(graph_, {inputs.begin(), inputs.end()});
    return Resizer::resize(graph_, solver_, inputs);
  }

  [[nodiscard]] trace::Trace trace_at(const Resized& resized,
                                      std::vector<std::string>* node_names = nullptr) const {
    trace::Trace trace = StaticTracer::trace_of(graph_, resized.slots, node_names);
    if (!resized.doubt.empty())
      trace.doubts.push_back(
          {{CaveatKind::unknown_shape, Certainty::uncertain, work_figures(), {}, resized.doubt}});
    return trace;
  }

  /// A large input is one row, expanded. It takes memory only when a pass copies it.
  static at::Tensor random_input(const graph::TensorMeta& meta, std::size_t seed) {
    const bool large = static_cast<std::size_t>(numel(meta.shape)) * c10::elementSize(meta.dtype) >
                       max_example_bytes;
    if (!large) return make_tensor(input(meta.shape, meta.dtype), seed);
    return observe::marked_outline(make_tensor(input({meta.shape.back()}, meta.dtype), seed))
        .expand(meta.shape);
  }

  [[nodiscard]] bool has_saved_shapes(const Tensors& tensors) const {
    auto next = tensors.begin();
    for (const Index slot : graph_.inputs) {
      const auto& meta = graph_.slots[slot].tensor;
      if (!meta) continue;
      if (next == tensors.end() || next->sizes() != meta->shape ||
          next->scalar_type() != meta->dtype) {
        return false;
      }
      ++next;
    }
    return next == tensors.end();
  }

  const Tensors& weights() const {
    const std::scoped_lock lock(mutex_);
    if (!weights_) {
      if (const std::string cause = why_it_cannot_run(); !cause.empty()) {
        throw InputError(
            "cannot run '{}': {} Without a run, it can be counted (--metrics size,memory,compute) "
            "and estimated (--target).",
            archive_.path().string(), cause);
      }
      const at::DisableRecordFunctionGuard unobserved;
      const c10::InferenceMode ordinary_tensors(false);
      weights_ = archive_.read_weights(graph_);
    }
    return *weights_;
  }

  mutable Archive archive_;
  graph::Graph graph_;
  runtime::SizeSolver solver_;
  mutable std::mutex mutex_;
  mutable std::optional<Tensors> weights_;
};

}  // namespace layerprof::detail::exported
