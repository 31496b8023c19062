// How long a default profile takes, and whether it says the same each time.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "harness.hpp"
#include "zoo/resnet.hpp"

namespace bench {
namespace {

std::set<std::string> slowest(const layerprof::Profile& profile, std::size_t count) {
  std::set<std::string> names;
  for (const layerprof::Layer& layer : top(profile, layerprof::Metric::speed, count))
    names.insert(layer.name);
  return names;
}

/// The share of the profiles that have the commonest set of slowest rows.
double agreement(const std::vector<layerprof::Profile>& profiles, std::size_t count) {
  std::map<std::set<std::string>, int> answers;
  int same = 0;
  for (const layerprof::Profile& profile : profiles)
    same = std::max(same, ++answers[slowest(profile, count)]);
  return same / static_cast<double>(profiles.size());
}

/// How far the fifth row lies above the sixth, as the median of the profiles.
double lead_of_fifth(const std::vector<layerprof::Profile>& profiles) {
  std::vector<double> leads;
  leads.reserve(profiles.size());
  for (const layerprof::Profile& profile : profiles) {
    const auto rows = top(profile, layerprof::Metric::speed, 6);
    leads.push_back(rows.at(4).speed_ms / rows.at(5).speed_ms - 1);
  }
  return layerprof::detail::measure::median(leads);
}

/// Long profiles take turns with the default ones, to show what more samples would give.
void answering(const Settings& /*settings*/) {
  layerprof::LayerProfiler profiler(zoo::ResNet18(), torch::randn({1, 3, 224, 224}));
  std::vector<double> passes;
  std::vector<layerprof::Profile> quick;
  std::vector<layerprof::Profile> slow;
  for (int run = 0; run < 20; ++run) {
    const double ms =
        layerprof::detail::measure::ms_taken_by([&] { quick.push_back(profiler.profile()); });
    passes.push_back(ms / quick.back().latency.p50_ms);
    slow.push_back(profiler.profile({.metrics = {layerprof::Metric::speed}, .steps = 200}));
  }
  report("a default profile / one pass, ResNet-18", layerprof::detail::measure::median(passes), 0,
         100, fmt::format("(at most {:.0f})", std::ranges::max(passes)));
  report("  the share of runs with the same top five", agreement(quick, 5), 0.9, 1,
         fmt::format("(top four: {:.2f}; with 200 steps: {:.2f}, and the fifth leads by {:.1f}%)",
                     agreement(quick, 4), agreement(slow, 5), 100 * lead_of_fifth(slow)));
}

const bool answering_added = add("answering", answering);

}  // namespace
}  // namespace bench
