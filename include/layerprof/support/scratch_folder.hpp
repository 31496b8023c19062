#pragma once

#include <filesystem>
#include <mutex>
#include <random>
#include <set>
#include <string>
#include <system_error>

#include <layerprof/support/error.hpp>
#include <layerprof/support/folders.hpp>
#include <layerprof/support/platform/files.hpp>

namespace layerprof::detail::inline support {

/// A new folder for this user alone, removed with all in it at the end of its scope, or by
/// `std::quick_exit`, which ends no scope.
class ScratchFolder {
 public:
  ScratchFolder() {
    namespace fs = std::filesystem;
    std::error_code error;
    const fs::path parent = fs::temp_directory_path(error);
    while (!error &&
           !fs::create_directory(
               path_ = parent / ("layerprof-" + std::to_string(std::random_device()())), error)) {
    }
    if (!error) fs::permissions(path_, fs::perms::owner_all, error);
    if (error) throw InputError("cannot make a temporary folder: {}. Set TMPDIR.", error.message());
    [[maybe_unused]] static const bool registered = on_quick_exit(remove_all);
    const std::scoped_lock lock(mutex);
    live().insert(&path_);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    remove_tree(path_);
    const std::scoped_lock lock(mutex);
    live().erase(&path_);
  }

  [[nodiscard]] std::filesystem::path operator/(const std::string& name) const {
    return path_ / name;
  }

 private:
  static void remove_all() {
    const std::scoped_lock lock(mutex);
    for (const std::filesystem::path* path : live()) remove_tree(*path);
  }

  /// It is never destroyed, since a static model may own a folder.
  LAYERPROF_VISIBLE static std::set<const std::filesystem::path*>& live() {
    static auto* const paths = new std::set<const std::filesystem::path*>;
    return *paths;
  }

  LAYERPROF_VISIBLE static inline std::mutex mutex;
  std::filesystem::path path_;
};

}  // namespace layerprof::detail::inline support
