#pragma once

// The three modes of a profile's rows.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include <layerprof/analysis/fusion.hpp>
#include <layerprof/analysis/regroup.hpp>
#include <layerprof/analysis/select.hpp>
#include <layerprof/api/analysis.hpp>

namespace layerprof {

inline Group parse_group(std::string_view text) {
  const std::size_t equals = text.find('=');
  Group group{std::string(detail::trim(text.substr(0, equals)))};
  if (equals != std::string_view::npos)
    group.patterns = detail::split(text.substr(equals + 1), ",");
  if (group.name.empty() || group.patterns.empty() || std::ranges::count(group.patterns, "") > 0)
    throw InputError("'{}' is not a group such as backbone=conv1,layer*.", text);
  return group;
}

inline void check_grouping(const GroupOptions& options, const std::vector<Metric>& metrics) {
  if (!options.groups.empty() && options.mode != Mode::block)
    throw UsageError("named groups need the block mode.");
  if (options.mode == Mode::cba && std::ranges::count(metrics, Metric::compute) == 0)
    throw UsageError("the cba mode needs compute among the metrics.");
}

namespace detail::analysis {

inline std::size_t common_container(const Profile& profile, std::size_t a, std::size_t b) {
  while (a != b) {
    std::size_t& deeper = a > b ? a : b;
    deeper = profile.containers[deeper].parent;
  }
  return a;
}

/// Gives a row of `merged` the place, the members and the outer shapes of what went into it.
inline void describe_merged(const Profile& source, Regrouping& merged, std::size_t row) {
  Layer& layer = merged.profile.layers[row];
  const std::vector<std::size_t>& members = merged.members[row];
  const Layer& first = source.layers[members.front()];
  layer.name = first.name;
  layer.type = first.type;
  layer.container = first.container;
  layer.calls = first.calls;
  layer.input_shapes = first.input_shapes;
  layer.output_shapes = first.output_shapes;
  layer.members = first.members;
  if (members.size() == 1) return;
  layer.members.clear();
  for (const std::size_t member : members) {
    const Layer& old = source.layers[member];
    layer.container = common_container(source, layer.container, old.container);
    if (old.members.empty()) layer.members.push_back(old.name);
    layer.members.insert(layer.members.end(), old.members.begin(), old.members.end());
  }
  const Dataflow& flow = source.dataflow;
  const std::vector<std::size_t>& ops = merged.operations[row];
  const auto last = std::find_if(ops.rbegin(), ops.rend(),
                                 [&](std::size_t op) { return !flow.operations[op].backward; });
  if (last == ops.rend()) return;
  const std::vector<std::size_t>& outputs = flow.operations[*last].outputs;
  if (!outputs.empty()) layer.output_shapes = {flow.tensors[outputs.front()].shape};
}

/// "layer1.0.conv1+bn1+relu": later members are named within the container that they share.
inline void name_fused(const Profile& source, const std::vector<std::size_t>& members,
                       Layer& layer) {
  const std::string& path = source.containers[layer.container].name;
  for (std::size_t i = 1; i < members.size(); ++i) {
    const Layer& member = source.layers[members[i]];
    const std::string label = member.name.substr(member.name.starts_with(path) ? path.size() : 0);
    layer.name += "+" + label.substr(label.starts_with('.') || label.starts_with('/') ? 1 : 0);
    layer.type += "+" + member.type;
  }
}

inline Profile group_fused(const Profile& source) {
  Dataflow flow = source.dataflow;
  Fusion::apply(flow);
  // A new part's number may also be that of a row that ran nothing, so its key lies past the rows.
  const std::size_t rows = source.layers.size();
  RowKeys keys{.of_row = places_up_to(rows)};
  for (std::size_t op = 0; op < flow.operations.size(); ++op) {
    const Operation& was = source.dataflow.operations[op];
    const std::size_t part = flow.operations[op].part;
    keys.of_operation.push_back(part == was.part ? was.layer : rows + part);
  }

  Regrouping merged(source, std::move(flow), keys);
  for (std::size_t row = 0; row < merged.members.size(); ++row) {
    describe_merged(source, merged, row);
    Layer& layer = merged.profile.layers[row];
    name_fused(source, merged.members[row], layer);
    // A layer that is called twice may be merged only once.
    std::unordered_set<std::size_t> calls;
    std::int64_t count = 0;
    for (const std::size_t op : merged.operations[row]) {
      const Operation& was = source.dataflow.operations[op];
      if (was.layer == merged.members[row].front() && !was.backward &&
          calls.insert(was.call).second)
        count += was.repeats;
      merged.profile.dataflow.operations[op].part = row;
    }
    if (!calls.empty()) layer.calls = count;
  }
  merged.profile.mode = Mode::cba;
  return merged.finish();
}

/// For each row its container at this depth, or a key past the containers if it lies higher.
inline std::vector<std::size_t> blocks_by_depth(const Profile& profile, std::size_t depth) {
  const std::size_t count = profile.containers.size();
  std::vector<std::size_t> depths(count);
  std::vector<std::size_t> blocks(count);
  for (std::size_t at = 1; at < count; ++at) {
    const std::size_t parent = profile.containers[at].parent;
    depths[at] = depths[parent] + 1;
    blocks[at] = depths[at] <= depth ? at : blocks[parent];
  }
  std::vector<std::size_t> keys = mapped(profile.layers, &Layer::container);
  for (std::size_t row = 0; row < keys.size(); ++row)
    keys[row] = depths[keys[row]] < depth ? count + row : blocks[keys[row]];
  return keys;
}

/// For each row the place of its group, or the number of groups.
inline std::vector<std::size_t> blocks_by_name(const Profile& profile,
                                               const std::vector<Group>& groups) {
  std::vector<std::size_t> keys(profile.layers.size(), groups.size());
  std::unordered_set<std::string> names;
  for (std::size_t group = groups.size(); group-- > 0;) {
    const auto& [name, patterns] = groups[group];
    if (name.empty() || patterns.empty() || !names.insert(name).second)
      throw UsageError("group '{}' needs a name of its own, and patterns.", name);
    for (const std::string& pattern : patterns) {
      for (const std::size_t row : select_rows(profile, pattern)) keys[row] = group;
    }
  }
  const auto other = std::ranges::find(groups, "other", &Group::name);
  std::ranges::replace(keys, groups.size(), static_cast<std::size_t>(other - groups.begin()));
  return keys;
}

inline Profile group_blocks(const Profile& source, const GroupOptions& options) {
  const std::vector<Group>& groups = options.groups;
  RowKeys keys{.of_row = groups.empty() ? blocks_by_depth(source, options.depth)
                                        : blocks_by_name(source, groups)};
  for (const Operation& op : source.dataflow.operations)
    keys.of_operation.push_back(keys.of_row[op.layer]);

  Regrouping merged(source, source.dataflow, keys);
  for (std::size_t row = 0; row < merged.members.size(); ++row) {
    describe_merged(source, merged, row);
    Layer& layer = merged.profile.layers[row];
    const std::size_t key = keys.of_row[merged.members[row].front()];
    if (groups.empty() && key >= source.containers.size()) continue;
    Container block{.name = key < groups.size() ? groups[key].name : "other", .type = "Group"};
    if (groups.empty()) block = source.containers[key];
    if (layer.members.empty()) layer.members = {layer.name};
    layer.name = block.name.empty() ? source.model : block.name;
    layer.type = block.type;
    layer.container = block.parent;
    for (const std::size_t member : merged.members[row]) {
      const std::int64_t calls = source.layers[member].calls;
      if (calls > 0 && (layer.calls == 0 || calls < layer.calls)) layer.calls = calls;
    }
  }
  merged.profile.mode = Mode::block;
  return merged.finish();
}

}  // namespace detail::analysis

inline Profile group(const Profile& profile, const GroupOptions& options) {
  check_grouping(options, profile.metrics);
  if (options.mode < profile.mode) {
    throw UsageError(
        "the profile's rows are merged already ({}), and {} needs finer "
        "ones. Profile again in the raw mode.",
        to_string(profile.mode), to_string(options.mode));
  }
  if (profile.mode == Mode::block && options.groups.empty() && options.depth > 1 &&
      std::ranges::any_of(profile.layers, [](const Layer& row) {
        return row.container == 0 && row.members.size() > 1;
      })) {
    throw UsageError(
        "the profile's blocks are coarser than that depth. Profile again in the raw mode.");
  }
  if (options.mode == Mode::block) return detail::analysis::group_blocks(profile, options);
  if (options.mode == profile.mode) return profile;
  return detail::analysis::group_fused(profile);
}

}  // namespace layerprof
