#pragma once

// Latency on other hardware.

#include <optional>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/target.hpp>
#include <layerprof/result/estimate.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof {

/// What-ifs for an estimate.
struct EstimateOptions {
  /// Estimates as if every real-valued tensor had this precision. Unset, each operator keeps its
  /// own.
  std::optional<Precision> precision{};
  /// As if each convolution or linear layer ran as one kernel with its norm and activation. The
  /// time of them all goes to its row.
  bool fused = false;
};

/// An estimate for each target, in their order. Throws UsageError unless compute was profiled, and
/// InputError for a figure of a target that is not above 0.
LAYERPROF_API std::vector<Estimate> estimate_latencies(const Profile& profile,
                                                       const std::vector<Target>& targets,
                                                       const EstimateOptions& options = {});

/// How long a pass would take on a target. If Target::predicts(), that is a prediction. Else it is
/// a lower bound, in which each layer takes the larger of its compute time and its memory time. It
/// throws as estimate_latencies() does.
LAYERPROF_API Estimate estimate_latency(const Profile& profile, const Target& target,
                                        const EstimateOptions& options = {});

/// The rows that ran, ranked by the time that they could still win on the target, which should be
/// the machine that measured them. Throws UsageError unless speed and compute were profiled.
LAYERPROF_API std::vector<Headroom> headroom(const Profile& profile, const Target& target);

}  // namespace layerprof
