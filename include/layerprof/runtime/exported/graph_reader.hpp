// From torch.export's JSON to a Graph. Errors are InputErrors that continue "cannot load FILE: ".
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/graph/graph.hpp>
#include <layerprof/runtime/exported/module_tree.hpp>
#include <layerprof/runtime/exported/operator_reader.hpp>
#include <layerprof/runtime/exported/weight_list.hpp>
#include <layerprof/runtime/exported/weight_reader.hpp>
#include <layerprof/support/limits.hpp>

namespace layerprof::detail::exported {

class GraphReader {
 public:
  /// `weights` and `constants` are the archive's lists of its tensors.
  static graph::Graph read(const Json& program, const Json& weights, const Json& constants,
                           const Records& records = {}) {
    constexpr int known_major = 8;
    const Json& version = program.at("schema_version");
    if (version.at("major") != known_major) {
      throw InputError(
          "its schema version {}.{} is unknown; layerprof reads version {}, of PyTorch 2.9 on.",
          version.at("major").dump(), version.at("minor").dump(), known_major);
    }
    GraphReader reader(weights, constants, records);
    graph::Graph& graph = reader.graph_;
    const Json& module = program.at("graph_module");
    for (const Json& entry : module.at("module_call_graph")) reader.modules_.note(entry.at("fqn"));
    Scope scope(graph, module.at("graph"));
    reader.read_inputs(module.at("signature"), scope);
    reader.weights_.join_unwrapped_parts();
    reader.read_nodes(scope, {.nodes = &graph.nodes});
    reader.read_outputs(module.at("signature"), scope);
    reader.read_ranges(program.at("range_constraints"));
    graph.guards = program.value("guards_code", std::vector<std::string>());
    reader.modules_.build(graph);
    WeightList::build(graph);
    graph::plan_frees(graph);
    return std::move(graph);
  }

 private:
  /// What the nodes of a graph within another take from around it.
  struct Place {
    std::vector<graph::Node>* nodes;
    std::vector<graph::ModuleCall> calls{};
    std::optional<c10::ScalarType> autocast{};
    std::size_t depth = 0;
    bool no_grad = false;
  };

  /// The arguments of a higher-order operator.
  struct HigherOrder {
    std::vector<const Json*> graphs;
    std::vector<graph::Operand> operands;
  };

  GraphReader(const Json& weights, const Json& constants, const Records& records)
      : weights_(graph_, weights, constants, records) {}

  void read_inputs(const Json& signature, Scope& scope) {
    const Json& specs = signature.at("input_specs");
    for (std::size_t i = 0; i < specs.size(); ++i) {
      const auto [kind, spec] = open_union(specs[i]);
      const Json& input = scope.json().at("inputs").at(i);
      // An operator that takes a custom object is counted without it, and cannot run.
      if (kind == "constant_input" || !Scope::is_plain(input)) continue;
      const Index slot = scope.define(input).slot;
      if (slot == none || kind == "token") continue;
      if (kind == "user_input") {
        graph_.inputs.push_back(slot);
      } else if (is_one_of(kind, "parameter buffer tensor_constant")) {
        weights_.add(spec.at(kind + "_name"), slot, kind == "parameter");
      } else {
        throw InputError("it has an input of the unsupported kind '{}'.", kind);
      }
    }
  }

  /// A decomposed graph returns the new value of a buffer or an input that the model changes in
  /// place, and leaves it to the caller to copy that back.
  void read_outputs(const Json& signature, Scope& scope) {
    const auto copy = c10::Dispatcher::singleton().findSchemaOrThrow("aten::copy_", "");
    for (const Json& entry : signature.at("output_specs")) {
      const auto [kind, spec] = open_union(entry);
      if (kind == "user_output") graph_.outputs.push_back(scope.operand(spec.at("arg")));
      Index changed = none;
      if (kind == "user_input_mutation")
        changed = scope.operand({{"as_name", spec.at("user_input_name")}}).slot;
      for (const graph::StoredTensor& stored : graph_.stored) {
        if (kind == "buffer_mutation" && stored.path == spec.value("buffer_name", ""))
          changed = stored.slot;
      }
      if (changed == none) continue;
      const graph::Operand value = scope.operand({{"as_tensor", spec.at("arg")}});
      graph_.slots.push_back(graph_.slots[changed]);
      graph_.nodes.push_back({.op = copy,
                              .arguments = {{.slot = changed}, value, {.constant = false}},
                              .results = {{.slot = graph_.slots.size() - 1}},
                              .no_grad = true});
    }
  }

