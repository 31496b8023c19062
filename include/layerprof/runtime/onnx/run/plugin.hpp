#pragma once

// Execution providers that ONNX Runtime loads from a library of their own.

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include <layerprof/api/onnx_models.hpp>
#include <layerprof/runtime/onnx/run/environment.hpp>
#include <layerprof/support/environment.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/compiler.hpp>
#include <layerprof/support/platform/machine.hpp>

namespace layerprof {

inline OnnxProvider qnn_provider(std::map<std::string, std::string> options) {
  const std::string named = detail::variable("LAYERPROF_QNN");
  const std::filesystem::path folder = named.empty()
                                           ? detail::fetched_runtimes() / "qnn" / "onnxruntime_qnn"
                                           : std::filesystem::path(named);
  OnnxProvider provider{folder / "libonnxruntime_providers_qnn.so", std::move(options)};
  std::error_code ignored;
  if (exists(provider.library, ignored)) return provider;
  throw InputError(
      "QNN is not in '{}'. Run `./dev fetch qnn`; or `pip install onnxruntime-qnn`, and name its "
      "onnxruntime_qnn folder in LAYERPROF_QNN. It comes under Qualcomm's licence.",
      folder.string());
}

namespace detail::onnx_file {

inline constexpr const char* qnn_name = "QNNExecutionProvider";

struct Plugin {
  std::string name{};
  Ort::ConstEpDevice device{nullptr};
  std::unordered_map<std::string, std::string> options{};
  std::string unit{};     ///< What it compiles for: "CPU", "GPU" or "NPU".
  bool emulated = false;  ///< This machine lacks that unit.
};

inline void require_hardware(const Plugin& plugin) {
  if (!plugin.emulated) return;
  throw Error(
      "timing this needs the {} of {}, and this machine has only its emulator, whose times mean "
      "nothing. Here the model loads, and can be compiled and counted.",
      plugin.unit, plugin.name);
}

/// Registers a library once, and returns the devices that came with it.
LAYERPROF_VISIBLE inline std::vector<Ort::ConstEpDevice> devices_of(
    const std::filesystem::path& library) {
  static std::mutex mutex;
  static std::map<std::filesystem::path, std::vector<Ort::ConstEpDevice>> known;
  const std::scoped_lock lock(mutex);
  if (const auto found = known.find(library); found != known.end()) return found->second;
  // The QNN plug-in must be registered under this name, which compiled models refer to.
  const std::string name =
      library.stem().string().ends_with("_qnn") ? qnn_name : library.stem().string();
  const std::vector<Ort::ConstEpDevice> before = environment().GetEpDevices();
  environment().RegisterExecutionProviderLibrary(name.c_str(), library.string());
  std::vector<Ort::ConstEpDevice> added = environment().GetEpDevices();
  std::erase_if(added, [&](const OrtEpDevice* device) {
    return std::ranges::any_of(before, [&](const OrtEpDevice* old) { return old == device; });
  });
  return known[library] = added;
}

/// Throws InputError for a malformed chip, where QNN would silently compile for its default one.
inline void check_chip(const std::map<std::string, std::string>& options) {
  constexpr const char* digits = "0123456789";
  for (const auto& [key, value] : options) {
    if (key == "htp_arch" &&
        (value.size() != 2 || value.find_first_not_of(digits) != std::string::npos))
      throw InputError("htp_arch must be two digits, as 75, not '{}'.", value);
    if (key == "soc_model" && value.find_first_of(digits) == std::string::npos)
      throw InputError("soc_model must be a number, or a name such as SM8650, not '{}'.", value);
  }
}

/// Picks among the plug-in's devices: an NPU first, then a GPU, then the CPU. Throws InputError.
inline Plugin open_plugin(const OnnxProvider& provider) {
  const auto fail = [&](const std::string& cause) {
    throw InputError("cannot use the provider '{}': {}", provider.library.string(), cause);
  };
  std::error_code error;
  const std::filesystem::path library = canonical(provider.library, error);
  if (error) fail("there is no such file.");
  std::vector<Ort::ConstEpDevice> devices;
  try {
    devices = devices_of(library);
  } catch (const Ort::Exception& refusal) {
    fail(cause_of(refusal));
  }
  if (devices.empty()) fail("it finds no hardware of its own on this machine.");
  const auto type_of = [](const Ort::ConstEpDevice& device) {
    return static_cast<std::size_t>(device.Device().Type());
  };
  const Ort::ConstEpDevice best = *std::ranges::max_element(devices, {}, type_of);
  constexpr std::array units{"CPU", "GPU", "NPU"};
  Plugin plugin{best.EpName(),
                best,
                {provider.options.begin(), provider.options.end()},
                units.at(type_of(best))};
  if (plugin.name != qnn_name) return plugin;
  check_chip(provider.options);

  // QNN ignores the device that it is given, and runs on whatever its back end is for.
  if (!plugin.options.contains("backend_type"))
    plugin.options.try_emplace("backend_path", (library.parent_path() / "libQnnHtp.so").string());
  const auto typed = plugin.options.find("backend_type");
  const std::string backend =
      lowercase(typed != plugin.options.end()
                    ? typed->second
                    : std::filesystem::path(plugin.options["backend_path"]).stem().string());
  plugin.unit = backend.ends_with("gpu") ? "GPU" : "NPU";
  if (backend.ends_with("cpu")) plugin.unit = "CPU";
  plugin.emulated = is_x86_64 && plugin.unit != "CPU";
  return plugin;
}

}  // namespace detail::onnx_file
}  // namespace layerprof
