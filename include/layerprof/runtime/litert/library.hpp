#pragma once

// LiteRT's C interface, from the makers' wheel at run time. The wheel has no headers, and the
// interface has changed between releases, so only those that were tried are taken.

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include <layerprof/support/environment.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::litert {

inline constexpr const char* tried_releases = "2.2";

struct Layout {
  std::uint32_t rank = 0;  ///< In its low 7 bits.
  std::array<std::int32_t, 8> sizes{};
  std::array<std::uint32_t, 8> strides{};
};

struct TensorType {
  std::int32_t element = 0;
  Layout layout{};
};

/// The package's folder. Throws InputError.
inline std::filesystem::path find_package() {
  const std::string named = variable("LAYERPROF_LITERT");
  std::filesystem::path folder = named.empty() ? fetched_runtimes() / "litert" / "ai_edge_litert"
                                               : std::filesystem::path(named);
  const auto fail = [&](const std::string& cause) {
    throw InputError(fmt::format(
        "running a .tflite model needs LiteRT, and '{}' {}. Run `./dev fetch litert`; or `pip "
        "install ai-edge-litert==2.2.0`, and name its ai_edge_litert folder in LAYERPROF_LITERT.",
        folder.string(), cause));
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

/// It is never unloaded, since a model may outlive any other static object.
class Library {
 public:
  using Handle = std::shared_ptr<void>;

  /// Throws InputError.
  static const Library& get() {
    static const auto* const instance = new Library();
    return *instance;
  }

  [[nodiscard]] void* environment() const { return environment_; }

  /// Calls "LiteRt" + `name`, whose parameters must have the very types of the arguments.
  template <class Result = int, class... Arguments>
  Result invoke(const std::string& name, Arguments... arguments) const {
    void* function = dlsym(library_, ("LiteRt" + name).c_str());
    if (function == nullptr) throw InputError("this LiteRT has no function LiteRt" + name + ".");
    return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
  }

  template <class... Arguments>
  void call(const std::string& name, Arguments... arguments) const {
    const int status = invoke(name, arguments...);
    if (status != 0)
      throw InputError(fmt::format("LiteRT failed in {}, with status {}.", name, status));
  }

  /// What a function returns through its last parameter.
  template <class Value = void*, class... Arguments>
  [[nodiscard]] Value ask(const std::string& name, Arguments... arguments) const {
    Value value{};
    call(name, arguments..., &value);
    return value;
  }

  [[nodiscard]] Handle own(const char* kind, void* object) const {
    return {object,
            [this, kind](void* each) { invoke<void>(std::string("Destroy") + kind, each); }};
  }

 private:
  Library() : library_(dlopen((find_package() / "libLiteRt.so").c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (library_ == nullptr) throw InputError(fmt::format("cannot load LiteRT: {}", dlerror()));
    struct Option {
      std::int64_t tag;
      std::int64_t type;
      std::int64_t value;
    };
    constexpr std::int64_t integer = 2;
    const std::array<Option, 2> only_the_cpu_and_no_log{{{24, integer, 1}, {25, integer, 4}}};
    environment_ = ask("CreateEnvironment", 2, only_the_cpu_and_no_log.data());
  }

  void* library_;
  void* environment_ = nullptr;
};

}  // namespace layerprof::detail::litert