  void read_nodes(Scope& scope, const Place& place) {
    if (place.depth > most_graph_nesting)
      throw InputError("its graphs are nested more than {} deep.", most_graph_nesting);
    check_operator_count(node_count_ += scope.json().at("nodes").size());
    for (const Json& json : scope.json().at("nodes")) {
      const auto& target = json.at("target").get_ref<const std::string&>();
      const std::string stack = json.at("metadata").value("nn_module_stack", "");
      graph::Node node{.calls = stack.empty() ? place.calls : modules_.read_calls(stack),
                       .autocast = place.autocast,
                       .has_stack = !stack.empty(),
                       .no_grad = place.no_grad};
      const std::string name = operator_name(target).name;
      if (name == "export::access_subclass_inner_tensor" && read_attribute(json, scope)) continue;
      if (is_one_of(name, wrappers)) {
        inline_wrapper(name, json, scope,
                       {place.nodes, node.calls, place.autocast, place.depth + 1, place.no_grad});
        continue;
      }
      node.control = control_of(name);
      if (node.control == graph::Control::none) {
        read_operator(json, scope, node, graph_);
        for_each_slot(node.arguments, [&](Index slot) { weights_.note_use(slot); });
      } else {
        read_control(json, scope, node, place.depth + 1);
      }
      for (const Json& output : json.at("outputs")) {
        const graph::Operand result = scope.define(output);
        node.control == graph::Control::none ? node.results.push_back(result)
                                             : flatten(result, node.results);
      }
      node.name = name_of(json, name, node);
      place.nodes->push_back(std::move(node));
    }
  }

  /// Older files keep only the names of values. A node with one result has that one's name, and the
  /// exporter numbers the others by their operator: "split", "split_1".
  std::string name_of(const Json& json, const std::string& op, const graph::Node& node) {
    if (const auto own = json.find("name"); own != json.end() && own->is_string()) return *own;
    if (node.results.size() == 1 && node.results.front().slot != none)
      return graph_.slots[node.results.front().slot].name;
    const std::string base = op.substr(op.rfind(':') + 1);
    const std::size_t earlier = unnamed_[base]++;
    return earlier == 0 ? base : base + "_" + std::to_string(earlier);
  }

  /// A part of a tensor subclass is a weight of its own, so taking it out is no work.
  bool read_attribute(const Json& json, Scope& scope) {
    const Json& inputs = json.at("inputs");
    const Json& output = json.at("outputs").at(0);
    const Index slot =
        weights_.attribute(scope.operand(inputs.at(0).at("arg")).slot,
                           inputs.at(1).at("arg").at("as_string"), scope.define(output).slot);
    std::size_t next = 0;
    if (slot != none) scope.alias(output, {{.slot = slot}}, next);
    return slot != none;
  }

  static HigherOrder read_higher_order(const Json& json, Scope& scope) {
    HigherOrder read;
    for (const Json& input : json.at("inputs")) {
      const Json& argument = input.at("arg");
      if (argument.contains("as_graph")) {
        read.graphs.push_back(&argument.at("as_graph").at("graph"));
      } else if (Scope::is_plain(argument) && input.value("name", "").empty()) {
        read.operands.push_back(scope.operand(argument));
      }
    }
    return read;
  }

  /// These call their graph once, on their last arguments.
  static constexpr std::string_view wrappers =
      "higher_order::wrap_with_set_grad_enabled higher_order::wrap_with_autocast "
      "higher_order::wrap higher_order::tag_activation_checkpoint higher_order::strict_mode "
      "higher_order::hints_wrapper higher_order::invoke_subgraph";

