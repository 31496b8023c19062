// layerprof_benchmarks [--models FOLDER] [--seconds S] [NAME...]
// Exits with 1 if a target is missed. docs/benchmarks.md gives the method of each.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

#include "harness.hpp"
#include "zoo/resnet.hpp"

/// For against_fasterbench.py: profiles ResNet-18 for each line read, and prints the seconds.
static int profile_on_request() {
  const zoo::ResNet18 model;
  const torch::Tensor image = torch::randn({1, 3, 224, 224});
  const auto profile = layerprof::detail::measure::timed(
      [&] { layerprof::LayerProfiler(model, image).profile({.warmup = 5, .steps = 20}); });
  for (std::string line; std::getline(std::cin, line);)
    std::cout << profile() / 1000 << '\n' << std::flush;
  return 0;
}

/// Whether the work met its targets. It gets a process of its own, since the heap that one
/// benchmark leaves behind can slow the next by a fifth.
static bool passes_alone(const std::string& name, const std::function<void()>& work) {
  const pid_t child = fork();
  if (child == 0) {
    const torch::NoGradGuard no_grad;
    work();
    static_cast<void>(std::fflush(stdout));
    std::_Exit(bench::misses() == 0 ? 0 : 1);
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) {
    std::perror(name.c_str());
    return false;
  }
  if (WIFSIGNALED(status))
    fmt::print(stderr, "{} crashed with signal {}.\n", name, WTERMSIG(status));
  return status == 0;
}

int main(int argc, char** argv) {
  if (argc == 2 && argv[1] == std::string("--profile-on-request")) return profile_on_request();
  bench::Settings settings;
  std::vector<std::string> known;
  for (const auto& benchmark : bench::benchmarks()) known.push_back(benchmark.first);
  std::vector<std::string> chosen;
  for (int i = 1; i < argc; ++i) {
    const std::string word = argv[i];
    if (word == "--models" && i + 1 < argc) {
      settings.models = argv[++i];
    } else if (word == "--seconds" && i + 1 < argc) {
      settings.seconds = std::stod(argv[++i]);
    } else if (std::find(known.begin(), known.end(), word) != known.end()) {
      chosen.push_back(word);
    } else {
      fmt::print(stderr, "{}\n", layerprof::detail::unknown_word("benchmark", word, known));
      return 2;
    }
  }

  bool met = passes_alone("the heading", [] {
    fmt::print("{}\n",
               layerprof::detail::describe(layerprof::detail::runtime::context_of(torch::kCPU)));
  });
  for (const bench::Benchmark& each : bench::benchmarks()) {
    if (chosen.empty() || std::find(chosen.begin(), chosen.end(), each.first) != chosen.end())
      met &= passes_alone(each.first, [&] { each.second(settings); });
  }
  return met ? 0 : 1;
}
