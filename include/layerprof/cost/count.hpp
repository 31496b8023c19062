#pragma once

// Applies the formulas to a whole trace.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <layerprof/cost/checked.hpp>
#include <layerprof/cost/cost.hpp>
#include <layerprof/cost/derivatives.hpp>
#include <layerprof/cost/registry.hpp>
#include <layerprof/cost/table.hpp>
#include <layerprof/cost/view.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/error.hpp>

namespace layerprof::detail::cost {

struct Counts {
  /// One for each of the trace's operators. Each covers those that it called, so a total is the
  /// sum over the top-level ones.
  std::vector<OpCount> ops{};
  /// The operators whose arithmetic is unknown, or known only as far as they called others, in
  /// order. Their bytes still count.
  std::vector<Index> uncounted{};
  std::vector<std::pair<Index, Assumption>> assumed{};
};

enum class CountBasis : unsigned char { formula, free, children, unknown };

struct CountedOp {
  OpCount count{};
  CountBasis basis = CountBasis::unknown;
  std::optional<Assumption> assumption{};
};

/// The operator after this one and all that it called.
inline Index next_sibling(const trace::Trace& trace, Index op) {
  return std::max(trace.ops[op].end, op + 1);
}

inline OpCount to_count(const Cost& cost, std::int64_t bytes) {
  return {cost.macs, checked_sum({cost.macs, cost.macs, cost.elementwise}), bytes};
}

inline std::optional<CountedOp> count_by_table(const trace::Trace& trace, const trace::Op& op,
                                               const CostTable& table) {
  if (table.empty()) return std::nullopt;
  const CostFormula* formula = formula_in(table, op.name);
  if (formula == nullptr) formula = formula_in(table, out_of_place_name(op.name));
  if (formula == nullptr) return std::nullopt;

  const OpCall call(trace, op);
  const Cost cost = *formula ? (*formula)(call) : Cost{};
  if (cost.macs < 0 || cost.elementwise < 0 || cost.bytes.value_or(0) < 0)
    call.fail("it returned a negative count");
  const std::int64_t bytes = cost.bytes.value_or(is_view(trace, op) ? 0 : default_traffic(call));
  return CountedOp{to_count(cost, bytes), *formula ? CountBasis::formula : CountBasis::free,
                   cost.assumption};
}

inline std::optional<CountedOp> count_by_builtin(const trace::Trace& trace, const trace::Op& op) {
  const Builtin* entry = find_builtin(op.name);
  if (entry == nullptr) return std::nullopt;

  const OpCall call(trace, op);
  Cost cost;
  try {
    cost = entry->formula(call);
  } catch (const UsageError&) {
    // A form that our formula does not know is no fault of the user's. It is treated as any
    // operator without a formula: counted by its children, or reported.
    return std::nullopt;
  }
  if (is_view(trace, op)) cost.bytes = 0;
  if (!entry->knows_complex && is_complex(call)) {
    cost.macs = checked_product({cost.macs, complex_macs});
    cost.elementwise = checked_product({cost.elementwise, 2});
  }
  const bool computes = entry->kind == OpKind::computes || cost.elementwise > 0;
  return CountedOp{to_count(cost, cost.bytes ? *cost.bytes : default_traffic(call)),
                   computes ? CountBasis::formula : CountBasis::free, cost.assumption};
}

/// A kernel of its own also calls `empty` and `view`, so free children show nothing about the work.
inline CountedOp count_by_children(const trace::Trace& trace, Index index,
                                   const std::vector<CountedOp>& counted) {
  const trace::Op& op = trace.ops[index];
  CountedOp sum;
  // LibTorch's composite derivatives do nothing but call others, which may all be copies.
  if (op.end > index + 1 && !op.own_kernel && contains(op.name, "_backward"))
    sum.basis = CountBasis::free;
  for (Index child = index + 1; child < op.end; child = next_sibling(trace, child)) {
    const OpCount& count = counted[child].count;
    sum.count = {checked_sum({sum.count.macs, count.macs}),
                 checked_sum({sum.count.flops, count.flops}),
                 checked_sum({sum.count.bytes, count.bytes})};
    if (counted[child].basis != CountBasis::free) sum.basis = CountBasis::children;
  }
  // Traffic is measured at an operator's own border, as it is for one with a formula. Only a scope
  // with no tensors of its own has to take that of its children.
  const std::int64_t own_bytes = default_traffic(OpCall(trace, op));
  if (own_bytes > 0) sum.count.bytes = is_view(trace, op) ? 0 : own_bytes;
  return sum;
}

inline CountedOp count_op(const trace::Trace& trace, Index index, const CostTable& table,
                          const std::vector<CountedOp>& counted) {
  const trace::Op& op = trace.ops[index];
  try {
    std::optional<CountedOp> once = count_by_table(trace, op, table);
    if (!once) once = count_by_builtin(trace, op);
    if (!once) once = count_by_children(trace, index, counted);
    for (std::int64_t* figure : {&once->count.macs, &once->count.flops, &once->count.bytes})
      *figure = checked_product({*figure, op.repeats});
    return *once;
  } catch (const CountOverflow&) {
    throw Error("the count of " + op.name + " does not fit in 64 bits; use smaller inputs");
  }
}

/// Counts every operator of a trace. Throws if a formula of `table` does, or a count overflows.
inline Counts count_ops(const trace::Trace& trace, const CostTable& table = {}) {
  // Backwards, so that children are ready before their parent.
  std::vector<CountedOp> counted(trace.ops.size());
  for (Index op = counted.size(); op-- > 0;) counted[op] = count_op(trace, op, table, counted);

  Counts counts{.ops = mapped(counted, &CountedOp::count)};
  follow_convention(trace, counts.ops);
  for (Index op = 0; op < counted.size();) {
    const bool in_part = counted[op].basis == CountBasis::children && trace.ops[op].own_kernel;
    if (counted[op].basis == CountBasis::unknown || in_part) counts.uncounted.push_back(op);
    if (counted[op].assumption) counts.assumed.emplace_back(op, *counted[op].assumption);
    op = counted[op].basis == CountBasis::children ? op + 1 : next_sibling(trace, op);
  }
  return counts;
}

}  // namespace layerprof::detail::cost
