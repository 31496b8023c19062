#pragma once

// How much memory a job asks Slurm for. Being exclusive does not give it the node's, and `--mem=0`
// does. But under a MaxMemPerNode that is refused or waits for ever, as does asking for nothing.

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <layerprof/jobs/executors/slurm.hpp>

namespace layerprof::detail::slurm {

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

/// A partition's own limit replaces the cluster's.
inline std::vector<MemoryLimit> memory_limits(const std::set<std::string>& partitions) {
  const auto of_cluster = memory_limit_in(ask({"scontrol", "show", "config"}).out);
  std::vector<MemoryLimit> limits;
  for (const std::string& partition : partitions) {
    const auto own = memory_limit_in(ask({"scontrol", "show", "partition", partition}).out);
    if (const auto limit = own ? own : of_cluster) limits.push_back(*limit);
  }
  return limits;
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

/// For sbatch. Empty if the user's own variables decide.
inline std::string memory_request(const std::set<std::string>& partitions,
                                  const std::set<std::string>& nodes) {
  if (any_set({"SBATCH_MEM_PER_NODE", "SBATCH_MEM_PER_CPU", "SBATCH_MEM_PER_GPU"})) return "";
  const std::vector<MemoryLimit> limits = memory_limits(partitions);
  const std::string listing =
      limits.empty() ? ""
                     : ask({"sinfo", "--noheader", "--all", "--Node", "--format=%N|%m|%c"}).out;
  return memory_flag(limits, nodes, listing);
}

}  // namespace layerprof::detail::slurm
