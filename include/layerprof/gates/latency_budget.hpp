#pragma once

// Holds the times of whole passes against a budget: the median, the 99th percentile and the
// longest.

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <layerprof/api/budget.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof {
namespace detail::gates {

struct Latencies {
  double p50_ms = 0;
  double p99_ms = 0;
  double max_ms = 0;
  std::int64_t samples = 0;
  std::vector<Caveat> caveats{};
  std::int64_t unclocked = 0;  ///< Requests that `max_ms` lacks, and that may be over its limit.
};

inline Latencies latencies_of(const Timing& timing, const std::vector<Caveat>& caveats) {
  return {timing.p50_ms, timing.p99_ms, timing.max_ms, std::ssize(timing.samples_ms),
          caveats_on(caveats, "latency_ms")};
}

inline void check_limit(const std::string& figure, double limit) {
  if (!std::isfinite(limit) || limit < 0)
    throw UsageError("max_{} must be 0 or more, not {}.", figure, limit);
}

inline void check_time(const char* figure, double value, double limit, const Latencies& times,
                       const Budget& budget, BudgetResult& result, bool partial = false) {
  check_limit(figure, limit);
  if (!budget.layers.empty() || budget.each)
    throw UsageError("max_{} is for whole passes, so its budget cannot pick layers.", figure);
  if (times.samples == 0) throw UsageError("nothing was timed to hold against max_{}.", figure);
  BudgetCheck check{.figure = figure, .unit = Unit::ms, .limit = limit, .value = value};
  check.certainty = partial ? Certainty::at_least : certainty_of(times.caveats, "latency_ms");
  check.rests_on_caveat = could_turn(check.certainty, value <= limit);
  check.passed = value <= limit && (!budget.strict || !check.rests_on_caveat);
  result.passed &= check.passed;
  result.checks.push_back(std::move(check));
  merge_caveats(result.caveats, times.caveats);
  for (const Caveat& caveat : times.caveats) add_once(result.notes, caveat.message);
}

inline void check_tail(const Latencies& times, const Budget& budget, BudgetResult& result) {
  if (!budget.max_p99_ms && !budget.max_slowest_ms) return;
  if (budget.max_p99_ms)
    check_time("p99_ms", times.p99_ms, *budget.max_p99_ms, times, budget, result);
  const bool partial = times.unclocked > 0;
  if (budget.max_slowest_ms)
    check_time("slowest_ms", times.max_ms, *budget.max_slowest_ms, times, budget, result, partial);
  if (budget.max_slowest_ms && partial) {
    add_once(result.notes, "The slowest time leaves out " +
                               format_plural(times.unclocked, "request") +
                               ", which may have been slower.");
  }
  if (times.samples < 100) {
    add_once(result.notes, "The tail is that of only " + format_plural(times.samples, "sample") +
                               ", which seldom show what happens once in 100.");
  }
}

/// For a result that has times and no rows. `what` is its name in an error.
inline BudgetResult check_latencies(const Latencies& times, const Budget& budget,
                                    const char* what) {
  if (budget.max_params || budget.max_macs || budget.max_weight_bytes ||
      budget.max_peak_activation_bytes || budget.max_estimated_ms || !budget.max_figures.empty()) {
    throw UsageError(
        "the budget of a {} can limit only max_latency_ms, max_p99_ms and max_slowest_ms. Hold a "
        "profile against the other limits.",
        what);
  }
  BudgetResult result;
  if (budget.max_latency_ms)
    check_time("latency_ms", times.p50_ms, *budget.max_latency_ms, times, budget, result);
  check_tail(times, budget, result);
  if (result.checks.empty()) throw UsageError("the budget sets no limit.");
  return result;
}

}  // namespace detail::gates

inline BudgetResult check_latency(const BenchmarkResult& benchmark, const Budget& budget) {
  return detail::gates::check_latencies(detail::gates::latencies_of(benchmark, benchmark.caveats),
                                        budget, "benchmark");
}

inline BudgetResult check_latency(const ServiceProfile& service, const Budget& budget) {
  const bool rest_in_time = service.deadline_ms && service.recorded_misses == 0 &&
                            budget.max_slowest_ms >= service.deadline_ms;
  return detail::gates::check_latencies(
      {.p50_ms = service.p50_ms,
       .p99_ms = service.p99_ms,
       .max_ms = service.max_ms,
       .samples = service.timed_requests,
       .unclocked = rest_in_time ? 0 : service.requests - service.clocked_requests},
      budget, "service");
}

}  // namespace layerprof
