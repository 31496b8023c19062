#pragma once

// The hardware that an estimate is for.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/result/precision.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof {

/// One of the caches of a calibrated CPU.
struct CacheLevel {
  std::string name{};        ///< As in "L2".
  std::int64_t bytes = 0;    ///< Its size, as the system reports it.
  double bandwidth_gbs = 0;  ///< Measured by copies that fill half of it, in 10^9 bytes a second.
};

/// The timed runs of one family of operators at random sizes, as a table.
struct ProbeFamily {
  std::string name{};  ///< As in "matmul".
  /// The names of a probe's sizes, then `cold_ms`, `warm_ms` and `reference_ms`.
  std::vector<std::string> columns{};
  /// A row for each probe, with a value for each column.
  std::vector<std::vector<double>> probes{};
};

/// What was measured of one machine at one thread count. It holds measurements only, so that a
/// later release can fit a better model to the same file.
struct CalibrationReadings {
  Context context{};            ///< The processor, thread count and LibTorch that it holds for.
  double reference_ms = 0;      ///< The median time of a fixed product, run between all probes.
  double reference_spread = 0;  ///< The range of the middle half of its times, over that median.
  double dispatch_ms = 0;       ///< The time of an operator that does nothing.
  double fresh_memory_ms_per_mib = 0;   ///< The cost of first touching new memory.
  std::vector<CacheLevel> caches{};     ///< The last is the one next to memory.
  std::vector<ProbeFamily> families{};  ///< The probes that predictions are fitted to.
};

namespace detail::estimate {
struct FittedModels;
}  // namespace detail::estimate

/// Readings with the model that is fitted to them. Copies are cheap.
class Calibration {
 public:
  /// Fits a model to the readings. Throws InputError if they make no sense.
  explicit Calibration(CalibrationReadings readings);

  /// What it was made from, and all that a target's file stores of it.
  [[nodiscard]] const CalibrationReadings& readings() const { return *readings_; }

  /// For layerprof's own use.
  friend const detail::estimate::FittedModels& models_of(const Calibration& calibration) {
    return *calibration.models_;
  }

 private:
  std::shared_ptr<const CalibrationReadings> readings_;
  std::shared_ptr<const detail::estimate::FittedModels> models_;
};

/// The software that runs a model. It decides the kernels, and what is fused.
enum class SoftwareStack : std::uint8_t {
  pytorch,        ///< PyTorch on a GPU, operator by operator.
  torch_compile,  ///< `torch.compile` on a GPU.
  qnn,            ///< Qualcomm's QNN on a Snapdragon's NPU.
  generic,        ///< Any other engine that folds norms and rectifiers into the layers before them.
};

constexpr detail::Choices<SoftwareStack> choices_of(SoftwareStack /*any*/) {
  return {"stack", "pytorch torch-compile qnn generic"};
}

/// One fitted cost of a stack, for one kind of kernel.
struct StackCost {
  std::string name{};  ///< As in "convolution" or "product_traffic".
  double factor = 1;  ///< Multiplies the time at the data sheet's roof. A delay is in microseconds.
  bool measured = false;  ///< At least two measurements spent 2% of their time on it.
};

/// How a stack runs on some hardware, fitted to measured latencies.
struct StackFit {
  SoftwareStack software = SoftwareStack::generic;  ///< Decides which kernels a model runs.
  std::vector<StackCost> costs{};  ///< A cost that is not listed keeps its built-in starting value.
  /// Nine in ten held-out measurements lay within this factor of their prediction.
  double range_factor = 3;
  double median_error = 0;        ///< The median error of the held-out predictions, as a share.
  std::int64_t rows = 0;          ///< How many measurements are behind it.
  bool on_this_hardware = false;  ///< False if they were made on other hardware.
  std::vector<Precision> precisions{};  ///< Those that were measured. Any other widens the range.
  /// @{ Nearly all the measurements had a batch size between these two.
  std::int64_t least_batch = 1;
  std::int64_t most_batch = 1;
  /// @}
  std::string source{};  ///< Who measured.
};

/// A target's peak for each precision, in dense TOPS, a multiply-add counting as two.
struct Peaks {
  /// @{ Unset, Target::tops holds for this precision.
  std::optional<double> fp32{};
  std::optional<double> fp16{};
  std::optional<double> bf16{};
  std::optional<double> int8{};
  /// @}
  std::optional<double> tf32{};  ///< Taken by fp32 convolutions and recurrent layers, as in cuDNN.
};

