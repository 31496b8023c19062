#pragma once

// From the clock readings of observed passes to the time of each operator.

#include <algorithm>
#include <cstddef>
#include <limits>
#include <string_view>
#include <vector>

#include <layerprof/result/trace.hpp>

namespace layerprof::detail::measure {

/// The milliseconds of each top-level operator in one pass.
using PassTimes = std::vector<double>;

/// An operator in a timed pass.
struct TimedOp {
  std::string_view name{};
  Index weight = none;    ///< The first that it read, if that was noted.
  bool backward = false;  ///< Noted with that.
};

/// Whether the pause after an operator is surely its layer's own code.
inline bool is_within_layer(const trace::Trace& trace, const trace::Op& op) {
  if (op.end == trace.ops.size()) return false;
  const trace::Op& next = trace.ops[op.end];
  if (next.thread != op.thread || next.is_backward() != op.is_backward()) return false;
  return op.autograd.is_custom() ||
         (next.call == op.call && trace::is_leaf(trace.modules, trace.calls[op.call].module));
}

/// For each top-level operator, how much of the pause after it is its own.
///
/// Between two operators the model frees tensors and calls the next layer. That goes to the
/// operator before it, up to what freeing can plausibly take. A longer pause is the program's own
/// work, and belongs to a layer only if it falls within one call of a leaf, or in the `backward`
/// of a custom function.
inline std::vector<double> max_pauses_ms(const trace::Trace& trace) {
  constexpr double call_ms = 0.05;
  constexpr double freeing_ms_per_byte = 2e-7;
  std::vector<double> freed_bytes(trace.ops.size() + 1);
  for (const trace::Storage& storage : trace.storages) {
    if (storage.producer == none) continue;
    freed_bytes[std::min(storage.freed_before, trace.ops.size())] +=
        static_cast<double>(storage.bytes);
  }
  std::vector<double> pauses;
  for (const Index index : trace::top_level_ops(trace)) {
    const trace::Op& op = trace.ops[index];
    pauses.push_back(is_within_layer(trace, op)
                         ? std::numeric_limits<double>::infinity()
                         : call_ms + freed_bytes[op.end] * freeing_ms_per_byte);
  }
  return pauses;
}

/// Takes an equal part of `cost_ms` off each time. No time goes below 0: what is left over comes
/// off the next.
inline void take_off(double cost_ms, PassTimes& times) {
  double debt = 0;
  for (double& time : times) {
    debt += cost_ms / static_cast<double>(times.size());
    const double paid = std::min(debt, time);
    time -= paid;
    debt -= paid;
  }
}

/// `stamps_ms` holds the start and end of each top-level operator, then the end of the pass.
/// `observer_ms` is what observing costs for each of them.
inline PassTimes op_times(const std::vector<double>& max_pauses,
                          const std::vector<double>& stamps_ms, double observer_ms) {
  PassTimes times(max_pauses.size());
  for (std::size_t i = 0; i < max_pauses.size(); ++i) {
    const double pause = std::min(stamps_ms[2 * i + 2] - stamps_ms[2 * i + 1], max_pauses[i]);
    times[i] = stamps_ms[2 * i + 1] - stamps_ms[2 * i] + pause;
  }
  take_off(observer_ms * static_cast<double>(times.size()), times);
  return times;
}

/// The time of every operator less that of those it called. `stamps_ms` has each start and end, in
/// the order that they came.
inline PassTimes self_times(const trace::Trace& trace, const std::vector<double>& stamps_ms,
                            double observer_ms) {
  PassTimes times(trace.ops.size());
  std::vector<Index> open;
  std::size_t stamp = 0;
  const auto advance = [&] {
    // Each operator's two callbacks lie half in its own time and half in its caller's.
    if (!open.empty())
      times[open.back()] += stamps_ms[stamp] - stamps_ms[stamp - 1] - observer_ms / 2;
    ++stamp;
  };
  for (Index op = 0; op < trace.ops.size(); ++op) {
    advance();
    open.push_back(op);
    for (; !open.empty() && trace.ops[open.back()].end == op + 1; open.pop_back()) advance();
  }
  for (double& time : times) time = std::max(time, 0.0);
  return times;
}

}  // namespace layerprof::detail::measure
