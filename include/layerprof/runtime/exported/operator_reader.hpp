// Finds the operator that a node of the JSON calls, and puts its arguments in the schema's order.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <layerprof/graph/size_math.hpp>
#include <layerprof/runtime/exported/scope.hpp>
#include <layerprof/runtime/substitutes/registry.hpp>

namespace layerprof::detail::exported {

/// From "torch.ops.NAMESPACE.NAME.OVERLOAD". A function of Python's keeps its whole name.
inline c10::OperatorName operator_name(const std::string& target) {
  const std::vector<std::string> parts = split(target, ".");
  if (!target.starts_with("torch.ops.") || parts.size() < 4) return {target, ""};
  return {parts[2] + "::" + parts[3], parts.size() < 5 || parts[4] == "default" ? "" : parts[4]};
}

/// False if the call does not fit the schema, as when a later PyTorch has added an argument.
inline bool read_by_schema(const c10::FunctionSchema& schema, const Json& inputs, Scope& scope,
                           graph::Node& node) {
  std::size_t used = 0;
  for (const c10::Argument& parameter : schema.arguments()) {
    const auto given = std::find_if(inputs.begin(), inputs.end(), [&](const Json& input) {
      return input.at("name").get_ref<const std::string&>() == parameter.name();
    });
    const bool found = given != inputs.end();
    if (found ? !Scope::is_plain(given->at("arg")) : !parameter.default_value()) return false;
    used += found ? 1 : 0;
    node.arguments.push_back(found ? scope.operand(given->at("arg"))
                                   : graph::Operand{.constant = *parameter.default_value()});
  }
  return used == inputs.size();
}

/// An operator that cannot run is kept with its arguments as the file has them, to be counted.
inline void read_operator(const Json& json, Scope& scope, graph::Node& node, graph::Graph& graph) {
  const auto& target = json.at("target").get_ref<const std::string&>();
  const Json& inputs = json.at("inputs");
  const c10::OperatorName name = operator_name(target);
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  if (!dispatcher.findSchema(name)) substitutes::Registry::instance().supply(name.name);
  const auto op = dispatcher.findSchema(name);
  if (op && read_by_schema(op->schema(), inputs, scope, node)) {
    node.op = op;
    return;
  }
  node.arguments.clear();
  node.unknown = name.name;
  for (const Json& input : inputs) {
    const Json& argument = input.at("arg");
    // What wraps an operator, as auto_functionalized does, goes by that operator's name.
    if (argument.contains("as_operator"))
      node.unknown = operator_name(argument.at("as_operator")).name;
    if (!Scope::is_plain(argument)) continue;
    node.arguments.push_back(scope.operand(argument));
    node.argument_names.push_back(input.value("name", ""));
  }
  const std::string function = target.substr(target.rfind('.') + 1);
  if (!target.starts_with("torch.ops.") && graph::is_size_function(function)) {
    node.function = function;
    node.unknown.clear();
  } else if (op) {
    graph.obstruct("it calls " + name.name + " with arguments that this LibTorch does not know",
                   "export it with the PyTorch that matches this LibTorch");
  } else if (!target.starts_with("torch.ops.")) {
    graph.obstruct("it calls " + target + ", a function of Python's", decompose_advice);
  } else if (name.name.starts_with("higher_order::")) {
    graph.obstruct("it uses " + name.name.substr(14) + ", which only Python can run",
                   "export the model without that");
  } else {
    add_once(graph.missing, name.name);
  }
}

}  // namespace layerprof::detail::exported
