#pragma once

// A run of operators that read no weight, in code that may have inlined layers. Which of them were
// such a layer's is a guess from two things that hold for most calls: a leaf is a function of one
// tensor, and a call's input is held until the call returns.

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::observe {

struct LooseOp {
  Index op = 0;
  std::uint64_t site = 0;  ///< See StackEvidence::site.
};

using LooseOps = std::span<const LooseOp>;

inline bool is_activation(const trace::Op& op) {
  return is_one_of(trace::base_name(op.name),
                   "relu relu6 leaky_relu elu gelu silu mish hardswish hardtanh sigmoid tanh");
}

/// The one older tensor that these operators read, if it is held until they end. Else none.
inline Index only_source(const trace::Trace& trace, LooseOps ops) {
  Index source = none;
  for (const LooseOp& each : ops) {
    for (const Index read : trace::inputs_of(trace.ops[each.op])) {
      const trace::Tensor& tensor = trace.tensors[read];
      if (tensor.weight != none || (tensor.producer != none && tensor.producer >= ops[0].op))
        continue;
      if (source != none && source != read) return none;
      source = read;
    }
  }
  return source != none && trace.tensors[source].released_before > ops.back().op ? source : none;
}

/// How many of the last `loose` operators belong to the inlined leaf whose weights `op` is the
/// first to read. A hand-written norm reads its weight last, after its statistics and its casts.
inline std::size_t count_leading_in_leaf(const trace::Trace& trace, LooseOps loose, Index op) {
  const std::string name = trace::base_name(trace.ops[op].name);
  if (!name.ends_with("_norm") && !is_one_of(name, "mul add sub div to type_as")) return 0;
  std::vector<LooseOp> ops(loose.begin(), loose.end());
  ops.push_back({op});
  std::size_t count = 0;
  bool has_statistic = false;
  for (std::size_t more = 1; more <= loose.size(); ++more) {
    const std::string first = trace::base_name(trace.ops[ops[loose.size() - more].op].name);
    has_statistic |= is_one_of(first,
                               "mean sum var std var_mean std_mean norm linalg_vector_norm "
                               "linalg_norm max amax");
    const bool prepares =
        more == count + 1 && is_one_of(first, "to type_as permute transpose contiguous");
    if ((!has_statistic && !prepares) || only_source(trace, LooseOps(ops).last(more + 1)) == none)
      continue;
    count = more;
    has_statistic = false;
  }
  return count;
}

/// How many of the last `loose` operators belong to an inlined block that reads its weights from
/// the operator `first` to `last`. They do if their source outlives what they made of it.
inline std::size_t count_leading_in_block(const trace::Trace& trace, LooseOps loose, Index first,
                                          Index last) {
  const auto end_of = [&](Index tensor) { return trace.tensors[tensor].released_before; };
  if (loose.empty() || trace.ops[loose.back().op].outputs.empty()) return 0;
  const Index made = trace.ops[loose.back().op].outputs.front();
  if (end_of(made) <= first) return 0;
  for (std::size_t count = 1; count <= loose.size(); ++count) {
    const Index source = only_source(trace, loose.last(count));
    if (source != none && end_of(source) > last) {
      const bool assigned_over = end_of(source) <= trace.ops[last].end;
      return end_of(made) <= last || assigned_over ? count : 0;
    }
  }
  return 0;
}

/// Takes off what a caller is likelier to have done with a leaf's result: an activation, or a
/// residual sum. The leaf's temporaries have died by then.
inline LooseOps without_sequel(const trace::Trace& trace, LooseOps ops) {
  if (ops.size() < 2 || ops.back().site == ops[ops.size() - 2].site) return ops;
  const trace::Op& last = trace.ops[ops.back().op];
  const LooseOps rest = ops.first(ops.size() - 1);
  const bool returned = std::ranges::any_of(rest, [&](const LooseOp& each) {
    return std::ranges::any_of(trace.ops[each.op].outputs, [&](Index output) {
      return trace.tensors[output].released_before == ops.back().op;
    });
  });
  return returned && (is_activation(last) || trace::base_name(last.name) == "add") ? rest : ops;
}

/// The operators that are likeliest to be one call of a leaf without weights; perhaps none.
inline LooseOps find_leaf(const trace::Trace& trace, LooseOps loose) {
  constexpr std::size_t most_ops = 32;
  LooseOps earliest;
  for (std::size_t first = 0; first < std::min(loose.size(), most_ops); ++first) {
    LooseOps ops = loose.subspan(first, std::min(loose.size() - first, most_ops));
    while (!ops.empty() && only_source(trace, ops) == none) ops = ops.first(ops.size() - 1);
    if (ops.empty()) continue;
    // `x = leaf(x)` lets go of the source right after several operators.
    const bool assigned_over =
        trace.tensors[only_source(trace, ops)].released_before == trace.ops[ops.back().op].end;
    if (assigned_over && ops.size() > 2) return without_sequel(trace, ops);
    if (ops.size() > earliest.size()) earliest = ops;
  }
  return without_sequel(trace, earliest);
}

/// The `count` rounds of a loop, which each come from the same places in the code; or none.
inline std::vector<LooseOps> find_rounds(LooseOps loose, std::size_t count) {
  constexpr std::size_t longest = 64;
  for (std::size_t length = std::min(loose.size() / count, longest); length > 0; --length) {
    std::size_t alike = 0;
    for (std::size_t at = length; at < loose.size(); ++at) {
      alike = loose[at].site == loose[at - length].site ? alike + 1 : 0;
      if (alike < length * (count - 1)) continue;
      const LooseOps all = loose.first(at + 1).last(length * count);
      return mapped(places_up_to(count),
                    [&](std::size_t round) { return all.subspan(round * length, length); });
    }
  }
  return {};
}

}  // namespace layerprof::detail::observe
