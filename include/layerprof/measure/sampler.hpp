#pragma once

// When to stop warming up and sampling. Time enters only as what the subjects report, so a test
// can give any clock.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/measure/statistics.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/hash.hpp>
#include <layerprof/support/progress.hpp>

namespace layerprof::detail::measure {

/// Runs once, and returns the milliseconds that it took.
using Subject = std::function<double()>;

/// With fewer, a change of speed from the first third to the last cannot be told from chance.
inline constexpr std::size_t samples_for_drift = 18;

struct SamplingPlan {
  std::optional<int> warmup{};
  std::optional<int> steps{};
  double max_seconds = 5;
  ProgressCallback progress{};
  int min_warmup = 0;  ///< For a runtime that is known to start slowly.
  /// The milliseconds spent around the calls since it was last asked. They count toward the cap.
  std::function<double()> untimed_ms{};
};

/// The plan in any options struct. Throws UsageError.
template <class Options>
SamplingPlan plan_of(const Options& options) {
  if (options.steps && *options.steps < 1) {
    throw UsageError(
        "steps must be at least 1, not {}. Leave it unset to sample until the times are steady.",
        *options.steps);
  }
  if (options.warmup && *options.warmup < 0)
    throw UsageError("warmup must be 0 or more, not {}.", *options.warmup);
  if (!std::isfinite(options.max_seconds) || options.max_seconds <= 0)
    throw UsageError("max_seconds must be above 0, not {}.", options.max_seconds);
  return {options.warmup, options.steps, options.max_seconds, options.progress};
}

/// Sampling goes on until the median's interval is this narrow, to either side.
inline constexpr double tolerance = 0.01;

struct Warmup {
  std::vector<double> times_ms{};
  bool cut_short = false;  ///< By the time cap, before the times had settled.
};

/// How subjects take turns.
struct Turns {
  /// Whether a turn is a run of calls. That suits subjects that leave each other's caches cold.
  bool bursts = false;
  /// With a given number of steps, the first subject takes only so many, evenly spread.
  std::optional<int> steps_of_first{};
  /// Replaces the rule that every subject's median be tight.
  std::function<bool(const std::vector<std::vector<double>>&)> precise_enough{};
  /// Set for a profile, which needs less than a tight median. It says whether the rows are known.
  std::function<bool()> settled{};
};

class Sampler {
 public:
  explicit Sampler(SamplingPlan plan) : plan_(std::move(plan)) {}

  [[nodiscard]] bool cancelled() const { return cancelled_; }

  /// Unless their number is given, calls go on until their times settle, for at most a third of
  /// `max_seconds`. This is the `part`th of so many `parts` of the stage.
  Warmup warm_up(const Subject& subject, std::size_t part = 0, std::size_t parts = 1) {
    Warmup warmup;
    std::vector<double>& times = warmup.times_ms;
    const double cap_ms = plan_.max_seconds * 1000 / 3;
    for (double spent_ms = 0;; spent_ms += call(subject, times)) {
      const auto calls = std::ssize(times);
      if (plan_.warmup ? calls >= *plan_.warmup : calls >= plan_.min_warmup && has_settled(times))
        break;
      if (!plan_.warmup && calls >= 2 && spent_ms >= cap_ms) {
        warmup.cut_short = true;
        break;
      }
      const double done =
          plan_.warmup ? static_cast<double>(calls) / *plan_.warmup : spent_ms / cap_ms;
      const double overall =
          (static_cast<double>(part) + std::min(done, 1.0)) / static_cast<double>(parts);
      if (!go_on({"warming up", overall})) break;
    }
    return warmup;
  }

  /// Samples the subjects in turn, once each way in every two rounds, so that drift touches all
  /// alike. `max_seconds` is multiplied by `shares`.
  std::vector<Timing> sample(const std::vector<Subject>& subjects, const Turns& turns = {},
                             std::size_t shares = 1) {
    samples_.assign(subjects.size(), {});
    counted_from_ = turns.steps_of_first && plan_.steps ? 1 : 0;
    spent_ms_ = 0;
    cap_ms_ = plan_.max_seconds * 1000 * static_cast<double>(shares);
    next_check_ = 0;
    std::optional<StopReason> stop;
    for (std::size_t round = 1; !stop; ++round) {
      // A fixed pattern could fall in step with the allocator, whose state cycles over a few calls.
      const bool forwards = (mix_hash(mix_hash((round + 1) / 2, 1), 1) + round) % 2 == 0;
      for (std::size_t turn = 0; turn < subjects.size() && !cancelled_; ++turn) {
        const std::size_t subject = forwards ? turn : subjects.size() - 1 - turn;
        const bool rests = subject == 0 && turns.steps_of_first && plan_.steps &&
                           samples_[0].size() * static_cast<std::size_t>(*plan_.steps) >=
                               round * static_cast<std::size_t>(*turns.steps_of_first);
        if (!rests) take_turn(subjects[subject], samples_[subject], turns.bursts);
      }
      stop = stop_after(round, turns);
    }
    std::vector<Timing> timings;
    for (std::vector<double>& times : samples_) {
      timings.push_back(summarize(std::move(times)));
      timings.back().stop = *stop;
    }
    return timings;
  }

