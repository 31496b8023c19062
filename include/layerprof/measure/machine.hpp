#pragma once

#include <array>
#include <cstdio>
#include <string>
#include <string_view>

#include <layerprof/core/text.hpp>

namespace layerprof::detail {

inline std::string read_cpu_name() {
  std::string name = "unknown";
  std::FILE* file = std::fopen("/proc/cpuinfo", "r");
  if (file == nullptr) return name;
  std::array<char, 256> line{};
  while (std::fgets(line.data(), static_cast<int>(line.size()), file) != nullptr) {
    const std::string_view text = line.data();
    if (!text.starts_with("model name")) continue;
    name = trim(text.substr(text.find(':') + 1));
    break;
  }
  static_cast<void>(std::fclose(file));
  return name;
}

inline const std::string& cpu_name() {
  static const std::string name = read_cpu_name();
  return name;
}

inline std::string build_type() {
#if defined(__OPTIMIZE__) || (defined(_MSC_VER) && defined(NDEBUG))
  return "optimized";
#else
  return "unoptimized";
#endif
}

}  // namespace layerprof::detail
