#pragma once

// The flags that tell sbatch where a job may run, and with how much memory.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <layerprof/jobs/executors/slurm_commands.hpp>

namespace layerprof::detail::slurm {

/// The partitions that the selector names, or else those of the `chosen` nodes that
/// SBATCH_PARTITION allows. Throws InputError.
inline std::set<std::string> partitions_for(const std::string& selector,
                                            const std::vector<JobDevice>& chosen) {
  std::set<std::string> partitions;
  const auto add = [&](const std::string& attribute) {
    if (attribute.starts_with("partition:")) partitions.insert(attribute.substr(10));
  };
  for (const std::string& term : split(selector, "+"))
    add(jobs::attribute_for(chosen.front(), term));
  if (!partitions.empty()) return partitions;
  for (const JobDevice& node : chosen) std::ranges::for_each(node.attributes, add);
  const std::string wanted = variable("SBATCH_PARTITION");
  if (wanted.empty()) return partitions;
  const std::string own = join({partitions.begin(), partitions.end()});
  const std::vector<std::string> allowed = split(wanted, ",");
  std::erase_if(partitions,
                [&](const std::string& name) { return std::ranges::count(allowed, name) == 0; });
  if (!partitions.empty()) return partitions;
  throw InputError(
      "the device '{}' is in {}, and SBATCH_PARTITION is '{}'. Change or unset that variable.",
      selector, own, wanted);
}

struct Placement {
  std::set<std::string> partitions{};
  std::set<std::string> nodes{};     ///< Those that may get the job.
  std::vector<std::string> flags{};  ///< For sbatch.
};

/// Lets Slurm pick among the `chosen` nodes. Features become a --constraint, and the nodes that
/// lack another attribute are excluded by name. Throws InputError.
inline Placement among_nodes(const std::string& selector, std::vector<JobDevice> chosen,
                             const std::vector<JobDevice>& fleet) {
  Placement place{.partitions = partitions_for(selector, chosen)};
  std::erase_if(chosen, [&](const JobDevice& node) {
    return std::ranges::none_of(place.partitions, [&](const std::string& partition) {
      return !jobs::attribute_for(node, "partition:" + partition).empty();
    });
  });
  for (const JobDevice& node : chosen) {
    if (node.available) place.nodes.insert(node.name);
  }
  if (place.nodes.empty()) {
    const JobDevice& node = chosen.front();
    throw InputError(
        "the device '{}' takes no jobs now. {}: {}.{}", selector, node.name, node.description,
        node.description.ends_with("reserved") ? " Name its reservation in SBATCH_RESERVATION."
                                               : "");
  }
  // A constraint of ours would replace the user's, so then features are left to the exclusions.
  std::vector<std::string> features;
  for (const std::string& term : split(selector, "+")) {
    const std::string attribute = jobs::attribute_for(chosen.front(), term);
    if (attribute.starts_with("feature:") && !any_set({"SBATCH_CONSTRAINT"}))
      features.push_back(attribute.substr(8));
  }
  place.flags.push_back("--partition=" +
                        join({place.partitions.begin(), place.partitions.end()}, ","));
  if (lowercase(chosen.front().name) == lowercase(selector)) {
    place.flags.push_back("--nodelist=" + chosen.front().name);
    return place;
  }
  std::vector<std::string> others;
  for (const JobDevice& node : fleet) {
    if (!jobs::matches(node, selector) &&
        (features.empty() || jobs::matches(node, join(features, "+"))))
      others.push_back(node.name);
  }
  if (!features.empty()) place.flags.push_back("--constraint=" + join(features, "&"));
  if (!others.empty()) place.flags.push_back("--exclude=" + join(others, ","));
  return place;
}

struct MemoryLimit {
  std::int64_t mib = 0;
  bool per_cpu = false;
};

/// From what scontrol shows of a partition, "MaxMemPerNode=500", or of the cluster,
/// "MaxMemPerCPU = 400". Unset for UNLIMITED.
inline std::optional<MemoryLimit> memory_limit_in(const std::string& text) {
  for (const bool per_cpu : {false, true}) {
    const std::string key = per_cpu ? "MaxMemPerCPU" : "MaxMemPerNode";
    const std::size_t at = text.find(key);
    if (at == std::string::npos) continue;
    const std::size_t start = std::min(text.find_first_not_of(" =", at + key.size()), text.size());
    const auto mib =
        parse_number<std::int64_t>(text.substr(start, text.find_first_of(" \n", start) - start));
    if (mib && *mib > 0) return MemoryLimit{*mib, per_cpu};
  }
  return std::nullopt;
}

/// The tightest limit that one of `nodes` exceeds, or else all that the node has. `listing` has
/// lines of name|MiB|cores.
inline std::string memory_flag(const std::vector<MemoryLimit>& limits,
                               const std::set<std::string>& nodes, const std::string& listing) {
  std::string flag = "--mem=0";
  std::int64_t least_mib = INT64_MAX;
  for (const std::string& line : split(listing, "\n")) {
    const std::vector<std::string> parts = split(line, "|");
    if (parts.size() != 3 || !nodes.contains(parts[0])) continue;
    const std::int64_t node_mib = parse_number<std::int64_t>(parts[1]).value_or(0);
    const std::int64_t cores = parse_number<std::int64_t>(parts[2]).value_or(1);
    for (const MemoryLimit& limit : limits) {
      const std::int64_t mib = limit.per_cpu ? limit.mib * cores : limit.mib;
      if (mib >= std::min(node_mib, least_mib)) continue;
      least_mib = mib;
      flag = fmt::format("--mem{}={}", limit.per_cpu ? "-per-cpu" : "", limit.mib);
    }
  }
  return flag;
}

/// The flag that asks for memory. An exclusive job does not get all of its node's memory unless it
/// asks with `--mem=0`. But under a MaxMemPerNode that is refused or waits for ever, and so does
/// asking for nothing.
inline std::string memory_request(const Placement& place) {
  const auto of_cluster = memory_limit_in(ask({"scontrol", "show", "config"}).out);
  std::vector<MemoryLimit> limits;  // A partition's own limit replaces the cluster's.
  for (const std::string& partition : place.partitions) {
    const auto own = memory_limit_in(ask({"scontrol", "show", "partition", partition}).out);
    if (const auto limit = own ? own : of_cluster) limits.push_back(*limit);
  }
  const std::string listing =
      limits.empty() ? ""
                     : ask({"sinfo", "--noheader", "--all", "--Node", "--format=%N|%m|%c"}).out;
  return memory_flag(limits, place.nodes, listing);
}

}  // namespace layerprof::detail::slurm
