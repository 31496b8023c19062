#pragma once

#include <cmath>
#include <cstdint>
#include <set>

#include <layerprof/api/variants.hpp>
#include <layerprof/support/range.hpp>
#include <layerprof/variants/selection.hpp>

namespace layerprof::detail::variants {

/// Zeroes the smallest of these weights, which may share memory with others, in place.
inline void zero_smallest(const Tensors& weights, double amount) {
  const at::Tensor all =
      at::cat(mapped(weights, [](const auto& each) { return each.abs().flatten(); }));
  const std::int64_t count = std::llround(amount * static_cast<double>(all.numel()));
  if (count == 0) return;
  const at::Tensor limit = std::get<0>(all.kthvalue(count));
  // Of those that equal the limit, only the first few go.
  const at::Tensor ties = all.eq(limit);
  const at::Tensor below = all.lt(limit);
  const at::Tensor gone = below.logical_or(
      ties.logical_and(ties.cumsum(0, at::kInt).le(count - below.sum().item<std::int64_t>())));
  std::int64_t start = 0;
  for (const at::Tensor& weight : weights) {
    weight.masked_fill_(gone.narrow(0, start, weight.numel()).view(weight.sizes()), 0);
    start += weight.numel();
  }
}

inline ProgramData pruned(ProgramData program, const PruneOptions& options) {
  if (!in_range(options.amount, 0, 1))
    throw UsageError("the share to prune must be from 0 to 1, not {}.", options.amount);
  check_choice(weighted_layers(program), options.layers);
  for (auto& [slot, constant] : program.constants) {
    if (constant.unpacked.empty()) constant.value = constant.value.toTensor().clone();
  }
  const Rewriter rewriter(program);
  Tensors weights;
  std::set<const void*> seen;
  for (const Node& node : rewriter.nodes()) {
    const WeightView view = chosen_weight(rewriter, node, "convolution linear", options.layers);
    if (!view.tensor.defined()) continue;
    // A weight that is read through a cast is a copy, so the stored one is pruned instead.
    const at::Tensor& stored = view.source.value.toTensor();
    const at::Tensor& weight = view.tensor.is_alias_of(stored) ? view.tensor : stored;
    if (seen.insert(weight.const_data_ptr()).second) weights.push_back(weight);
  }
  if (weights.empty())
    throw NothingToChange("the model has no convolution or linear layer to prune.");
  if (options.global) {
    zero_smallest(weights, options.amount);
  } else {
    for (const at::Tensor& weight : weights) zero_smallest({weight}, options.amount);
  }
  program.notes.emplace_back(
      "Dense kernels multiply by zeros too, so pruning makes no pass faster. It only makes the "
      "file compress.");
  return program;
}

/// The weights of its convolutions and linear layers as real numbers, whatever they are stored as.
inline Tensors real_weights(const ProgramData& program) {
  Tensors weights;
  for (const auto& [slot, constant] : program.constants) {
    const Tensors& parts = constant.unpacked;
    if (!parts.empty()) weights.push_back(parts[0].flatten(1) * parts[1].unsqueeze(1));
  }
  const Rewriter rewriter(program);
  std::set<const void*> seen;
  for (const Node& node : rewriter.nodes()) {
    if (!is_one_of(name_of(node), "convolution linear")) continue;
    const at::Tensor weight = rewriter.weight(node.arguments[1]).tensor;
    if (weight.defined() && seen.insert(weight.const_data_ptr()).second) weights.push_back(weight);
  }
  return weights;
}

}  // namespace layerprof::detail::variants
