#pragma once

// Runs an exported graph by boxed calls to the dispatcher.

#include <ATen/ATen.h>
#include <ATen/ScalarOps.h>
#include <ATen/autocast_mode.h>
#include <c10/util/ScopeExit.h>

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <layerprof/graph/graph.hpp>
#include <layerprof/graph/size_math.hpp>
#include <layerprof/observe/operator_limit.hpp>
#include <layerprof/observe/recorder.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::graph {

/// One pass. Each value is freed after its last use.
class Interpreter {
 public:
  /// `watchers` of the graph's root are told where each call of a module starts and ends.
  Interpreter(const Graph& graph, c10::Device device, std::vector<observe::Watcher> watchers)
      : graph_(graph),
        device_(device),
        watchers_(std::move(watchers)),
        values_(graph.slots.size()) {}

  void set(Index slot, c10::IValue value) { values_[slot] = std::move(value); }

  [[nodiscard]] const c10::IValue& get(Index slot) const { return values_[slot]; }

  /// How much larger the batch is than the recorded one.
  void set_extra_batch(std::int64_t extra) { extra_batch_ = extra; }

  /// Returns the one output, or a tuple of all of them with any nesting flattened.
  c10::IValue run() {
    enter(0);
    try {
      run_nodes(graph_.nodes);
    } catch (...) {
      for (const auto& [recorder, root] : watchers_) {
        for (std::size_t open = 0; open <= calls_.size(); ++open) recorder->unwind();
      }
      throw;
    }
    move_to({});
    leave();

    Values outputs = load_all(graph_.outputs);
    if (outputs.size() == 1) return outputs.front();
    return c10::ivalue::Tuple::create(std::move(outputs));
  }

