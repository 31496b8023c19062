#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/support/input_spec.hpp>

namespace layerprof {

/// One setting of a sweep, with the times of its passes.
struct SweepPoint : Timing {
  std::int64_t batch_size = 1;      ///< The samples in a pass.
  int threads = 0;                  ///< As LibTorch reported them after a pass.
  std::vector<Shape> input_shapes;  ///< One for each input tensor, at this point.

  double per_sample_ms = 0;                ///< `p50_ms` over the batch size.
  double throughput_s = 0;                 ///< Samples a second, at the median.
  std::int64_t peak_activation_bytes = 0;  ///< As in Totals.
  std::int64_t peak_memory_bytes = 0;      ///< Weights, inputs and the allocator's peak.
  std::vector<std::string> warnings;       ///< Such as that its times are noisy.
  std::string failure;                     ///< Why it has no figures, or empty.
  Dim dim;  ///< In a sweep of a dimension: its name, and its size here.
  /// `p50_ms` and its interval are an estimate and its range, and there are no samples.
  bool estimated = false;
  std::optional<Energy> energy;  ///< The energy of a pass, if SweepOptions::energy is set.
};

/// What a sweep varies.
enum class SweepKind : std::uint8_t {
  batch,              ///< From sweep_batch_sizes().
  threads,            ///< From sweep_threads().
  batch_and_threads,  ///< From sweep_batch_and_threads().
  shape,              ///< From sweep_input_shapes() or sweep_latency().
  dim                 ///< From sweep_dim().
};

constexpr detail::Choices<SweepKind> choices_of(SweepKind /*any*/) {
  return {"sweep", "batch threads batch_and_threads shape dim"};
}

/// What a point must keep to in order to be advised. An unset limit does not apply.
struct SweepLimits {
  std::optional<double> max_latency_ms{};          ///< The limit on a point's median.
  std::optional<std::int64_t> max_memory_bytes{};  ///< The limit on SweepPoint::peak_memory_bytes.
};

/// The points to pick, as places in Sweep::points. They are unset if no point is within the limits.
struct SweepAdvice {
  SweepLimits limits{};  ///< What the points were held against.
  /// The most throughput; in a sweep of shapes or of a dimension, the largest input.
  std::optional<std::size_t> best{};
  /// The smallest point within 5% of the best throughput: past it, more buys nothing. Unset in a
  /// sweep of shapes or of a dimension.
  std::optional<std::size_t> enough{};
};

/// A model's times over batch sizes, thread counts or shapes.
struct Sweep {
  SweepKind kind = SweepKind::batch;  ///< What differs between the points.
  /// @{ As in Profile.
  std::string model{};
  Context context{};
  /// @}
  std::vector<SweepPoint> points{};  ///< In the order given.
  SweepAdvice advice{};              ///< By SweepOptions::limits. advise() picks by others.
  bool interrupted = false;          ///< The progress callback ended it early.
  std::vector<Caveat> caveats{};     ///< Those on the time or the memory of any point.
  std::string target{};     ///< The name of the target of the estimates. Empty if it is measured.
  bool calibrated = false;  ///< The estimates are predictions, and not lower bounds.
};

}  // namespace layerprof