/// Where a target's figures come from, in words.
struct Sources {
  std::string compute{};    ///< The source of Target::tops and Target::peaks.
  std::string bandwidth{};  ///< The source of Target::bandwidth_gbs.
  std::string sram{};       ///< The source of Target::sram_mb.
  std::string memory{};     ///< The source of Target::memory_gb.
};

/// Hardware to estimate for. A figure that is unset is unknown, and an estimate then uses the roof
/// that is known.
///
///     layerprof::Target board{.name = "board", .tops = 4, .bandwidth_gbs = 25.6, .sram_mb = 8};
struct Target {
  std::string name = "custom";   ///< What estimates and reports call it.
  std::string description{};     ///< A few words for people.
  std::optional<double> tops{};  ///< Dense TOPS, for every precision without a peak of its own.
  Peaks peaks{};                 ///< The peaks that differ by precision.
  std::optional<double> bandwidth_gbs{};  ///< The memory's, in 10^9 bytes a second.
  std::optional<double> sram_mb{};        ///< The on-chip memory or last cache, in 2^20 bytes.
  double sram_speedup = 10;  ///< How many times as fast as `bandwidth_gbs` the SRAM is.
  Sources sources{};         ///< format_target() shows them.
  /// From calibrate(). It makes a CPU's estimates predictions.
  std::optional<Calibration> calibration{};
  /// The capacity of the memory that holds a model. As in data sheets, 1 GB is 2^30 bytes here.
  std::optional<double> memory_gb{};
  std::optional<StackFit> stack{};  ///< Fitted costs of its software, which make it predict.
  std::optional<double> watts{};    ///< The power limit. Only a GPU's stack reads it.
  /// The chip's process. With `watts`, it bounds a GPU's arithmetic.
  std::optional<double> process_nm{};
  /// Of each of a GPU's warp schedulers: 16, or by default 32.
  std::optional<double> fp32_lanes{};

  /// Whether its estimates are predictions. Otherwise they are lower bounds.
  [[nodiscard]] bool predicts() const { return calibration || stack; }

  /// Whether its calibration holds for `context`: the same processor and threads, in LibTorch.
  [[nodiscard]] bool calibrated_on(const Context& context) const {
    return calibration && context.device == "cpu" && context.engine.empty() &&
           calibration->readings().context.cpu == context.cpu &&
           calibration->readings().context.threads == context.threads;
  }

  /// The peak for this precision, or else `tops`. Unset if neither is known.
  [[nodiscard]] std::optional<double> tops_at(Precision precision) const {
    const std::array own{peaks.fp32, peaks.fp16, peaks.bf16, peaks.int8};
    const std::optional<double> peak = own.at(static_cast<std::size_t>(precision));
    return peak ? peak : tops;
  }

  /// `memory_gb` in whole bytes, up to 2^62. Unset if the capacity is unknown or not above 0.
  [[nodiscard]] std::optional<std::int64_t> memory_bytes() const {
    if (memory_gb && *memory_gb > 0)
      return static_cast<std::int64_t>(std::min(*memory_gb * 0x1p30, 0x1p62));
    return std::nullopt;
  }
};

/// The built-in targets, without stacks, so their estimates are lower bounds.
LAYERPROF_API const std::vector<Target>& catalogue();

/// A built-in target: "rtx-4090" gives a lower bound, and "rtx-4090@pytorch" a prediction. It
/// ignores case, spaces and hyphens. Throws InputError, which suggests the nearest name.
LAYERPROF_API Target catalogue_target(std::string_view name);

/// The built-in costs that all the measured hardware has in common under this stack.
LAYERPROF_API StackFit general_fit(SoftwareStack stack);

/// Makes a GPU predict from its data sheet alone, under `pytorch` or `torch_compile`. Throws
/// InputError for another stack, and for a target without an fp32 peak and a bandwidth.
LAYERPROF_API Target with_stack(Target target, SoftwareStack stack);

/// Figures for with_figures() to replace.
struct TargetFigures {
  /// @{ As in Target. Unset, the target keeps its own.
  std::optional<double> tops{};
  std::optional<double> bandwidth_gbs{};
  std::optional<double> sram_mb{};
  std::optional<double> sram_speedup{};
  std::optional<double> memory_gb{};
  /// @}
};

/// The target as if it had these figures. `tops` then holds for every precision, and a calibration
/// or a stack is dropped, since it describes the machine as it is. `memory_gb` alone keeps the
/// calibration, since it changes no speed. Throws InputError.
LAYERPROF_API Target with_figures(Target target, const TargetFigures& figures);

}  // namespace layerprof
