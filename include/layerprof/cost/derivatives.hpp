#pragma once

// LibTorch writes some derivatives with other operators than the convention counts: a backward pass
// has MACs just where its forward operator has them, once for each operand that needs a gradient.
// These corrections keep the count the same whichever kernels run.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <unordered_set>
#include <vector>

#include <layerprof/cost/builtin.hpp>
#include <layerprof/cost/op_count.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::cost {

/// A recurrent layer that LibTorch runs step by step gives its first state no gradient, and a fused
/// kernel does. Returns the MACs of that, in the layers that are differentiated.
inline std::int64_t first_state_macs(const trace::Trace& trace, const trace::Op& forward) {
  const OpCall op(trace, forward);
  if (!is_one_of(forward.name, "aten::lstm aten::gru aten::rnn_tanh aten::rnn_relu") ||
      op.tensor("hx").needs_gradient)
    return 0;
  const auto cells = static_cast<std::size_t>(op.size("hx", 0));
  const std::size_t stride = op.tensor_count("params") / cells;
  const std::size_t per_layer = op.flag("bidirectional") ? 2 : 1;
  bool from_below = op.tensor(0).needs_gradient;
  bool in_layer = false;
  std::int64_t macs = 0;
  for (std::size_t cell = 0; cell < cells; ++cell) {
    if (cell % per_layer == 0) from_below |= in_layer;
    bool own = false;
    for (std::size_t item = 0; item < stride; ++item)
      own |= op.tensor("params", cell * stride + item).needs_gradient;
    in_layer |= own;
    if (!from_below && !own) continue;
    const std::int64_t hidden = checked_numel(op.shape("params", cell * stride + 1));
    macs = checked_sum({macs, checked_product({hidden, op.size("hx", 1)})});
  }
  return macs;
}

/// One multiply-accumulate for each element.
inline std::int64_t macs_of_each(const trace::Tensor& tensor) {
  return checked_product(
      {checked_numel(tensor.shape), contains(tensor.dtype, "complex") ? complex_macs : 1});
}

/// A product with a vector is differentiated by `outer`. One that LibTorch runs as an elementwise
/// multiplication and a sum is differentiated by another of that size.
inline bool is_product_in_disguise(const trace::Trace& trace, const trace::Op& op,
                                   std::int64_t forward_macs) {
  if (op.name == "aten::ger" || op.name == "aten::outer") return true;
  return op.name == "aten::mul" &&
         macs_of_each(trace.tensors[op.outputs.front()]) == forward_macs &&
         is_one_of(trace::base_name(trace.ops[op.autograd.maker].name),
                   "dot vdot matmul linalg_matmul linear inner linalg_vecdot einsum tensordot");
}

/// `counts` has one for each of the trace's operators.
inline void follow_convention(const trace::Trace& trace, std::vector<OpCount>& counts) {
  std::unordered_set<Index> completed;
  for (const Index index : trace::top_level_ops(trace)) {
    const trace::Op& op = trace.ops[index];
    const Index maker = op.autograd.maker;
    if (maker == none || op.autograd.is_custom()) continue;
    OpCount& count = counts[index];
    if (counts[maker].macs == 0) {
      count.macs = 0;  // As in the derivative of a solver, or of distances.
    } else if (is_product_in_disguise(trace, op, counts[maker].macs)) {
      count.macs = macs_of_each(trace.tensors[op.outputs.front()]);
      count.flops = checked_product({2, count.macs});
    } else if (count.macs > 0 && completed.insert(maker).second && op.name == "aten::mm") {
      const std::int64_t macs = first_state_macs(trace, trace.ops[maker]);
      count.macs = checked_sum({count.macs, macs});
      count.flops = checked_sum({count.flops, macs, macs});
    }
  }
}

}  // namespace layerprof::detail::cost
