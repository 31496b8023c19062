#pragma once

// Whole folders, without std::filesystem::remove_all or recursive_directory_iterator. Some of
// PyTorch's wheels, such as 2.11's, export half of a copy of those, which then crashes any program
// that links them and calls it.

#include <cstddef>
#include <filesystem>
#include <system_error>
#include <vector>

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
