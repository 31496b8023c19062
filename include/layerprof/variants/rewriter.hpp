#pragma once

// Copies a program node by node, with some nodes replaced by others.

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/variants/program_data.hpp>

namespace layerprof::detail::variants {

/// An argument for a new node: an operand, or a plain value.
struct Given : Operand {
  Given(const Operand& operand) : Operand(operand) {}
  Given() = default;
  template <class Value>
    requires std::is_constructible_v<c10::IValue, Value>
  Given(Value value) : Operand{.constant = c10::IValue(std::move(value))} {}
};

/// `name` may end in ".overload", and arguments that are left out take their defaults.
inline Node make_node(const std::string& name, const std::vector<Given>& arguments,
                      const Operand& result, const std::vector<graph::ModuleCall>& calls) {
  const std::vector<std::string> parts = split(name, ".");
  const std::string qualified = contains(name, "::") ? parts[0] : "aten::" + parts[0];
  const c10::OperatorHandle op = c10::Dispatcher::singleton().findSchemaOrThrow(
      qualified.c_str(), parts.size() > 1 ? parts[1].c_str() : "");
  std::vector<Operand> all(arguments.begin(), arguments.end());
  const auto& parameters = op.schema().arguments();
  while (all.size() < parameters.size())
    all.push_back({.constant = parameters[all.size()].default_value().value_or(c10::IValue())});
  return {.op = op, .arguments = std::move(all), .results = {result}, .calls = calls};
}

/// A weight as a node sees it, after any views.
struct WeightView {
  at::Tensor tensor{};
  Constant source{};  ///< The constant that it is a view of.
};

class Rewriter {
 public:
  ProgramData program;

  explicit Rewriter(ProgramData source)
      : program(std::move(source)),
        old_(std::exchange(program.graph.nodes, {})),
        producers_(program.graph.slots.size(), none),
        readers_(program.graph.slots.size()),
        dropped_(old_.size()) {
    for (Index at = 0; at < old_.size(); ++at) {
      for_each_slot(old_[at].arguments, [&](Index slot) { readers_[slot].push_back(at); });
      for_each_slot(old_[at].results, [&](Index slot) { producers_[slot] = at; });
    }
    for_each_slot(program.graph.outputs, [&](Index slot) { readers_[slot].push_back(none); });
  }

  /// `replace` emits what stands for a node and returns true, or returns false to keep it.
  ProgramData run(const std::function<bool(Node&)>& replace) {
    const c10::NoGradGuard no_grad;
    for (Index at = 0; at < old_.size(); ++at) {
      calls_ = old_[at].calls;
      if (!dropped_[at] && !replace(old_[at])) program.graph.nodes.push_back(old_[at]);
    }
    calls_.clear();
    return finish();
  }

  ProgramData finish() {
    tidy(program);
    return program;
  }

  /// Adds a node to the current layer, as in make_node, and returns its result.
  Operand emit(const std::string& name, const std::vector<Given>& arguments, Operand result = {}) {
    if (result.slot == none) result = {.slot = program.add_slot()};
    program.graph.nodes.push_back(make_node(name, arguments, result, calls_));
    return result;
  }

  [[nodiscard]] const std::vector<Node>& nodes() const { return old_; }

  /// Null for an input or a constant.
  [[nodiscard]] const Node* producer(const Operand& value) const {
    const Index place = value.slot < producers_.size() ? producers_[value.slot] : none;
    return place == none ? nullptr : &old_[place];
  }

  /// The places of the nodes that read a value, with `none` for the program's outputs.
  [[nodiscard]] const std::vector<Index>& readers(const Operand& value) const {
    return readers_.at(value.slot);
  }

  /// The one node that reads a value, if it has one of these names and takes the value first.
  [[nodiscard]] const Node* only_reader(const Operand& value, std::string_view names) const {
    const std::vector<Index>& all = readers(value);
    if (all.size() != 1 || all[0] == none) return nullptr;
    const Node& node = old_[all[0]];
    const bool suits = is_one_of(name_of(node), names) && node.arguments[0].slot == value.slot;
    return suits ? &node : nullptr;
  }

  /// Leaves out a later node, whose work is merged into this one's. Returns its result.
  Operand absorb(const Node& node) {
    dropped_[static_cast<std::size_t>(&node - old_.data())] = true;
    return node.results.front();
  }

  /// Undefined unless the operand is a constant, or a view of one.
  [[nodiscard]] WeightView weight(const Operand& operand) const {
    std::vector<Index> chain;
    Index slot = operand.slot;
    for (; !views_.contains(slot) && is_plain_view(producer({.slot = slot}));
         slot = producer({.slot = slot})->arguments[0].slot)
      chain.push_back(slot);
    WeightView view;
    if (const auto known = views_.find(slot); known != views_.end()) view = known->second;
    if (const auto found = program.constants.find(slot);
        found != program.constants.end() && found->second.unpacked.empty())
      view = {found->second.value.toTensor(), found->second};
    for (auto link = chain.rbegin(); link != chain.rend(); ++link) {
      if (view.tensor.defined()) view.tensor = view_of(view.tensor, *link);
      views_[*link] = view;
    }
    return view;
  }

  /// A new weight that takes the place of `old`, under its name and a suffix.
  Operand replace_weight(const WeightView& old, c10::IValue value, const std::string& suffix = "",
                         Tensors unpacked = {}) {
    return program.add_constant({std::move(value), old.source.module, old.source.name + suffix,
                                 old.source.parameter, false, std::move(unpacked)});
  }

 private:
  static bool is_plain_view(const Node* node) {
    return node != nullptr && is_view(*node) &&
           slots_in(node->arguments) == std::vector{node->arguments[0].slot} &&
           !depends_on_batch(node->arguments);
  }

  /// What the node that makes `slot` makes of this tensor.
  [[nodiscard]] at::Tensor view_of(const at::Tensor& tensor, Index slot) const {
    const Node& node = *producer({.slot = slot});
    if (!interpreter_) interpreter_.emplace(graph::Interpreter(program.graph, tensor.device(), {}));
    if (interpreter_->get(slot).isNone()) {
      interpreter_->set(node.arguments[0].slot, tensor);
      interpreter_->compute(node);
    }
    return interpreter_->get(slot).toTensor();
  }

  std::vector<Node> old_;
  std::vector<Index> producers_;
  std::vector<std::vector<Index>> readers_;
  std::vector<bool> dropped_;
  std::vector<graph::ModuleCall> calls_;
  // So that each view is followed and computed once.
  mutable std::unordered_map<Index, WeightView> views_;
  mutable std::optional<graph::Interpreter> interpreter_;
};

}  // namespace layerprof::detail::variants
