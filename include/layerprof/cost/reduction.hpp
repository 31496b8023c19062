#pragma once

// Reductions, scans, searches, distances and losses: work that grows with the input.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <layerprof/cost/builtin.hpp>

namespace layerprof::detail::cost {

/// `max` and `min` reduce one tensor, or compare two.
inline Cost extremum(const OpCall& op) {
  return op.has("other") ? flops_per_output(op, 1) : flops_per_input(op, 1);
}

inline Cost diagonal_sum(const OpCall& op) {
  return {.elementwise = std::min(op.size(0, 0), op.size(0, 1))};
}

/// The first argument is sorted in runs along `dim`, or else as a whole.
inline Cost sorting(const OpCall& op) {
  const bool whole = op.shape(0).empty() || !op.has("dim");
  return flops_per_input(op, ceil_log2(whole ? input_numel(op) : op.size(0, op.integer("dim"))));
}

/// Each element is placed among the best k so far, or behind them.
inline Cost top_k(const OpCall& op) { return flops_per_input(op, ceil_log2(op.integer("k") + 1)); }

inline Cost binary_search(const OpCall& op) {
  const char* sorted = op.has("boundaries") ? "boundaries" : "sorted_sequence";
  return flops_per_output(op, ceil_log2(op.size(sorted, -1) + 1));
}

/// For each element of the first two arguments, once they are broadcast together.
template <std::int64_t flops>
Cost per_pair(const OpCall& op) {
  const Shape pairs = broadcast_shape(op.shape(0), op.shape(1));
  return {.elementwise = checked_product({checked_numel(pairs), flops})};
}

/// A difference, a power and a sum per coordinate. For many points LibTorch rewrites the Euclidean
/// case as a matrix product, which must not change the count.
inline Cost all_distances(const OpCall& op) {
  return flops_per_output(op, checked_product({3, op.size(0, -1)}));
}

/// One FLOP for each target.
inline Cost likelihood_loss(const OpCall& op) { return {.elementwise = input_numel(op, 1)}; }

inline Cost cross_entropy(const OpCall& op) {
  return sum_of(flops_per_input(op, softmax_flops), likelihood_loss(op));
}

/// At every step, each of the 2S + 1 states of a target sums three paths and adds a score.
inline Cost ctc_loss(const OpCall& op) {
  if (op.has("input_lengths") && op.tensor_count("input_lengths") == 0) {
    const Shape& steps = op.integers("input_lengths");
    const Shape& labels = op.integers("target_lengths");
    std::int64_t flops = 0;
    for (std::size_t at = 0; at < std::min(steps.size(), labels.size()); ++at)
      flops = checked_sum(
          {flops, checked_product({3, steps[at], checked_sum({labels[at], labels[at], 1})})});
    return {.elementwise = flops};
  }
  const std::int64_t batch = op.shape(0).size() == 3 ? op.size(0, 1) : 1;
  const std::int64_t states = checked_sum({checked_product({2, input_numel(op, 1)}), batch});
  return {.elementwise = checked_product({3, op.size(0, 0), states}),
          .assumption = Assumption{"that no sequence is padded", Certainty::at_most, false}};
}

/// How many boxes drop out early depends on the data, so every pair is counted.
inline Cost non_maximum_suppression(const OpCall& op) {
  constexpr std::int64_t overlap_flops = 12;
  const std::int64_t boxes = op.size(0, 0);
  Cost cost{.elementwise =
                checked_product({overlap_flops / 2, boxes, std::max<std::int64_t>(boxes - 1, 0)})};
  if (boxes > 2)
    cost.assumption = {"that it compares every pair of boxes", Certainty::at_most, false};
  return cost;
}

inline constexpr auto reduction_builtins = std::to_array<Builtin>({
    {"sum nansum sum_to_size mean nanmean prod amax amin argmax argmin all any _is_all_true "
     "_is_any_true count_nonzero nonzero nonzero_numpy nonzero_static argwhere equal allclose "
     "median nanmedian kthvalue cumsum cumprod cummax cummin _cummax_helper _cummin_helper "
     "logcumsumexp _logcumsumexp bincount histc histogram unique_consecutive segment_reduce "
     "multinomial unique_dim_consecutive hash_tensor histogramdd _histogramdd_bin_edges "
     "_histogramdd_from_bin_cts _histogramdd_from_bin_tensors",
     per_input<1>},
    {"max min", extremum},
    {"trace", diagonal_sum},
    {"aminmax _aminmax norm native_norm frobenius_norm linalg_vector_norm norm_except_dim "
     "_choose_qparams_per_tensor linalg__powsum trapezoid trapz cumulative_trapezoid "
     "quantized_decomposed::choose_qparams quantized_decomposed::choose_qparams_symmetric "
     "quantized_decomposed::choose_qparams_per_token "
     "quantized_decomposed::choose_qparams_per_token_asymmetric "
     "quantized_decomposed::_choose_qparams_per_token_asymmetric_impl "
     "torchao::choose_qparams_affine torchao::choose_scale_float8",
     per_input<2>},
    {"var std var_mean std_mean logsumexp special_logsumexp batch_norm_stats "
     "batch_norm_update_stats",
     per_input<4>},
    {"sort argsort mode quantile nanquantile _unique _unique2 unique_dim", sorting},
    {"msort", [](const OpCall& op) { return flops_per_input(op, ceil_log2(op.size(0, 0))); }},
    {"topk", top_k},
    {"searchsorted bucketize", binary_search},
    {"dist pairwise_distance mse_loss l1_loss smooth_l1_loss huber_loss kl_div soft_margin_loss "
     "hinge_embedding_loss margin_ranking_loss poisson_nll_loss",
     per_pair<3>},
    {"cosine_similarity cosine_embedding_loss binary_cross_entropy "
     "binary_cross_entropy_with_logits triplet_margin_loss",
     per_pair<6>},
    {"multi_margin_loss multilabel_margin_loss multilabel_margin_loss_forward", per_input<3>},
    {"cdist _cdist_forward _euclidean_dist pdist _pdist_forward", all_distances},
    {"nll_loss nll_loss_nd nll_loss2d nll_loss_forward nll_loss2d_forward", likelihood_loss},
    {"cross_entropy_loss", cross_entropy},
    {"ctc_loss _ctc_loss _cudnn_ctc_loss miopen_ctc_loss", ctc_loss},
    {"torchvision::nms", non_maximum_suppression},
});

}  // namespace layerprof::detail::cost
