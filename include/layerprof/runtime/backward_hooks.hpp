#pragma once

// Ties backward hooks to autograd's graph, while the forward pass builds it.
//
// A layer's call made a part of the graph. Gradients come in at the nodes of its outputs, and leave
// by the edges from its own nodes to those of its inputs. Hooks on these nodes gather both. Nothing
// is added to the graph, so layers that work in place need no change.

#include <ATen/record_function.h>
#include <torch/csrc/autograd/engine.h>
#include <torch/csrc/autograd/utils/lambda_post_hook.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/api/hooks.hpp>
#include <layerprof/observe/recorder.hpp>

namespace layerprof::detail::runtime {

/// The gradients of one call, as they arrive. The graph's nodes own it.
class GradientGatherer : public std::enable_shared_from_this<GradientGatherer> {
 public:
  GradientGatherer(LayerGradients empty, HookList hooks)
      : empty_(std::move(empty)), hooks_(std::move(hooks)) {}

  void mark_inferred() { empty_.inferred = true; }

  /// Each node that reports must be counted here first.
  void expect_one() { ++expected_; }

  /// `fill` adds a node's part. Some nodes may not run, so the end of the pass ends the wait too.
  void report(const std::function<void(LayerGradients&)>& fill) {
    const at::RecordFunctionGuard unobserved(false);
    if (arrived_++ == 0) {
      gradients_ = empty_;
      torch::autograd::Engine::get_default_engine().queue_callback([self = shared_from_this()] {
        const at::RecordFunctionGuard unobserved_too(false);
        self->call_hooks();
      });
    }
    fill(gradients_);
    if (arrived_ == expected_) call_hooks();
  }

 private:
  void call_hooks() {
    if (std::exchange(arrived_, 0) == 0) return;
    const LayerGradients gradients = std::exchange(gradients_, {});
    for (const auto& weak : hooks_) {
      const auto attached = weak.lock();
      if (!attached) continue;
      ++attached->calls;
      attached->backward(gradients);
    }
  }

  LayerGradients empty_;
  HookList hooks_;
  LayerGradients gradients_;
  int expected_ = 0;
  int arrived_ = 0;
};

class BackwardHooks {
 public:
  explicit BackwardHooks(observe::Recorder& recorder) : recorder_(recorder) {}

  /// Call it before an operator runs, since one that works in place gives its input a new node.
  void note_inputs(Index op) {
    for (const Index input : trace::inputs_of(recorder_.trace().ops[op])) {
      const at::Tensor tensor = recorder_.registry().get(input);
      if (!tensor.defined() || !tensor.requires_grad() || sources_.contains(input)) continue;
      Source& source = sources_[input] = {.shape = tensor.sizes().vec(), .own = place_of(tensor)};
      if (is_whole_view(tensor)) source.base = place_of(tensor._base());
    }
  }

  /// For a call that has just ended.
  void attach(const trace::Call& record, const LayerCall& call, HookList hooks) {
    const auto gatherer = std::make_shared<GradientGatherer>(
        LayerGradients{call.name, call.type, Tensors(call.outputs.size()),
                       Tensors(record.inputs.size()), call.inferred},
        std::move(hooks));
    const trace::Trace& trace = recorder_.trace();
    Walk walk{
        gatherer, record.inputs,
        record.first_op == 0 ? trace.first_node : trace.ops[record.first_op - 1].autograd.next};
    for (std::size_t at = 0; at < call.outputs.size(); ++at)
      watch_output(walk, call.outputs[at], at);
    while (!walk.due.empty()) {
      Node* node = walk.due.back();
      walk.due.pop_back();
      watch_edges(walk, *node);
    }
  }

 private:
  using Node = torch::autograd::Node;
  using Gradients = torch::autograd::variable_list;
  /// Where a tensor's gradient goes: one input of a node, or a leaf.
  using Place = std::pair<const void*, std::uint32_t>;

  struct Source {
    Shape shape{};
    Place own{};
    Place base{};  ///< A change in place to a view goes past the view's node, to its base's.
  };

  struct Walk {
    std::shared_ptr<GradientGatherer> gatherer;
    const std::vector<Index>& inputs;
    trace::NodeNumber first;  ///< The call's own nodes have this number or a later one.
    std::vector<Node*> due{};
    std::unordered_set<const Node*> seen{};
    std::vector<Place> outputs{};

    [[nodiscard]] bool is_own(const Node& node) const {
      return dynamic_cast<const torch::autograd::AccumulateGrad*>(&node) == nullptr &&
             (node.thread_id() != first.thread || node.sequence_nr() >= first.number);
    }

