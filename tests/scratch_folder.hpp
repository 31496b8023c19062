#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include <layerprof/support/scratch_folder.hpp>

namespace test {

/// A new folder, removed with all in it at the end of its scope.
class ScratchFolder {
 public:
  [[nodiscard]] std::string operator/(const std::string& name) const {
    return (folder_ / name).string();
  }

  std::string write(const std::string& name, const std::string& content) const {
    std::ofstream(folder_ / name, std::ios::binary) << content;
    return *this / name;
  }

 private:
  layerprof::detail::ScratchFolder folder_;
};

inline std::string read_file(const std::string& path) {
  std::ostringstream content;
  content << std::ifstream(path, std::ios::binary).rdbuf();
  return content.str();
}

}  // namespace test
