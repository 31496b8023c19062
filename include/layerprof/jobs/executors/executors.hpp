#pragma once

// The list of executors, and which of their devices a name or some attributes pick.

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/api/jobs.hpp>
#include <layerprof/jobs/executors/estimates.hpp>
#include <layerprof/jobs/executors/local.hpp>
#include <layerprof/jobs/executors/slurm.hpp>
#include <layerprof/jobs/executors/ssh/executor.hpp>
#include <layerprof/jobs/store/home.hpp>

namespace layerprof {
namespace detail::jobs {

/// Of two devices that match a selector, the earlier executor's is taken: hardware comes first.
inline Executors all_executors(const std::filesystem::path& home = {}) {
  return {std::make_shared<LocalExecutor>(),
          std::make_shared<ssh::SshExecutor>(home_or_default(home)),
          std::make_shared<slurm::SlurmExecutor>(), std::make_shared<EstimateExecutor>()};
}

/// Asks an executor for its devices at most once, and only if the answer could change the choice.
class DeviceFinder {
 public:
  explicit DeviceFinder(Executors executors) : executors_(std::move(executors)) {}

  /// A name comes before attributes. Throws InputError.
  DeviceChoice choose(const std::string& selector) {
    for (const auto& executor : executors_) {
      if (auto choice = executor->choose_unlisted(selector)) return *std::move(choice);
    }
    for (const auto& executor : executors_) {
      const std::vector<JobDevice>& all = list_of(*executor).devices;
      for (const JobDevice& device : all) {
        if (lowercase(device.name) == lowercase(selector))
          return executor->choose(selector, {device}, all);
      }
    }
    std::vector<JobDevice> found = matching(selector);
    const Executor& first = executor_of(executors_, found.front().kind);
    std::erase_if(found, [&](const JobDevice& device) { return device.kind != first.kind(); });
    return first.choose(selector, found, list_of(first).devices);
  }

  /// Without a selector, all of them. Throws InputError if there is none.
  std::vector<JobDevice> matching(const std::optional<std::string>& selector) {
    std::vector<JobDevice> found;
    std::vector<std::string> known;
    std::string trouble;
    for (const auto& executor : executors_) {
      const DeviceList& list = list_of(*executor);
      if (!list.trouble.empty()) trouble += " " + list.trouble;
      for (const JobDevice& device : list.devices) {
        if (!selector || matches(device, *selector)) found.push_back(device);
        known.push_back(device.name);
        known.insert(known.end(), device.attributes.begin(), device.attributes.end());
      }
    }
    if (!selector || !found.empty()) return found;
    if (lowercase(*selector) == "cpu" || lowercase(*selector).starts_with("cuda")) {
      throw InputError(
          "no device is '{}'. This machine is 'local', and --torch-device picks its GPU.",
          *selector);
    }
    throw InputError("no device is '{}'.{} `layerprof device list` shows them all.{}", *selector,
                     suggestion(*selector, known), trouble);
  }

 private:
  const DeviceList& list_of(const Executor& executor) {
    if (!lists_.contains(executor.kind())) lists_[executor.kind()] = executor.devices();
    return lists_.at(executor.kind());
  }

  Executors executors_;
  std::map<DeviceKind, DeviceList> lists_;
};

/// An empty selector matches all.
inline std::vector<JobDevice> devices_matching(Executors executors, const std::string& selector) {
  return DeviceFinder(std::move(executors))
      .matching(selector.empty() ? std::nullopt : std::optional(selector));
}

}  // namespace detail::jobs

inline std::vector<JobDevice> job_devices(const std::string& selector) {
  return detail::jobs::devices_matching(detail::jobs::all_executors(), selector);
}

}  // namespace layerprof
