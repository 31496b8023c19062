// How long a default profile takes, and whether it says the same each time.

#include <algorithm>
#include <map>
#include <set>

#include "harness.hpp"
#include "zoo/resnet.hpp"

namespace bench {
namespace {

std::set<std::string> top_five(const layerprof::Profile& profile) {
  std::set<std::string> names;
  for (const layerprof::Layer& layer : top(profile, layerprof::Metric::speed, 5))
    names.insert(layer.name);
  return names;
}

/// How far the slowest of these rows that is left out lies above the quickest that is in.
double misranking(const layerprof::Profile& truth, const std::set<std::string>& chosen) {
  double least_in = truth.totals.speed_ms;
  double most_out = 0;
  for (const layerprof::Layer& layer : truth.layers) {
    if (chosen.contains(layer.name)) {
      least_in = std::min(least_in, layer.speed_ms);
    } else {
      most_out = std::max(most_out, layer.speed_ms);
    }
  }
  return most_out / least_in - 1;
}

void answering(const Settings& /*settings*/) {
  constexpr int runs = 20;
  layerprof::LayerProfiler profiler(zoo::ResNet18(), torch::randn({1, 3, 224, 224}));
  const layerprof::Profile truth = profiler.profile({.steps = 400});
  std::vector<double> passes;
  std::map<std::set<std::string>, int> answers;
  double worst = 0;
  for (int run = 0; run < runs; ++run) {
    layerprof::Profile profile;
    const double ms =
        layerprof::detail::measure::ms_taken_by([&] { profile = profiler.profile(); });
    passes.push_back(ms / profile.latency.p50_ms);
    ++answers[top_five(profile)];
    worst = std::max(worst, misranking(truth, top_five(profile)));
  }
  report("a default profile / one pass, ResNet-18", layerprof::detail::measure::median(passes), 0,
         100, fmt::format("(at most {:.0f})", std::ranges::max(passes)));
  int same = 0;
  for (const auto& answer : answers) same = std::max(same, answer.second);
  report("  the share of runs with the same top five", static_cast<double>(same) / runs, 0.9, 1,
         fmt::format("(in 400 passes the sixth is {:.1f}% below the fifth; the worst swap is of "
                     "rows {:.1f}% apart)",
                     -100 * misranking(truth, top_five(truth)), 100 * worst));
}

const bool answering_added = add("answering", answering);

}  // namespace
}  // namespace bench
