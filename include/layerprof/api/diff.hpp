#pragma once

// What changed between two profiles of a model.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/linkage.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/support/units.hpp>

namespace layerprof {

/// When diff() fails.
struct DiffOptions {
  double threshold_percent = 5;  ///< The most that a gated total may grow.
  /// It also fails if a verdict rests on a caveat, the latency could not be judged, or the profiles
  /// are of different inputs or passes.
  bool strict = false;
  bool unfold = false;  ///< No layer gets a `folded_name`, so every report lists them all.
};

/// Which way a figure moved.
enum class Trend : std::uint8_t {
  same,      ///< A count that is equal.
  noise,     ///< A time that moved by no more than its noise or the threshold.
  lower,     ///< A count that fell, or a time that clearly did.
  higher,    ///< A count that rose, or a time that clearly did.
  unjudged,  ///< A latency too noisy for either verdict. Diff::time_doubt says why.
};

constexpr detail::Choices<Trend> choices_of(Trend /*any*/) {
  return {"trend", "same noise lower higher unjudged"};
}

/// One figure of the model or of a row, in both profiles.
struct FigureDiff {
  std::string figure{};     ///< Its key in a profile's JSON, or "latency_ms".
  Unit unit = Unit::count;  ///< The unit of `before` and `after`.
  /// @{ Its value in that profile; 0 for a row that is only in the other.
  double before = 0;
  double after = 0;
  /// @}
  /// Its growth, negative if it fell. Unset where it grew from 0.
  std::optional<double> percent{};
  Trend trend = Trend::same;  ///< For a time, this allows for noise and the threshold.
  bool failed = false;  ///< It is a total that can fail a diff, and it grew past the threshold.
  /// @{ How exact the value of that profile is.
  Certainty before_certainty = Certainty::exact;
  Certainty after_certainty = Certainty::exact;
  /// @}
  /// It can fail a diff, and its true growth may give the other verdict.
  bool rests_on_caveat = false;
};

/// How a row differs between two profiles.
enum class Change : std::uint8_t {
  added,    ///< Only the later profile has it.
  removed,  ///< Only the earlier profile has it.
  changed   ///< Both have it, but with other figures, shapes, types or fusion.
};

constexpr detail::Choices<Change> choices_of(Change /*any*/) {
  return {"change", "added removed changed"};
}

/// A row that is not the same in both profiles.
struct LayerDiff {
  std::string name{};                 ///< As in Layer. Rows are matched by it.
  Change change = Change::changed;    ///< Whether both profiles have the row.
  std::string form{};                 ///< Its type and output, with what they were if they changed.
  std::vector<FigureDiff> figures{};  ///< Only those that are lower or higher.
  /// Set if its repeats changed in the same way. Reports list those as one: "layers.*.mlp.up".
  std::string folded_name{};
};

/// What changed between two profiles, from diff().
struct Diff {
  /// @{ The name of that profile's model.
  std::string before{};
  std::string after{};
  /// @}
  double threshold_percent = 5;      ///< As in DiffOptions.
  bool passed = true;                ///< No total failed, and a strict diff has no doubt.
  std::vector<FigureDiff> totals{};  ///< The whole model's figures that both profiles have.
  /// The rows that differ: in the later execution order, then those that were removed.
  std::vector<LayerDiff> layers{};
  std::int64_t unchanged_layers = 0;    ///< The rows that `layers` leaves out.
  std::vector<std::string> warnings{};  ///< Such as that the machines or the inputs differ.
  std::vector<Caveat> caveats{};  ///< Those of both profiles. Each message starts by saying whose.
  std::string time_doubt{};       ///< Why the latency could not be judged; empty if it could.
};

/// Compares two profiles. Rows are matched by name, and counts are compared exactly. A time is
/// lower or higher only beyond both profiles' noise and the threshold. It fails if a gated total
/// grew past the threshold: parameters, MACs, backward MACs, the peak of activations or the
/// latency. A latency that could not be judged fails only if `strict`. Throws UsageError.
LAYERPROF_API Diff diff(const Profile& before, const Profile& after,
                        const DiffOptions& options = {});

}  // namespace layerprof
