#pragma once

// What training costs, from a profile.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/result/estimate.hpp>
#include <layerprof/result/profile.hpp>

namespace layerprof {

/// An estimate of dropping what a row made after the forward pass, and making it again in backward.
struct Recomputation {
  std::string name{};  ///< The row, as in Layer.
  /// What comes off `stashed_bytes`, less the inputs that must then be kept.
  std::int64_t freed_bytes = 0;
  double cost_ms = 0;  ///< Its forward time, with that of what changes its results in place.
  std::int64_t cost_flops = 0;  ///< The same work in FLOPs.
};

/// The rows that would free memory, the most for their cost first. The cost is the time, or else
/// the FLOPs. Throws UsageError unless the profile has memory and a backward pass.
LAYERPROF_API std::vector<Recomputation> rank_recomputation(const Profile& profile);

/// How long a run would take on one target.
struct TargetTime {
  std::string target{};      ///< With its precision: "t4 in fp16".
  double seconds = 0;        ///< For all the passes.
  bool lower_bound = false;  ///< It is from the roofline, and no prediction.
};

/// Many passes, such as an epoch. The times are estimates from one pass, without loading any data.
struct RunCost {
  std::int64_t samples = 0;           ///< As given to cost_of_run().
  std::int64_t batch_size = 0;        ///< That of the profile's first input.
  std::int64_t passes = 0;            ///< A last batch that is not full counts as a full one.
  std::optional<double> flops{};      ///< For all the passes, if compute was profiled.
  std::optional<double> seconds{};    ///< On the machine that measured, if speed was profiled.
  std::vector<TargetTime> targets{};  ///< One for each estimate that was given.
  std::vector<Caveat> caveats{};      ///< The profile's, on the figures that these are made from.
};

/// What it costs to run so many samples, such as an epoch. `estimates` must be of this profile.
/// `batch_dim` is that of the first input. Throws UsageError.
LAYERPROF_API RunCost cost_of_run(const Profile& profile, std::int64_t samples,
                                  const std::vector<Estimate>& estimates = {}, int batch_dim = 0);

/// What largest_batch found.
struct LargestBatch {
  std::int64_t batch_size = 0;    ///< 0 if none fits.
  std::int64_t needed_bytes = 0;  ///< As in Fit, for that batch or else for the smallest.
  std::int64_t limit_bytes = 0;   ///< The memory that was asked about.
  bool measured = false;  ///< It and the next size were run. Else it is an estimate from others.
  std::vector<Caveat> caveats{};  ///< Those that touch `needed_bytes`.
};

/// The parts of a training step's memory, and the `top` rows of rank_recomputation.
LAYERPROF_API std::string format_training(const Profile& profile, std::size_t top = 10,
                                          const TextOptions& options = {});

/// A run's passes and FLOPs, and its time here and on each target.
LAYERPROF_API std::string format_run_cost(const RunCost& cost, const TextOptions& options = {});

/// One sentence: the largest batch that fits, and whether that was measured.
LAYERPROF_API std::string format_largest_batch(const LargestBatch& batch,
                                               const TextOptions& options = {});

}  // namespace layerprof
