#pragma once

// Which place in the compiled code each step of a pass came from.

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include <layerprof/result/trace.hpp>
#include <layerprof/runtime/aot/package.hpp>

namespace layerprof::detail::aot {

/// A step of a template has its sizes before its kernel's name:
/// "gemm_m65n512k128_cpp_fused_gelu_5".
inline std::string kernel_of(const std::string& step) {
  const std::size_t at = step.find("_cpp_");
  return at == std::string::npos || step.starts_with("cpp_") ? step : step.substr(at + 1);
}

inline void mark_template(const std::string& step, CallSite& site) {
  const auto size = [&](const char* start, const char* end) {
    return parse_number<std::int64_t>(between(step, start, end)).value_or(0);
  };
  site.input_shapes = {{size("n", "k"), size("k", "_")}, {size("k", "_"), size("n", "k")}};
  site.is_template = true;
}

struct MatchedSteps {
  std::vector<CallSite> sites{};  ///< Those that ran once, in order.
  std::vector<Index> of_steps{};  ///< Each step's place among them, or none.
};

/// The nth step of a name is the nth site of that name. From the first branch or loop to the last,
/// that cannot be told, so steps are counted from both ends of the pass, and those between are
/// left.
inline MatchedSteps match_steps(const std::vector<std::string>& steps,
                                const std::vector<CallSite>& all) {
  MatchedSteps matched{.of_steps = std::vector<Index>(steps.size(), none)};
  const auto first = std::ranges::find_if(all, &CallSite::in_control);
  auto last = all.end();
  while (last != first && !(last - 1)->in_control) --last;
  matched.sites.assign(all.begin(), first);
  const std::size_t before = matched.sites.size();
  matched.sites.insert(matched.sites.end(), last, all.end());

  std::map<std::string, std::vector<Index>> steps_named;
  for (Index step = 0; step < steps.size(); ++step)
    steps_named[kernel_of(steps[step])].push_back(step);
  std::map<std::string, std::vector<Index>> sites_named;
  for (Index site = 0; site < matched.sites.size(); ++site)
    sites_named[matched.sites[site].name].push_back(site);
  for (const auto& [name, sites] : sites_named) {
    const std::vector<Index>& ran = steps_named[name];
    // A template for a batch of products is announced for each of them.
    const bool batched = !ran.empty() && steps[ran.front()] != name && contains(name, "bmm");
    const std::size_t each = batched ? ran.size() / sites.size() : 1;
    const bool fits = first == all.end() ? ran.size() == each * sites.size()
                                         : ran.size() >= sites.size() && !batched;
    for (std::size_t at = 0; fits && at < each * sites.size(); ++at) {
      const Index site = sites[at / each];
      const Index step = ran[site < before ? at : ran.size() - sites.size() + at];
      matched.of_steps[step] = site;
      if (steps[step] != name) mark_template(steps[step], matched.sites[site]);
    }
  }
  return matched;
}

}  // namespace layerprof::detail::aot
