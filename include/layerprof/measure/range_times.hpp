#pragma once

// The time of regions and LayerScopes, from the clock readings of an observed pass.

#include <algorithm>
#include <cstddef>
#include <vector>

#include <layerprof/measure/op_times.hpp>

namespace layerprof::detail::measure {

/// A moment at which a range opened or closed.
struct RangeMark {
  std::size_t next_op = 0;  ///< Among the top-level operators.
  Index running = none;     ///< The innermost range from here on.
  double ms = 0;
};

struct TimedRanges {
  std::vector<trace::Range> ranges{};
  std::vector<RangeMark> marks{};
};

/// The milliseconds of each range in one pass.
struct RangeTimes {
  PassTimes own{};    ///< What is in no operator's time, and in no range within it.
  PassTimes total{};  ///< From its start to its end, less the cost of observing its operators.
};

/// `stamps_ms` are as for op_times. The pause after an operator is that operator's up to the next
/// mark, and at most `max_pauses`, which this shortens to match. The rest is the running range's.
/// `stretches_ms`, if given, gets the start and the end of each stretch of that rest.
inline RangeTimes range_times(const TimedRanges& timed, const std::vector<double>& stamps_ms,
                              double observer_ms, std::vector<double>& max_pauses,
                              std::vector<double>* stretches_ms = nullptr) {
  RangeTimes times{PassTimes(timed.ranges.size()), PassTimes(timed.ranges.size())};
  if (timed.ranges.empty()) return times;
  Index running = none;
  double from_ms = 0;
  const auto run_until = [&](double ms) {
    if (running != none && ms > from_ms) {
      times.own[running] += ms - from_ms;
      if (stretches_ms != nullptr) stretches_ms->insert(stretches_ms->end(), {from_ms, ms});
    }
    from_ms = ms;
  };
  auto mark = timed.marks.begin();
  for (std::size_t op = 0; op <= max_pauses.size(); ++op) {
    const auto is_due = [&] { return mark != timed.marks.end() && mark->next_op == op; };
    if (op > 0) {
      const double ended_ms = stamps_ms[2 * op - 1];
      double& pause = max_pauses[op - 1];
      pause = std::min(pause, (is_due() ? mark->ms : stamps_ms[2 * op]) - ended_ms);
      from_ms = ended_ms + pause;
    }
    for (; is_due(); running = mark++->running) {
      run_until(mark->ms);
      const double bare_ms = mark->ms - observer_ms * static_cast<double>(op);
      const bool opens = mark->running != none && timed.ranges[mark->running].parent == running;
      opens ? times.total[mark->running] -= bare_ms : times.total[running] += bare_ms;
    }
    run_until(stamps_ms[2 * op]);
  }
  for (double& total : times.total) total = std::max(total, 0.0);
  return times;
}

/// Less plain code than this in a LayerScope is the ordinary cost of a call, and gets no row.
inline constexpr double notable_code_ms = 0.05;

}  // namespace layerprof::detail::measure
