#pragma once

// Normalization layers and softmax.

#include <array>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// Stored statistics, the weight and the bias fold into one scale and one shift per channel.
inline Cost stored_statistics_norm(const OpCall& op) {
  return flops_per_input(op, 2 + fused_steps(op));
}

inline Cost own_statistics_norm(const OpCall& op) {
  return flops_per_input(op, standardize_flops + one_if(op.has("weight")) + one_if(op.has("bias")));
}

inline Cost batch_norm(const OpCall& op) {
  return op.flag("training") ? own_statistics_norm(op) : stored_statistics_norm(op);
}

inline Cost instance_norm(const OpCall& op) {
  return op.flag("use_input_stats") ? own_statistics_norm(op) : stored_statistics_norm(op);
}

/// The square, its mean and the scaling.
inline Cost rms_norm(const OpCall& op) { return flops_per_input(op, 3 + one_if(op.has("weight"))); }

inline constexpr auto norm_builtins = std::to_array<Builtin>({
    {"batch_norm native_batch_norm _batch_norm_impl_index _native_batch_norm_legit "
     "_native_batch_norm_legit_functional cudnn_batch_norm miopen_batch_norm",
     batch_norm},
    {"_native_batch_norm_legit_no_training _batch_norm_no_update batch_norm_elemt "
     "quantized_batch_norm quantized::batch_norm quantized::batch_norm1d quantized::batch_norm2d "
     "quantized::batch_norm3d quantized::batch_norm_relu quantized::batch_norm1d_relu "
     "quantized::batch_norm2d_relu quantized::batch_norm3d_relu onednn::qbatch_norm2d",
     stored_statistics_norm},
    {"layer_norm native_layer_norm group_norm native_group_norm _batch_norm_with_update "
     "_batch_norm_with_update_functional quantized::layer_norm quantized::group_norm "
     "quantized::instance_norm prim::MKLDNNLayerNorm",
     own_statistics_norm},
    {"instance_norm", instance_norm},
    {"rms_norm _fused_rms_norm", rms_norm},
    {"_weight_norm _weight_norm_interface renorm", per_input<3>},
    {"softmax _softmax _safe_softmax special_softmax log_softmax _log_softmax special_log_softmax "
     "_nested_tensor_softmax_with_shape quantized::softmax",
     per_input<softmax_flops>},
    {"_masked_softmax", per_input<softmax_flops + 1>},
});

}  // namespace layerprof::detail::cost
