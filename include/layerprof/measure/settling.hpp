#pragma once

// Whether more passes would change what a profile says: each row's share, and which rows are the
// slowest. Both are judged within each pass, so a machine that slows all rows alike hides neither.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include <layerprof/measure/op_times.hpp>
#include <layerprof/measure/statistics.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::measure {

/// For each row, its share of each pass.
using RowShares = std::vector<std::vector<double>>;

inline RowShares row_shares(const trace::Trace& trace, const std::vector<PassTimes>& passes) {
  std::map<std::string, std::size_t> rows;
  const auto row_of = mapped(trace::top_level_ops(trace), [&](Index index) {
    const trace::Op& op = trace.ops[index];
    const std::string name = trace::row_name(trace.modules, trace.calls[op.call].module, op);
    return rows.try_emplace(name, rows.size()).first->second;
  });
  RowShares shares(rows.size(), std::vector<double>(passes.size()));
  for (std::size_t at = 0; at < passes.size(); ++at) {
    const PassTimes& pass = passes[at];
    const double whole_ms = std::accumulate(pass.begin(), pass.end(), 0.0);
    for (std::size_t op = 0; op < row_of.size() && whole_ms > 0; ++op)
      shares[row_of[op]][at] += pass[op] / whole_ms;
  }
  return shares;
}

/// Whether `first` is surely the larger, or the two are surely within 1% of each other.
inline bool is_order_known(const std::vector<double>& first, const std::vector<double>& second) {
  std::vector<double> leads = first;
  for (std::size_t pass = 0; pass < leads.size(); ++pass) leads[pass] -= second[pass];
  const Interval lead = median_interval(sorted(leads));
  const double tie = 0.01 * median(first);
  return lead.low > 0 || (lead.low >= -tie && lead.high <= tie);
}

/// Every share is known to half a point, and the five largest are known in their order.
inline bool are_settled(const RowShares& shares) {
  constexpr std::size_t ranked = 5;
  if (shares.empty() || shares.front().size() < 10) return false;
  for (const std::vector<double>& row : shares) {
    const Interval share = median_interval(sorted(row));
    if (share.high - share.low > 2 * 0.005) return false;
  }
  const std::vector<double> medians = mapped(shares, median);
  std::vector<std::size_t> order = places_up_to(shares.size());
  sort_by(order, std::greater(), [&](std::size_t row) { return medians[row]; });
  for (std::size_t rank = 1; rank < order.size(); ++rank) {
    if (!is_order_known(shares[order[std::min(rank, ranked) - 1]], shares[order[rank]]))
      return false;
  }
  return true;
}

}  // namespace layerprof::detail::measure
