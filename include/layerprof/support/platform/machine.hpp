#pragma once

// What the machine is: its processors and their caches.

#include <array>
#include <cstdint>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include <layerprof/support/text.hpp>

#if __has_include(<dlfcn.h>)
#include <dlfcn.h>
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
      cpu_name_in("/proc/cpuinfo", "/sys/firmware/devicetree/base/model");
  return name;
}

/// Asks the driver that LibTorch has loaded, since LibTorch's own way needs CUDA's headers.
inline std::string gpu_name([[maybe_unused]] int index) {
  std::array<char, 256> name{};
#ifdef RTLD_NOLOAD
  if (void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
    const auto get = reinterpret_cast<int (*)(int*, int)>(dlsym(driver, "cuDeviceGet"));
    const auto get_name =
        reinterpret_cast<int (*)(char*, int, int)>(dlsym(driver, "cuDeviceGetName"));
    int device = 0;
    if (get != nullptr && get_name != nullptr && get(&device, index) == 0)
      get_name(name.data(), static_cast<int>(name.size()) - 1, device);
    dlclose(driver);
  }
#endif
  return name.front() == '\0' ? "unknown" : name.data();
}

/// The bytes of the first core's data caches, from the nearest, where the system says.
inline std::vector<std::int64_t> cache_sizes() {
  std::vector<std::int64_t> sizes;
  for (int index = 0;; ++index) {
    const std::string folder = "/sys/devices/system/cpu/cpu0/cache/index" + std::to_string(index);
    const std::string size = system_value(folder + "/size", "");
    const auto kib = parse_number<std::int64_t>(split(size, "K").front());
    if (!kib || *kib < 1) return sizes;
    if (system_value(folder + "/type", "") != "Instruction") sizes.push_back(*kib * 1024);
  }
}

inline bool stderr_is_terminal() {
#ifdef STDERR_FILENO
  return isatty(STDERR_FILENO) != 0;
#else
  return false;
#endif
}

}  // namespace layerprof::detail::inline support
