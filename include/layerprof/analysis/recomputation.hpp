#pragma once

// What recomputing a row would free, and what it would cost.
//
//     conv -> a    norm -> b    relu_ (on b)    conv
//
// Autograd keeps a for the norm, and b for the ReLU and the next convolution. Dropping b frees it,
// and costs the norm and the ReLU once more. Their input, a, is kept anyway.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <set>
#include <vector>

#include <layerprof/analysis/ranking.hpp>
#include <layerprof/api/training_costs.hpp>
#include <layerprof/result/trace.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof {
namespace detail::analysis {

class Recomputations {
 public:
  explicit Recomputations(const Profile& profile)
      : flow_(profile.dataflow),
        rows_(mapped(profile.layers, [](const Layer& row) { return Recomputation{row.name}; })),
        needs_(rows_.size()),
        homes_(flow_.tensors.size()) {
    for (const Operation& op : flow_.operations) {
      if (!op.backward) add(op);
    }
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (const std::size_t input : needs_[row])
        rows_[row].freed_bytes -= flow_.tensors[input].bytes;
    }
  }

  [[nodiscard]] std::vector<Recomputation> rows() && { return std::move(rows_); }

 private:
  /// The memory that a tensor lies on. Inputs and weights have none here.
  struct Home {
    std::size_t row = none;  ///< That allocated it.
    std::size_t first = 0;   ///< The first tensor on it.
  };

  void add(const Operation& op) {
    const bool aliases = !op.inputs.empty() && (op.view || op.name.ends_with('_'));
    for (const std::size_t output : op.outputs)
      homes_[output] = aliases ? homes_[op.inputs.front()] : Home{op.layer, output};
    const std::size_t row = aliases ? homes_[op.inputs.front()].row : op.layer;
    if (row == none) return;
    rows_[row].freed_bytes += op.made_stashed_bytes;
    rows_[row].cost_ms += op.speed_ms;
    rows_[row].cost_flops += op.flops;
    for (const std::size_t input : op.inputs) {
      const Home& home = homes_[input];
      const FlowTensor& tensor = flow_.tensors[input];
      if (home.row != none && home.row != row && !tensor.stashed && !tensor.kept)
        needs_[row].insert(home.first);
    }
  }

  const Dataflow& flow_;
  std::vector<Recomputation> rows_;
  std::vector<std::set<std::size_t>> needs_;  ///< Of each row: inputs that nothing keeps yet.
  std::vector<Home> homes_;                   ///< Of each tensor.
};

}  // namespace detail::analysis

inline std::vector<Recomputation> rank_recomputation(const Profile& profile) {
  detail::analysis::require_metric(profile, Metric::memory);
  if (!profile.context.gradients)
    throw UsageError("the profile has no backward pass. Profile with backward (--backward).");
  std::vector<Recomputation> rows = detail::analysis::Recomputations(profile).rows();
  std::erase_if(rows, [](const Recomputation& row) { return row.freed_bytes <= 0; });
  detail::sort_by(rows, std::greater(), [&](const Recomputation& row) {
    const double cost =
        profile.has(Metric::speed) ? 1e6 * row.cost_ms : static_cast<double>(row.cost_flops);
    return static_cast<double>(row.freed_bytes) / std::max(cost, 1.0);
  });
  return rows;
}

}  // namespace layerprof