    void visit(Node& node) {
      if (is_own(node) && seen.insert(&node).second) due.push_back(&node);
    }
  };

  struct BeforeNode final : torch::autograd::FunctionPreHook {
    explicit BeforeNode(std::function<void(const Gradients&)> action) : look(std::move(action)) {}

    Gradients operator()(const Gradients& gradients) override {
      look(gradients);
      return gradients;
    }

    std::function<void(const Gradients&)> look;
  };

  static bool is_whole_view(const at::TensorBase& tensor) {
    return tensor.is_view() && tensor.is_contiguous() && tensor._base().is_contiguous() &&
           tensor.numel() == tensor._base().numel() && tensor.dtype() == tensor._base().dtype();
  }

  static Place place_of(const at::TensorBase& tensor) {
    if (!tensor.grad_fn()) return {tensor.unsafeGetTensorImpl(), 0};
    return {tensor.grad_fn().get(), static_cast<std::uint32_t>(tensor.output_nr())};
  }

  static Place place_of(const torch::autograd::Edge& edge) {
    const auto* store = dynamic_cast<const torch::autograd::AccumulateGrad*>(edge.function.get());
    return store == nullptr ? Place{edge.function.get(), edge.input_nr} : place_of(store->variable);
  }

  /// Which of the call's inputs has this place, or none.
  [[nodiscard]] std::size_t input_at(const Walk& walk, const Place& place) const {
    for (const Place Source::* which : {&Source::own, &Source::base}) {
      for (std::size_t at = 0; at < walk.inputs.size(); ++at) {
        const auto source = sources_.find(walk.inputs[at]);
        if (source != sources_.end() && source->second.*which == place) return at;
      }
    }
    return none;
  }

  static void add(at::Tensor& sum, const at::Tensor& part, const Shape& shape) {
    if (!part.defined()) return;
    const at::Tensor shaped = part.sizes() == shape ? part : part.reshape(shape);
    sum = sum.defined() ? sum + shaped : shaped;
  }

  void watch_output(Walk& walk, const at::Tensor& output, std::size_t at) const {
    if (!output.grad_fn()) return;
    const bool by_base =
        is_whole_view(output) && output._base().grad_fn() && walk.is_own(*output._base().grad_fn());
    const at::TensorBase& tensor = by_base ? output._base() : output;
    Node& node = *tensor.grad_fn();
    const Place place = place_of(tensor);
    // What a layer only passes on has one gradient, for all who read it.
    std::size_t passed = none;
    if (!walk.is_own(node)) {
      passed = input_at(walk, place);
      walk.gatherer->mark_inferred();
    }
    walk.gatherer->expect_one();
    node.add_tensor_pre_hook(
        std::make_unique<BeforeNode>([gatherer = walk.gatherer, slot = place.second, at, passed,
                                      shape = output.sizes().vec()](const Gradients& given) {
          gatherer->report([&](LayerGradients& all) {
            add(all.output_gradients[at], given[slot], shape);
            if (passed != none) add(all.input_gradients[passed], given[slot], shape);
          });
        }));
    walk.outputs.push_back(place);
    walk.visit(node);
  }

  void watch_edges(Walk& walk, Node& node) const {
    struct Exit {
      std::size_t edge;
      std::size_t input;
      Shape shape;
    };
    std::vector<Exit> exits;
    for (std::size_t edge = 0; edge < node.num_outputs(); ++edge) {
      const torch::autograd::Edge& next = node.next_edge(edge);
      if (!next.is_valid()) continue;
      const Place place = place_of(next);
      // An output that the layer itself reads gets a part of its gradient from within.
      if (std::ranges::count(walk.outputs, place) > 0) walk.gatherer->mark_inferred();
      const std::size_t input = input_at(walk, place);
      if (input == none) walk.visit(*next.function);
      if (input != none) exits.push_back({edge, input, sources_.at(walk.inputs[input]).shape});
    }
    if (exits.empty()) return;
    walk.gatherer->expect_one();
    node.add_post_hook(std::make_unique<torch::autograd::utils::LambdaPostHook>(
        [gatherer = walk.gatherer, exits](const Gradients& made, const Gradients& /*given*/) {
          gatherer->report([&](LayerGradients& all) {
            for (const Exit& exit : exits)
              add(all.input_gradients[exit.input], made[exit.edge], exit.shape);
          });
          return made;
        }));
  }

  observe::Recorder& recorder_;
  std::unordered_map<Index, Source> sources_;  ///< Of the tensors that need gradients.
};

}  // namespace layerprof::detail::runtime
