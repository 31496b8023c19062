#pragma once

// Finds LiteRT in its makers' Python wheel, and loads it at run time. Its C API has changed between
// releases, so only those releases are accepted that c_api.hpp was checked against.

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <string>

#include <layerprof/runtime/litert/c_api.hpp>
#include <layerprof/support/environment.hpp>
#include <layerprof/support/platform/library.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::litert {

inline constexpr const char* tried_releases = "2.2";

/// The wheel's ai_edge_litert folder. Throws InputError.
inline std::filesystem::path find_package() {
  if (!uses_linux) {
    throw InputError(
        "running a .tflite model needs LiteRT, which only a build for Linux loads. Ask for the "
        "metrics size and compute, which are read from the file.");
  }
  const std::string named = variable("LAYERPROF_LITERT");
  std::filesystem::path folder = named.empty() ? fetched_runtimes() / "litert" / "ai_edge_litert"
                                               : std::filesystem::path(named);
  const auto fail = [&](const std::string& cause) {
    throw InputError(
        "running a .tflite model needs LiteRT, and '{}' {}. Run `./dev fetch litert`; or `pip "
        "install ai-edge-litert==2.2.0`, and name its ai_edge_litert folder in LAYERPROF_LITERT.",
        folder.string(), cause);
  };
  std::error_code error;
  if (!exists(folder / "libLiteRt.so", error)) fail("has no libLiteRt.so");
  std::string release = "unknown";
  for (const auto& entry : std::filesystem::directory_iterator(folder / "..", error)) {
    const std::string name = entry.path().stem().string();
    if (name.starts_with("ai_edge_litert-") && entry.path().extension() == ".dist-info")
      release = name.substr(name.find('-') + 1);
  }
  if (!is_one_of(release.substr(0, release.rfind('.')), tried_releases))
    fail(fmt::format("is release {}, not one of {}", release, tried_releases));
  return folder;
}

/// LiteRT's functions, and an environment that uses only the CPU and logs nothing.
class Library : public c_api::Functions {
 public:
  /// The library is never unloaded, since a model may outlive any static object. Throws InputError.
  LAYERPROF_VISIBLE static const Library& get() {
    static const auto* const instance = new Library();
    return *instance;
  }

  c_api::Environment* environment = nullptr;

 private:
  Library() : Functions{load_library(find_package() / "libLiteRt.so", "LiteRT")} {
    using enum c_api::EnvOptionTag;
    const auto options = std::to_array<c_api::EnvOption>(
        {{auto_register_accelerators, {.value = c_api::cpu_accelerator}},
         {min_logger_severity, {.value = c_api::silent_severity}}});
    environment = create_environment.ask(static_cast<int>(options.size()), options.data());
  }
};

}  // namespace layerprof::detail::litert
