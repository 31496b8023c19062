#pragma once

// The kernels that LibTorch's CPU code runs for an operation.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include <layerprof/estimate/calibrated/lowering/contraction.hpp>
#include <layerprof/estimate/calibrated/lowering/elementwise.hpp>

namespace layerprof::detail::estimate {

/// No backward kernel is probed. A contraction's is taken for its forward one, as many times over
/// as its MACs say, and any other for an addition that moves as many bytes.
inline Lowered lower_backward(const Dataflow& flow, const Operation& op, int threads) {
  if (op.macs == 0)
    return {{{Family::binary, {1, std::max<std::int64_t>(op.bytes / 12, 1)}}}, false};
  const Operation* forward = op.origin ? &flow.operations[*op.origin] : nullptr;
  Lowered once;
  const bool whole = forward != nullptr && forward->macs > 0 &&
                     (op.macs == forward->macs || op.macs == 2 * forward->macs);
  if (!whole || !ContractionLowering(flow, *forward, threads, once).lower())
    return {{cube_kernel(static_cast<double>(op.macs))}, false};
  Lowered result{once.kernels, false};
  if (op.macs > forward->macs)
    result.kernels.insert(result.kernels.end(), once.kernels.begin(), once.kernels.end());
  return result;
}

/// Gives at least one kernel. An unknown operation gets a product of as many MACs, or else an
/// addition that moves as many bytes.
inline Lowered lower_operation(const Dataflow& flow, const Operation& op, int threads) {
  const auto empty = [&](std::size_t tensor) { return numel(flow.tensors[tensor].shape) == 0; };
  if (op.view || op.outputs.empty() || empty(op.outputs.front()) ||
      (op.bytes == 0 && op.flops == 0)) {
    return {{{Family::view, {1, 64}}}};
  }
  if (op.inputs.empty() ||
      is_one_of(trace::base_name(op.name),
                "zeros_like ones_like full_like new_zeros new_ones new_full fill zero")) {
    return {{{Family::fill, {1, numel(flow.tensors[op.outputs.front()].shape)}}}};
  }
  if (contains(op.name, "backward")) return lower_backward(flow, op, threads);
  Lowered result;
  const bool usual = op.name.starts_with("aten::");
  if (op.macs > 0) {
    if (std::ranges::any_of(op.inputs, empty) ||
        !ContractionLowering(flow, op, threads, result).lower()) {
      return {{cube_kernel(static_cast<double>(op.macs))}, false};
    }
    result.exact &= usual && flow.tensors[op.inputs.front()].dtype == "float32";
  } else if (!ElementwiseLowering(flow, op, threads, result).lower()) {
    // On a few elements every operator costs about the same.
    return {{{Family::binary, {1, std::max<std::int64_t>(op.bytes / 12, 1)}}},
            usual && op.bytes < 4096};
  }
  return result;
}

}  // namespace layerprof::detail::estimate
