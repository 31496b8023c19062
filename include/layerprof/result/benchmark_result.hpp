#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/result/timing.hpp>
#include <layerprof/support/shape.hpp>

namespace layerprof {

struct BenchmarkResult : Timing {
  std::string model;
  std::vector<Shape> input_shapes;
  Context context;
  double first_call_ms = 0;  ///< The first call of the warm-up, or without one, the first sample.
  std::int64_t batch_size = 1;
  double throughput_s = 0;  ///< Samples a second, at the median.
  std::vector<std::string> warnings;
  std::vector<Caveat> caveats;  ///< On its times.
};

enum class Verdict : std::uint8_t { faster, slower, cannot_tell };

constexpr detail::Choices<Verdict> choices_of(Verdict /*any*/) {
  return {"verdict", "faster slower cannot_tell"};
}

/// A candidate against a baseline.
struct SpeedComparison {
  double ratio = 1;      ///< The candidate's time over the baseline's: below 1 is faster.
  double ratio_low = 0;  ///< Its 99% confidence interval.
  double ratio_high = 0;
  Verdict verdict = Verdict::cannot_tell;  ///< Of the candidate.
  Timing baseline{};
  Timing candidate{};
};

}  // namespace layerprof
