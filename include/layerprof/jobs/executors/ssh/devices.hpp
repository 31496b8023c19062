#pragma once

// The machines that a user has added to a store: one file each, in its folder `devices`.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <layerprof/jobs/executors/executor.hpp>
#include <layerprof/support/folders.hpp>
#include <layerprof/support/text.hpp>

namespace layerprof::detail::ssh {

struct Device {
  std::string name{};
  std::string destination{};  ///< As ssh takes it.
  std::string command{};      ///< The layerprof command there: a path, or a name on its PATH.
  std::string description{};
  std::vector<std::string> attributes{};

  [[nodiscard]] JobDevice listed() const {
    return {name, DeviceKind::ssh, destination + ": " + description, attributes};
  }
};

using report::Is;
LAYERPROF_FIELDS(Device, name, destination, command, description, attributes)

/// Whether a text is only ASCII letters, digits and some `others`, and is no flag or hidden name.
inline bool is_plain_word(std::string_view text, std::string_view others = "") {
  const auto is_plain = [&](char letter) {
    const char lower = lowercase({&letter, 1}).front();
    return (lower >= 'a' && lower <= 'z') || (letter >= '0' && letter <= '9') ||
           others.find(letter) != std::string_view::npos;
  };
  return !text.empty() && text.front() != '-' && text.front() != '.' &&
         std::ranges::all_of(text, is_plain);
}

/// ssh may hand a destination to the shell of a ProxyCommand. Throws InputError.
inline void check_device(const Device& device) {
  if (!is_plain_word(device.name, "._-") || device.name.size() > 64 ||
      lowercase(device.name).ends_with(".json")) {
    throw InputError(
        "'{}' cannot name a device. Use up to 64 letters, digits, dots, dashes and underscores.",
        device.name);
  }
  if (lowercase(device.name) == "local") throw InputError("'local' is this machine's name.");
  if (!is_plain_word(device.destination, "._-@:/%[]")) {
    throw InputError(
        "'{}' is not a destination, such as user@host, ssh://user@host:2222 or a Host of "
        "~/.ssh/config. Put ssh's options in that file.",
        device.destination);
  }
  if (device.command.empty() || contains(device.command, "\n"))
    throw InputError("the command must be a path or a name, on one line.");
}

/// From what people type. Throws InputError.
inline Device described_device(std::string_view name, std::string_view destination,
                               const std::string& command) {
  Device device{std::string(trim(name)), std::string(trim(destination)), command};
  // ssh takes a port only in a URI, and a session starts in the home folder.
  const std::vector<std::string> parts = split(device.destination, ":");
  if (parts.size() == 2 && parse_number<int>(parts[1])) device.destination.insert(0, "ssh://");
  if (command.starts_with("~/")) device.command.front() = '.';
  check_device(device);
  return device;
}

class DeviceFiles {
 public:
  explicit DeviceFiles(const std::filesystem::path& home)
      : folder_(home.empty() ? home : home / "devices") {}

  [[nodiscard]] jobs::DeviceList list() const {
    jobs::DeviceList list;
    for (const std::filesystem::path& file : entries_with(folder_, ".json")) {
      try {
        if (file.extension() == ".json") list.devices.push_back(load(file).listed());
      } catch (const InputError& error) {
        list.trouble = error.what();
      }
    }
    return list;
  }

  /// Throws InputError.
  [[nodiscard]] Device named(const std::string& name) const {
    if (has(name)) return load(file_of(name));
    throw InputError("the device '{}' has been removed. Add it again, or cancel the job.", name);
  }

  /// Throws InputError.
  void require_free(const std::string& name) const {
    if (has(name)) throw InputError("there is a device '{}' already. Remove it first.", name);
  }

  void add(const Device& device) const {
    std::error_code ignored;
    create_directories(folder_, ignored);
    if (!jobs::publish(file_of(device.name), report::dump(report::document_of("device", device))))
      require_free(device.name);
  }

  void remove(const std::string& name) const {
    if (!has(name)) {
      throw InputError("no device '{}' has been added.{}", name,
                       suggestion(name, mapped(list().devices, &JobDevice::name)));
    }
    if (unlink(file_of(name).c_str()) != 0)
      throw InputError("cannot remove '{}': {}.", file_of(name).string(), errno_text(errno));
  }

 private:
  [[nodiscard]] std::filesystem::path file_of(const std::string& name) const {
    return folder_ / (lowercase(name) + ".json");
  }

  [[nodiscard]] bool has(const std::string& name) const {
    return is_plain_word(name, "._-") && access(file_of(name).c_str(), F_OK) == 0;
  }

  static Device load(const std::filesystem::path& file) {
    auto device = jobs::load_document<Device>(file, "device");
    naming_file(file, [&] { check_device(device); });
    return device;
  }

  std::filesystem::path folder_;
};

}  // namespace layerprof::detail::ssh
