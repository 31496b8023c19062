#pragma once

// Whole folders, without std::filesystem::remove_all or recursive_directory_iterator. Some of
// PyTorch's wheels, such as 2.11's, export half of a copy of those, which then crashes any program
// that links them and calls it.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <vector>

#include <layerprof/support/text.hpp>

namespace layerprof::detail::inline support {

/// All that is under a folder, each folder before what it holds. Links are not followed. Throws
/// std::filesystem::filesystem_error.
inline std::vector<std::filesystem::path> paths_under(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::vector<fs::path> paths(fs::directory_iterator(folder), fs::directory_iterator{});
  for (std::size_t next = 0; next < paths.size(); ++next) {
    if (!is_directory(symlink_status(paths[next]))) continue;
    const fs::directory_iterator members(paths[next]);
    paths.insert(paths.end(), members, fs::directory_iterator{});
  }
  return paths;
}

/// The entries of a folder whose names hold `part`, in order. None if it cannot be read.
inline std::vector<std::filesystem::path> entries_with(const std::filesystem::path& folder,
                                                       std::string_view part) {
  namespace fs = std::filesystem;
  std::vector<fs::path> found;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (contains(entry->path().filename().string(), part)) found.push_back(entry->path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

/// Removes a file, or a folder with all in it, as far as it can. Links are not followed.
inline void remove_tree(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (is_directory(symlink_status(path, error))) {
    for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
      remove_tree(entry->path());
  }
  remove(path, error);
}

}  // namespace layerprof::detail::inline support
