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
};

constexpr detail::Choices<StopReason> choices_of(StopReason /*any*/) {
  return {"stop", "steps converged time_cap cancelled"};
}

/// The times of repeated calls.
struct Timing {
  double mean_ms = 0;
  double stddev_ms = 0;
  double min_ms = 0;
  double p50_ms = 0;
  double p90_ms = 0;
  double p99_ms = 0;
  double p50_low_ms = 0;  ///< The 95% confidence interval of the median.
  double p50_high_ms = 0;
  std::int64_t warmup = 0;  ///< Calls that ran before the samples.
  StopReason stop = StopReason::steps;
  std::vector<double> samples_ms{};  ///< In the order taken.
  double max_ms = 0;
};

/// What else went on in the machine during some samples. Each list has an entry for each sample, or
/// is empty where nothing is known.
struct MachineLoad {
  std::vector<double> stalled_ms{};    ///< What waiting for a core added to the sample, at least.
  std::vector<double> waited_ms{};     ///< The same at most: the waits of all threads together.
  std::vector<double> reference_ms{};  ///< Of a fixed piece of work, run just after the sample.
};

/// Where and how a result was measured.
struct Context {
  std::string device{};
  std::string cpu{};
  int threads = 0;
  std::string libtorch{};
  std::string build{};   ///< "optimized", or "unoptimized" if any file that profiles models is.
  std::string gpu{};     ///< The name of a CUDA device.
  std::string engine{};  ///< What ran the model, if not LibTorch: "ONNX Runtime 1.24.1", "LiteRT".
  std::string dtype{};   ///< Of the parameters, or else the inputs: "float32", or "int8, float32".
  bool turned_training_off = false;   ///< The model was in training mode, and was measured without.
  bool turned_gradients_off = false;  ///< Autograd would have recorded the caller's own passes.
  bool gradients = false;        ///< A backward pass ran: the model's own, or one that was added.
  bool added_backward = false;   ///< layerprof added a loss and a backward pass.
  bool added_optimizer = false;  ///< And a step of the user's optimizer.
  bool training_mode = false;    ///< With `added_backward`: some module was in training mode.
  int cores = 0;  ///< That affinity and a CPU quota let the process use; 0 if unknown.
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

struct BenchmarkResult : Timing {
  std::string model;
  std::vector<Shape> input_shapes;
  Context context;
  double first_call_ms = 0;  ///< The first call of the warm-up, or without one, the first sample.
  std::int64_t batch_size = 1;
  double throughput_s = 0;  ///< Samples a second, at the median.
  std::vector<std::string> warnings;
  std::vector<Caveat> caveats;  ///< On its times.
  std::optional<double> deadline_ms;
  std::int64_t deadline_misses = 0;  ///< The samples that took longer than that.
  std::optional<Energy> energy;      ///< If it was asked for.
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
