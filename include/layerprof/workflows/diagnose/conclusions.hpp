#pragma once

// From what the search measured to findings and recipes.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/diagnose.hpp>
#include <layerprof/measure/cure_search.hpp>
#include <layerprof/support/lists.hpp>
#include <layerprof/variants/program.hpp>

namespace layerprof::detail::workflows {

/// The time of the model as it is, from the first recipe that was measured against it.
inline double baseline_ms_of(const measure::SearchResult& search, double first_ms) {
  const measure::Gain none_measured{.before_ms = first_ms};
  return search.best.proof.gain.value_or(search.within_limit.proof.gain.value_or(none_measured))
      .before_ms;
}

/// Empty if the machine was steady enough for a speed-up to hold within about 15%.
inline std::string noise_warning(const measure::SearchResult& search, double first_ms) {
  std::vector<double> times{first_ms};
  bool rough = false;
  for (const std::optional<measure::Gain>& gain :
       {search.best.proof.gain, search.within_limit.proof.gain}) {
    if (!gain) continue;
    times.push_back(gain->before_ms);
    rough |= gain->is_rough();
  }
  const auto [least, most] = std::ranges::minmax(times);
  if (measure::has_moved(least, most)) {
    return fmt::format(
        "noisy: the model as it is took {} at one time and {} at another. Is the machine busy?",
        format_time(least), format_time(most));
  }
  return rough ? "noisy: a recipe's speed-up is known only roughly. Is the machine busy, "
                 "or the time short?"
               : "";
}

inline std::vector<std::string> notes_on_calling(const Program& program) {
  const variants::ProgramData& data = data_of(program);
  std::vector<std::string> notes{
      program.takes_any_batch()
          ? "The recording takes the example's shapes at any batch size, with its other arguments "
            "fixed. It is wrong where the model takes another path for a large batch."
          : "The recording takes only the example's shapes, with its other arguments fixed. "
            "Its batch size is fixed because " +
                data.why_fixed};
  if (data.example.size() > 1) {
    notes.emplace_back(
        "In these lines, input is a std::tuple of the inputs. The result takes their tensors in "
        "the order in which they were given.");
  }
  if (data.graph.outputs.size() > 1)
    notes.emplace_back("It returns the model's tensors in their order, as one flat tuple.");
  return notes;
}

inline Recipe recipe_of(const measure::Route& route, const std::vector<Remedy>& remedies,
                        const RunSetup& setup, double baseline_ms) {
  if (!route.proof.gain) return {.p50_ms = baseline_ms};
  const measure::Gain& gain = *route.proof.gain;
  Recipe recipe{gain.speedup, gain.low, gain.high, baseline_ms / gain.speedup, route.proof.error};
  for (const auto& [cure, speedup] : route.stages)
    recipe.stages.push_back({remedies[cure].finding.cause, speedup});
  for (const std::size_t cure : route.cures) {
    const Finding& finding = remedies[cure].finding;
    recipe.code.insert(recipe.code.end(), finding.code.begin(), finding.code.end());
    if (finding.code.empty())
      recipe.code.push_back("// " + finding.cause +
                            " has no lines to paste, but the recipe's model has it.");
  }
  if (setup.program) recipe.notes = setup.program->notes();
  if (!recipe.notes.empty()) recipe.condition = "if the inputs take the recorded path";
  if (setup.contiguous_inputs)
    recipe.notes.emplace_back("The time leaves out making the input contiguous.");
  if (setup.program) {
    for (std::string& note : notes_on_calling(*setup.program))
      recipe.notes.push_back(std::move(note));
  }
  if (route.steps_disagree()) {
    recipe.notes.push_back(fmt::format(
        "The steps multiply to {:.2f}, far from the whole. Either may be off, so run it again.",
        route.expected()));
  }
  return recipe;
}

/// Why the rewrites had no try, or empty. `unrecorded` is the reason if there is no recording.
inline std::string why_no_rewrites(const std::vector<Remedy>& remedies,
                                   const measure::SearchResult& search,
                                   const std::string& unrecorded) {
  for (const auto& [cure, attempt] : search.attempts) {
    if (remedies[cure].kind == CureKind::recording && !attempt.gain)
      return "the recording does not stand for the model: " + attempt.failure;
  }
  return unrecorded;
}

/// Its finding with what its attempt showed. Without one, `untried` says why.
inline Finding finding_of(const Remedy& remedy, const measure::Attempt* attempt,
                          const std::string& untried) {
  Finding finding = remedy.finding;
  if (attempt == nullptr) {
    finding.remark = untried;
  } else if (!attempt->gain) {
    finding.remark = attempt->failure;
    finding.code.clear();  // Those lines have just failed.
  } else {
    finding.speedup = attempt->gain->speedup;
    finding.speedup_low = attempt->gain->low;
    finding.speedup_high = attempt->gain->high;
    finding.relative_error = remedy.kind == CureKind::variant ? attempt->error : attempt->change;
  }
  return finding;
}

/// Adds a cure that was measured to the findings, or to what was cleared.
inline void add_measured(Diagnosis& diagnosis, const Remedy& remedy, Finding finding, bool gains,
                         bool in_recipe) {
  // The wrong mode is a fault even where it costs no time.
  const bool mends_outputs = remedy.kind == CureKind::required && finding.relative_error > 1e-3;
  if (mends_outputs || (gains && !diagnosis.best.stages.empty())) {
    // Freezing may gain, and still lose to a recording.
    if (!mends_outputs && !in_recipe) finding.remark = "the best recipe does without it.";
    diagnosis.findings.push_back(std::move(finding));
    return;
  }
  const bool still_suspected = std::ranges::any_of(diagnosis.findings, [&](const Finding& other) {
    return other.cause == finding.cause && !other.speedup;
  });
  if (still_suspected || (remedy.kind == CureKind::recording && remedy.hunch)) return;
  if (gains) finding.remark = "the gain did not hold up when the recipe was measured.";
  diagnosis.cleared.push_back(std::move(finding));
}

/// Sorts each remedy into the diagnosis's findings, its variants, or what was cleared.
inline void add_findings(Diagnosis& diagnosis, const std::vector<Remedy>& remedies,
                         const measure::SearchResult& search, const std::string& unrecorded,
                         bool interrupted) {
  const std::string no_time = interrupted ? "it was interrupted." : "no time was left.";
  const std::string no_rewrites = why_no_rewrites(remedies, search, unrecorded);
  for (std::size_t cure = 0; cure < remedies.size(); ++cure) {
    const Remedy& remedy = remedies[cure];
    const auto beats_it = [&](std::size_t other) {
      return other != cure && !remedy.rivals.empty() && remedies[other].rivals == remedy.rivals;
    };
    const auto found = search.attempts.find(cure);
    const measure::Attempt* attempt = found == search.attempts.end() ? nullptr : &found->second;
    const bool blocked = remedy.kind > CureKind::recording && !no_rewrites.empty();
    const Finding finding = finding_of(remedy, attempt, blocked ? no_rewrites : no_time);
    if (std::ranges::any_of(search.best.cures, beats_it) || (remedy.hunch && !finding.speedup))
      continue;
    if (remedy.kind == CureKind::variant) {
      diagnosis.variants.push_back(finding);
      // A variant's own remark says what was done about an error over the limit.
      if (finding.relative_error.value_or(INFINITY) <= diagnosis.max_error)
        diagnosis.variants.back().remark.clear();
    } else if (attempt != nullptr && attempt->gain) {
      add_measured(diagnosis, remedy, finding, attempt->gain->is_sure(),
                   search.best.cures.contains(cure));
    } else {
      diagnosis.findings.push_back(finding);
    }
  }
}

/// Outputs that are random come before any gain.
inline void rank_findings(std::vector<Finding>& findings) {
  sort_by(findings, std::greater(), [](const Finding& finding) {
    return finding.speedup.value_or(finding.cause == "training-mode" ? INFINITY : 0);
  });
}

}  // namespace layerprof::detail::workflows
