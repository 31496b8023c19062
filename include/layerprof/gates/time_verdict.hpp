#pragma once

// Whether the latency grew between two profiles, which were measured at different times.
//
// Noise only adds time, so each run is judged by its fastest samples, without their waits for a
// core. That gives the growth. Around it lies a range: for the samples' scatter, for waits that may
// or may not have held a pass up, and for a change in the core's own speed. With a threshold of 5%,
// a growth of 20% in a range of 14 to 26% fails, 1% in -3 to 5% passes, and 8% in 2 to 14% is not
// judged.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/diff.hpp>
#include <layerprof/measure/statistics.hpp>

namespace layerprof::detail::gates {

/// What one run says of the latency on an idle machine.
struct IdleLatency {
  /// The quantile that is compared. The minimum may have had too long a wait subtracted.
  static constexpr double fast = 0.02;
  /// Even on an idle machine, memory layout makes two processes differ by about this share.
  static constexpr double between_runs = 0.02;

  double median_ms = 0;
  double fast_ms = 0;
  double second_ms = 0;            ///< A slower quantile, which must agree before a diff fails.
  double unsure_ms = 0;            ///< Of `fast_ms`: waits that may have held the passes up.
  double noise = 0;                ///< As a share of the time.
  std::vector<double> references;  ///< MachineLoad::reference_ms, sorted; empty if unknown.

  explicit IdleLatency(const Profile& profile)
      : references(measure::sorted(profile.machine_load.reference_ms)) {
    const Timing& latency = profile.latency;
    const MachineLoad& load = profile.machine_load;
    const std::size_t count = latency.samples_ms.size();
    const bool watched = load.stalled_ms.size() == count && load.waited_ms.size() == count;
    if (!references.empty() && references.front() <= 0) references.clear();
    std::vector<std::pair<double, double>> samples;  // Each time, and its unsure part.
    for (std::size_t at = 0; at < count; ++at) {
      const double stalled = watched ? load.stalled_ms[at] : 0;
      const double waited = watched ? load.waited_ms[at] : 0;
      samples.emplace_back(latency.samples_ms[at] - stalled, waited - stalled);
    }
    std::sort(samples.begin(), samples.end());
    // Few samples may lie close by chance, so more of their range counts.
    const double upper =
        std::clamp(fast + 5 / std::max(static_cast<double>(count), 1.0), 0.05, 1.0);
    std::vector<double> times;
    std::vector<double> unsure;
    for (const auto& [ms, unsure_part] : samples) {
      if (static_cast<double>(times.size()) < upper * static_cast<double>(count))
        unsure.push_back(unsure_part);
      times.push_back(ms);
    }
    median_ms = watched && count > 0 ? measure::median(times) : latency.p50_ms;
    fast_ms = measure::quantile(times, fast);
    second_ms = watched ? measure::quantile(times, 0.1) : median_ms;
    unsure_ms = std::clamp(measure::median(unsure), 0.0, std::max(fast_ms, 0.0));
    if (fast_ms <= 0 || median_ms <= 0) return;
    if (watched) {
      noise = std::hypot(measure::quantile(times, upper) / fast_ms - 1, between_runs);
    } else {
      // Any sample may hold a wait, so all of their middle half counts as noise.
      noise = std::max(measure::quantile(times, 0.75) - measure::quantile(times, 0.25),
                       (latency.p50_high_ms - latency.p50_low_ms) / 2) /
              fast_ms;
    }
  }
};

/// How much slower the machine itself became, as a ratio of the reference work's times. Those are
/// noisy, so a change counts only as far as their fast and their median readings agree on it.
inline double drift_between(const IdleLatency& before, const IdleLatency& after) {
  if (before.references.empty() || after.references.empty()) return 1;
  const auto ratio = [&](double share) {
    return measure::quantile(after.references, share) / measure::quantile(before.references, share);
  };
  return measure::median({ratio(0.1), ratio(0.5), 1.0});
}

class TimeVerdict {
 public:
  static constexpr std::size_t fewest_samples = 3;

