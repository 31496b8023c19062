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

/// How a decoder keeps what it has read.
enum class CacheKind : std::uint8_t {
  growing,       ///< Each step makes it one token longer.
  preallocated,  ///< It has room for so many tokens, and each step fills one place.
  recurrent,     ///< A state of fixed size, which each step replaces.
};

constexpr detail::Choices<CacheKind> choices_of(CacheKind /*any*/) {
  return {"kind of cache", "growing preallocated recurrent"};
}

/// A narrower storage for a generation's weights or cache, as a what-if. Scales take 2 bytes each.
enum class Quantization : std::uint8_t {
  int8,  ///< A byte for each value.
  int4   ///< Half a byte for each value.
};

constexpr detail::Choices<Quantization> choices_of(Quantization /*any*/) {
  return {"quantization", "int8 int4"};
}

/// Where the times of a Generation come from.
enum class TimeSource : std::uint8_t {
  none,       ///< There are none: the model cannot run, or is a what-if, and no target was given.
  measured,   ///< Whole generations ran on this machine.
  bound,      ///< A target's roofline. The true times are longer.
  predicted,  ///< A target's calibration or stack.
};

constexpr detail::Choices<TimeSource> choices_of(TimeSource /*any*/) {
  return {"source of times", "none measured bound predicted"};
}

/// The prefill or the decode of a generation. The figures of the prefill are those of the whole
/// prompt. Those of the decode are of one step, which gives a token for each sequence of the batch.
struct GenerationPhase {
  double ms = 0;                 ///< The time of the prompt, or of a step; 0 if there are no times.
  double ms_per_token = 0;       ///< For one token of each sequence.
  double tokens_per_second = 0;  ///< For all sequences together.
  /// @{ The 95% interval of a measured `ms`, or a prediction's range. Otherwise unset.
  std::optional<double> low_ms{};
  std::optional<double> high_ms{};
  /// @}
  /// @{ As in Figures.
  std::int64_t macs = 0;
  std::int64_t flops = 0;
  std::int64_t bytes = 0;
  /// @}
  std::int64_t copied_bytes = 0;  ///< The part of `bytes` that pure copies move.
  Bound bound = Bound::none;      ///< That of the layers that take the most time.
  /// 1, unless a file that takes one token at a time reads its prompt in as many passes.
  std::int64_t passes = 1;
  std::int64_t context = 0;  ///< The tokens that the pass of `profile` sees, its own included.
  Profile profile{};         ///< The middle pass, by layer.
  std::optional<Estimate> estimate{};  ///< That pass on the target, if one was given.
};

/// A step at one length of the context.
struct ContextPoint {
  std::int64_t context = 0;      ///< The tokens that the step sees.
  double ms_per_token = 0;       ///< The time of the step; 0 if there are no times.
  std::int64_t cache_bytes = 0;  ///< The cache of the whole batch at that length.
};

/// What fits in some memory.
struct GenerationFit {
  std::int64_t limit_bytes = 0;  ///< GenerateOptions::memory_bytes, or else the target's memory.
  bool fits = false;             ///< Whether Generation::needed_bytes is within the limit.
  /// The longest context at which a step of this batch fits, within the model's own limit. Unset if
  /// no length is too long.
  std::optional<std::int64_t> longest_context{};
  /// The largest batch that fits with this prompt and these tokens. Unset if the file fixes it.
  std::optional<std::int64_t> largest_batch{};
  /// @{ The longest context, or the largest batch, if only the weights and one copy of the cache
  /// took memory, and the model had no limit of its own. No runtime does better.
  std::optional<std::int64_t> ideal_context{};
  std::int64_t ideal_batch = 0;
  /// @}
};

/// What it costs a language model to read a prompt and then write tokens, from generate().
struct Generation {
  std::string model{};                  ///< As in Profile.
  std::int64_t batch = 1;               ///< The sequences that are generated together.
  std::int64_t prompt = 0;              ///< The tokens in each sequence's prompt.
  std::int64_t tokens = 0;              ///< The steps after the prompt.
  TimeSource times = TimeSource::none;  ///< Whether the times are measured or estimated.
  std::string target{};                 ///< The name of the target of an estimate. Else empty.
  Context context{};                    ///< Where the times were measured, if they were.
  std::vector<std::string> what_ifs{};  ///< In words: "int4 weights in groups of 128".

  GenerationPhase prefill{};  ///< Reading the prompt. Its `ms` is the time to the first token.
  GenerationPhase decode{};   ///< One step after the prompt.
  double total_ms = 0;        ///< The prefill and all the steps.
  std::vector<ContextPoint> curve{};  ///< A step at other lengths of the context.

  std::int64_t params = 0;         ///< All the model's parameter elements.
  std::int64_t active_params = 0;  ///< Those that one token uses: fewer, in a mixture of experts.
  CacheKind cache = CacheKind::growing;       ///< The form of cache that was found.
  std::int64_t cache_bytes_per_token = 0;     ///< For one more token of one sequence.
  std::optional<std::int64_t> max_context{};  ///< The model's own limit, if it shows one.

  std::int64_t weight_bytes = 0;  ///< Parameters and buffers, with any what-if applied.
  std::int64_t cache_bytes = 0;   ///< The cache after the last token, or as it is preallocated.
  /// The weights, the cache, and the most that a pass holds besides.
  std::int64_t needed_bytes = 0;
  /// Unset unless the options or the target give a memory size.
  std::optional<GenerationFit> fit{};

  std::vector<std::string> warnings{};  ///< Such as why there are no times.
  std::vector<Caveat> caveats{};        ///< Those of both phases.
  /// Set if GenerateOptions::energy is. A pass is a whole generation, with its prompt.
  std::optional<Energy> energy{};
};

}  // namespace layerprof
