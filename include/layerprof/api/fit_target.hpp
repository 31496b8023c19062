#pragma once

// Makes a predicting target from latencies that were measured on any device, with any tool.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/api/target.hpp>
#include <layerprof/api/text.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof {

/// The time of one model on some device, measured with any tool.
struct MeasuredLatency {
  std::string name{};  ///< What reports and errors call the row.
  /// The model's profile with the compute metric, at the measured shapes. Rows may share one.
  std::shared_ptr<const Profile> profile{};
  double ms = 0;                         ///< The time of one whole pass.
  std::optional<Precision> precision{};  ///< What it ran in. Unset, the model's own.
  bool backward = false;                 ///< The time is that of a forward and a backward pass.
  /// The rows of one family are held out together. If empty, the models that have the same number
  /// of parameters are a family.
  std::string family{};
  std::optional<Target> hardware{};  ///< The device's data sheet. Unset, FitOptions::hardware.
  bool channels_last = false;        ///< It ran in that layout, whichever the profile has.
};

/// What fit_target() starts from.
struct FitOptions {
  /// The data sheet, as far as it is known. If it has a stack, the fit starts from that.
  Target hardware{};
  /// Costs to start from, in place of the hardware's stack. Without either, each built-in stack is
  /// tried.
  std::optional<StackFit> like{};
  std::string source{};         ///< Who measured, for the target's description.
  ProgressCallback progress{};  ///< Returning false throws Cancelled.
};

/// A measurement beside a prediction from a fit that did not see its family.
struct HeldOutRow {
  /// @{ As in the MeasuredLatency. An empty family has been filled in.
  std::string name{};
  std::string family{};
  /// @}
  std::string target{};                   ///< The name of the fitted target, with its stack.
  Precision precision = Precision::fp32;  ///< What the model was taken to run in.
  bool backward = false;                  ///< The times include a backward pass.
  std::int64_t batch = 1;                 ///< The batch size of the row's profile.
  double measured_ms = 0;                 ///< MeasuredLatency::ms, as it was given.
  double predicted_ms = 0;                ///< From the fit that left the row's family out.
  /// @{ The range of that prediction.
  double low_ms = 0;
  double high_ms = 0;
  /// @}
  /// With several kinds of hardware: the prediction of a fit that saw nothing of this hardware.
  std::optional<double> from_data_sheet_ms{};
  bool channels_last = false;  ///< As in the MeasuredLatency.
};

/// Targets that predict, and their errors by cross-validation.
struct TargetFit {
  std::vector<Target> targets{};  ///< One for each kind of hardware, in the order of the rows.
  /// With several kinds of hardware: the costs that they have in common, for hardware with only a
  /// data sheet.
  std::optional<StackFit> shared{};
  std::vector<HeldOutRow> rows{};    ///< One for each measurement.
  std::vector<std::string> notes{};  ///< Doubts, such as a row that is far from its prediction.
};

/// fit_target() refuses fewer rows than this.
inline constexpr std::size_t fewest_measurements = 5;

/// Makes a target that predicts, from latencies that were measured on any device. Throws InputError
/// for too few rows or a bad one, and Cancelled if the progress callback says so.
LAYERPROF_API TargetFit fit_target(const std::vector<MeasuredLatency>& measurements,
                                   const FitOptions& options = {});

/// The errors by cross-validation, and the worst rows.
LAYERPROF_API std::string format_target_fit(const TargetFit& fit, const TextOptions& options = {});

}  // namespace layerprof