  /// Runs one node, and frees nothing.
  void compute(const Node& node) {
    if (node.control != Control::none) {
      store_all(node.results, run_control(node));
      return;
    }
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
      const c10::Type& type =
          node.op ? *node.op->schema().arguments()[i].type() : *c10::AnyType::get();
      stack_.push_back(load(node.arguments[i], type));
    }
    if (node.op && node.autocast) {
      call_under_autocast(*node.op, *node.autocast);
    } else if (node.op) {
      node.op->callBoxed(stack_);
    } else {
      stack_ = {apply_size_function(node.function, stack_)};
    }
    store_all(node.results, stack_);
    stack_.clear();
  }

  void execute(const Node& node) {
    std::optional<c10::NoGradGuard> no_grad;
    if (node.no_grad) no_grad.emplace();
    compute(node);
    for (const Index slot : node.frees) values_[slot] = {};
  }

 private:
  using Values = std::vector<c10::IValue>;

  void call_under_autocast(const c10::OperatorHandle& op, c10::ScalarType dtype) {
    const c10::DeviceType device = device_.type();
    const bool was_enabled = at::autocast::is_autocast_enabled(device);
    const c10::ScalarType dtype_before = at::autocast::get_autocast_dtype(device);
    const auto set_autocast = [device](bool enabled, c10::ScalarType type) {
      at::autocast::set_autocast_enabled(device, enabled);
      at::autocast::set_autocast_dtype(device, type);
    };
    // Its cache of cast parameters would outlive the region, and the pass.
    const bool was_caching = at::autocast::is_autocast_cache_enabled();
    const auto restore = c10::make_scope_exit([&] {
      set_autocast(was_enabled, dtype_before);
      at::autocast::set_autocast_cache_enabled(was_caching);
    });
    at::autocast::set_autocast_cache_enabled(false);
    set_autocast(true, dtype);
    op.callBoxed(stack_);
  }

  void move_to(std::span<const ModuleCall> next) {
    if (watchers_.empty()) return;
    cross_calls(calls_, next, [&](Index) { leave(); }, [&](Index module) { enter(module); });
    calls_ = next;
  }

  void run_nodes(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      if (!node.is_size_math()) move_to(node.calls);
      execute(node);
    }
  }

  Values run_block(const Node& node, const Block& block, const Values& inputs) {
    store_all(block.inputs, inputs);
    run_nodes(block.nodes);
    move_to(node.calls);
    Values outputs = load_all(block.outputs);
    for (const Index slot : block.frees) values_[slot] = {};
    return outputs;
  }

  static bool is_true(const c10::IValue& value) {
    return value.isTensor() ? value.toTensor().is_nonzero() : value.toScalar().toBool();
  }

  Values run_control(const Node& node) {
    Values carried = load_all(node.arguments[carried_values].items);
    const Values steering = load_all(node.arguments[steering_values].items);
    if (node.control == Control::branch)
      return run_block(node, node.blocks[is_true(steering[0]) ? 0 : 1], {});
    if (node.control != Control::loop) return run_along(node, std::move(carried), steering);
    while (is_true(run_block(node, node.blocks[0], carried).at(0))) {
      observe::OperatorLimit::count_round();
      carried = run_block(node, node.blocks[1], carried);
    }
    return carried;
  }

  /// Runs the body on each slice of the sequences, and stacks what it does not carry on.
  Values run_along(const Node& node, Values carried, const Values& sequences) {
    const std::size_t kept = carried.size();
    std::vector<Tensors> collected(node.blocks[0].outputs.size());
    for (std::int64_t round = 0; round < sequences[0].toTensor().size(0); ++round) {
      for (const c10::IValue& each : sequences)
        carried.emplace_back(each.toTensor().select(0, round));
      carried = run_block(node, node.blocks[0], carried);
      for (std::size_t at = kept; at < carried.size(); ++at) gather(carried[at], collected[at]);
      carried.resize(kept);
    }
    for (std::size_t at = kept; at < collected.size(); ++at)
      carried.push_back(collected[at].empty() ? c10::IValue() : at::stack(collected[at]));
    return carried;
  }

  [[nodiscard]] Values load_all(const std::vector<Operand>& operands) const {
    return mapped(operands, [&](const Operand& each) { return load(each, *c10::AnyType::get()); });
  }

  void store_all(const std::vector<Operand>& results, const Values& values) {
    for (std::size_t i = 0; i < results.size() && i < values.size(); ++i)
      store(results[i], values[i]);
  }

  void enter(Index module) {
    for (const auto& [recorder, root] : watchers_)
      recorder->enter({.module = root + module, .sees_all = true}, {});
  }

  void leave() {
    for (const auto& [recorder, root] : watchers_) recorder->exit({});
  }

  /// An operand's value, with the conversions that Python would make for a parameter of this type.
  [[nodiscard]] c10::IValue load(const Operand& operand, const c10::Type& declared) const {
    const auto* optional = declared.castRaw<c10::OptionalType>();
    const c10::Type& type = optional == nullptr ? declared : *optional->getElementType();
    const auto* list_type = type.castRaw<c10::ListType>();
    if (operand.is_list) {
      c10::impl::GenericList list(list_type == nullptr ? c10::TypePtr(c10::AnyType::get())
                                                       : list_type->getElementType());
      for (const Operand& item : operand.items) list.push_back(load(item, *list.elementType()));
      return list;
    }
    if (operand.per_batch != 0) {
      return load({.constant = operand.constant.toInt() + operand.per_batch * extra_batch_},
                  declared);
    }
    const c10::IValue& value = operand.slot == none ? operand.constant : values_[operand.slot];
    if (value.isDevice()) return device_;
    if (!value.isScalar()) return value;
    if (list_type != nullptr) return load({.is_list = true, .items = {operand}}, type);
    if (type.kind() == c10::TypeKind::FloatType) return value.toScalar().toDouble();
    if (type.kind() != c10::TypeKind::TensorType) return value;
    return at::native::wrapped_scalar_tensor(value.toScalar());
  }

  void store(const Operand& result, const c10::IValue& value) {
    if (result.slot != none) values_[result.slot] = value;
    for (std::size_t i = 0; i < result.items.size(); ++i)
      store(result.items[i], value.toListRef().at(i));
  }

  const Graph& graph_;
  c10::Device device_;
  std::vector<observe::Watcher> watchers_;
  std::vector<c10::IValue> values_;
  std::vector<c10::IValue> stack_;
  std::span<const ModuleCall> calls_;  ///< The module calls that are open.
  std::int64_t extra_batch_ = 0;
};

}  // namespace layerprof::detail::graph
