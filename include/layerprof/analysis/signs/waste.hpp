#pragma once

// Signs of work that a pass could do without.

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <layerprof/analysis/copies.hpp>
#include <layerprof/analysis/roles.hpp>
#include <layerprof/analysis/signs/flow.hpp>

namespace layerprof::detail::analysis {

inline std::optional<Sign> batch_norm_sign(const Flow& flow) {
  const Places norms = flow.where([&](Index op) {
    if (!flow.is(op, "batch_norm _native_batch_norm_legit_no_training") ||
        flow.ops[op].integer("training") != 0 || flow.ops[op].inputs.empty())
      return false;
    const Index read = flow.ops[op].inputs.front();
    return flow.readers(read).size() == 1 &&
           flow.is(flow.producer(read),
                   "conv1d conv2d conv3d convolution _convolution conv_transpose1d "
                   "conv_transpose2d conv_transpose3d");
  });
  return flow.sign(norms, 0.01,
                   {.cause = "batch-norm",
                    .summary = "Batch norms can be folded into the convolutions before them.",
                    .evidence = "It has " + counted(norms, "batch norm") +
                                " straight after a convolution, whose weights could do the same.",
                    .cure = "Fold them. For TorchScript, torch::jit::freeze does that too.",
                    .code = {"fast = layerprof::fold_batch_norm(fast);"}});
}

/// The operations from a softmax to the nearest product of two activations, or nothing.
inline Places path_to_product(const Flow& flow, Index softmax, bool forwards) {
  Places path;
  for (Index op = softmax; path.size() < 8;) {
    const std::vector<std::size_t>& ends = forwards ? flow.ops[op].outputs : flow.ops[op].inputs;
    if (ends.empty()) break;
    // The scores are the largest of what a `where` reads.
    const auto size = [&](Index tensor) { return flow.tensors[tensor].bytes; };
    const Index end = flow.is(op, "where") ? std::ranges::max(ends, {}, size) : ends.front();
    if (flow.readers(end).empty()) break;
    op = forwards ? flow.readers(end).front() : flow.producer(end);
    if (op == none) break;
    path.push_back(op);
    if (flow.is(op, "matmul bmm baddbmm einsum"))
      return flow.input(op).weight || flow.input(op, 1).weight ? Places() : path;
    if (!flow.ops[op].view &&
        !flow.is(op, "mul div add masked_fill where to type_as dropout clone"))
      break;
  }
  return {};
}

inline std::optional<Sign> attention_sign(const Flow& flow) {
  Places parts;
  const Places softmaxes = flow.where([&](Index op) {
    if (!flow.is(op, "softmax _softmax _safe_softmax")) return false;
    const Places before = path_to_product(flow, op, false);
    const Places after = path_to_product(flow, op, true);
    if (before.empty() || after.empty()) return false;
    for (const Places& some : {before, {op}, after})
      parts.insert(parts.end(), some.begin(), some.end());
    return true;
  });
  return flow.sign(parts, 0.03,
                   {.cause = "attention",
                    .summary = "Attention is written out: use scaled_dot_product_attention.",
                    .evidence = "It has " + counted(softmaxes, "softmax", "softmaxes") +
                                " between two products, with all the scores held in memory.",
                    .cure = "Call at::scaled_dot_product_attention(q, k, v, mask) in their place.",
                    .code = {"fast = layerprof::fuse_attention(fast);"}});
}

/// For each tensor, the one of which it is a function element by element, or itself.
inline Places pointwise_roots(const Flow& flow) {
  Places roots = places_up_to(flow.tensors.size());
  for (Index op = 0; op < flow.ops.size(); ++op) {
    if (!flow.is(op, formula_steps) || flow.ops[op].outputs.empty()) continue;
    std::set<Index> read;
    for (const Index input : flow.ops[op].inputs) {
      if (numel(flow.tensors[input].shape) > 1) read.insert(roots[input]);
    }
    if (read.size() == 1) roots[flow.ops[op].outputs.front()] = *read.begin();
  }
  return roots;
}

/// A tensor is multiplied by a curve of itself, as in x * sigmoid(x).
inline std::optional<Sign> activations_sign(const Flow& flow) {
  const Places roots = pointwise_roots(flow);
  std::map<Index, Places> formulas;
  for (Index op = 0; op < flow.ops.size(); ++op) {
    const std::vector<std::size_t>& made = flow.ops[op].outputs;
    if (!made.empty() && roots[made.front()] != made.front())
      formulas[roots[made.front()]].push_back(op);
  }
  const auto is_curve = [&](Index op) {
    return flow.is(op, "exp tanh erf sigmoid hardsigmoid relu6 hardtanh clamp");
  };
  const auto is_gate = [&](Index op) {
    return flow.is(op, "mul div") && flow.input(op, 1).shape == flow.input(op).shape;
  };
  Places steps;
  std::int64_t count = 0;
  for (const auto& [root, ops] : formulas) {
    if (std::ranges::none_of(std::ranges::find_if(ops, is_curve), ops.end(), is_gate)) continue;
    steps.insert(steps.end(), ops.begin(), ops.end());
    ++count;
  }
  return flow.sign(
      steps, 0.03,
      {.cause = "activations",
       .summary = "An activation is written out: LibTorch may have one operator for it.",
       .evidence = fmt::format("It has {} in {}, each of which makes a tensor.",
                               format_plural(count, "activation"), counted(steps, "operator")),
       .cure = "If it is at::gelu, at::silu, at::hardswish or at::mish, call that.",
       .code = {"fast = layerprof::fuse_activations(fast);"}});
}

/// A `cat` that adds a little to a tensor from before the pass, and whose result outlives it.
inline bool grows_a_cache(const Flow& flow, Index op) {
  if (!flow.is(op, "cat concat concatenate") || flow.ops[op].inputs.empty()) return false;
  return flow.output(op).kept && flow.producer(flow.base_of(flow.ops[op].inputs.front())) == none &&
         2 * flow.input(op).bytes > flow.output(op).bytes;
}

inline std::optional<Sign> cache_sign(const Flow& flow) {
  const Places cats = flow.where([&](Index op) { return grows_a_cache(flow, op); });
  std::int64_t bytes = 0;
  for (const Index op : cats) bytes += flow.input(op).bytes;
  return flow.sign(
      cats, 0.02,
      {.cause = "growing-cache",
       .summary = "A cache grows by cat, which copies all of it in each pass.",
       .evidence = fmt::format("It has {} of a cache, which copy {} that was there already.",
                               counted(cats, "cat"), format_bytes(bytes)),
       .cure = "Allocate it once at its full length, and write each new part into it.",
       .code = {"cache.narrow(dim, length, added).copy_(part);",
                "auto filled = cache.narrow(dim, 0, length += added);"}});
}

inline std::optional<Sign> copies_sign(const Flow& flow) {
  const Places copies = flow.where([&](Index op) {
    return flow.is(op, "clone contiguous reshape flatten to _to_copy repeat repeat_interleave") &&
           !flow.input(op).weight && is_pure_copy(flow.profile.dataflow, flow.ops[op]);
  });
  return flow.sign(copies, 0.03,
                   {.cause = "copies",
                    .summary = "Tensors are copied, with nothing computed.",
                    .evidence = "It has " + counted(copies, "copy", "copies") +
                                ", as by clone, contiguous, or a reshape of a transposed tensor.",
                    .cure = "Leave out those that nothing needs: most operators take any strides.",
                    .code = {"fast = layerprof::drop_copies(fast);"}});
}

inline std::optional<Sign> unused_sign(const Flow& flow) {
  if (flow.profile.context.gradients) return std::nullopt;
  std::vector<bool> needed = mapped(flow.tensors, &FlowTensor::kept);
  for (const Index output : flow.profile.dataflow.outputs) needed[output] = true;
  Places unused;
  for (Index op = flow.ops.size(); op-- > 0;) {
    const Operation& own = flow.ops[op];
    const bool live = !flow.is_libtorchs(op) || own.outputs.empty() || own.name.ends_with('_') ||
                      std::ranges::any_of(own.outputs, [&](Index made) { return needed[made]; });
    if (!live && !own.view) unused.push_back(op);
    for (const Index read : own.inputs) needed[read] = needed[read] || live;
  }
  // Code that reads its results by pointer, and returns no tensor, seems to need nothing.
  if (flow.profile.dataflow.outputs.empty()) return std::nullopt;
  // Nothing reads the condition of a branch or a loop that is only taken from a graph.
  const auto steers = [](const Caveat& caveat) {
    return caveat.kind == CaveatKind::branch || caveat.kind == CaveatKind::loop;
  };
  if (std::ranges::any_of(flow.profile.caveats, steers)) return std::nullopt;
  return flow.sign(
      unused, 0.03,
      {.cause = "unused-results",
       .summary = "Some results are computed, and no operator reads them.",
       .evidence = "It has " + counted(unused, "operator") + " on which no output depends.",
       .cure = "Leave them out of forward. A recorded program does."});
}

inline std::optional<Sign> constants_sign(const Flow& flow) {
  if (flow.profile.context.gradients) return std::nullopt;
  std::vector<bool> fixed = mapped(flow.tensors, &FlowTensor::weight);
  const Places repeated = flow.where([&](Index op) {
    const Operation& own = flow.ops[op];
    const bool same = !contains(own.name, "rand") && !contains(own.name, "empty") &&
                      !own.name.ends_with('_') &&
                      !flow.is(op, "bernoulli normal multinomial poisson") &&
                      std::ranges::all_of(own.inputs, [&](Index read) { return fixed[read]; });
    for (const Index made : own.outputs) fixed[made] = same;
    if (own.name.ends_with('_') && !own.inputs.empty()) fixed[flow.base_of(own.inputs[0])] = false;
    return same && !own.view && !own.inputs.empty() && !own.outputs.empty();
  });
  return flow.sign(
      repeated, 0.02,
      {.cause = "constant-work",
       .summary = "Work on weights and constants is repeated in each pass.",
       .evidence = "It has " + counted(repeated, "operator") + " on which no input has any effect.",
       .cure = "Compute their results once, and keep them as buffers.",
       .code = {"fast = layerprof::fold_constants(fast);"}});
}

/// On a GPU each such read waits for the device, which no layer's own time shows.
inline std::optional<Sign> host_reads_sign(const Flow& flow) {
  const Places reads =
      flow.where([&](Index op) { return flow.is(op, "item _local_scalar_dense is_nonzero"); });
  const bool waits = flow.profile.context.device.starts_with("cuda");
  if (!waits && reads.size() < 8) return std::nullopt;
  return flow.sign(
      reads, waits ? 0 : 0.02,
      {.cause = "host-reads",
       .summary = "Values are read out of tensors one at a time.",
       .evidence = "It has " + counted(reads, "call") + " of item, each an operator of its own.",
       .cure = "Keep the values in tensors, with torch::where for a choice. Or read "
               "them all at once, through accessor."});
}

}  // namespace layerprof::detail::analysis
