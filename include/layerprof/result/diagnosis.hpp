#pragma once

// Why a model is slow, and what was measured to cure it.

#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/caveat.hpp>
#include <layerprof/result/timing.hpp>

namespace layerprof {

struct Finding {
  std::string cause{};    ///< A fixed name, such as "memory-format".
  std::string summary{};  ///< One short sentence.
  std::string evidence{};
  std::vector<std::string> layers{};  ///< The costliest first.
  std::string cure{};                 ///< In words.
  std::vector<std::string> code{};    ///< The cure as lines of C++.
  /// Measured, with the cures before it already applied. Unset, the finding is a suspicion.
  std::optional<double> speedup{};
  double speedup_low = 0;  ///< Its 95% interval, or with under six rounds their whole range.
  double speedup_high = 0;
  /// What the cure does to the outputs: the largest difference over the largest value.
  std::optional<double> relative_error{};
  std::string remark{};  ///< Why it was not measured, or is in no recipe.
};

struct RecipeStage {
  std::string cause{};
  double speedup = 1;  ///< Over the stages before it.
};

/// Cures that go together. Without stages it is the model as it is.
struct Recipe {
  double speedup = 1;  ///< Over the model as it is, from passes that played no part in the choice.
  double speedup_low = 1;  ///< Its 99% interval, or with under eight rounds their whole range.
  double speedup_high = 1;
  double p50_ms = 0;
  double relative_error = 0;  ///< Against the model's outputs in evaluation mode.
  std::vector<RecipeStage> stages{};
  std::vector<std::string> code{};
  std::vector<std::string> notes{};  ///< Where it does not stand for the model.
  /// What `relative_error` rests on, as "if the inputs take the recorded path". Usually empty.
  std::string condition{};
};

struct Diagnosis {
  std::string model{};
  std::vector<Shape> input_shapes{};
  Context context{};
  double p50_ms = 0;  ///< Of the model as it is run.
  /// The largest gain first, and the suspicions last, but for that of a training mode.
  std::vector<Finding> findings{};
  std::vector<Finding> variants{};  ///< Other precisions and runtimes, each against `best`.
  std::vector<Finding> cleared{};   ///< Cures that were tried, and gained nothing.
  Recipe best{};                    ///< It keeps the outputs.
  Recipe best_within_limit{};       ///< Its error is at most `max_error`.
  double max_error = 0;
  double seconds = 0;  ///< That the diagnosis took.
  std::vector<std::string> warnings{};
  std::vector<Caveat> caveats{};  ///< On its times.
};

}  // namespace layerprof
