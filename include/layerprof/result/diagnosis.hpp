#pragma once

// Why a model is slow, and what was measured to cure it.

#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof {

/// One cause of slowness, with its cure. Without a `speedup` it is only a suspicion.
struct Finding {
  std::string cause{};                ///< A fixed name, such as "memory-format".
  std::string summary{};              ///< One short sentence.
  std::string evidence{};             ///< What points to the cause, in words.
  std::vector<std::string> layers{};  ///< The rows concerned, the costliest first.
  std::string cure{};                 ///< What to change, in words.
  std::vector<std::string> code{};    ///< The cure as lines of C++.
  /// How many times as fast the cure made a pass, on top of the cures before it. Unset if it was
  /// not measured.
  std::optional<double> speedup{};
  /// @{ The 95% interval of `speedup`, or with under six rounds their whole range.
  double speedup_low = 0;
  double speedup_high = 0;
  /// @}
  /// What the cure does to the outputs: the largest difference over the largest value.
  std::optional<double> relative_error{};
  std::string remark{};  ///< Why it was not measured, or is in no recipe.
};

/// One cure of a recipe.
struct RecipeStage {
  std::string cause{};  ///< As in the Finding that it cures.
  double speedup = 1;   ///< What it gains on top of the stages before it.
};

/// Cures that go together. Without stages it is the model as it is.
struct Recipe {
  /// How many times as fast as the model as it is, from passes that played no part in the choice.
  double speedup = 1;
  /// @{ The 99% interval of `speedup`, or with under eight rounds their whole range.
  double speedup_low = 1;
  double speedup_high = 1;
  /// @}
  double p50_ms = 0;  ///< The median time of a pass with these cures.
  /// The largest difference from the model's outputs in evaluation mode, over their largest value.
  double relative_error = 0;
  std::vector<RecipeStage> stages{};  ///< Its cures, with what each gains.
  std::vector<std::string> code{};    ///< The lines of C++ that apply them.
  std::vector<std::string> notes{};   ///< Where the cured model may differ from the original.
  /// What `relative_error` rests on, as "if the inputs take the recorded path". Usually empty.
  std::string condition{};
};

/// Why a model is slow, and what was measured to cure it. diagnose() returns one with its models.
struct Diagnosis {
  /// @{ As in Profile.
  std::string model{};
  std::vector<Shape> input_shapes{};
  Context context{};
  /// @}
  double p50_ms = 0;  ///< The median time of a pass, as the caller runs the model.
  /// The largest gain first and the suspicions last, except for a suspicion of training mode.
  std::vector<Finding> findings{};
  std::vector<Finding> variants{};      ///< Other precisions and runtimes, each against `best`.
  std::vector<Finding> cleared{};       ///< Cures that were tried, and gained nothing.
  Recipe best{};                        ///< The fastest recipe that keeps the outputs.
  Recipe best_within_limit{};           ///< The fastest whose error is at most `max_error`.
  double max_error = 0;                 ///< As in DiagnoseOptions.
  double seconds = 0;                   ///< How long the diagnosis took.
  std::vector<std::string> warnings{};  ///< Such as that the machine was noisy.
  std::vector<Caveat> caveats{};        ///< Those on its times.
};

}  // namespace layerprof
