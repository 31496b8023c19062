#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <csignal>

#include <layerprof/report/write_file.hpp>

#include "scratch_folder.hpp"

#ifndef _WIN32
#include <sys/resource.h>
#endif

namespace test {

TEST_CASE("a file is written whole or not at all") {
  const ScratchFolder folder;
  const std::string path = folder.write("report.json", "old");

#ifndef _WIN32
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit tight{.rlim_cur = 8, .rlim_max = limit.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  bool refused = false;
  try {
    layerprof::write_file(path, "more than the limit allows");
  } catch (const layerprof::InputError&) {
    refused = true;
  }
  setrlimit(RLIMIT_FSIZE, &limit);
  static_cast<void>(std::signal(SIGXFSZ, handler));

  CHECK(refused);
#endif
  CHECK(read_file(path) == "old");
  CHECK(std::distance(std::filesystem::directory_iterator(folder / ""), {}) == 1);
  layerprof::write_file(path, "new");
  CHECK(read_file(path) == "new");
  CHECK_THROWS_WITH(layerprof::write_file(folder / "missing/a.json", ""),
                    Catch::Matchers::ContainsSubstring("there is no folder"));
}

TEST_CASE("a folder is listed and removed whole, but not through its links") {
#ifdef _WIN32
  SKIP("MinGW makes no symbolic links");
#endif
  const ScratchFolder folder;
  const std::string outside = folder.write("outside.txt", "kept");
  std::filesystem::create_directories(folder / "a/b/c");
  folder.write("a/b/c/file", "");
  std::filesystem::create_directory_symlink(folder / "", folder / "a/b/link");
  CHECK(layerprof::detail::paths_under(folder / "a").size() == 4);
  layerprof::detail::remove_tree(folder / "a");
  CHECK_FALSE(std::filesystem::exists(folder / "a"));
  CHECK(read_file(outside) == "kept");
}

}  // namespace test
