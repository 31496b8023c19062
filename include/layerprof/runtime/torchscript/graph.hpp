#pragma once

// A copy of a TorchScript method that announces each call of a module. The model's own graphs and
// executors stay untouched: an executor keeps the first plan that it makes, so running it with the
// optimizer off would slow the model for good.

#include <ATen/record_function.h>
#include <torch/csrc/jit/api/function_impl.h>
#include <torch/csrc/jit/ir/ir.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/observe/operator_limit.hpp>
#include <layerprof/observe/recorder.hpp>
#include <layerprof/support/platform/compiler.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::torchscript {

/// A method whose calls go to `body`, with the name and schema of another.
class StandInMethod final : public torch::jit::Function {
 public:
  StandInMethod(torch::jit::Function& original, std::function<void(torch::jit::Stack&)> body)
      : original_(original), body_(std::move(body)) {}

  static torch::jit::Function& original_of(torch::jit::Function& function) {
    const auto* stand_in = dynamic_cast<StandInMethod*>(&function);
    return stand_in == nullptr ? function : original_of(stand_in->original_);
  }

  void run(torch::jit::Stack& stack) override { body_(stack); }
  [[nodiscard]] const c10::QualifiedName& qualname() const override { return original_.qualname(); }
  void ensure_defined() override { original_.ensure_defined(); }
  [[nodiscard]] const c10::FunctionSchema& getSchema() const override {
    return original_.getSchema();
  }
  [[nodiscard]] std::size_t num_inputs() const override { return original_.num_inputs(); }
  Function& setSchema(c10::FunctionSchema schema) override {
    return original_.setSchema(std::move(schema));
  }

 private:
  torch::jit::Function& original_;
  std::function<void(torch::jit::Stack&)> body_;
};

/// Gets a module's object, then the inputs or the outputs of its call.
using Marker = std::function<void(c10::ArrayRef<c10::IValue>)>;

/// The record of the running operator, for one that LibTorch does not announce by itself.
LAYERPROF_VISIBLE inline std::optional<at::RecordFunction>& announced_op() {
  thread_local std::optional<at::RecordFunction> record;
  return record;
}

/// Operators that are registered with TorchScript alone bypass the dispatcher, and with it every
/// observer. Examples are users' own operators, and the convolutions of optimize_for_inference.
inline bool bypasses_dispatcher(const torch::jit::Node& node) {
  const bool builtin = node.kind().is_aten() || node.kind().is_prim();
  const std::string name = lowercase(node.kind().toUnqualString());
  if (builtin && (!contains(name, "mkldnn") || name.starts_with("constant"))) return false;
  const torch::jit::Operator* op = node.maybeOperator();
  return op != nullptr && !op->isC10Op() && op->schema().arguments().size() == node.inputs().size();
}

/// The function that a node calls, or null. A call through an interface has no single one.
inline torch::jit::Function* callee_of(const torch::jit::Node& node) {
  if (node.kind() == c10::prim::CallFunction)
    return node.input(0)->type()->expectRef<c10::FunctionType>().function();
  if (node.kind() != c10::prim::CallMethod) return nullptr;
  const auto type = node.input(0)->type()->cast<c10::ClassType>();
  return type ? type->findMethod(node.s(c10::attr::name)) : nullptr;
}

/// Counts the nodes that a block has once all its calls are inlined. `known` keeps the counts so
/// far.
inline std::size_t inlined_size(const torch::jit::Block& block,
                                std::unordered_map<const void*, std::size_t>& known) {
  if (const auto found = known.find(&block); found != known.end()) return found->second;
  std::size_t size = 0;
  for (const torch::jit::Node* node : block.nodes()) {
    torch::jit::Function* called = callee_of(*node);
    const auto* source = called == nullptr ? nullptr : torch::jit::tryToGraphFunction(*called);
    size += source == nullptr ? 1 : inlined_size(*source->graph()->block(), known);
    for (const torch::jit::Block* inner : node->blocks()) size += inlined_size(*inner, known);
  }
  return known[&block] = std::min<std::size_t>(size, 1U << 20U);
}

class GraphFlattener {
 public:
  using Graph = torch::jit::Graph;
  using Node = torch::jit::Node;
  using Value = torch::jit::Value;

  /// Without markers it only inlines.
  GraphFlattener(Marker on_enter, Marker on_exit)
      : on_enter_(std::move(on_enter)), on_exit_(std::move(on_exit)) {}

  /// The function's graph with all calls inlined, or null if it has none.
  std::shared_ptr<Graph> flatten(torch::jit::Function& function) {
    auto* source = torch::jit::tryToGraphFunction(StandInMethod::original_of(function));
    if (source == nullptr) return nullptr;
    if (const auto known = flat_.find(source); known != flat_.end()) return known->second;
    source->ensure_defined();
    std::shared_ptr<Graph> graph = source->graph()->copy();
    rewrite(*graph->block());
    return flat_[source] = graph;
  }

