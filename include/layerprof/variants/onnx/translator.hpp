#pragma once

// From a program to an ONNX graph.
//
// What depends on no input is computed here, and stored. ONNX changes nothing in place, so a write
// gives the memory's base tensor a new value, and the views of it are lowered anew when next read.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <layerprof/observe/failure.hpp>
#include <layerprof/variants/onnx/elementwise.hpp>
#include <layerprof/variants/onnx/layers.hpp>
#include <layerprof/variants/onnx/movement.hpp>
#include <layerprof/variants/onnx/recurrent.hpp>
#include <layerprof/variants/onnx/trial_run.hpp>

namespace layerprof::detail::onnx_export {

/// Null if there is none.
inline const Rule* find_rule(const graph::Node& node) {
  static const std::vector<Rule> all = [] {
    std::vector<Rule> rules;
    for (const auto& family :
         {elementwise_rules(), movement_rules(), layer_rules(), recurrent_rules()})
      rules.insert(rules.end(), family.begin(), family.end());
    return rules;
  }();
  const std::string name = variants::name_of(node);
  const auto found =
      std::ranges::find_if(all, [&](const Rule& rule) { return is_one_of(name, rule.names); });
  return found == all.end() || !node.op->schema().name().starts_with("aten::") ? nullptr : &*found;
}

class Translator final : public Values {
 public:
  Builder builder;

  Translator(const variants::ProgramData& program, int opset, bool dynamic_batch,
             const Names& inputs)
      : program_(program),
        dynamic_(dynamic_batch),
        seen_(program.graph.slots.size()),
        states_(seen_.size()),
        interpreter_(variants::interpreter_for(program, variants::cloned(program.example))) {
    builder.opset = opset;
    builder.scope = "/";
    trial_run(program, false, seen_);
    if (dynamic_) trial_run(program, true, seen_);
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      states_[program.graph.inputs[at]] = {.name = builder.unique(inputs[at]), .varies = true};
      if (!dynamic_ || !program.batch_dims[at] || !builder.extra_batch.empty()) continue;
      const std::int64_t dim = *program.batch_dims[at];
      const Name batch = builder.node("Shape", {inputs[at]}, {{"start", dim}, {"end", dim + 1}});
      builder.extra_batch =
          builder.node("Sub", {batch, builder.integers({program.batch_of(program.example)})});
    }
  }

  /// Throws Error, which lists every operator that has no lowering.
  void translate_all() {
    std::map<std::string, variants::NameList> missing;
    for (const graph::Node& node : program_.graph.nodes) {
      try {
        translate(node);
      } catch (const Unsupported& form) {
        missing[std::string(trim(node.op->schema().name() + " " + form.what))].add(
            program_.layer_of(node));
        for_each_slot(node.results, [&](Index slot) {
          seen_[slot].parent = none;
          states_[slot] = {.name = "missing", .varies = true};
        });
      }
    }
    builder.scope = "/";
    std::string list;
    for (const auto& [op, layers] : missing)
      list += fmt::format("\n{}, in {}", op, join_some(layers.names(), 4));
    if (!missing.empty()) throw Error("these operators have no ONNX lowering:" + list);
  }

  Name name_of(Index slot) override {
    State& state = states_[slot];
    const State& base = states_[base_of(slot)];
    if (is_current(slot)) return state.name;
    if (base.varies) return renew_view(slot);
    state.version = base.version;
    const auto stored = program_.constants.find(slot);
    std::string name;
    if (stored != program_.constants.end() && stored->second.module != none) {
      const std::string& path = program_.graph.tree.modules[stored->second.module].path;
      name = path + (path.empty() ? "" : ".") + stored->second.name;
    }
    if (!interpreter_.get(slot).isTensor() || interpreter_.get(slot).toTensor().is_mkldnn())
      throw Unsupported{"on packed weights"};
    return state.name = builder.constant(interpreter_.get(slot).toTensor(), name);
  }

  [[nodiscard]] const Observed& observed(Index slot) const override { return seen_[slot]; }
  [[nodiscard]] at::Tensor known(Index slot) const override {
    return states_[base_of(slot)].varies ? at::Tensor() : interpreter_.get(slot).toTensor();
  }

 private:
  struct State {
    Name name{};
    bool varies = false;  ///< Of a base: it depends on the inputs.
    int version = 0;      ///< Of a base, its writes; of a view, those that `name` has seen.
    const graph::Node* maker = nullptr;
    Index base = none;  ///< Of a view.
  };

  [[nodiscard]] Index base_of(Index slot) const {
    return seen_[slot].parent == none ? slot : states_[slot].base;
  }

  [[nodiscard]] bool is_current(Index slot) const {
    return !states_[slot].name.empty() && states_[slot].version == states_[base_of(slot)].version;
  }

