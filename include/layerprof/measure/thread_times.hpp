#pragma once

// Joins the clock readings of a pass's own thread with those of the threads that it used.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/measure/op_times.hpp>

namespace layerprof::detail::measure {

/// A top-level operator on another thread, in a timed pass.
struct ThreadOp {
  std::uint64_t signature = 0;
  std::vector<double> stamps_ms{};  ///< Its start and end, around those of any that it called.
};

/// The stamps of all operators in the trace's order, then the end of the pass, which is the last of
/// `own_ms`. Nothing, if an operator of another thread is missing. Strangers' are left over.
inline std::optional<std::vector<double>> join_stamps(const trace::Trace& trace,
                                                      const std::vector<double>& own_ms,
                                                      std::vector<ThreadOp> others, bool nested) {
  // The trace, too, has them in the order in which they ended.
  std::ranges::sort(others, {}, [](const ThreadOp& op) { return op.stamps_ms.back(); });
  std::unordered_map<std::uint64_t, std::deque<const ThreadOp*>> waiting;
  for (const ThreadOp& op : others) waiting[op.signature].push_back(&op);
  std::vector<double> all;
  auto own = own_ms.begin();
  for (const Index index : trace::top_level_ops(trace)) {
    const trace::Op& op = trace.ops[index];
    const auto count = static_cast<std::ptrdiff_t>(nested ? 2 * (op.end - index) : 2);
    if (op.thread == 0) {
      all.insert(all.end(), own, own + count);
      own += count;
      continue;
    }
    std::deque<const ThreadOp*>& alike = waiting[op.signature];
    if (alike.empty() || std::ssize(alike.front()->stamps_ms) != count) return std::nullopt;
    all.insert(all.end(), alike.front()->stamps_ms.begin(), alike.front()->stamps_ms.end());
    alike.pop_front();
  }
  all.push_back(own_ms.back());
  return all;
}

/// Of values for all top-level operators, those of the calling thread's.
inline std::vector<double> on_own_thread(const trace::Trace& trace, std::vector<double> values) {
  std::size_t kept = 0;
  std::size_t place = 0;
  for (const Index op : trace::top_level_ops(trace)) {
    if (trace.ops[op].thread == 0) values[kept++] = values[place];
    ++place;
  }
  values.resize(kept);
  return values;
}

/// The times of all top-level operators. `own` has the calling thread's, and `stamps_ms` are
/// joined.
inline PassTimes join_times(const trace::Trace& trace, const PassTimes& own,
                            const std::vector<double>& stamps_ms) {
  PassTimes all;
  auto next = own.begin();
  for (const Index op : trace::top_level_ops(trace)) {
    const std::size_t at = 2 * all.size();
    all.push_back(trace.ops[op].thread == 0 ? *next++ : stamps_ms[at + 1] - stamps_ms[at]);
  }
  return all;
}

/// When each top-level operator started.
inline PassTimes start_times(const std::vector<double>& stamps_ms) {
  PassTimes starts(stamps_ms.size() / 2);
  for (std::size_t op = 0; op < starts.size(); ++op) starts[op] = stamps_ms[2 * op];
  return starts;
}

/// By how much the operators' times add up to more than the time in which any of them ran.
inline double overlap_ms(const std::vector<double>& stamps_ms) {
  std::vector<std::pair<double, double>> spans;
  for (std::size_t at = 0; at + 1 < stamps_ms.size(); at += 2)
    spans.emplace_back(stamps_ms[at], stamps_ms[at + 1]);
  std::ranges::sort(spans);
  double overlap = 0;
  double busy_until = 0;
  for (const auto& [start, end] : spans) {
    overlap += std::max(std::min(end, busy_until) - start, 0.0);
    busy_until = std::max(busy_until, end);
  }
  return overlap;
}

}  // namespace layerprof::detail::measure
