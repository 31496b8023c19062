#pragma once

// How fast a model would be on a target. None of it is measured.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/bound.hpp>
#include <layerprof/result/caveat.hpp>

namespace layerprof {

/// The times of one row on a target. Its counts are those of the profile's row in the same place.
struct LayerEstimate {
  double compute_ms = 0;      ///< Its FLOPs at the target's peak.
  double memory_ms = 0;       ///< Its traffic at the target's bandwidth, or at that of its SRAM.
  double roofline_ms = 0;     ///< The larger of the two; of a block, the sum over its layers.
  double estimated_ms = 0;    ///< The prediction if there is one, or else `roofline_ms`.
  Bound bound = Bound::none;  ///< By the larger of the two times.
  /// Its traffic fits in SRAM. Its weights are there only if all the model's fit together.
  bool fits_sram = false;
  bool outside_calibration = false;  ///< Nothing like it was measured, so trust it less.
  std::string name{};                ///< The row's, as in Layer.
  double estimated_backward_ms = 0;  ///< The part of `estimated_ms` that is in a backward pass.
};

/// How fast a model would be on a target, from estimate_latency(). None of it is measured.
struct Estimate {
  std::string target{};     ///< The target's name.
  std::string precision{};  ///< That of most of the arithmetic, as "fp16".
  bool fused = false;       ///< As in EstimateOptions.
  bool calibrated = false;  ///< It is a prediction, by a calibration or a stack, and no bound.
  /// @{ The target's roof that was used. Unset if it is unknown.
  std::optional<double> tops{};
  std::optional<double> bandwidth_gbs{};
  std::optional<double> sram_mb{};
  /// @}

  double latency_ms = 0;   ///< The sum of the rows' `estimated_ms`.
  double roofline_ms = 0;  ///< The sum of the rows' `roofline_ms`.
  /// @{ The range of a prediction, meant to hold nine models of ten. Where `latency_ms` is only a
  /// lower bound, `low_ms` equals it and `high_ms` is unset.
  double low_ms = 0;
  std::optional<double> high_ms{};
  /// @}
  std::vector<LayerEstimate> layers{};  ///< One for each of Profile::layers, in the same order.
  std::vector<std::string> notes{};     ///< What it rests on, or leaves out.
  std::vector<Caveat> caveats{};        ///< The profile's, on the counts that it is made from.
  std::optional<double> tf32_tops{};    ///< Set if some fp32 arithmetic took this roof.
  double estimated_backward_ms = 0;     ///< The part of `latency_ms` that is in a backward pass.
  std::string stack{};  ///< The software that it predicts for, if its target has one.
  /// The memory that a pass takes at this precision. Unset unless memory was profiled.
  std::optional<std::int64_t> needed_bytes{};
  /// Whether that is within the target's memory. Unset if either size is unknown, or if a caveat
  /// could turn the answer.
  std::optional<bool> fits{};
};

/// A calibrated prediction beside the model's measured time.
struct PredictionCheck {
  std::string model{};      ///< As in Profile.
  Estimate estimate{};      ///< The prediction.
  double measured_ms = 0;   ///< The median time of a pass, here and now.
  double drift = 1;         ///< How slow the machine was meanwhile, as from measure_drift().
  double corrected_ms = 0;  ///< What the passes would have taken without that drift.
};

/// A measured layer beside a target's roof.
struct Headroom {
  /// @{ As in Layer.
  std::string name{};
  double speed_ms = 0;
  /// @}
  double roofline_ms = 0;  ///< The least time that the target's roofs allow.
  double gain_ms = 0;      ///< The most that could still be won: `speed_ms - roofline_ms`, or 0.
  double achieved_gflops = 0;  ///< Its FLOPs over its measured time, in 10^9 a second.
  double achieved_gbs = 0;     ///< Its traffic over its measured time, in 10^9 bytes a second.
  double roof_percent = 0;     ///< `roofline_ms` as a percentage of `speed_ms`.
  Bound bound = Bound::none;   ///< Which of the target's roofs limits it.
  std::string why{};           ///< The likely reason for the gap, in words.
  Certainty certainty = Certainty::exact;  ///< How exact the rates and `roof_percent` are.
};

}  // namespace layerprof
