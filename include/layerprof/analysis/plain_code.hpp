#pragma once

// Gives the time of plain C++ code in regions and LayerScopes a place in the trace. Rows get their
// times from operators, so that time becomes an operator too, at the start of its range.

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <layerprof/analysis/build_profile.hpp>
#include <layerprof/measure/range_times.hpp>

namespace layerprof::detail::analysis {

/// `added` are in the order of their places, which `place_of` gives.
template <class Item>
void insert_at(std::vector<Item>& items, const std::vector<Index>& added, const auto& place_of,
               const auto& make) {
  std::vector<Item> all;
  all.reserve(items.size() + added.size());
  auto next = added.begin();
  for (std::size_t at = 0; at <= items.size(); ++at) {
    for (; next != added.end() && place_of(*next) == at; ++next) all.push_back(make(*next));
    if (at < items.size()) all.push_back(std::move(items[at]));
  }
  items = std::move(all);
}

/// Adds an operator for each of these ranges, and renumbers the others.
inline void insert_code_ops(trace::Trace& trace, const std::vector<Index>& ranges) {
  const auto place_of = [&](Index range) { return trace.ranges[range].first_op; };
  const std::vector<Index> places = mapped(ranges, place_of);
  const auto move_op = [&](Index& op) {
    if (op != none) op += count_below(places, op + 1);
  };
  const auto move_end = [&](Index& end) {
    if (end != none) end += count_below(places, end);
  };
  for (trace::Op& op : trace.ops) {
    move_op(op.parent);
    move_end(op.end);
    move_op(op.autograd.maker);
    move_op(op.autograd.origin);
  }
  for (trace::Call& call : trace.calls) {
    move_end(call.end_op);
    move_op(call.first_op);
    call.first_op = std::min(call.first_op, call.end_op);
  }
  for (trace::Tensor& tensor : trace.tensors) {
    move_op(tensor.producer);
    move_end(tensor.released_before);
  }
  for (trace::Storage& storage : trace.storages) {
    move_op(storage.producer);
    move_op(storage.state_of);
    move_op(storage.saved_by);
    move_end(storage.freed_before);
  }
  for (trace::Doubt& doubt : trace.doubts) std::ranges::for_each(doubt.ops, move_op);
  Index inserted = 0;
  insert_at(trace.ops, ranges, place_of, [&](Index range) {
    return trace::Op{.name = "layerprof::code",
                     .end = place_of(range) + ++inserted,
                     .call = trace.ranges[range].call};
  });
  trace.ranges.clear();
}

/// Where each range will lie among the top-level `ops`, once those in `shown` have theirs.
inline std::vector<RegionSpan> spans_of(const trace::Trace& trace, const std::vector<Index>& ops,
                                        const std::vector<Index>& shown) {
  std::vector<RegionSpan> spans(trace.ranges.size());
  std::vector<Index> last_within = places_up_to(spans.size());
  for (Index at = spans.size(); at-- > 0;) {
    const trace::Range& range = trace.ranges[at];
    spans[at] = {.first = count_below(ops, range.first_op) + count_below(shown, at),
                 .end = count_below(ops, range.end_op) + count_below(shown, last_within[at] + 1)};
    if (range.parent != none)
      last_within[range.parent] = std::max(last_within[range.parent], last_within[at]);
  }
  return spans;
}

/// The calls of each region, and the median of their wall time in a pass.
inline std::vector<RegionTime> region_times(const trace::Trace& trace,
                                            const std::vector<measure::RangeTimes>& passes,
                                            const std::vector<RegionSpan>& spans) {
  std::vector<std::vector<Index>> ranges_of(trace.modules.size());
  for (Index range = 0; range < trace.ranges.size(); ++range)
    ranges_of[trace.calls[trace.ranges[range].call].module].push_back(range);
  std::vector<RegionTime> regions;
  for (Index module = 0; module < ranges_of.size(); ++module) {
    if (!trace.modules[module].region) continue;
    const auto sum = [&](const measure::RangeTimes& pass) {
      double ms = 0;
      for (const Index range : ranges_of[module]) ms += pass.total[range];
      return ms;
    };
    regions.push_back({trace.modules[module].path, std::ssize(ranges_of[module]),
                       measure::median(mapped(passes, sum)),
                       mapped(ranges_of[module], [&](Index range) { return spans[range]; })});
  }
  return regions;
}

/// `passes` go with those of `times`.
inline void add_plain_code(trace::Trace& trace, Measurement& times,
                           const std::vector<measure::RangeTimes>& passes) {
  if (trace.ranges.empty() || passes.empty()) return;
  const measure::PassTimes own = measure::typical_pass(mapped(passes, &measure::RangeTimes::own));
  const std::vector<Index> ops = trace::top_level_ops(trace);
  const auto position_of = [&](Index range) {
    return count_below(ops, trace.ranges[range].first_op);
  };
  std::vector<Index> shown;
  for (Index at = 0; at < own.size(); ++at) {
    const trace::Range& range = trace.ranges[at];
    if (range.is_region() || range.first_op == range.end_op || own[at] > measure::notable_code_ms) {
      shown.push_back(at);
      continue;
    }
    for (std::size_t pass = 0; pass < passes.size(); ++pass)
      times.passes[pass][position_of(at)] += passes[pass].own[at];
  }
  times.regions = region_times(trace, passes, spans_of(trace, ops, shown));
  for (std::size_t pass = 0; pass < passes.size(); ++pass)
    insert_at(times.passes[pass], shown, position_of,
              [&](Index at) { return passes[pass].own[at]; });
  // Plain code is drawn just before the next operator, and so after any wait for a thread.
  for (measure::PassTimes& pass : times.starts) {
    insert_at(pass, shown, position_of, [&, before = pass](Index at) {
      return position_of(at) < before.size() ? std::max(before[position_of(at)] - own[at], 0.0) : 0;
    });
  }
  for (measure::PassTimes& pass : times.self_times) {
    insert_at(
        pass, shown, [&](Index at) { return trace.ranges[at].first_op; },
        [&](Index at) { return own[at]; });
  }
  insert_code_ops(trace, shown);
}

}  // namespace layerprof::detail::analysis
