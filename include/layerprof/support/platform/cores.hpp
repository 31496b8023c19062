#pragma once

// How many cores this process may keep busy.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <layerprof/support/platform/sysfs.hpp>

#ifdef LAYERPROF_HAS_LINUX
#include <sched.h>
#include <unistd.h>
#endif

namespace layerprof::detail::inline support {

/// The cores' worth of time that one control group allows, in version 2 or 1 of their files.
inline std::optional<double> quota_in(const std::filesystem::path& group) {
  const auto read = [&](const char* name) { return first_line(group / name); };
  std::vector<std::string> words = split(read("cpu.max"), " ");
  if (words.size() != 2) words = {read("cpu.cfs_quota_us"), read("cpu.cfs_period_us")};
  const auto quota = static_cast<double>(parse_number<std::int64_t>(words[0]).value_or(0));
  const auto period = static_cast<double>(parse_number<std::int64_t>(words[1]).value_or(0));
  return quota > 0 && period > 0 ? std::optional(quota / period) : std::nullopt;
}

/// The least quota of the process's control groups and of those above them.
inline std::optional<double> cpu_quota(const std::filesystem::path& root = "/") {
  std::optional<double> least;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> parts = split(line, ":");
    if (parts.size() < 3 || !(parts[1].empty() || contains("," + parts[1] + ",", ",cpu,")))
      continue;
    std::filesystem::path group = root / "sys/fs/cgroup" / parts[1];
    for (const std::string& name : split(parts[2], "/")) {
      const std::optional<double> quota = quota_in(group /= name);
      if (quota && (!least || quota < least)) least = quota;
    }
  }
  return least;
}

inline int usable_cores() {
  auto cores = static_cast<int>(std::thread::hardware_concurrency());
#ifdef LAYERPROF_HAS_LINUX
  if (cpu_set_t allowed; sched_getaffinity(getpid(), sizeof allowed, &allowed) == 0)
    cores = CPU_COUNT(&allowed);
#endif
  static const std::optional<double> quota = uses_linux ? cpu_quota() : std::nullopt;
  if (quota) cores = std::min(cores, static_cast<int>(std::lround(*quota)));
  return std::max(cores, 1);
}

}  // namespace layerprof::detail::inline support
