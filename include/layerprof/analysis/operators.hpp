#pragma once

// The operator table, in the manner of torch.profiler's key averages.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <layerprof/analysis/ranking.hpp>
#include <layerprof/api/analysis.hpp>
#include <layerprof/cost/count.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof {
namespace detail::analysis {

inline std::vector<OperatorRow> merge_operators(std::vector<OperatorRow> rows, bool by_shape) {
  std::vector<OperatorRow> merged;
  std::unordered_map<std::string, std::size_t> places;
  for (OperatorRow& row : rows) {
    if (!by_shape) row.input_shapes.clear();
    const auto [place, is_new] =
        places.try_emplace(row.name + " " + list_shapes(row.input_shapes), merged.size());
    is_new ? merged.push_back(std::move(row)) : merged[place->second].add(row);
  }
  return merged;
}

/// What each operator allocated, with those that it called. Without the allocator's own record,
/// that is the tensors that it made.
inline std::vector<std::int64_t> allocated_by_operator(const trace::Trace& trace, bool memory) {
  std::vector<std::int64_t> bytes = mapped(trace.ops, &trace::Op::allocated_bytes);
  if (!memory || trace.allocator_measured) return bytes;
  for (const trace::Storage& storage : trace.storages) {
    for (Index op = storage.producer; op != none; op = trace.ops[op].parent)
      bytes[op] += cost::checked_product({storage.bytes, trace.ops[storage.producer].repeats});
  }
  return bytes;
}

/// A row for each operator and set of input shapes. `self_ms` has a time for each operator of the
/// trace, or none.
inline std::vector<OperatorRow> operator_rows(const trace::Trace& trace, const cost::Counts* counts,
                                              const std::vector<double>& self_ms, bool memory) {
  const std::vector<std::int64_t> allocated = allocated_by_operator(trace, memory);
  std::vector<OperatorRow> rows;
  rows.reserve(trace.ops.size());
  for (Index index = 0; index < trace.ops.size(); ++index) {
    const trace::Op& op = trace.ops[index];
    std::int64_t flops = counts == nullptr ? 0 : counts->ops[index].flops;
    if (op.parent != none) {
      // Nested operators may count more FLOPs than their caller's formula, which then caps them.
      OperatorRow& parent = rows[op.parent];
      flops = std::min(flops, parent.self_flops);
      parent.self_flops -= flops;
      parent.self_allocated_bytes -= allocated[index];
    }
    const double ms = self_ms.empty() ? 0 : self_ms[index];
    rows.push_back({op.name, trace::shapes_of(trace, trace::inputs_of(op)), op.repeats, ms, ms,
                    allocated[index], allocated[index], flops, flops});
  }
  for (Index index = rows.size(); index-- > 0;) {
    Index outer = trace.ops[index].parent;
    if (outer != none) rows[outer].total_ms += rows[index].total_ms;
    // An operator that calls itself is in its own total once.
    while (outer != none && rows[outer].name != rows[index].name) {
      outer = trace.ops[outer].parent;
    }
    if (outer == none) continue;
    rows[index].total_ms = 0;
    rows[index].total_allocated_bytes = rows[index].total_flops = 0;
  }
  return merge_operators(std::move(rows), true);
}

/// By OperatorColumn, whose first is the name.
inline constexpr auto operator_members =
    std::to_array<NumberMember<OperatorRow>>({{},
                                              &OperatorRow::calls,
                                              &OperatorRow::self_ms,
                                              &OperatorRow::total_ms,
                                              &OperatorRow::self_allocated_bytes,
                                              &OperatorRow::total_allocated_bytes,
                                              &OperatorRow::self_flops,
                                              &OperatorRow::total_flops});

inline OperatorColumn sort_column(const Profile& profile, std::optional<OperatorColumn> asked) {
  using enum OperatorColumn;
  if (!asked) {
    if (profile.has(Metric::speed)) return self_ms;
    // What was measured goes before what was counted.
    if (profile.memory.allocator.bytes > 0) return self_allocated_bytes;
    if (profile.has(Metric::compute)) return self_flops;
    return profile.has(Metric::memory) ? self_allocated_bytes : calls;
  }
  if (*asked >= self_flops) {
    require_metric(profile, Metric::compute);
  } else if (*asked >= self_allocated_bytes) {
    require_metric(profile, Metric::memory);
  } else if (*asked >= self_ms) {
    require_metric(profile, Metric::speed);
  }
  return *asked;
}

/// The operators that the model itself called, which every profile has.
inline std::vector<OperatorRow> called_operators(const Profile& profile) {
  std::vector<OperatorRow> rows;
  rows.reserve(profile.dataflow.operations.size());
  for (const Operation& op : profile.dataflow.operations) {
    rows.push_back({op.name, std::vector<Shape>(), op.repeats, op.speed_ms, op.speed_ms,
                    op.allocated_bytes, op.allocated_bytes, op.flops, op.flops});
  }
  rows = merge_operators(std::move(rows), false);
  const auto rank = [](const OperatorRow& row) { return std::pair(row.total_ms, row.total_flops); };
  detail::sort_by(rows, std::greater(), rank);
  return rows;
}

}  // namespace detail::analysis

inline std::vector<OperatorRow> operator_table(const Profile& profile,
                                               const OperatorTableOptions& options) {
  if (!profile.operators)
    throw UsageError("operators were not profiled. Set `operators` in the options.");
  const OperatorColumn column = detail::analysis::sort_column(profile, options.sort_by);
  std::vector<OperatorRow> rows =
      detail::analysis::merge_operators(*profile.operators, options.by_shape);
  const auto member = detail::analysis::operator_members.at(static_cast<std::size_t>(column));
  std::stable_sort(rows.begin(), rows.end(), [&](const OperatorRow& a, const OperatorRow& b) {
    return member ? member.in(a) > member.in(b) : a.name < b.name;
  });
  rows.resize(std::min(rows.size(), options.top));
  return rows;
}

}  // namespace layerprof