  double before_ms = 0;  ///< The medians, unless `of_fastest`.
  double after_ms = 0;
  bool without_waits = false;  ///< Waits for a core moved a median, and have been taken off.
  bool of_fastest = false;     ///< Noise hides the growth in the medians.
  Trend trend = Trend::unjudged;
  std::string doubt;            ///< Why it is unjudged.
  bool layers_compare = false;  ///< Nothing is known to have changed all the layers' times.

  TimeVerdict(const Profile& before, const Profile& after, double threshold_percent)
      : before_ms(before.latency.p50_ms),
        after_ms(after.latency.p50_ms),
        was_(before),
        is_(after),
        limit_(1 + threshold_percent / 100) {
    if (std::min(before.latency.samples_ms.size(), after.latency.samples_ms.size()) <
            fewest_samples ||
        std::min({was_.fast_ms, is_.fast_ms, before_ms}) <= 0) {
      doubt = "there are too few samples to know the noise. Take more steps.";
      return;
    }
    without_waits = was_.median_ms < 0.99 * before_ms || is_.median_ms < 0.99 * after_ms;
    if (without_waits) {
      before_ms = was_.median_ms;
      after_ms = is_.median_ms;
    }
    // Another LibTorch may itself have changed the reference's time.
    if (before.context.libtorch == after.context.libtorch) drift_ = drift_between(was_, is_);
    layers_compare = !without_waits && !has_drifted() && unsure_share() <= leeway &&
                     std::max({was_.noise, is_.noise, was_.median_ms / was_.fast_ms - 1,
                               is_.median_ms / is_.fast_ms - 1}) <= busy_noise;
    judge();
  }

 private:
  /// A diff that passes may hide this much growth past the threshold, since even the time of the
  /// fixed reference work varies by as much.
  static constexpr double leeway = 0.05;
  static constexpr double busy_noise = 0.25;  ///< An idle machine does not scatter so much.

  [[nodiscard]] bool has_drifted() const { return std::abs(drift_ - 1) > leeway; }

  [[nodiscard]] double unsure_share() const {
    return std::max(was_.unsure_ms / was_.fast_ms, is_.unsure_ms / is_.fast_ms);
  }

  void judge() {
    // Not every model slows down as the reference does, so the times as they were must agree.
    const double ratio = is_.fast_ms / was_.fast_ms;
    const double of_medians = after_ms / before_ms;
    const double noise = std::hypot(was_.noise, is_.noise);
    const double least = (is_.fast_ms - is_.unsure_ms) / was_.fast_ms / drift_ / (1 + noise);
    const double most =
        is_.fast_ms / std::max(was_.fast_ms - was_.unsure_ms, 1e-9) / drift_ * (1 + noise);
    if (std::min({least, ratio, is_.second_ms / was_.second_ms}) > limit_) {
      trend = Trend::higher;
      of_fastest = of_medians <= limit_;
      before_ms = of_fastest ? was_.fast_ms : before_ms;
      after_ms = of_fastest ? is_.fast_ms : after_ms;
    } else if (ratio / drift_ <= limit_ && std::max(most, of_medians) <= limit_ + leeway) {
      trend = std::max(most, of_medians) < 2 - limit_ ? Trend::lower : Trend::noise;
    } else if (unsure_share() > std::max(noise, leeway)) {
      doubt = "the model's threads waited for cores. Use fewer threads, or an idle machine.";
    } else if (has_drifted()) {
      doubt = fmt::format("the machine itself was {:.0f}% {} the second time. Measure both again.",
                          100 * std::abs(drift_ - 1), drift_ > 1 ? "slower" : "faster");
    } else {
      doubt = fmt::format(
          "within the noise, its change is anything from {:+.0f}% to {:+.0f}%. Measure for longer, "
          "or on an idle machine.",
          100 * (std::max(std::min(least, of_medians), 0.0) - 1),
          100 * (std::max(most, of_medians) - 1));
    }
  }

  IdleLatency was_;
  IdleLatency is_;
  double limit_;      ///< The ratio of times that the threshold allows.
  double drift_ = 1;  ///< The ratio of the reference's times.
};

}  // namespace layerprof::detail::gates
