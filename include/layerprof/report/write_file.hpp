#pragma once

#include <fmt/format.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include <layerprof/api/reports.hpp>
#include <layerprof/support/error.hpp>
#include <layerprof/support/platform/files.hpp>

namespace layerprof {
namespace detail::report {

[[noreturn]] inline void fail_to_write(const std::filesystem::path& path,
                                       const std::string& cause) {
  throw InputError("cannot write '{}': {}.", path.string(), cause);
}

/// Writes and closes the file, and returns 0 or the error number.
inline int write_and_close(std::FILE* file, std::string_view content) {
  const bool written = std::fwrite(content.data(), 1, content.size(), file) == content.size();
  const int error = written ? 0 : errno;
  return std::fclose(file) == 0 || error != 0 ? error : errno;
}

}  // namespace detail::report

inline void check_writable(const std::filesystem::path& path) {
  std::error_code ignored;
  if (path.empty()) detail::report::fail_to_write(path, "the name is empty");
  if (is_directory(path, ignored)) detail::report::fail_to_write(path, "it is a folder");
  if (path.has_parent_path() && !is_directory(path.parent_path(), ignored))
    detail::report::fail_to_write(path, "there is no folder '" + path.parent_path().string() + "'");
}

inline void write_file(const std::filesystem::path& path, std::string_view content) {
  namespace fs = std::filesystem;
  check_writable(path);
  const auto check = [&](int error) {
    if (error != 0) detail::report::fail_to_write(path, std::generic_category().message(error));
  };
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (exists(old) && !is_regular_file(old)) {  // A pipe or a device cannot be replaced.
    std::FILE* file = detail::open_file(path, "wb");
    check(file == nullptr ? errno : detail::report::write_and_close(file, content));
    return;
  }

  const fs::path target = exists(old) ? fs::canonical(path) : path;
  fs::path draft;
  std::FILE* file = nullptr;
  for (int attempt = 0; file == nullptr; ++attempt) {
    draft = fs::path(target) += fmt::format(".{}.part", attempt);
    file = detail::open_file(draft, "wbx");
    if (file == nullptr && errno != EEXIST) check(errno);
  }
  int failure = detail::report::write_and_close(file, content);
  if (failure == 0) {
    if (exists(old)) fs::permissions(draft, old.permissions(), error);
    fs::rename(draft, target, error);
    failure = error.default_error_condition().value();
  }
  if (failure != 0) fs::remove(draft, error);
  check(failure);
}

}  // namespace layerprof
