#pragma once

// A translated graph as a whole model that passes ONNX's checker.

#include <onnx/checker.h>

#include <algorithm>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/api/onnx_export.hpp>
#include <layerprof/support/version.hpp>
#include <layerprof/variants/onnx/editor.hpp>
#include <layerprof/variants/onnx/translator.hpp>

namespace layerprof::detail::onnx_export {

inline Names port_names(const Names& given, std::size_t count, const std::string& kind) {
  if (!given.empty() && given.size() != count) {
    throw UsageError("the model has {}, and {} given.",
                     format_plural(static_cast<std::int64_t>(count), kind.c_str()),
                     format_plural(std::ssize(given), "name is", "names are"));
  }
  Names names = given;
  while (names.size() < count)
    names.push_back(count == 1 ? kind : kind + std::to_string(names.size()));
  return names;
}

inline void declare(ValueInfoProto& value, const Name& name, const Observed& tensor,
                    std::int64_t batch) {
  onnx_file::describe_value(value, name, static_cast<int>(code_of(tensor.dtype)), {});
  for (const Size& size : tensor.shape) {
    auto& dim = *value.mutable_type()->mutable_tensor_type()->mutable_shape()->add_dim();
    if (size.per_batch == 0) dim.set_dim_value(size.value);
    if (size.per_batch == 1 && size.value == batch) dim.set_dim_param("batch");
  }
}

inline void drop_unused(GraphProto& graph) {
  std::unordered_set<std::string> needed;
  for (const ValueInfoProto& output : graph.output()) needed.insert(output.name());
  const auto makes_needed = [&](const NodeProto& node) {
    return std::ranges::any_of(node.output(),
                               [&](const Name& name) { return needed.contains(name); });
  };
  for (auto node = graph.node().rbegin(); node != graph.node().rend(); ++node) {
    if (makes_needed(*node)) needed.insert(node->input().begin(), node->input().end());
  }
  keep_only(*graph.mutable_node(), makes_needed);
  drop_unread_weights(graph);
}

/// Renames the values to the outputs' names. An Identity is added only for a value that cannot be
/// renamed: an input, a constant, or one that is returned twice.
inline void name_outputs(Builder& builder, const Names& values, const Names& names) {
  std::unordered_set<Name> unnamed;
  for (const NodeProto& node : builder.graph.node())
    unnamed.insert(node.output().begin(), node.output().end());
  std::unordered_map<Name, Name> renamed;
  for (std::size_t at = 0; at < values.size(); ++at)
    renamed[unnamed.erase(values[at]) > 0 ? values[at] : builder.node("Identity", {values[at]})] =
        names[at];
  onnx_file::for_each_name(builder.graph, [&](Name& name, bool /*made*/) {
    if (const auto found = renamed.find(name); found != renamed.end()) name = found->second;
  });
}

/// `weight_dtype` is as in Builder. Throws Error.
inline ModelProto model_of(const variants::ProgramData& program, const OnnxExportOptions& options,
                           c10::ScalarType weight_dtype = at::kFloat) {
  if (options.opset < 17 || options.opset > 21)
    throw UsageError("the opset must be from 17 to 21, not {}.", options.opset);
  if (options.dynamic_batch && program.batch_dims.empty())
    throw Error("the batch cannot be dynamic: " + program.why_fixed);
  const Names inputs = port_names(options.input_names, program.graph.inputs.size(), "input");
  const Names outputs = port_names(options.output_names, program.graph.outputs.size(), "output");
  std::unordered_set<std::string> distinct(inputs.begin(), inputs.end());
  distinct.insert(outputs.begin(), outputs.end());
  if (distinct.size() != inputs.size() + outputs.size() || distinct.contains(""))
    throw UsageError("each input and output needs a name of its own.");

  const c10::NoGradGuard no_grad;
  Translator translator(program, options.opset, options.dynamic_batch, inputs);
  Builder& builder = translator.builder;
  builder.weight_dtype = weight_dtype;
  for (const Name& output : outputs) builder.unique(output);
  translator.translate_all();
  const std::int64_t batch = program.batch_of(program.example);
  try {
    for (std::size_t at = 0; at < inputs.size(); ++at)
      declare(*builder.graph.add_input(), inputs[at], translator.observed(program.graph.inputs[at]),
              batch);
    const auto value_of = [&](const graph::Operand& each) { return translator.name_of(each.slot); };
    name_outputs(builder, mapped(program.graph.outputs, value_of), outputs);
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      declare(*builder.graph.add_output(), outputs[at],
              translator.observed(program.graph.outputs[at].slot), batch);
    }
  } catch (const Unsupported& form) {
    throw Error("an input or an output has no ONNX form: it comes from an operator {}.", form.what);
  }
  drop_unused(builder.graph);

  ModelProto model;
  model.set_ir_version(options.opset < 19 ? 8 : 10);
  model.set_producer_name("layerprof");
  model.set_producer_version(std::string(version));
  model.add_opset_import()->set_version(options.opset);
  builder.graph.set_name(program.graph.tree.modules.front().type);
  *model.mutable_graph() = std::move(builder.graph);
  if (model.ByteSizeLong() >= INT32_MAX)
    throw Error("the model takes over 2 GiB, which one ONNX file cannot hold.");
  try {
    ONNX_NAMESPACE::checker::check_model(model);
  } catch (const std::exception& error) {
    throw Error("the export fails the ONNX checker: " + observe::cause_of(error));
  }
  return model;
}

}  // namespace layerprof::detail::onnx_export
