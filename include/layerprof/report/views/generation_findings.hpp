#pragma once

// A generation in a few sentences.

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <vector>

#include <layerprof/analysis/shares.hpp>
#include <layerprof/result/caveat_words.hpp>
#include <layerprof/result/generation.hpp>

namespace layerprof::detail::report {

/// A roofline gives a lower bound, which holds only while the counts are not too high.
inline Certainty time_certainty(const Generation& result, const GenerationPhase& phase) {
  const Certainty own =
      certainty_of(phase.profile.caveats, phase.estimate ? "estimated_ms" : "latency_ms");
  return result.times == TimeSource::bound ? combined(own, Certainty::at_least) : own;
}

inline std::string rate_words(double per_second) {
  return per_second < 100 ? fmt::format("{:.3g}", per_second)
                          : format_exact(std::llround(per_second));
}

inline bool lacks_peak(const GenerationPhase& phase) {
  return phase.estimate && !phase.estimate->tops && !phase.estimate->calibrated;
}

inline constexpr const char* no_peak_words =
    "by memory traffic alone, as the target's peak is unknown";

/// "at least 15.1 ms, for at most 66.2 tokens a second; memory-bound."
inline std::string speed_words(const Generation& result, const GenerationPhase& phase) {
  const Certainty certainty = time_certainty(result, phase);
  const std::string range =
      phase.low_ms && phase.high_ms
          ? fmt::format(" ({} to {})", format_time(*phase.low_ms), format_time(*phase.high_ms))
          : "";
  std::string bound =
      phase.bound == Bound::balanced ? "; balanced" : "; " + to_string(phase.bound) + "-bound";
  if (phase.bound == Bound::none)
    bound = lacks_peak(phase) ? std::string("; ") + no_peak_words : "";
  return fmt::format("{}{}, for {} tokens a second{}.", qualified(certainty, format_time(phase.ms)),
                     range, qualified(reversed(certainty), rate_words(phase.tokens_per_second)),
                     bound);
}

inline std::string source_sentence(const Generation& result) {
  const std::string as_if =
      result.what_ifs.empty() ? "" : ", as if with " + join(result.what_ifs, " and ");
  if (result.times == TimeSource::measured) return "Measured on " + describe(result.context) + ".";
  if (result.times == TimeSource::none) return "Counted, with no times" + as_if + ".";
  return fmt::format("Estimated for {}{}, {}.", result.target, as_if,
                     result.times == TimeSource::bound
                         ? "by its roofline, which real kernels do not reach"
                         : "by its calibration");
}

inline std::string cache_sentence(const Generation& result) {
  const std::string total = format_bytes(result.cache_bytes);
  if (result.cache == CacheKind::recurrent)
    return "Cache: a state of " + total + ", which does not grow.";
  const std::string limit = result.max_context
                                ? fmt::format(" The model takes a context of up to {}.",
                                              format_exact(*result.max_context))
                                : "";
  return fmt::format("Cache: {} a token; {} {}.{}", format_bytes(result.cache_bytes_per_token),
                     total,
                     result.cache == CacheKind::growing
                         ? "at " + format_plural(result.prompt + result.tokens, "token")
                         : "preallocated",
                     limit);
}

inline std::string fit_sentence(const Generation& result, const GenerationFit& fit) {
  const std::string limit = format_bytes(fit.limit_bytes);
  const bool doubted = could_turn(certainty_of(result.caveats, "needed_bytes"), fit.fits);
  const std::string verdict = fmt::format("It {} in {}{}", fit.fits ? "fits" : "does not fit",
                                          limit, doubted ? ", by figures with a caveat" : "");
  if (result.weight_bytes > fit.limit_bytes) return verdict + ": the weights alone are larger.";
  const bool step_fits = fit.longest_context >= result.prompt + result.tokens;
  if (!fit.fits && step_fits && fit.largest_batch.value_or(0) == 0)
    return verdict + ": the steps would, but the prefill needs more. Give a shorter prompt.";
  std::vector<std::string> largest;
  if (fit.longest_context > 0 && (fit.fits || !step_fits))
    largest.push_back("a context of " + format_exact(*fit.longest_context));
  if (fit.largest_batch > 0) largest.push_back("a batch of " + format_exact(*fit.largest_batch));
  const std::string ideal =
      (fit.ideal_context ? "a context of " + format_exact(*fit.ideal_context) + " or " : "") +
      "a batch of " + format_exact(fit.ideal_batch);
  return verdict +
         (largest.empty()
              ? "."
              : ". As the model runs, that holds up to " + join(largest, ", or ") + ".") +
         " The weights and one copy of the cache alone would allow " + ideal + ".";
}

inline std::vector<std::string> generation_findings(const Generation& result) {
  const auto sure = [&](const char* figure, const std::string& text) {
    return qualified(certainty_of(result.caveats, figure), text);
  };
  std::vector<std::string> sentences{source_sentence(result)};
  if (result.times != TimeSource::none) {
    sentences.push_back("First token: " + speed_words(result, result.prefill));
    sentences.push_back("Each next token: " + speed_words(result, result.decode));
    if (result.decode.copied_bytes > result.decode.bytes / 4) {
      sentences.push_back(fmt::format(
          "Copies that this export makes are {:.0f}% of a step's memory traffic. A runtime that "
          "avoids them can be faster than these times.",
          analysis::percent(result.decode.copied_bytes, result.decode.bytes)));
    }
  }
  const std::string active = result.active_params < result.params
                                 ? ", of which a token uses " + format_count(result.active_params)
                                 : "";
  sentences.push_back(fmt::format("Weights: {} in {} parameters{}.",
                                  sure("weight_bytes", format_bytes(result.weight_bytes)),
                                  sure("params", format_count(result.params)), active));
  sentences.push_back(cache_sentence(result));
  sentences.push_back(
      fmt::format("Memory: {} with the passes' own tensors, and without the kernels' workspace.",
                  sure("needed_bytes", format_bytes(result.needed_bytes))));
  if (result.fit) sentences.push_back(fit_sentence(result, *result.fit));
  return sentences;
}

}  // namespace layerprof::detail::report
