#pragma once

// The devices that there are, and which of them a name or some attributes pick.

#include <fmt/format.h>
#include <sys/utsname.h>

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <thread>
#include <vector>

#include <layerprof/jobs/executors/slurm.hpp>
#include <layerprof/jobs/executors/slurm_memory.hpp>
#include <layerprof/support/platform/machine.hpp>

namespace layerprof {
namespace detail::jobs {

inline JobDevice local_device() {
  utsname system{};
  uname(&system);
  return {"local",
          DeviceKind::local,
          cpu_name(),
          {"kind:local", "os:" + lowercase(system.sysname), "arch:" + lowercase(system.machine),
           fmt::format("cores:{}", std::thread::hardware_concurrency())}};
}

inline JobDevice estimated_device(const Target& target) {
  JobDevice device{target.name, DeviceKind::estimate, target.description, {"kind:estimate"}};
  device.attributes.push_back("brand:" + lowercase(split(target.description, " ").front()));
  for (const Precision each :
       {Precision::fp32, Precision::fp16, Precision::bf16, Precision::int8}) {
    if (target.tops_at(each)) device.attributes.push_back("precision:" + to_string(each));
  }
  return device;
}

/// A word without a key is one of a node's features. Empty if the device lacks it.
inline std::string attribute_for(const JobDevice& device, const std::string& term) {
  for (const std::string& attribute : device.attributes) {
    const std::string own = lowercase(attribute);
    if (own == lowercase(term) || own == "feature:" + lowercase(term)) return attribute;
  }
  return "";
}

/// By its name, or by all of some attributes with + between them.
inline bool matches(const JobDevice& device, const std::string& selector) {
  const std::vector<std::string> terms = split(selector, "+");
  return lowercase(device.name) == lowercase(trim(selector)) ||
         std::none_of(terms.begin(), terms.end(),
                      [&](const std::string& term) { return attribute_for(device, term).empty(); });
}

struct DeviceChoice {
  std::string name = "local";
  DeviceKind kind = DeviceKind::local;
  std::optional<Target> target{};
  std::vector<std::string> placement{};  ///< For sbatch.
  std::set<std::string> partitions{};    ///< Where Slurm may run it.
  std::set<std::string> nodes{};
};

/// Those that the selector names; or else those of the nodes, as far as SBATCH_PARTITION allows.
inline std::set<std::string> partitions_for(const std::string& selector,
                                            const std::vector<JobDevice>& chosen) {
  std::set<std::string> partitions;
  const auto add = [&](const std::string& attribute) {
    if (attribute.starts_with("partition:")) partitions.insert(attribute.substr(10));
  };
  for (const std::string& term : split(selector, "+")) add(attribute_for(chosen.front(), term));
  if (!partitions.empty()) return partitions;
  for (const JobDevice& node : chosen) std::ranges::for_each(node.attributes, add);
  const std::string wanted = variable("SBATCH_PARTITION");
  if (wanted.empty()) return partitions;
  const std::string own = join({partitions.begin(), partitions.end()});
  const std::vector<std::string> allowed = split(wanted, ",");
  std::erase_if(partitions,
                [&](const std::string& name) { return std::ranges::count(allowed, name) == 0; });
  if (!partitions.empty()) return partitions;
  throw InputError(fmt::format(
      "the device '{}' is in {}, and SBATCH_PARTITION is '{}'. Change or unset that variable.",
      selector, own, wanted));
}

/// Slurm picks among the nodes that match: by their features, and for the rest by exclusion.
inline DeviceChoice among_nodes(const std::string& selector, std::vector<JobDevice> chosen,
                                const std::vector<JobDevice>& fleet) {
  DeviceChoice choice{
      .name = selector, .kind = DeviceKind::slurm, .partitions = partitions_for(selector, chosen)};
  std::erase_if(chosen, [&](const JobDevice& node) {
    return std::ranges::none_of(choice.partitions, [&](const std::string& partition) {
      return !attribute_for(node, "partition:" + partition).empty();
    });
  });
  for (const JobDevice& node : chosen) {
    if (node.available) choice.nodes.insert(node.name);
  }
  if (choice.nodes.empty()) {
    const JobDevice& node = chosen.front();
    throw InputError(fmt::format(
        "the device '{}' takes no jobs now. {}: {}.{}", selector, node.name, node.description,
        node.description.ends_with("reserved") ? " Name its reservation in SBATCH_RESERVATION."
                                               : ""));
  }
  // A constraint of ours would replace the user's, so then features are left to the exclusions.
  std::vector<std::string> features;
  for (const std::string& term : split(selector, "+")) {
    const std::string attribute = attribute_for(chosen.front(), term);
    if (attribute.starts_with("feature:") && !slurm::any_set({"SBATCH_CONSTRAINT"}))
      features.push_back(attribute.substr(8));
  }
  choice.placement.push_back("--partition=" +
                             join({choice.partitions.begin(), choice.partitions.end()}, ","));
  if (lowercase(chosen.front().name) == lowercase(selector)) {
    choice.placement.push_back("--nodelist=" + chosen.front().name);
    return choice;
  }
  std::vector<std::string> others;
  for (const JobDevice& node : fleet) {
    if (!matches(node, selector) && (features.empty() || matches(node, join(features, "+"))))
      others.push_back(node.name);
  }
  if (!features.empty()) choice.placement.push_back("--constraint=" + join(features, "&"));
  if (!others.empty()) choice.placement.push_back("--exclude=" + join(others, ","));
  return choice;
}

inline std::vector<JobDevice> devices_with(const slurm::Fleet& fleet) {
  std::vector<JobDevice> all{local_device()};
  all.insert(all.end(), fleet.nodes.begin(), fleet.nodes.end());
  for (const Target& target : catalogue()) all.push_back(estimated_device(target));
  return all;
}

[[noreturn]] inline void fail_on_device(const std::string& selector, const slurm::Fleet& fleet) {
  const std::string typed = lowercase(selector);
  if (typed == "cpu" || typed.starts_with("cuda")) {
    throw InputError(fmt::format(
        "no device is '{}'. This machine is 'local', and --torch-device picks its GPU.", selector));
  }
  std::vector<std::string> known;
  for (const JobDevice& device : devices_with(fleet)) {
    known.push_back(device.name);
    known.insert(known.end(), device.attributes.begin(), device.attributes.end());
  }
  throw InputError(fmt::format("no device is '{}'.{} `layerprof device list` shows them all.{}{}",
                               selector, suggestion(selector, known),
                               fleet.trouble.empty() ? "" : " ", fleet.trouble));
}

/// A name comes before attributes, and hardware before an estimate. Throws InputError.
inline DeviceChoice choose_device(const std::string& selector, const slurm::Fleet& fleet) {
  std::vector<JobDevice> found = devices_with(fleet);
  std::erase_if(found, [&](const JobDevice& device) { return !matches(device, selector); });
  if (found.empty()) fail_on_device(selector, fleet);
  const auto named = std::find_if(found.begin(), found.end(), [&](const JobDevice& device) {
    return lowercase(device.name) == lowercase(selector);
  });
  if (named != found.end()) found = {*named};
  const DeviceKind kind = found.front().kind;
  std::erase_if(found, [&](const JobDevice& device) { return device.kind != kind; });
  if (kind == DeviceKind::local) return {};
  if (kind == DeviceKind::slurm) return among_nodes(selector, found, fleet.nodes);
  if (found.size() == 1) return {found[0].name, kind, catalogue_target(found[0].name)};
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const JobDevice& device : found) names.push_back(device.name);
  throw InputError(
      fmt::format("'{}' is several targets: {}. Name those that you want.", selector, join(names)));
}

/// Slurm is asked only if it may matter.
inline std::vector<DeviceChoice> choose_devices(const std::vector<std::string>& selectors) {
  if (selectors.empty()) return {DeviceChoice{}};
  std::vector<DeviceChoice> choices;
  std::optional<slurm::Fleet> fleet;
  for (const std::string& typed : selectors) {
    const std::string selector(trim(typed));
    if (lowercase(selector) == "local") {
      choices.emplace_back();
    } else if (lowercase(selector).ends_with(".json")) {
      const Target target = load_target(selector);
      choices.push_back({target.name, DeviceKind::estimate, target});
    } else {
      if (!fleet) fleet = slurm::fleet();
      DeviceChoice& choice = choices.emplace_back(choose_device(selector, *fleet));
      if (choice.kind != DeviceKind::slurm) continue;
      const std::string memory = slurm::memory_request(choice.partitions, choice.nodes);
      if (!memory.empty()) choice.placement.push_back(memory);
    }
  }
  return choices;
}

}  // namespace detail::jobs

/// This machine, the nodes of Slurm if there is one, and the catalogue's targets; or those of them
/// that have a name, or some attributes, as in "kind:slurm+feature:gpu". Throws InputError if
/// none does.
inline std::vector<JobDevice> job_devices(const std::string& selector = "") {
  const detail::slurm::Fleet fleet = detail::slurm::fleet();
  std::vector<JobDevice> all = detail::jobs::devices_with(fleet);
  std::erase_if(all, [&](const JobDevice& device) {
    return !selector.empty() && !detail::jobs::matches(device, selector);
  });
  if (all.empty()) detail::jobs::fail_on_device(selector, fleet);
  return all;
}

}  // namespace layerprof
