#pragma once

// Targets as devices. The job runs on this machine, where it counts the model and then estimates.

#include <optional>
#include <string>
#include <vector>

#include <layerprof/jobs/executors/local.hpp>
#include <layerprof/support/lists.hpp>

namespace layerprof::detail::jobs {

class EstimateExecutor : public LocalExecutor {
 public:
  [[nodiscard]] DeviceKind kind() const override { return DeviceKind::estimate; }

  [[nodiscard]] DeviceList devices() const override {
    DeviceList list;
    for (const Target& target : catalogue()) {
      std::vector<std::string> attributes{
          "kind:estimate", "brand:" + lowercase(split(target.description, " ").front())};
      for (const Precision each :
           {Precision::fp32, Precision::fp16, Precision::bf16, Precision::int8}) {
        if (target.tops_at(each)) attributes.push_back("precision:" + to_string(each));
      }
      for (const SoftwareStack stack : estimate::stacks_of(target))
        attributes.push_back("stack:" + to_string(stack));
      list.devices.push_back({target.name, kind(), target.description, attributes});
    }
    return list;
  }

  [[nodiscard]] DeviceChoice choose(const std::string& selector,
                                    const std::vector<JobDevice>& matching,
                                    const std::vector<JobDevice>& /*all*/) const override {
    if (matching.size() == 1) return {matching[0].name, kind(), catalogue_target(matching[0].name)};
    throw InputError("'{}' is several targets: {}. Name those that you want.", selector,
                     join(mapped(matching, &JobDevice::name)));
  }

  [[nodiscard]] std::optional<DeviceChoice> choose_unlisted(
      const std::string& selector) const override {
    if (!lowercase(selector).ends_with(".json") && !contains(selector, "@")) return std::nullopt;
    try {
      const Target target = load_target(selector);
      return DeviceChoice{target.name, kind(), target};
    } catch (const InputError& error) {
      if (lowercase(selector).ends_with(".json")) throw;
      throw InputError(
          "{} For a machine that SSH reaches, first run `layerprof device add NAME user@host`.",
          error.what());
    }
  }
};

}  // namespace layerprof::detail::jobs