  /// Lowers anew each view between the latest value and this one.
  Name renew_view(Index slot) {
    std::vector<Index> stale;
    for (; !is_current(slot); slot = seen_[slot].parent) {
      if (seen_[slot].parent == none) throw Unsupported{"whose other results are used"};
      stale.push_back(slot);
    }
    Name name = states_[slot].name;
    for (auto view = stale.rbegin(); view != stale.rend(); ++view) {
      name = states_[*view].name = view_of(*view, name);
      states_[*view].version = states_[slot].version;
    }
    return name;
  }

  [[nodiscard]] bool varies(const graph::Node& node) const {
    bool found = dynamic_ && variants::depends_on_batch(node.arguments);
    for_each_slot(node.arguments, [&](Index slot) { found |= states_[base_of(slot)].varies; });
    return found;
  }

  /// A second call of a module is marked as torch.onnx marks it.
  void enter(const graph::Node& node) {
    builder.scope = "/";
    if (node.calls.empty()) return;
    const graph::ModuleCall& call = node.calls.back();
    auto& numbers = call_numbers_[call.module];
    const std::size_t number = numbers.try_emplace(call.key, numbers.size()).first->second;
    builder.scope += program_.graph.tree.modules[call.module].path +
                     (number == 0 ? "" : "_" + std::to_string(number)) + "/";
  }

  Names lower(const graph::Node& node) {
    const Rule* rule = find_rule(node);
    if (rule == nullptr) throw Unsupported{};
    graph::Node own = node;
    for (graph::Operand& operand : own.arguments) operand.per_batch *= dynamic_ ? 1 : 0;
    try {
      return rule->lower({builder, *this, own, variants::name_of(node)});
    } catch (const std::exception& error) {
      throw Unsupported{"in this form (" + observe::cause_of(error) + ")"};
    }
  }

  /// Applies the operator that made the view `slot` to `parent`, in place of its own parent.
  Name view_of(Index slot, const Name& parent) {
    const graph::Node& maker = *states_[slot].maker;
    if (gives_its_argument(maker)) return parent;
    State& state = states_[seen_[slot].parent];
    const State saved = state;
    state.name = parent;
    state.version = states_[base_of(slot)].version;
    const Names names = lower(maker);
    state = saved;
    const std::vector<Index> slots = variants::slots_in(maker.results);
    return names.at(std::find(slots.begin(), slots.end(), slot) - slots.begin());
  }

  void write(Index slot, const Name& value) {
    const Index base = base_of(slot);
    name_of(base);  // Stores a constant, which from here on depends on the inputs.
    states_[base].varies = true;
    std::vector<Index> views;
    for (Index at = slot; at != base; at = seen_[at].parent) {
      if (!gives_its_argument(*states_[at].maker)) views.push_back(at);
    }
    std::reverse(views.begin(), views.end());
    Name result = value;
    if (!views.empty()) {
      // The same views of the base's flat positions say where each element goes.
      const Name flat = builder.flatten(name_of(base));
      Name places =
          builder.node("Range", {builder.scalar(0, at::kLong), builder.node("Size", {flat}),
                                 builder.scalar(1, at::kLong)});
      places = builder.reshape(places, seen_[base].shape);
      for (const Index view : views) places = view_of(view, places);
      const Name scattered =
          builder.node("ScatterElements", {flat, builder.flatten(places), builder.flatten(value)});
      result = builder.reshape(scattered, seen_[base].shape);
    }
    states_[base].name = result;
    states_[slot].version = ++states_[base].version;
    states_[slot].name = value;
  }

  void translate(const graph::Node& node) {
    for_each_slot(node.results, [&](Index slot) {
      states_[slot].maker = &node;
      if (seen_[slot].parent != none) states_[slot].base = base_of(seen_[slot].parent);
    });
    if (!varies(node)) {
      interpreter_.compute(node);
      variants::for_each_written(node, [&](Index slot) {
        State& base = states_[base_of(slot)];
        base.name.clear();
        ++base.version;
      });
      return;
    }
    enter(node);
    Index target = none;
    if (gives_its_argument(node))
      variants::for_each_written(node, [&](Index slot) { target = slot; });
    if (target != none && target != node.arguments[0].slot) throw Unsupported{"with out="};
    const Names names = lower(node);
    if (target != none) write(target, names.front());
    std::size_t next = 0;
    for_each_slot(node.results, [&](Index slot) {
      // A view of a constant whose size follows the batch is a value of its own.
      if (!states_[base_of(slot)].varies) seen_[slot].parent = none;
      states_[slot].varies = true;
      states_[slot].name = next < names.size() ? names[next++] : "";
      states_[slot].version = states_[base_of(slot)].version;
    });
  }

  const variants::ProgramData& program_;
  bool dynamic_;
  std::vector<Observed> seen_;
  std::vector<State> states_;
  graph::Interpreter interpreter_;
  std::map<Index, std::map<std::string, std::size_t>> call_numbers_;
};

}  // namespace layerprof::detail::onnx_export
