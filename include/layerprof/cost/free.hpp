#pragma once

// Operators that do no arithmetic. They differ only in the bytes that they move.

#include <array>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

inline Cost no_traffic(const OpCall& /*op*/) { return {.bytes = 0}; }

/// A tensor argument is a template for the shape and dtype, or is overwritten.
inline Cost writes_only(const OpCall& op) { return {.bytes = op.output_bytes()}; }

/// Any tensor after the first argument is a template.
inline Cost reads_first_only(const OpCall& op) {
  return {.bytes = checked_sum({op.input_bytes() - op.input_bytes(1), op.output_bytes()})};
}

/// The first argument is the destination.
inline Cost overwrites_first(const OpCall& op) {
  return {.bytes = checked_sum({op.input_bytes(1), op.output_bytes()})};
}

inline constexpr auto free_builtins = std::to_array<Builtin>({
    {"view view_as _unsafe_view _reshape_alias as_strided alias detach data lift lift_fresh t "
     "transpose swapaxes swapdims permute movedim moveaxis numpy_T mT mH matrix_H adjoint squeeze "
     "unsqueeze unflatten expand expand_as broadcast_to broadcast_tensors meshgrid atleast_1d "
     "atleast_2d atleast_3d select slice narrow diagonal linalg_diagonal unfold split "
     "split_with_sizes unsafe_split unsafe_split_with_sizes chunk unsafe_chunk tensor_split hsplit "
     "vsplit dsplit unbind real imag view_as_real view_as_complex conj _conj _neg_view positive "
     "values _values indices _indices crow_indices col_indices _nested_view_from_buffer "
     "_nested_view_from_jagged _nested_get_values prims::broadcast_in_dim prims::view_of "
     "slice_inverse _fw_primal inductor::_reinterpret_tensor layerprof::code",
     no_traffic, OpKind::view},
    {"reshape reshape_as flatten ravel contiguous to type_as cpu cuda pin_memory resolve_conj "
     "resolve_neg to_dense coalesce _autocast_to_full_precision _autocast_to_reduced_precision "
     "quantized::dropout chalf",
     reads_first_only, OpKind::maybe_view},
    // oneDNN tensors have no strides, so this copies unless the shapes already agree.
    {"prim::BroadcastMKLDNNTensors", no_arithmetic, OpKind::maybe_view},
    // Copies and rearrangements
    {"clone _to_copy _lazy_clone _pin_memory _to_dense to_mkldnn _mkldnn_reshape _mkldnn_transpose "
     "cat concat concatenate _chunk_cat stack _stack hstack vstack dstack row_stack column_stack "
     "block_diag cartesian_prod repeat tile repeat_interleave roll flip fliplr flipud rot90 tril "
     "triu diag diag_embed diagflat complex one_hot pad _pad_enum _pad_circular constant_pad_nd "
     "reflection_pad1d reflection_pad2d reflection_pad3d replication_pad1d replication_pad2d "
     "replication_pad3d pixel_shuffle pixel_unshuffle channel_shuffle native_channel_shuffle "
     "im2col max_unpool2d max_unpool3d upsample_nearest1d upsample_nearest2d upsample_nearest3d "
     "_upsample_nearest_exact1d _upsample_nearest_exact2d _upsample_nearest_exact3d fft_fftshift "
     "fft_ifftshift slice_scatter select_scatter diagonal_scatter as_strided_scatter "
     "masked_scatter index_fill fill_diagonal_ pad_sequence _pack_padded_sequence "
     "_pad_packed_sequence _nested_tensor_from_mask _nested_tensor_from_tensor_list "
     "_nested_from_padded to_padded_tensor nested_to_padded_tensor int_repr "
     "_make_per_tensor_quantized_tensor _make_per_channel_quantized_tensor item "
     "_local_scalar_dense is_nonzero Bool Int Float IntImplicit FloatImplicit ScalarImplicit "
     "quantized::cat quantized::cat_out prims::convert_element_type "
     "quantized_decomposed::convert_element_type lu_unpack _nested_from_padded_tensor "
     "_nested_from_padded_and_nested_example _jagged_to_padded_dense_forward "
     "_padded_dense_to_jagged_forward combinations",
     no_arithmetic, OpKind::free},
    {"copy", overwrites_first, OpKind::free},
    {"_copy_from _copy_from_and_resize", reads_first_only, OpKind::free},
    // Weights put into the layout of a backend
    {"mkldnn_reorder_conv2d_weight mkldnn_reorder_conv3d_weight mkl::_mkl_reorder_linear_weight "
     "mkldnn::_reorder_convolution_weight mkldnn::_reorder_convolution_transpose_weight "
     "mkldnn::_reorder_linear_weight mkldnn::_reorder_mkldnn_rnn_layer_weight "
     "_cudnn_rnn_flatten_weight _convert_weight_to_int4pack _convert_weight_to_int4pack_for_cpu "
     "onednn::qlinear_prepack onednn::qconv_prepack quantized::linear_prepack "
     "quantized::linear_prepack_fp16 quantized::linear_unpack quantized::linear_unpack_fp16 "
     "quantized::conv1d_prepack quantized::conv2d_prepack quantized::conv3d_prepack "
     "quantized::conv1d_unpack quantized::conv2d_unpack quantized::conv3d_unpack "
     "_dyn_quant_pack_4bit_weight",
     no_arithmetic, OpKind::free},
    // Factories
    {"zeros zeros_like new_zeros zero ones ones_like new_ones full full_like new_full fill eye "
     "arange range linspace logspace tensor as_tensor scalar_tensor tril_indices triu_indices "
     "hann_window hamming_window blackman_window bartlett_window kaiser_window fft_fftfreq "
     "fft_rfftfreq _shape_as_tensor _dim_arange prims::iota",
     writes_only, OpKind::free},
    // Allocation, metadata and checks
    {"empty empty_like empty_strided empty_permuted empty_quantized new_empty new_empty_strided "
     "_empty_affine_quantized _empty_per_channel_affine_quantized _efficientzerotensor resize "
     "resize_as _resize_output set set_data requires_grad_ retain_grad record_stream size stride "
     "dim numel len storage_offset element_size get_device sym_size sym_stride sym_numel "
     "sym_storage_offset sym_is_contiguous is_contiguous is_floating_point is_complex is_signed "
     "is_conj is_neg is_leaf is_inference is_pinned is_coalesced is_same_size is_set_to "
     "result_type promote_types can_cast output_nr _version _nnz sparse_dim dense_dim qscheme "
     "q_scale q_zero_point q_per_channel_axis q_per_channel_scales q_per_channel_zero_points "
     "_has_compatible_shallow_copy_type _debug_has_internal_overlap _fused_sdp_choice "
     "cudnn_is_acceptable _use_cudnn_rnn_flatten_weight _use_cudnn_ctc_loss _nnpack_available "
     "_nested_tensor_size _nested_tensor_strides _nested_tensor_storage_offsets "
     "_nested_tensor_from_mask_left_aligned _assert_async _assert_scalar _assert_tensor_metadata "
     "_functional_assert_async _functional_assert_scalar sym_constrain_range "
     "sym_constrain_range_for_size _functional_sym_constrain_range "
     "_functional_sym_constrain_range_for_size _make_dep_token _linalg_check_errors _print "
     "profiler::_record_function_enter profiler::_record_function_enter_new "
     "profiler::_record_function_exit prim::ConstantMKLDNNTensor _nested_get_lengths "
     "_nested_get_offsets _nested_get_max_seqlen _nested_get_min_seqlen _nested_get_ragged_idx "
     "_nested_get_jagged_dummy _nested_compute_contiguous_strides_offsets _has_same_storage_numel "
     "_use_miopen_ctc_loss _is_zerotensor _cudnn_init_dropout_state",
     no_traffic, OpKind::free},
});

}  // namespace layerprof::detail::cost
