#pragma once

// The variants that keep their dtype.

#include <utility>

#include <layerprof/variants/dtypes.hpp>

namespace layerprof::detail::variants {

/// If `node` is a convolution that only a batch norm reads, emits both as one and returns true.
inline bool fold_into(Rewriter& rewriter, const Node& node) {
  if (name_of(node) != "convolution") return false;
  const Node* norm =
      rewriter.only_reader(node.results[0], "batch_norm _native_batch_norm_legit_no_training");
  const WeightView weight = rewriter.weight(node.arguments[1]);
  if (norm == nullptr || !weight.tensor.defined()) return false;
  const Operand* training = find_argument(*norm, "training");
  const bool transposed = find_argument(node, "transposed")->constant.toBool();
  if ((training != nullptr && training->constant.toBool()) ||
      (transposed && integers_in(node.arguments[8]) != Shape{1}))
    return false;
  bool known = true;
  const auto vector = [&](const Node& of, const char* name, double otherwise) {
    const Operand* operand = find_argument(of, name);
    const at::Tensor tensor = is_given(operand) ? rewriter.weight(*operand).tensor
                                                : at::full({1}, otherwise, weight.tensor.options());
    known &= tensor.defined();
    return tensor.defined() ? tensor.to(at::kDouble) : at::ones({1}, weight.tensor.options());
  };
  const at::Tensor scale =
      vector(*norm, "weight", 1) /
      (vector(*norm, "running_var", 1) + find_argument(*norm, "eps")->constant.toDouble()).sqrt();
  const at::Tensor bias = (vector(node, "bias", 0) - vector(*norm, "running_mean", 0)) * scale +
                          vector(*norm, "bias", 0);
  if (!known) return false;
  Shape along(weight.tensor.sizes().size(), 1);
  along[transposed ? 1 : 0] = -1;
  std::vector<Given> arguments(node.arguments.begin(), node.arguments.end());
  arguments[1] = rewriter.replace_weight(
      weight, (weight.tensor * scale.view(along)).to(weight.tensor.scalar_type()));
  arguments[2] = rewriter.replace_weight(weight, bias.to(weight.tensor.scalar_type()), "_bias");
  rewriter.emit("convolution", arguments, rewriter.absorb(*norm));
  return true;
}

inline ProgramData folded(ProgramData program) {
  Rewriter rewriter(std::move(program));
  return rewriter.run([&](Node& node) { return fold_into(rewriter, node); });
}

/// Replaces `view` by `reshape`: a view that suited the recorded strides may fail on others.
inline bool loosen_view(Rewriter& rewriter, const Node& node) {
  if (!is_one_of(name_of(node), "view _unsafe_view") ||
      node.op->schema().overload_name() == "dtype")
    return false;
  rewriter.emit("reshape", {node.arguments[0], node.arguments[1]}, node.results[0]);
  return true;
}

/// Each contiguous output stays so, whatever layout a later rewrite works in.
inline ProgramData keeping_output_layout(ProgramData program) {
  const Tensors outputs = run_data(program, program.example);
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    if (outputs[at].dim() < 3 || !outputs[at].is_contiguous()) continue;
    const Operand plain{.slot = program.add_slot()};
    program.graph.slots[plain.slot].tensor = {outputs[at].scalar_type(), outputs[at].sizes().vec()};
    const Operand made = std::exchange(program.graph.outputs[at], plain);
    program.graph.nodes.push_back(make_node("contiguous", {made}, plain, {}));
  }
  tidy(program);
  return program;
}

}  // namespace layerprof::detail::variants
