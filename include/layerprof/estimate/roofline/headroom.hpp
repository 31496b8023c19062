#pragma once

// Measured layers beside a target's roof.

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include <layerprof/analysis/shares.hpp>
#include <layerprof/api/estimates.hpp>
#include <layerprof/estimate/roofline/estimate.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof {
namespace detail::estimate {

/// What a row's operations show of why it is slow.
struct RowTraits {
  std::int64_t operations = 0;
  bool fusable = true;
  Kernel heaviest{};
  std::int64_t most_work = -1;
};

inline std::vector<RowTraits> traits_of(const Profile& profile) {
  Dataflow flow = profile.dataflow;
  analysis::Fusion::apply(flow);
  std::vector<RowTraits> rows(profile.layers.size());
  for (const Operation& op : flow.operations) {
    RowTraits& row = rows[op.layer];
    ++row.operations;
    row.fusable &= op.fused || op.view;
    if (op.flops + op.bytes <= row.most_work) continue;
    row.most_work = op.flops + op.bytes;
    row.heaviest = lower_operation(flow, op, profile.context.threads).kernels.back();
  }
  return rows;
}

inline std::string reason_for(const Headroom& row, const RowTraits& traits) {
  constexpr double call_ms = 0.01;
  if (row.roof_percent > 110)
    return "faster than the roof: the target is slower than this machine, or caches help";
  if (row.roof_percent >= 70)
    return "near the roof: only less work or a lower precision would help";
  if (row.speed_ms < call_ms * static_cast<double>(traits.operations) || row.bound == Bound::none)
    return "so little work that the calls cost more: use a larger batch, or fewer operators";
  if (traits.fusable && traits.operations > 0)
    return "a pass over memory that fusing into the layer before would save";
  switch (traits.heaviest.family) {
    case Family::conv_depthwise:
      return "depthwise: each input is used too few times to keep the arithmetic busy";
    case Family::conv_stem:
      return "too few input channels to fill the vector units";
    case Family::matmul_few_rows:
      return "reads all its weights for a few rows: a larger batch or int8 would help";
    case Family::lstm:
    case Family::gru:
      return "its steps wait for each other, and each reads the weights again";
    case Family::transpose:
    case Family::add_transposed:
      return "reads memory out of order, after a transpose or permute";
    case Family::max_pool:
    case Family::avg_pool:
      if (traits.heaviest.dims[6] != 0) break;
      return "LibTorch vectorizes pooling only in the channels-last layout";
    default:
      break;
  }
  return row.bound == Bound::compute
             ? fmt::format("compute-bound, but its kernel reaches {:.0f}% of the peak",
                           row.roof_percent)
             : fmt::format("memory-bound, but its kernel reaches {:.0f}% of the bandwidth",
                           row.roof_percent);
}

}  // namespace detail::estimate

inline std::vector<Headroom> headroom(const Profile& profile, const Target& target) {
  detail::analysis::require_metric(profile, Metric::speed);
  Target roof = target;
  detail::estimate::keep_only_roofs(roof);
  const Estimate estimate = estimate_latency(profile, roof);
  const std::vector<detail::estimate::RowTraits> traits = detail::estimate::traits_of(profile);
  const detail::analysis::CaveatIndex index(profile);
  std::vector<Headroom> rows;
  for (std::size_t at = 0; at < profile.layers.size(); ++at) {
    const Layer& layer = profile.layers[at];
    if (layer.speed_ms <= 0) continue;
    const double roofline_ms = estimate.layers[at].roofline_ms;
    Headroom& row = rows.emplace_back(Headroom{
        layer.name, layer.speed_ms, roofline_ms, std::max(layer.speed_ms - roofline_ms, 0.0),
        static_cast<double>(layer.flops) / layer.speed_ms / 1e6,
        static_cast<double>(layer.bytes) / layer.speed_ms / 1e6,
        detail::analysis::percent(roofline_ms, layer.speed_ms), estimate.layers[at].bound});
    row.certainty = detail::combined(index.rows[at].of("estimated_ms"),
                                     detail::reversed(index.rows[at].of("speed_ms")));
    row.why = row.certainty == Certainty::exact
                  ? detail::estimate::reason_for(row, traits[at])
                  : "a caveat touches its figures: " + detail::kinds_of(index.rows[at].caveats);
  }
  detail::sort_by(rows, std::greater(), &Headroom::gain_ms);
  return rows;
}

}  // namespace layerprof
