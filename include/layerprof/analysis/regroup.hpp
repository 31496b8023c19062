#pragma once

// Deals a profile's figures out to new rows, so that no total changes.

#include <algorithm>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/analysis/bounds.hpp>
#include <layerprof/analysis/shares.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/result/trace.hpp>

namespace layerprof::detail::analysis {

/// Operations and old rows that have the same key go into the same new row.
struct RowKeys {
  std::vector<std::size_t> of_operation{};
  std::vector<std::size_t> of_row{};  ///< For the calls of a row that ran no operation.
};

class Regrouping {
 public:
  /// `flow` is the profile's dataflow, fused or not.
  Regrouping(const Profile& source, Dataflow flow, const RowKeys& keys,
             FigureTable table = all_figures)
      : profile(source), source_(source), table_(table), homes_(source.layers.size(), none) {
    profile.dataflow = std::move(flow);
    profile.layers.clear();
    rest_.assign(source.layers.begin(), source.layers.end());
    std::size_t row = 0;
    const std::vector<Operation>& ops = source.dataflow.operations;
    for (std::size_t op = 0; op < ops.size(); ++op) {
      for (; row < ops[op].layer; ++row) settle(row, keys.of_row[row]);
      move(op, row_for(keys.of_operation[op]));
    }
    for (; row < source.layers.size(); ++row) settle(row, keys.of_row[row]);
    for (row = 0; row < source.layers.size(); ++row) add_rest(row);
    std::vector<MemorySample>& timeline = profile.memory.timeline;
    for (std::size_t op = 0; op < timeline.size(); ++op)
      timeline[op].layer = profile.dataflow.operations[op].layer;
  }

  Profile profile;                                ///< Its rows have no names, calls or shapes yet.
  std::vector<std::vector<std::size_t>> members;  ///< For each new row, the old ones.
  std::vector<std::vector<std::size_t>> operations;  ///< For each new row.

  /// Call it once the rows are named.
  Profile finish() {
    sum_up(profile, table_);
    set_bounds(profile, profile.bound_limits);
    rename_in_caveats();
    return std::move(profile);
  }

 private:
  /// A caveat goes to every new row that has a part of one of its old ones.
  void rename_in_caveats() {
    for (Caveat& caveat : profile.caveats) {
      const std::unordered_set<std::string> old(caveat.layers.begin(), caveat.layers.end());
      const auto named = [&](std::size_t row) { return old.contains(source_.layers[row].name); };
      caveat.layers.clear();
      for (std::size_t row = 0; row < members.size(); ++row) {
        if (std::ranges::any_of(members[row], named))
          caveat.layers.push_back(profile.layers[row].name);
      }
    }
  }

  std::size_t row_for(std::size_t key) {
    const auto [entry, is_new] = rows_.try_emplace(key, profile.layers.size());
    if (is_new) {
      profile.layers.emplace_back();
      members.emplace_back();
      operations.emplace_back();
    }
    return entry->second;
  }

  /// A row's weights stay with its first operation.
  void join(std::size_t old_row, std::size_t row) {
    if (homes_[old_row] == none) homes_[old_row] = row;
    const std::size_t most_rows = source_.layers.size() + source_.dataflow.operations.size();
    if (!joined_.insert(old_row * most_rows + row).second) return;
    members[row].push_back(old_row);
    const Layer& old = source_.layers[old_row];
    Layer& layer = profile.layers[row];
    layer.inferred |= old.inferred;
    add_to_list(layer.provider, old.provider);
    add_to_list(layer.compute_unit, old.compute_unit);
    for (const std::string& name : old.uncounted_ops) add_once(layer.uncounted_ops, name);
  }

  void settle(std::size_t old_row, std::size_t key) {
    if (homes_[old_row] == none) join(old_row, row_for(key));
  }

  /// The spread of a merged row's time is not known, so it gets its members' spreads in proportion.
  void add(std::size_t old_row, const Figures& figures, Layer& layer) const {
    const Layer& old = source_.layers[old_row];
    const double share = old.speed_ms > 0 ? figures.speed_ms / old.speed_ms : 0;
    layer.speed_p25_ms += share * old.speed_p25_ms;
    layer.speed_p75_ms += share * old.speed_p75_ms;
    add_figures(layer, figures, table_);
  }

  /// Adds an operation's figures to `sum`, or with a `sign` of -1 takes them off.
  void add_operation(Figures& sum, const Operation& op, int sign) const {
    for (const FigureSpec& figure : table_) {
      const auto& [integer, real] = figure.of_operation;
      if (integer != nullptr) sum.*figure.of_row.integer += sign * op.*integer;
      if (real != nullptr) sum.*figure.of_row.real += sign * op.*real;
    }
  }

  void move(std::size_t index, std::size_t row) {
    const Operation& was = source_.dataflow.operations[index];
    Operation& op = profile.dataflow.operations[index];
    join(was.layer, row);
    operations[row].push_back(index);
    op.layer = row;
    Figures moved{.saved_bytes = was.bytes - op.bytes};
    add_operation(moved, op, 1);
    add(was.layer, moved, profile.layers[row]);
    add_operation(rest_[was.layer], was, -1);
  }

  void add_rest(std::size_t old_row) {
    Figures& rest = rest_[old_row];
    for (const FigureSpec& figure : table_) {
      // Taking the operations' times off their sum leaves a rounding error.
      if (const auto real = figure.of_row.real; real != nullptr && rest.*real < 1e-9)
        rest.*real = 0;
    }
    add(old_row, rest, profile.layers[homes_[old_row]]);
  }

  const Profile& source_;
  FigureTable table_;
  std::vector<std::size_t> homes_;  ///< For each old row, the new one that gets its weights.
  std::vector<Figures> rest_;       ///< For each old row, what is in none of its operations.
  std::unordered_map<std::size_t, std::size_t> rows_;
  std::unordered_set<std::size_t> joined_;  ///< Pairs of an old and a new row, each as one number.
};

}  // namespace layerprof::detail::analysis
