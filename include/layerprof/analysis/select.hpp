#pragma once

// Picking rows, by pattern or by kind.

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/analysis/roles.hpp>
#include <layerprof/api/analysis.hpp>
#include <layerprof/result/profile.hpp>
#include <layerprof/support/pattern.hpp>

namespace layerprof::detail::analysis {

/// The rows that a pattern picks; a merged row also by its first member. Throws UsageError if
/// there are none.
inline std::vector<std::size_t> select_rows(const Profile& profile, std::string_view pattern) {
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < profile.layers.size(); ++row) {
    const Layer& layer = profile.layers[row];
    const bool fused = profile.mode == Mode::cba && !layer.members.empty();
    if (picks_row(pattern, layer.name) || (fused && picks_row(pattern, layer.members.front())))
      rows.push_back(row);
  }
  if (!rows.empty()) return rows;
  std::vector<std::string> names = mapped(profile.containers, &Container::name);
  for (const Layer& layer : profile.layers) names.push_back(layer.name);
  throw UsageError("no layer matches '{}'.{}", pattern, suggestion(pattern, names));
}

/// Throws UsageError if a pattern picks only some of the layers that a row was merged from, since
/// their own figures are gone.
inline void require_whole_rows(const Profile& profile, std::string_view pattern) {
  for (const Layer& layer : profile.layers) {
    const auto picked = std::ranges::count_if(
        layer.members, [&](const std::string& member) { return picks_row(pattern, member); });
    if (picked == 0 || (picked == std::ssize(layer.members) && picks_row(pattern, layer.name)))
      continue;
    throw UsageError(
        "'{}' picks layers that are merged into the row '{}'. Use a profile in the raw mode.",
        pattern, layer.name);
  }
}

/// For each row, whether it is of one of these kinds.
inline std::vector<bool> rows_of_kinds(const Profile& profile, const std::vector<RowKind>& kinds) {
  std::vector<bool> found(profile.layers.size());
  if (kinds.empty()) return found;
  std::vector<Role> roles(found.size(), Role::view);
  for (const Operation& op : profile.dataflow.operations) {
    const Role role = role_of(profile.dataflow, op);
    Role& all = roles[op.layer];
    if (role != Role::view && !op.backward)
      all = all == Role::view || all == role ? role : Role::other;
  }
  const auto asked = [&](RowKind kind) { return std::ranges::count(kinds, kind) > 0; };
  for (std::size_t row = 0; row < found.size(); ++row) {
    const Layer& layer = profile.layers[row];
    const bool own = layer.members.empty() &&
                     layer.name.starts_with(profile.containers[layer.container].name + "/");
    found[row] = (roles[row] == Role::norm && asked(RowKind::norms)) ||
                 (roles[row] == Role::activation && asked(RowKind::activations)) ||
                 (own && asked(RowKind::containers));
  }
  return found;
}

}  // namespace layerprof::detail::analysis
