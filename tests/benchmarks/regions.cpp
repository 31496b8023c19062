// What a Region costs, with nobody watching and in a timed pass.

#include <layerprof/observe/op_timer.hpp>

#include "harness.hpp"

namespace bench {
namespace {

void regions(const Settings& settings) {
  constexpr int count = 1000;
  const auto loop = [](const auto& body) {
    for (int round = 0; round < count; ++round) {
      body();
      asm volatile("" ::: "memory");  // NOLINT(*-no-assembler): keeps each round apart.
    }
  };
  const auto open_one = [] { const layerprof::Region region("nms"); };
  const auto report_ns = [&](const char* name, const auto& bare, const auto& own, double most) {
    const layerprof::SpeedComparison times = compare(bare, own, settings.seconds / 5);
    report(name, (times.candidate.p50_ms - times.baseline.p50_ms) * 1e6 / count, -most, most, "");
  };
  const auto empty = timed([&] { loop([] {}); });
  report_ns("nanoseconds of an unwatched Region", empty, timed([&] { loop(open_one); }), 5);

  const layerprof::detail::observe::ModelMap no_model;
  layerprof::detail::observe::OpTimer timer(torch::kCPU, {.ranges_of = &no_model});
  const auto watched = [&] {
    timer.start();
    const double ms = timed([&] { loop(open_one); })();
    timer.stop();
    return ms;
  };
  report_ns("nanoseconds of a watched Region", empty, watched, 100);
}

const bool regions_added = add("regions", regions);

}  // namespace
}  // namespace bench
