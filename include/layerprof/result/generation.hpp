#pragma once

// What it costs a language model to read a prompt and then write tokens, one at a time.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/result/estimate.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/support/choice.hpp>

namespace layerprof {

enum class CacheKind : std::uint8_t {
  growing,       ///< Each step makes it one token longer.
  preallocated,  ///< It has room for so many tokens, and each step fills one place.
  recurrent,     ///< A state of fixed size, which each step replaces.
};

constexpr detail::Choices<CacheKind> choices_of(CacheKind /*any*/) {
  return {"kind of cache", "growing preallocated recurrent"};
}

enum class Quantization : std::uint8_t { int8, int4 };

constexpr detail::Choices<Quantization> choices_of(Quantization /*any*/) {
  return {"quantization", "int8 int4"};
}

/// Where the times of a Generation come from.
enum class TimeSource : std::uint8_t {
  none,  ///< There are none: the model cannot run, or is a what-if, and no target was given.
  measured,
  bound,      ///< A target's roofline. The true times are longer.
  predicted,  ///< By a target's calibration.
};

constexpr detail::Choices<TimeSource> choices_of(TimeSource /*any*/) {
  return {"source of times", "none measured bound predicted"};
}

/// The figures of the prefill are those of the whole prompt. Those of the decode are of one step,
/// which gives a token for each sequence of the batch.
struct GenerationPhase {
  double ms = 0;
  double ms_per_token = 0;       ///< For one token of each sequence.
  double tokens_per_second = 0;  ///< Of all sequences together.
  std::optional<double>
      low_ms{};  ///< The 95% interval of a measured `ms`, or a prediction's range.
  std::optional<double> high_ms{};
  std::int64_t macs = 0;
  std::int64_t flops = 0;
  std::int64_t bytes = 0;
  std::int64_t copied_bytes = 0;  ///< The part of `bytes` that pure copies move.
  Bound bound = Bound::none;      ///< That of the layers that take the most time.
  /// A file that takes one token at a time reads its prompt in as many passes.
  std::int64_t passes = 1;
  std::int64_t context = 0;  ///< The tokens that the pass of `profile` sees, its own included.
  Profile profile{};         ///< Of the middle pass, by layer.
  std::optional<Estimate> estimate{};  ///< Of `profile`, on the target.
};

/// A step at one length of the context.
struct ContextPoint {
  std::int64_t context = 0;
  double ms_per_token = 0;
  std::int64_t cache_bytes = 0;
};

/// What fits in some memory.
struct GenerationFit {
  std::int64_t limit_bytes = 0;
  bool fits = false;  ///< Whether `needed_bytes` is within it.
  /// The longest at which a step of this batch fits, within the model's own limit. Unset if no
  /// length is too long.
  std::optional<std::int64_t> longest_context{};
  /// The largest that fits with this prompt and these tokens. Unset if the file fixes the batch.
  std::optional<std::int64_t> largest_batch{};
  // The same if only the weights and one copy of the cache took memory, and with no limit of the
  // model's own. No runtime does better.
  std::optional<std::int64_t> ideal_context{};
  std::int64_t ideal_batch = 0;
};

struct Generation {
  std::string model{};
  std::int64_t batch = 1;
  std::int64_t prompt = 0;
  std::int64_t tokens = 0;  ///< The steps after the prompt.
  TimeSource times = TimeSource::none;
  std::string target{};
  Context context{};                    ///< Of a measurement.
  std::vector<std::string> what_ifs{};  ///< In words: "int4 weights in groups of 128".

  GenerationPhase prefill{};  ///< Its `ms` is the time to the first token.
  GenerationPhase decode{};
  double total_ms = 0;
  std::vector<ContextPoint> curve{};

  std::int64_t params = 0;
  std::int64_t active_params = 0;  ///< Those that one token uses: fewer, in a mixture of experts.
  CacheKind cache = CacheKind::growing;
  std::int64_t cache_bytes_per_token = 0;     ///< For one more token of one sequence.
  std::optional<std::int64_t> max_context{};  ///< The model's own limit, if it shows one.

  std::int64_t weight_bytes = 0;
  std::int64_t cache_bytes = 0;   ///< After the last token, or as it is preallocated.
  std::int64_t needed_bytes = 0;  ///< Those two, and the most that a pass holds besides.
  std::optional<GenerationFit> fit{};

  std::vector<std::string> warnings{};
  std::vector<Caveat> caveats{};  ///< Those of both phases.
  /// If it was asked for. A pass is a whole generation, with its prompt.
  std::optional<Energy> energy{};
};

}  // namespace layerprof
