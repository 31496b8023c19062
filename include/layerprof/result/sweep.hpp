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

struct SweepPoint : Timing {
  std::int64_t batch_size = 1;
  int threads = 0;  ///< As LibTorch reported them after a pass.
  std::vector<Shape> input_shapes;

  double per_sample_ms = 0;
  double throughput_s = 0;  ///< Samples a second, at the median.
  std::int64_t peak_activation_bytes = 0;
  std::int64_t peak_memory_bytes = 0;  ///< Weights, inputs and the allocator's peak.
  std::vector<std::string> warnings;
  std::string failure;  ///< Why it has no figures, or empty.
  Dim dim;              ///< In a sweep of a dimension.
  /// `p50_ms` and its interval are an estimate and its range, and there are no samples.
  bool estimated = false;
  std::optional<Energy> energy;  ///< If it was asked for.
};

enum class SweepKind : std::uint8_t { batch, threads, batch_and_threads, shape, dim };

constexpr detail::Choices<SweepKind> choices_of(SweepKind /*any*/) {
  return {"sweep", "batch threads batch_and_threads shape dim"};
}

struct SweepLimits {
  std::optional<double> max_latency_ms{};  ///< Of the median.
  std::optional<std::int64_t> max_memory_bytes{};
};

/// Places in Sweep::points; empty if no point is within the limits.
struct SweepAdvice {
  SweepLimits limits{};
  /// The most throughput; in a sweep of shapes or of a dimension, the largest input.
  std::optional<std::size_t> best{};
  /// The smallest point within 5% of the best throughput: past it, more buys nothing.
  std::optional<std::size_t> enough{};
};

struct Sweep {
  SweepKind kind = SweepKind::batch;
  std::string model{};
  Context context{};
  std::vector<SweepPoint> points{};  ///< In the order given.
  SweepAdvice advice{};
  bool interrupted = false;
  std::vector<Caveat> caveats{};  ///< On the time or the memory of any point.
  std::string target{};           ///< That the points are estimated on. Empty if they are measured.
  bool calibrated = false;        ///< Without a calibration, an estimate is a lower bound.
};

}  // namespace layerprof
