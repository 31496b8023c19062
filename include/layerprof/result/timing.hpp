#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/result/energy.hpp>
#include <layerprof/support/choice.hpp>
#include <layerprof/support/shape.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {

/// Why sampling ended.
enum class StopReason : std::uint8_t {
  steps,      ///< The number of steps that was asked for.
  converged,  ///< The interval of the median became tight.
  time_cap,   ///< `max_seconds` passed, or the most samples that are kept were taken.
  cancelled,  ///< The progress callback said so.
  settled,    ///< Of a profile: the rows' shares, and the order of the slowest, became known.
  plateau,    ///< Of a profile: it has 36 samples or more, and a second has passed.
};

constexpr detail::Choices<StopReason> choices_of(StopReason /*any*/) {
  return {"stop", "steps converged time_cap cancelled settled plateau"};
}

/// The times of repeated calls.
struct Timing {
  double mean_ms = 0;    ///< A few stalls can raise it, so prefer `p50_ms`.
  double stddev_ms = 0;  ///< The samples' standard deviation.
  double min_ms = 0;     ///< The fastest sample.
  double p50_ms = 0;     ///< The median.
  double p90_ms = 0;     ///< The 90th percentile.
  double p99_ms = 0;     ///< The 99th percentile. It says little with under 100 samples.
  /// @{ The 95% confidence interval of the median.
  double p50_low_ms = 0;
  double p50_high_ms = 0;
  /// @}
  std::int64_t warmup = 0;              ///< Calls that ran before the samples.
  StopReason stop = StopReason::steps;  ///< Why there are no more samples.
  std::vector<double> samples_ms{};     ///< In the order taken.
  double max_ms = 0;                    ///< The slowest sample.
};

/// What else went on in the machine during some samples. Each list has an entry for each sample, or
/// is empty where nothing is known.
struct MachineLoad {
  std::vector<double> stalled_ms{};    ///< What waiting for a core added to the sample, at least.
  std::vector<double> waited_ms{};     ///< The same at most: the waits of all threads together.
  std::vector<double> reference_ms{};  ///< The time of some fixed work, run just after the sample.
};

/// Where and how a result was measured. It is empty if the model was not run.
struct Context {
  std::string device{};    ///< As in "cpu" or "cuda:0".
  std::string cpu{};       ///< The processor's name.
  int threads = 0;         ///< LibTorch's thread count.
  std::string libtorch{};  ///< LibTorch's version.
  std::string build{};     ///< "optimized", or "unoptimized" if any file that profiles models is.
  std::string gpu{};       ///< The name of a CUDA device.
  std::string engine{};  ///< What ran the model, if not LibTorch: "ONNX Runtime 1.24.1", "LiteRT".
  std::string dtype{};   ///< Of the parameters, or else the inputs: "float32", or "int8, float32".
  bool turned_training_off = false;   ///< The model was in training mode, and was measured without.
  bool turned_gradients_off = false;  ///< Autograd would have recorded the caller's own passes.
  bool gradients = false;        ///< A backward pass ran: the model's own, or one that was added.
  bool added_backward = false;   ///< layerprof added a loss and a backward pass.
  bool added_optimizer = false;  ///< layerprof also added a step of the user's optimizer.
  bool training_mode = false;    ///< With `added_backward`: some module was in training mode.
  int cores = 0;  ///< The cores that affinity and a CPU quota let the process use; 0 if unknown.
};

namespace detail::inline result {

inline std::string describe(const Context& context, bool with_threads = true) {
  return fmt::format("{} ({}){}, {}, {} build", context.device,
                     context.gpu.empty() ? context.cpu : context.gpu + "; " + context.cpu,
                     with_threads ? ", " + format_plural(context.threads, "thread") : "",
                     context.engine.empty() ? "LibTorch " + context.libtorch : context.engine,
                     context.build);
}

/// What a pass is made of, if it has gradients. Else empty.
inline std::string gradient_modes(const Context& context) {
  if (!context.added_backward)
    return context.gradients ? "Gradients were on: the model runs a backward pass itself." : "";
  return fmt::format(
      "Gradients were on: a pass is forward, {}{}.",
      context.added_optimizer ? "loss, backward and the optimizer's step" : "loss and backward",
      context.training_mode ? ", in training mode" : "");
}

/// What layerprof changed for its passes, which the caller's own may differ by. Else empty.
inline std::string changed_modes(const Context& context) {
  std::vector<std::string> changes;
  if (context.turned_training_off) changes.emplace_back("switched the model to evaluation mode");
  if (context.turned_gradients_off) changes.emplace_back("turned gradients off");
  const std::string changed =
      changes.empty() ? "" : "layerprof " + join(changes, " and ") + " while it measured. ";
  return std::string(trim(changed + gradient_modes(context)));
}

}  // namespace detail::inline result

/// The times of whole passes, from benchmark().
struct BenchmarkResult : Timing {
  /// @{ As in Profile.
  std::string model;
  std::vector<Shape> input_shapes;
  Context context;
  /// @}
  double first_call_ms = 0;  ///< The first call of the warm-up, or without one, the first sample.
  std::int64_t batch_size = 1;  ///< The first input's size in BenchmarkOptions::batch_dim, or 1.
  double throughput_s = 0;      ///< Samples a second, at the median.
  std::vector<std::string> warnings;  ///< Such as that the times are noisy or drifting.
  std::vector<Caveat> caveats;        ///< Those on its times.
  std::optional<double> deadline_ms;  ///< As in BenchmarkOptions.
  std::int64_t deadline_misses = 0;   ///< The samples that took longer than the deadline.
  std::optional<Energy> energy;       ///< The energy of a pass, if BenchmarkOptions::energy is set.
};

/// How a candidate's time compares with a baseline's.
enum class Verdict : std::uint8_t {
  faster,      ///< It clearly takes less time.
  slower,      ///< It clearly takes more time.
  cannot_tell  ///< The difference is within the noise, or too small to count.
};

constexpr detail::Choices<Verdict> choices_of(Verdict /*any*/) {
  return {"verdict", "faster slower cannot_tell"};
}

/// A candidate against a baseline, from compare_speed().
struct SpeedComparison {
  double ratio = 1;  ///< The candidate's time over the baseline's: below 1 is faster.
  /// @{ The 99% confidence interval of `ratio`.
  double ratio_low = 0;
  double ratio_high = 0;
  /// @}
  Verdict verdict = Verdict::cannot_tell;  ///< Whether the candidate is clearly faster.
  /// @{ The times of that side's own calls.
  Timing baseline{};
  Timing candidate{};
  /// @}
};

}  // namespace layerprof
