#pragma once

// The operators that only sparse tensors have. Products that take either kind are in matmul.hpp.

#include <array>

#include <layerprof/cost/builtin.hpp>
#include <layerprof/cost/free.hpp>
#include <layerprof/cost/matmul.hpp>

namespace layerprof::detail::cost {

/// Only the elements that the first argument stores are computed.
inline Cost sampled_product(const OpCall& op) {
  return {.macs = checked_product({elements_of(op.output_tensor()), op.size(1, -1)}),
          .elementwise = addend_flops(op)};
}

/// A 2:4 weight holds only the elements that are kept, in a row for each output feature.
template <int weight>
Cost semi_structured_product(const OpCall& op) {
  const bool adds = weight == 1 && (op.has("bias") || op.has("beta"));
  return times(output_numel(op),
               {op.size(weight, -1), one_if(adds) + one_if(op.has("activation"))});
}

inline constexpr auto sparse_builtins = std::to_array<Builtin>({
    {"_sparse_mm _sparse_mm_reduce_impl _sparse_sparse_matmul smm hspmm", matrix_product},
    {"_sparse_addmm sspaddmm", product_plus_addend},
    {"sparse_sampled_addmm", sampled_product},
    {"_sparse_semi_structured_mm", semi_structured_product<0>},
    {"_sparse_semi_structured_linear _sparse_semi_structured_addmm", semi_structured_product<1>},
    {"_sparse_sum _sparse_csr_sum _sparse_csr_prod", per_input<1>},
    {"_sparse_softmax _sparse_log_softmax", per_input<softmax_flops>},
    // These wrap the indices and values that they are given.
    {"sparse_coo_tensor sparse_compressed_tensor sparse_csr_tensor sparse_csc_tensor "
     "sparse_bsr_tensor sparse_bsc_tensor _sparse_coo_tensor_unsafe _sparse_coo_tensor_with_dims "
     "_sparse_coo_tensor_with_dims_and_tensors _sparse_compressed_tensor_unsafe "
     "_sparse_compressed_tensor_with_dims _sparse_csr_tensor_unsafe _sparse_csc_tensor_unsafe "
     "_sparse_bsr_tensor_unsafe _sparse_bsc_tensor_unsafe _coalesced sparse_resize "
     "sparse_resize_and_clear resize_as_sparse _dimI _dimV _validate_compressed_sparse_indices "
     "_validate_sparse_coo_tensor_args _validate_sparse_compressed_tensor_args "
     "_validate_sparse_csr_tensor_args _validate_sparse_csc_tensor_args "
     "_validate_sparse_bsr_tensor_args _validate_sparse_bsc_tensor_args",
     no_traffic, OpKind::free},
    {"ccol_indices row_indices _sparse_broadcast_to", no_traffic, OpKind::view},
    {"to_sparse to_sparse_csr to_sparse_csc to_sparse_bsr to_sparse_bsc", reads_first_only,
     OpKind::maybe_view},
    {"_to_sparse _to_sparse_csr _to_sparse_csc _to_sparse_bsr _to_sparse_bsc "
     "_to_sparse_semi_structured _cslt_compress _coalesce _convert_indices_from_coo_to_csr "
     "_convert_indices_from_csr_to_coo _spdiags sparse_mask _sparse_mask_projection "
     "_sparse_broadcast_to_copy",
     no_arithmetic, OpKind::free},
    {"copy_sparse_to_sparse", overwrites_first, OpKind::free},
});

}  // namespace layerprof::detail::cost