 private:
  static constexpr std::size_t max_samples = 20'000;
  /// An interval narrows with the root of the count. From here, a tenth less takes 8 more rounds,
  /// and a shared machine's own speed wanders by more than that gains.
  static constexpr std::size_t plateau_samples = 36;

  /// Whether the latest calls are no faster than those before them.
  static bool has_settled(const std::vector<double>& times) {
    constexpr std::ptrdiff_t window = 3;
    if (std::ssize(times) < 2 * window) return false;
    const double latest = median({times.end() - window, times.end()});
    return latest >= 0.97 * median({times.end() - 2 * window, times.end() - window});
  }

  static bool is_tight(const std::vector<double>& samples) {
    const std::vector<double> ordered = sorted(samples);
    const Interval interval = median_interval(ordered);
    return interval.high - interval.low <= 2 * tolerance * quantile(ordered, 0.5);
  }

  /// Adds a call's time to `times`, and returns all the time that it cost.
  double call(const Subject& subject, std::vector<double>& times) const {
    const double ms = times.emplace_back(subject());
    return plan_.untimed_ms ? ms + plan_.untimed_ms() : ms;
  }

  bool go_on(const Progress& progress) {
    cancelled_ = cancelled_ || (plan_.progress && !plan_.progress(progress));
    return !cancelled_;
  }

  [[nodiscard]] std::size_t fewest_samples() const {
    std::size_t fewest = SIZE_MAX;
    for (std::size_t i = counted_from_; i < samples_.size(); ++i)
      fewest = std::min(fewest, samples_[i].size());
    return fewest;
  }

  void take_turn(const Subject& subject, std::vector<double>& times, bool burst) {
    // Three calls keep the cold first one from the median. Quick subjects get a few more.
    constexpr double burst_ms = 10;
    const std::size_t longest = plan_.steps ? 3 : 25;
    const std::size_t wanted = plan_.steps ? static_cast<std::size_t>(*plan_.steps) : SIZE_MAX;
    const double before_ms = spent_ms_;
    for (std::size_t calls = 1; times.size() < wanted; ++calls) {
      spent_ms_ += call(subject, times);
      const double done =
          plan_.steps ? static_cast<double>(fewest_samples()) / *plan_.steps : spent_ms_ / cap_ms_;
      if (!go_on({"measuring", std::min(done, 1.0)}) || !burst || calls == longest) break;
      if (calls >= 3 && spent_ms_ - before_ms >= burst_ms) break;
    }
  }

  /// The first second is not worth saving. Whoever raises the cap asks for precision, so an early
  /// stop saves at most 4 seconds.
  [[nodiscard]] bool may_stop_early(const Turns& turns) const {
    return turns.settled && spent_ms_ >= std::max(1000.0, cap_ms_ - 4000);
  }

  std::optional<StopReason> stop_after(std::size_t round, const Turns& turns) {
    const std::size_t count = fewest_samples();
    if (plan_.steps && std::cmp_greater_equal(count, *plan_.steps)) return StopReason::steps;
    if (cancelled_) return StopReason::cancelled;
    if (plan_.steps) return std::nullopt;

    const bool capped = count >= max_samples || (count >= 3 && spent_ms_ >= cap_ms_);
    // A tight interval from a few milliseconds says little of a machine whose speed wanders.
    const bool due = round >= next_check_ && spent_ms_ >= std::min(200.0, cap_ms_ / 10);
    if (count >= 10 && (due || capped)) {
      next_check_ = round + round / 5;
      if (turns.precise_enough ? turns.precise_enough(samples_)
                               : std::ranges::all_of(samples_, is_tight)) {
        return StopReason::converged;
      }
      // The rows' shares are blind to a machine that is slowing down.
      if (count >= samples_for_drift && may_stop_early(turns) && turns.settled())
        return StopReason::settled;
    }
    if (may_stop_early(turns) && count >= plateau_samples) return StopReason::plateau;
    return capped ? std::optional(StopReason::time_cap) : std::nullopt;
  }

  SamplingPlan plan_;
  bool cancelled_ = false;
  std::vector<std::vector<double>> samples_;
  std::size_t counted_from_ = 0;
  double spent_ms_ = 0;
  double cap_ms_ = 0;
  std::size_t next_check_ = 0;
};

}  // namespace layerprof::detail::measure