  void inline_wrapper(const std::string& name, const Json& json, Scope& scope, Place place) {
    const HigherOrder read = read_higher_order(json, scope);
    if (name == "higher_order::wrap_with_autocast") read_autocast(json, scope, read, place);
    if (name == "higher_order::wrap_with_set_grad_enabled")
      place.no_grad = !read.operands.at(0).constant.toBool();
    std::vector<graph::Operand> values;
    for (const graph::Operand& operand : read.operands) flatten(operand, values);
    Scope inner(graph_, *read.graphs.at(0));
    const Json& parameters = inner.json().at("inputs");
    if (parameters.size() > values.size()) throw InputError("its graph is damaged.");
    std::size_t next = values.size() - parameters.size();
    for (const Json& parameter : parameters) inner.alias(parameter, values, next);
    read_nodes(inner, place);
    const std::vector<graph::Operand> results = outputs_of(inner);
    next = 0;
    for (const Json& output : json.at("outputs")) scope.alias(output, results, next);
  }

  /// A region for another kind of device than its tensors' changes nothing.
  static void read_autocast(const Json& json, const Scope& scope, const HigherOrder& read,
                            Place& place) {
    const std::string device = read.operands.at(0).constant.toStringRef();
    const Json& inputs = json.at("inputs");
    if (std::none_of(inputs.begin(), inputs.end(),
                     [&](const Json& input) { return scope.device_of(input.at("arg")) == device; }))
      return;
    const c10::IValue& dtype = read.operands.at(1).constant;
    const c10::ScalarType usual = device == "cpu" ? at::kBFloat16 : at::kHalf;
    place.autocast.reset();
    if (read.operands.at(2).constant.toBool())
      place.autocast = dtype.isNone() ? usual : dtype.toScalarType();
  }

  static graph::Control control_of(const std::string& name) {
    if (name == "higher_order::cond") return graph::Control::branch;
    if (name == "higher_order::while_loop") return graph::Control::loop;
    if (name == "higher_order::map_impl") return graph::Control::map;
    return name == "higher_order::scan" ? graph::Control::scan : graph::Control::none;
  }

  void read_control(const Json& json, Scope& scope, graph::Node& node, std::size_t depth) {
    const HigherOrder read = read_higher_order(json, scope);
    node.arguments.assign(3, {.is_list = true});
    std::vector<graph::Operand>& carried = node.arguments[graph::carried_values].items;
    std::vector<graph::Operand>& steering = node.arguments[graph::steering_values].items;
    std::vector<graph::Operand>& captured = node.arguments[graph::captured_values].items;
    const bool loop = node.control == graph::Control::loop;
    std::size_t next = 0;
    if (loop || node.control == graph::Control::scan) flatten(read.operands.at(next++), carried);
    if (!loop) flatten(read.operands.at(next++), steering);
    for (; next < read.operands.size(); ++next) flatten(read.operands[next], captured);

    const bool two_graphs = loop || node.control == graph::Control::branch;
    if (read.graphs.size() != (two_graphs ? 2 : 1) || (!loop && steering.empty()))
      throw InputError("its graph is damaged.");
    const std::size_t passed = carried.size() + (two_graphs ? 0 : steering.size());
    for (const Json* body : read.graphs) {
      graph::Block& block = node.blocks.emplace_back();
      const Index first_slot = graph_.slots.size();
      Scope inner(graph_, *body);
      next = 0;
      for (const Json& parameter : body->at("inputs")) {
        block.inputs.size() < passed ? block.inputs.push_back(inner.define(parameter))
                                     : inner.alias(parameter, captured, next);
      }
      read_nodes(inner, {&block.nodes, node.calls, node.autocast, depth, node.no_grad});
      graph::for_each_node(block.nodes, [](graph::Node& each) { each.name.clear(); });
      block.outputs = outputs_of(inner);
      block.frees = graph::plan_frees(block.nodes, first_slot, block.outputs);
    }
    graph_.needs_run = true;
  }

  static std::vector<graph::Operand> outputs_of(Scope& scope) {
    std::vector<graph::Operand> outputs;
    for (const Json& output : scope.json().at("outputs")) flatten(scope.operand(output), outputs);
    return outputs;
  }

  void read_ranges(const Json& json) {
    for (const auto& [symbol, limits] : json.items()) {
      SizeRange& range = graph_.ranges[symbol];
      if (limits.at("min_val").is_number()) range.low = read_integer(limits.at("min_val"));
      if (limits.at("max_val").is_number()) range.high = read_integer(limits.at("max_val"));
    }
  }

  graph::Graph graph_;
  WeightReader weights_;
  ModuleTreeBuilder modules_;
  std::size_t node_count_ = 0;
  std::map<std::string, std::size_t> unnamed_;
};

}  // namespace layerprof::detail::exported