 private:
  void rewrite(torch::jit::Block& block) {
    for (auto next = block.nodes().begin(); next != block.nodes().end();) {
      Node& node = **next;
      ++next;
      if (node.kind() == c10::prim::CallMethod) {
        rewrite_method_call(node);
      } else if (node.kind() == c10::prim::CallFunction) {
        replace(node, flatten(*callee_of(node)), node.inputs().slice(1));
      } else if (node.kind() == c10::prim::fork) {
        run_in_place(node);
      } else if (node.kind() == c10::prim::tolist) {
        if (on_enter_) marker(node, note_read, {node.input(0)})->insertBefore(&node);
      } else if (bypasses_dispatcher(node)) {
        announce(node);
      } else {
        for (torch::jit::Block* inner : node.blocks()) rewrite(*inner);
        if (on_enter_ && node.kind() == c10::prim::Loop) count_rounds(node);
      }
    }
  }

  void rewrite_method_call(Node& call) {
    if (on_enter_ && call.input(0)->type()->is_module()) {
      std::vector<Value*> results{call.input(0)};
      results.insert(results.end(), call.outputs().begin(), call.outputs().end());
      marker(call, on_enter_, call.inputs())->insertBefore(&call);
      marker(call, on_exit_, results)->insertAfter(&call);
    }
    if (auto* method = callee_of(call)) replace(call, flatten(*method), call.inputs());
  }

  static void note_read(c10::ArrayRef<c10::IValue> values) {
    observe::Observer::for_each_listener([&](observe::OpListener& listener) {
      if (auto* recorder = dynamic_cast<observe::Recorder*>(&listener))
        recorder->note_read(tensors_in(values));
    });
  }

  static void count_rounds(Node& loop) {
    const auto count = [](c10::ArrayRef<c10::IValue> /*none*/) {
      observe::OperatorLimit::count_round();
    };
    loop.blocks().front()->prependNode(marker(loop, count, {}));
  }

  static void announce(Node& node) {
    const auto start = [&schema = node.schema()](c10::ArrayRef<c10::IValue> inputs) {
      announced_op()
          .emplace(at::RecordScope::FUNCTION)
          .before(std::cref(schema),
                  c10::ArrayRef<const c10::IValue>(inputs.data(), inputs.size()));
    };
    const auto end = [](c10::ArrayRef<c10::IValue> outputs) {
      announced_op()->setOutputs(outputs);
      announced_op().reset();
    };
    marker(node, start, node.inputs())->insertBefore(&node);
    marker(node, end, node.outputs())->insertAfter(&node);
  }

  /// Other threads are not observed, so a forked body runs here and only its result is forked.
  void run_in_place(Node& fork) {
    const std::shared_ptr<Graph> body = fork.g(c10::attr::Subgraph)->copy();
    rewrite(*body->block());
    const torch::jit::WithInsertPoint here(&fork);
    Value* result = torch::jit::insertGraph(*fork.owningGraph(), *body, fork.inputs()).front();
    const auto identity = std::make_shared<Graph>();
    identity->registerOutput(identity->addInput()->setType(result->type()));
    fork.removeAllInputs();
    fork.addInput(result);
    fork.g_(c10::attr::Subgraph, identity);
  }

  static void replace(Node& call, const std::shared_ptr<Graph>& body,
                      c10::ArrayRef<Value*> arguments) {
    if (!body) return;
    const torch::jit::WithInsertPoint here(&call);
    const auto results = torch::jit::insertGraph(*call.owningGraph(), *body, arguments);
    for (std::size_t i = 0; i < results.size(); ++i) call.output(i)->replaceAllUsesWith(results[i]);
    call.destroy();
  }

  /// The interpreter's own profiling node calls back with its inputs, then a frame id, on the
  /// stack.
  static Node* marker(Node& beside, const Marker& tell, c10::ArrayRef<Value*> values) {
    const auto callback = [tell, count = values.size()](std::vector<c10::IValue>& stack) {
      stack.pop_back();
      tell(c10::ArrayRef<c10::IValue>(stack).slice(stack.size() - count));
      stack.resize(stack.size() - count);
    };
    Node* node = new torch::jit::ProfileIValueOp(beside.owningGraph(), callback);  // The graph's.
    for (Value* value : values) node->addInput(value);
    return node;
  }

  Marker on_enter_;
  Marker on_exit_;
  std::unordered_map<const void*, std::shared_ptr<Graph>> flat_;
};

}  // namespace layerprof::detail::torchscript
