#pragma once

// The hardware's counters of energy: Linux's powercap for processors and memory, and NVML for
// NVIDIA's GPUs. All of these throw Error, with the reason why a counter cannot be read.

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include <layerprof/support/error.hpp>
#include <layerprof/support/folders.hpp>
#include <layerprof/support/platform/library.hpp>
#include <layerprof/support/platform/sysfs.hpp>

namespace layerprof::detail::inline support {

struct JouleCounter {
  std::string name{};
  std::function<double()> read{};
  double range = 0;  ///< Past this it starts again from 0. With 0, it never does.
};

inline JouleCounter zone_counter(const std::string& name, const std::filesystem::path& zone) {
  const auto read = [file = zone / "energy_uj"] {
    if (const auto microjoules = number_in(file)) return static_cast<double>(*microjoules) / 1e6;
    if (std::ifstream(file)) throw Error("'{}' gives no number.", file.string());
    throw Error(
        "'{}' cannot be read. Linux lets only root read it, until root runs `chmod a+r` on it.",
        file.string());
  };
  read();
  return {name, read,
          static_cast<double>(number_in(zone / "max_energy_range_uj").value_or(0)) / 1e6};
}

/// Zones that do not overlap. A package holds its cores and its graphics, but not its memory. The
/// zone "psys" holds them all, and a second driver may list a package again.
inline std::vector<JouleCounter> powercap_counters(const std::filesystem::path& sysfs) {
  if (sysfs.empty()) throw Error("only a build for Linux reads counters of energy.");
  const std::filesystem::path folder = sysfs / "class/powercap";
  std::map<std::string, std::filesystem::path> zones;
  for (const std::filesystem::path& zone : entries_with(folder, ":")) {
    const std::vector<std::string> levels = split(zone.filename().string(), ":");
    const std::string name = first_line(zone / "name");
    if (entries_with(zone, "energy_uj").empty()) continue;
    if (levels.size() == 2) {
      zones[name] = zone;
    } else if (name == "dram") {
      zones[first_line(folder / (levels[0] + ":" + levels[1]) / "name") + "/dram"] = zone;
    }
  }
  if (zones.size() > 1) zones.erase("psys");
  if (zones.empty()) {
    throw Error("'{}' has no counter of energy. Virtual machines and most Arm boards have none.",
                folder.string());
  }
  std::vector<JouleCounter> counters;
  counters.reserve(zones.size());
  for (const auto& [name, zone] : zones) counters.push_back(zone_counter(name, zone));
  return counters;
}

/// Of the GPU that CUDA gives this index. NVML numbers them otherwise, so it is found by its bus.
inline JouleCounter nvml_counter(int index) {
  constexpr const char* nvml = "libnvidia-ml.so.1";
  int device = 0;
  std::array<char, 32> bus{};
  if (driver_function<int(int*, int)>(cuda_driver, "cuDeviceGet")(&device, index) != 0 ||
      driver_function<int(char*, int, int)>(cuda_driver, "cuDeviceGetPCIBusId")(
          bus.data(), static_cast<int>(bus.size()), device) != 0)
    throw Error("CUDA does not tell which GPU cuda:{} is.", index);
  const auto check = [index](int status) {
    if (status == 0) return;
    throw Error("NVML gives no energy for cuda:{}: {}. GPUs before Volta, and Jetsons, have none.",
                index, driver_function<const char*(int)>(nvml, "nvmlErrorString")(status));
  };
  void* gpu = nullptr;
  check(driver_function<int()>(nvml, "nvmlInit_v2")());
  check(driver_function<int(const char*, void**)>(nvml, "nvmlDeviceGetHandleByPciBusId_v2")(
      bus.data(), &gpu));
  auto* const total =
      driver_function<int(void*, unsigned long long*)>(nvml, "nvmlDeviceGetTotalEnergyConsumption");
  const auto read = [=] {
    unsigned long long millijoules = 0;
    check(total(gpu, &millijoules));
    return static_cast<double>(millijoules) / 1e3;
  };
  read();
  return {"cuda:" + std::to_string(index), read};
}

}  // namespace layerprof::detail::inline support
