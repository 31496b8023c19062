#pragma once

// What the machine is: its processors and their caches.

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/platform/library.hpp>
#include <layerprof/support/platform/sysfs.hpp>
#include <layerprof/support/text.hpp>

#ifdef LAYERPROF_HAS_POSIX
#include <unistd.h>
#endif

namespace layerprof::detail::inline support {

#ifdef __x86_64__
inline constexpr bool is_x86_64 = true;
#else
inline constexpr bool is_x86_64 = false;
#endif

/// What follows any colon on the first line of a file that starts with `key`, or "".
inline std::string system_value(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return std::string(trim(line.erase(0, line.find(':') + 1)));
  }
  return "";
}

/// Linux gives Arm's processors no name. A board has one, and else the core has a number.
inline std::string cpu_name_in(const std::string& cpuinfo, const std::string& board_file) {
  std::string name = system_value(cpuinfo, "model name");
  if (name.empty()) std::getline(std::ifstream(board_file), name, '\0');
  if (!name.empty()) return name;
  const std::string part = system_value(cpuinfo, "CPU part");
  return part.empty()
             ? "unknown"
             : "Arm core " + part + " of maker " + system_value(cpuinfo, "CPU implementer");
}

inline std::string cpu_name() {
  static const std::string name =
      cpu_name_in(linux_path("/proc/cpuinfo"), linux_path("/sys/firmware/devicetree/base/model"));
  return name;
}

/// Asks the driver that LibTorch has loaded, since LibTorch's own way needs CUDA's headers.
inline std::string gpu_name(int index) {
  std::array<char, 256> name{};
  try {
    int device = 0;
    if (driver_function<int(int*, int)>(cuda_driver, "cuDeviceGet")(&device, index) == 0) {
      driver_function<int(char*, int, int)>(cuda_driver, "cuDeviceGetName")(
          name.data(), static_cast<int>(name.size()) - 1, device);
    }
  } catch (const Error&) {
    return "unknown";
  }
  return name.front() == '\0' ? "unknown" : name.data();
}

/// The bytes of the first core's data caches, from the nearest, where the system says.
inline std::vector<std::int64_t> cache_sizes() {
  std::vector<std::int64_t> sizes;
  const std::filesystem::path caches = linux_path("/sys/devices/system/cpu/cpu0/cache");
  for (int index = 0; !caches.empty(); ++index) {
    const std::filesystem::path folder = caches / ("index" + std::to_string(index));
    const auto kib = parse_number<std::int64_t>(split(first_line(folder / "size"), "K").front());
    if (!kib || *kib < 1) break;
    if (first_line(folder / "type") != "Instruction") sizes.push_back(*kib * 1024);
  }
  return sizes;
}

inline bool stderr_is_terminal() {
#ifdef LAYERPROF_HAS_POSIX
  return isatty(STDERR_FILENO) != 0;
#else
  return false;
#endif
}

}  // namespace layerprof::detail::inline support
